package memory_test

import (
	"fmt"

	"github.com/opencl/opencl/memory"
)

// heap is a back end whose device is Go's own heap.
type heap struct{}

func (heap) Alloc(size int) ([]byte, error) { return make([]byte, size), nil }
func (heap) Touch([]byte) error             { return nil }
func (heap) Free([]byte)                    {}

func Example() {
	pool := memory.New(heap{}, memory.Config{})
	defer pool.Close()

	for _, size := range []int{1000, 600, 400} {
		block, err := pool.Alloc(size, "scratch")
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Println("asked for", size, "and got", block.Size())
		block.Unref()
	}
	stats := pool.Stats()
	fmt.Println(stats.Hits, "hit,", stats.Cached, "bytes cached")
	// Output:
	// asked for 1000 and got 1000
	// asked for 600 and got 1000
	// asked for 400 and got 400
	// 1 hit, 1400 bytes cached
}

func ExampleAllocator_Trim() {
	pool := memory.New(heap{}, memory.Config{})
	defer pool.Close()
	block, err := pool.Alloc(1000, "scratch")
	if err != nil {
		fmt.Println(err)
		return
	}
	block.Unref()
	fmt.Println(pool.Stats().Cached, "bytes cached")
	pool.Trim(0)
	fmt.Println(pool.Stats().Cached, "bytes cached")
	// Output:
	// 1000 bytes cached
	// 0 bytes cached
}

// A block goes back to the pool only with its last reference.
func ExampleBlock_Ref() {
	pool := memory.New(heap{}, memory.Config{})
	defer pool.Close()
	block, err := pool.Alloc(1000, "shared")
	if err != nil {
		fmt.Println(err)
		return
	}
	block.Ref()
	for range 2 {
		block.Unref()
		fmt.Println(pool.Stats().Current, "bytes in use")
	}
	// Output:
	// 1000 bytes in use
	// 0 bytes in use
}
