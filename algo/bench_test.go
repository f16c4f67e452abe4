package algo

import (
	"testing"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/internal/testcl"
)

// BenchmarkOwnCost is what a call takes in Go: with no indices, the driver gets no launch.
// The benchmark in bench/ times the algorithms.
func BenchmarkOwnCost(b *testing.B) {
	c := testcl.Open(b)
	x, y := must(cl.NewBuffer[float32](c, 1))(b), must(cl.NewBuffer[float32](c, 1))(b)
	call := func() {
		if err := For(c.Queue(), "y[i] += a * x[i]", Out("y", y), In("x", x), Val("a", float32(2)), Len(0)); err != nil {
			b.Fatal(err)
		}
	}
	call()
	b.ReportAllocs()
	for b.Loop() {
		call()
	}
}
