package cl_test

import (
	"testing"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
)

// These time this package alone, for profiling. The module in bench/ compares
// it with other bindings on real drivers.

// idleDriver is the fake, with launches that cost nothing.
type idleDriver struct{ *cltest.Driver }

func (d idleDriver) ForPlatform(api.PlatformID) (api.Driver, error)           { return d, nil }
func (idleDriver) SetKernelArg(api.Kernel, uint32, int, unsafe.Pointer) error { return nil }
func (idleDriver) EnqueueNDRangeKernel(api.CommandQueue, api.Kernel, uint32, *[3]int, *[3]int, *[3]int, []api.Event, *api.Event) error {
	return nil
}

func BenchmarkLaunch(b *testing.B) {
	c := open(b, cl.WithDriver(idleDriver{newFake(b)}))
	prog := must(c.Build(`kernel void eight(global float *y, global const float *x, global const float *z, float a, float b, int i, int j, int k) {}`))(b)
	q, k := c.Queue(), must(prog.Kernel("eight"))(b)
	var buffers [3]*cl.Buffer[float32]
	for i := range buffers {
		buffers[i] = must(cl.Upload(q, []float32{1}))(b)
	}
	b.ReportAllocs()
	b.ResetTimer()
	for i := range b.N { // b.Loop would keep the arguments on the heap
		if err := q.Launch(k, cl.Range(1), buffers[0], buffers[1], buffers[2], 1.5, float32(2), 3, int32(4), i); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkNewBuffer(b *testing.B) {
	c := open(b, cl.WithDriver(newFake(b)))
	b.ReportAllocs()
	b.ResetTimer()
	for range b.N {
		buffer, err := cl.NewBuffer[float32](c, 1024, cl.NoZero())
		if err != nil {
			b.Fatal(err)
		}
		buffer.Release()
	}
}
