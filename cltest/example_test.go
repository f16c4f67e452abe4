package cltest_test

import (
	"fmt"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
)

func Example() {
	fake := cltest.New()
	fake.Kernel("scale", func(l *cltest.Launch) {
		x, by := cltest.Buffer[float32](l, 0), cltest.Scalar[float32](l, 1)
		for i := range l.IDs(0) {
			x[i] *= by
		}
	})

	c := must(cl.Open(cl.WithDriver(fake)))
	prog := must(c.Build(`kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }`))
	xs := []float32{1, 2, 3}
	x := must(cl.Upload(c.Queue(), xs))
	fmt.Println(c.Queue().Launch(must(prog.Kernel("scale")), cl.Range(len(xs)), x, 2.5))
	fmt.Println(x.Read(c.Queue(), xs), xs)
	fmt.Println(c.Close(), fake.Check())
	// Output:
	// <nil>
	// <nil> [2.5 5 7.5]
	// <nil> <nil>
}

func ExampleDriver_Fail() {
	fake := cltest.New(cltest.TwinNVIDIA())
	c := must(cl.Open(cl.WithDriver(fake)))
	defer c.Close()

	stop := fake.Fail("clCreateBuffer", cl.ErrOutOfResources)
	_, err := cl.NewBuffer[float32](c, 1000)
	fmt.Println(cl.IsOutOfMemory(err))

	stop()
	_, err = cl.NewBuffer[float32](c, 1000)
	fmt.Println(err)
	// Output:
	// true
	// <nil>
}
