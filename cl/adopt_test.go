package cl_test

import (
	"context"
	"errors"
	"testing"
	"time"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
)

// rawBuffer makes a buffer as a C library would.
func rawBuffer(t *testing.T, c *cl.Context, values []int32) api.Mem {
	return must(c.Driver().CreateBuffer(c.Handle(), api.MemCopyHostPtr, 4*len(values), unsafe.Pointer(&values[0])))(t)
}

func TestAdoptBuffer(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, mem := c.Queue(), rawBuffer(t, c, ramp[int32](0, 2049))
		pairs := must(cl.AdoptBuffer[cl.Vec2[int32]](c, mem))(t)
		if pairs.Len() != 1024 || pairs.Handle() != mem {
			t.Errorf("got %d elements at %v", pairs.Len(), pairs.Handle())
		}
		pairs.Release()

		b := must(cl.AdoptBuffer[int32](c, mem))(t)
		check(t, c.Driver().ReleaseMemObject(mem)) // the Buffer has a reference of its own
		tail := must(b.Sub(1024, 1025))(t)
		check(t, q.Launch(suiteKernel(t, c, "add"), cl.Range(1025), tail, int32(5)))
		wantContents(t, q, b, append(ramp[int32](0, 1024), ramp[int32](1029, 1025)...))
	})
}

// A C library may return the buffer that it was given, or a part of it.
func TestAdoptedTwiceIsStillOrdered(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, other := c.Queue(), must(c.NewQueue())(t)
		mem, own := rawBuffer(t, c, make([]int32, 2048)), must(cl.NewBuffer[int32](c, 2048))(t)
		for _, first := range []*cl.Buffer[int32]{must(cl.AdoptBuffer[int32](c, mem))(t), own} {
			second := must(cl.AdoptBuffer[int32](c, first.Handle()))(t)
			gate := must(c.NewUserEvent())(t)
			must(first.WriteAsync(q, repeat[int32](7, 2048), gate.Event()))(t)
			got := make([]int32, second.Len())
			read := must(second.ReadAsync(other, got))(t)
			first.Release()
			check(t, gate.Complete())
			check(t, read.Wait(t.Context()))
			wantSlice(t, got, repeat[int32](7, 2048))
		}
		check(t, c.Driver().ReleaseMemObject(mem))
	})
}

func TestAdoptDriversSubBuffer(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, mem := c.Queue(), rawBuffer(t, c, make([]int32, 4096))
		part := must(c.Driver().CreateSubBuffer(mem, 0, api.BufferCreateTypeRegion, unsafe.Pointer(&api.BufferRegion{Origin: 4096, Size: 8192})))(t)
		b := must(cl.AdoptBuffer[int32](c, part))(t)
		whole := must(cl.AdoptBuffer[int32](c, mem))(t)
		check(t, errors.Join(c.Driver().ReleaseMemObject(part), c.Driver().ReleaseMemObject(mem)))
		check(t, q.Launch(suiteKernel(t, c, "add"), cl.Range(1024), must(b.Sub(1024, 1024))(t), int32(5)))
		wantContents(t, q, b, append(make([]int32, 1024), repeat[int32](5, 1024)...))
		wantContents(t, must(c.NewQueue())(t), must(whole.Sub(2048, 2))(t), []int32{5, 5})
	})
}

func TestAdoptImage(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		needImages(t, c)
		pixels := ramp[byte](0, 3*2*4)
		format := api.ImageFormat{ImageChannelOrder: api.RGBA, ImageChannelDataType: api.UnormInt8}
		mem := must(c.Driver().CreateImage2D(c.Handle(), api.MemCopyHostPtr, &format, 3, 2, 0, unsafe.Pointer(&pixels[0])))(t)
		wantError(t, errOf(cl.AdoptBuffer[byte](c, mem)), cl.ErrInvalid, "not a buffer")
		img := must(c.AdoptImage(mem))(t)
		check(t, c.Driver().ReleaseMemObject(mem))
		if want := (cl.ImageSpec{Format: cl.FormatRGBA8, Width: 3, Height: 2}); img.Spec() != want {
			t.Errorf("the spec is %+v, want %+v", img.Spec(), want)
		}
		got := make([]byte, len(pixels))
		check(t, cl.ReadImage(c.Queue(), img, img.Bounds(), got))
		wantSlice(t, got, pixels)
	})
}

func TestAdoptEventOfAnotherQueue(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		drv, src, dst := c.Driver(), rawBuffer(t, c, ramp[int32](1, 1<<16)), rawBuffer(t, c, make([]int32, 1<<16))
		queue := must(drv.CreateCommandQueue(c.Handle(), c.Device().Handle(), 0))(t)
		var raw api.Event
		check(t, drv.EnqueueCopyBuffer(queue, src, dst, 0, 0, 4<<16, nil, &raw)) // and no flush
		copied, b := must(c.AdoptEvent(raw))(t), must(cl.AdoptBuffer[int32](c, dst))(t)
		check(t, errors.Join(drv.ReleaseEvent(raw), drv.ReleaseMemObject(dst)))
		got := make([]int32, 1<<16)
		check(t, must(b.ReadAsync(c.Queue(), got, copied))(t).Wait(t.Context()))
		wantSlice(t, got, ramp[int32](1, 1<<16))
		check(t, errors.Join(drv.ReleaseMemObject(src), drv.ReleaseCommandQueue(queue)))
	})
}

