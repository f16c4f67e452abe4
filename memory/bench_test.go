package memory_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/opencl/opencl/memory"
)

// BenchmarkHit times Alloc and Unref beside 10 and 100,000 cached blocks.
func BenchmarkHit(b *testing.B) {
	tags := []string{"input", "output", "scratch", "weights"}
	for _, bc := range []struct {
		name   string
		step   int // between the sizes of the cached blocks
		rotate int // how many of them are asked for in turn
		less   int // by how much a request falls short of its block
	}{
		{"same", 0, 1, 0}, {"mixed", 16, 1, 0}, {"rotating", 16, 8, 0}, {"inexact", 16, 8, 1},
	} {
		for _, n := range []int{10, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", bc.name, n), func(b *testing.B) {
				p := memory.New(&device{t: b, sizes: map[int]int{}}, memory.Config{MaxCached: math.MaxInt64})
				alloc := func(i, less int) *memory.Block[int] {
					block, err := p.Alloc(1024+i*bc.step-less, tags[i&3])
					if err != nil {
						b.Fatal(err)
					}
					return block
				}
				blocks := make([]*memory.Block[int], n)
				for i := range blocks {
					blocks[i] = alloc(i, 0)
				}
				for _, block := range blocks {
					block.Unref()
				}
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					alloc(n/8+i&(bc.rotate-1), bc.less).Unref()
				}
			})
		}
	}
}
