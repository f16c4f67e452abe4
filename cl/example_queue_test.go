package cl_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/opencl/opencl/cl"
)

// One check sends a program to its CPU path, whatever the machine lacks.
func ExampleOpen() {
	c, err := cl.Open(cl.WithLibrary("no such library")) // a real program calls cl.Open()
	if errors.Is(err, cl.ErrUnavailable) {
		fmt.Println("no OpenCL here, so the CPU does the work")
		return
	}
	exitOn(err)
	defer c.Close()
	fmt.Println("running on", c.Device())
	// Output: no OpenCL here, so the CPU does the work
}

func ExampleContext_Build() {
	c := openExample()
	defer c.Close()

	program := orExit(c.Build(`kernel void clear(global REAL *x) { x[get_global_id(0)] = 0; }`, cl.Define("REAL", "float")))
	fmt.Println(orExit(program.Kernel("clear")).Signature())

	_, err := c.Build("#error not yet")
	fmt.Println(errors.As(err, new(*cl.BuildError)))
	// Output:
	// clear(global float* x)
	// true
}

func ExampleQueue_Launch() {
	c := openExample()
	defer c.Close()
	q := c.Queue()

	scale := orExit(c.BuildKernel(scaleSource, "scale"))
	values := []float32{1, 2, 3, 4, 5}
	x := orExit(cl.Upload(q, values))
	// This is two groups of four work-items, and the kernel skips the last three.
	exitOn(q.Launch(scale, cl.Range(len(values)).Local(4).RoundUp(), x, 10, len(values)))
	exitOn(x.Read(q, values)) // waits for the launch
	fmt.Println(values)
	// Output: [10 20 30 40 50]
}

// Commands that share a buffer keep the order of the calls, on any queue.
func ExampleBuffer_ReadAsync() {
	c := openExample()
	defer c.Close()

	x := orExit(cl.NewBuffer[int32](c, 3))
	exitOn(x.Fill(c.Queue(), 7))
	got := make([]int32, x.Len())
	read := orExit(x.ReadAsync(orExit(c.NewQueue()), got))
	// Other work can go here, if it leaves got alone.
	exitOn(read.Wait(context.Background()))
	fmt.Println(got)
	// Output: [7 7 7]
}

func ExampleContext_NewUserEvent() {
	c := openExample()
	defer c.Close()
	q := c.Queue()

	scale, x := orExit(c.BuildKernel(scaleSource, "scale")), orExit(cl.Upload(q, []float32{21}))
	ready := orExit(c.NewUserEvent())
	launch := orExit(q.LaunchAsync(scale, cl.Range(1).After(ready.Event()), x, 2, 1))
	fmt.Println(launch.Status() == cl.StatusComplete)
	exitOn(ready.Complete())
	fmt.Println(launch.Wait(context.Background()), launch.Status())
	// Output:
	// false
	// <nil> complete
}
