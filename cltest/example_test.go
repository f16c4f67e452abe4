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

// A profile is plain data. This one is a Mac whose GPU has little memory.
func ExampleNew() {
	mac := cltest.Apple()
	mac.Devices[1].Memory = 1 << 20
	c := must(cl.Open(cl.WithDriver(cltest.New(mac))))
	defer c.Close()

	fmt.Println(c.Device().Name(), c.Device().Type())
	first := must(cl.NewBuffer[byte](c, 768<<10))
	defer first.Release()
	_, err := cl.NewBuffer[byte](c, 768<<10)
	fmt.Println(cl.IsOutOfMemory(err))
	// Output:
	// Apple M1 GPU
	// true
}

func ExampleDriver_Check() {
	fake := cltest.New()
	c := must(cl.Open(cl.WithDriver(fake)))
	leaked := must(fake.CreateBuffer(c.Handle(), 0, 64, nil))
	fmt.Println(c.Close(), fake.Check() != nil)

	fmt.Println(fake.ReleaseMemObject(leaked), fake.Check())
	// Output:
	// <nil> true
	// <nil> <nil>
}

// FailNth with no name tries every error path of a job in turn.
func ExampleDriver_FailNth() {
	job := func(fake *cltest.Driver) error {
		c, err := cl.Open(cl.WithDriver(fake))
		if err != nil {
			return err
		}
		defer c.Close()
		_, err = cl.Upload(c.Queue(), []int32{1, 2, 3})
		return err
	}
	clean := cltest.New()
	fmt.Println(job(clean))

	leaks := 0
	for n := range clean.Count("") {
		fake := cltest.New()
		fake.FailNth("", n+1, cl.ErrOutOfResources)
		if _ = job(fake); fake.Check() != nil {
			leaks++
		}
	}
	fmt.Println(leaks, "leaks")
	// Output:
	// <nil>
	// 0 leaks
}