func TestAdoptUserEvent(t *testing.T) {
	fake := cltest.New()
	for _, c := range []*cl.Context{open(t), open(t, cl.WithDriver(fake))} {
		drv, q := c.Driver(), c.Queue()
		var raw [3]api.Event // to complete, to fail, and never set
		var written [3]*cl.Event
		for i := range raw {
			raw[i] = must(drv.CreateUserEvent(c.Handle()))(t)
			written[i] = must(must(cl.NewBuffer[int32](c, 1))(t).WriteAsync(q, []int32{1}, must(c.AdoptEvent(raw[i]))(t)))(t)
		}
		soon, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		wantError(t, written[0].Wait(soon), context.DeadlineExceeded)
		cancel()
		check(t, errors.Join(drv.SetUserEventStatus(raw[0], 0), drv.SetUserEventStatus(raw[1], int32(cl.ErrOutOfResources))))
		check(t, written[0].Wait(t.Context()))
		wantError(t, written[1].Wait(t.Context()), cl.ErrOutOfResources)
		check(t, promptly(t, func() error { _ = c.Close(); return nil }))
		wantError(t, written[2].Wait(t.Context()), cl.ErrReleased)
		check(t, drv.SetUserEventStatus(raw[2], 0))
		for _, e := range raw {
			check(t, drv.ReleaseEvent(e))
		}
	}
	check(t, fake.Check())
}

func TestAdoptQueue(t *testing.T) {
	eachDriver(t, func(t *testing.T, lender *cl.Context) {
		drv, device := lender.Driver(), lender.Device()
		var opts []cl.Option
		if isFake(lender) {
			opts = append(opts, cl.WithDriver(drv))
		}
		context := must(drv.CreateContext(nil, []api.DeviceID{device.Handle()}, nil))(t)
		queue := must(drv.CreateCommandQueue(context, device.Handle(), api.QueueProfilingEnable))(t)
		c := must(cl.AdoptQueue(device.Platform().Handle(), queue, opts...))(t)
		q := c.Queue()
		if c.Handle() != context || !q.Profiling() || c.Device().Name() != device.Name() {
			t.Errorf("got the context %v on %v", c.Handle(), c.Device())
		}

		// The owner's commands on the queue are in order with the library's, both ways.
		src, dst := rawBuffer(t, c, ramp[int32](1, 4)), rawBuffer(t, c, make([]int32, 4))
		b := must(cl.AdoptBuffer[int32](c, dst))(t)
		check(t, drv.EnqueueCopyBuffer(queue, src, dst, 0, 0, 16, nil, nil))
		check(t, q.Launch(suiteKernel(t, c, "add"), cl.Range(4), b, int32(10)))
		check(t, drv.EnqueueCopyBuffer(queue, dst, src, 0, 0, 16, nil, nil))
		check(t, c.Close())

		got := make([]int32, 4) // what was the owner's has outlived Close
		check(t, drv.EnqueueReadBuffer(queue, src, true, 0, 16, unsafe.Pointer(&got[0]), nil, nil))
		wantSlice(t, got, ramp[int32](11, 4))
		check(t, errors.Join(drv.ReleaseMemObject(src), drv.ReleaseMemObject(dst), drv.ReleaseCommandQueue(queue), drv.ReleaseContext(context)))
	})
}

func TestAdoptMistakes(t *testing.T) {
	fake := newFake(t, cltest.Default(), cltest.Apple())
	c, other := open(t, cl.WithDriver(fake), cl.PlatformIndex(0)), open(t, cl.WithDriver(fake), cl.PlatformIndex(1))
	mine, theirs := must(cl.NewBuffer[int32](c, 1))(t).Handle(), must(cl.NewBuffer[int32](other, 1))(t).Handle()
	platform := c.Device().Platform().Handle()
	var none *cl.Context
	for _, err := range []error{
		errOf(cl.AdoptBuffer[int32](c, 0)), errOf(cl.AdoptBuffer[int32](c, theirs)), errOf(cl.AdoptBuffer[int32](none, mine)),
		errOf(cl.AdoptBuffer[*int32](c, mine)), errOf(c.AdoptImage(mine)), errOf(none.AdoptImage(mine)),
		errOf(c.AdoptEvent(0)), errOf(none.AdoptEvent(1)),
		errOf(cl.AdoptQueue(platform, 0, cl.WithDriver(fake))), errOf(cl.AdoptQueue(0, c.Queue().Handle(), cl.WithDriver(fake))),
		errOf(cl.AdoptQueue(platform, other.Queue().Handle(), cl.WithDriver(fake))),
	} {
		wantError(t, err, cl.ErrInvalid)
	}
	if b := must(cl.AdoptBuffer[int64](c, mine))(t); b.Len() != 0 {
		t.Errorf("4 bytes hold %d of int64", b.Len())
	}
	check(t, c.Close())
	wantError(t, errOf(cl.AdoptBuffer[int32](c, mine)), cl.ErrReleased)
}

// A program may adopt the same buffer for each frame, and release it without waiting.
func TestAdoptAgainAfterRelease(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		mem, queues, add := rawBuffer(t, c, make([]int32, 1<<12)), someQueues(t, c), suiteKernel(t, c, "add")
		for frame := range 12 {
			b := must(cl.AdoptBuffer[int32](c, mem))(t)
			check(t, queues[frame%len(queues)].Launch(add, cl.Range(b.Len()), b, int32(1)))
			b.Release()
		}
		wantContents(t, c.Queue(), must(cl.AdoptBuffer[int32](c, mem))(t), repeat[int32](12, 1<<12))
		check(t, c.Driver().ReleaseMemObject(mem))
	})
}
