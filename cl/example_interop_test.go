package cl_test

import (
	"context"
	"fmt"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
)

// A raw copy stands in for the call of a C library.
func ExampleQueue_Native() {
	c := openExample()
	defer c.Close()
	q := c.Queue()

	x, y := orExit(cl.Upload(q, []int32{1, 2, 3})), orExit(cl.NewBuffer[int32](c, 3))
	orExit(q.Native(cl.Uses{Reads: []cl.Memory{x}, Writes: []cl.Memory{y}}, func(n *cl.Native) error {
		return q.Driver().EnqueueCopyBuffer(n.Queue(), n.Mem(x), n.Mem(y), 0, 0, 12, nil, nil)
	}))
	x.Release() // the command keeps it

	values := make([]int32, 3)
	exitOn(y.Read(q, values))
	fmt.Println(values)
	// Output: [1 2 3]
}

func ExampleAdoptBuffer() {
	c := openExample()
	defer c.Close()

	// Other code makes a buffer in our context.
	values := []float32{1, 2, 3}
	mem := orExit(c.Driver().CreateBuffer(c.Handle(), api.MemCopyHostPtr, 12, unsafe.Pointer(&values[0])))

	b := orExit(cl.AdoptBuffer[float32](c, mem))
	defer b.Release()
	exitOn(c.Driver().ReleaseMemObject(mem)) // b has a reference of its own

	exitOn(b.FillAt(c.Queue(), 9, 1, 1))
	exitOn(b.Read(c.Queue(), values))
	fmt.Println(values)
	// Output: [1 9 3]
}

func ExampleContext_AdoptEvent() {
	c := openExample()
	defer c.Close()

	raw := orExit(c.Driver().CreateUserEvent(c.Handle())) // other code's event
	ready := orExit(c.AdoptEvent(raw))
	b := orExit(cl.NewBuffer[int32](c, 1))
	written := orExit(b.WriteAsync(c.Queue(), []int32{1}, ready))

	exitOn(c.Driver().SetUserEventStatus(raw, int32(api.Complete)))
	exitOn(c.Driver().ReleaseEvent(raw))
	fmt.Println(written.Wait(context.Background()))
	// Output: <nil>
}

func ExampleAdoptQueue() {
	host := openExample() // stands in for an application that has set up OpenCL itself
	defer host.Close()
	platform, queue := host.Device().Platform().Handle(), host.Queue().Handle()

	c := orExit(cl.AdoptQueue(platform, queue, cl.WithDriver(host.Driver())))
	defer c.Close() // leaves the application's context and queue as they were
	fmt.Println(c.Handle() == host.Handle(), c.Queue().Handle() == queue)
	// Output: true true
}
