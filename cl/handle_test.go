package cl_test

import (
	"runtime"
	"testing"

	"github.com/opencl/opencl/cl"
)

// This is how a program calls a C library without Native.
func TestRawCommandsInALoopOfNewBuffers(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		const n = 1 << 16
		q, want := c.Queue(), ramp[int32](1, n)
		x := must(cl.Upload(q, want))(t)
		for range 20 {
			y := must(cl.NewBuffer[int32](c, n))(t)
			check(t, c.Driver().EnqueueCopyBuffer(q.Handle(), x.Handle(), y.Handle(), 0, 0, 4*n, nil, nil))
			x.Release()
			x = y
		}
		wantContents(t, q, x, want)
	})
}

// A large read may go through staging memory and another queue.
func TestLargeTransfersFollowRawCommands(t *testing.T) {
	eachFake(t, func(t *testing.T, c *cl.Context) {
		const n = 4 << 20
		q, x, y := c.Queue(), must(cl.NewBuffer[int32](c, n))(t), must(cl.NewBuffer[int32](c, n))(t)
		queue, from, to := q.Handle(), x.Handle(), y.Handle()
		for round := range int32(3) {
			check(t, x.Write(q, repeat(round+1, n)))
			check(t, c.Driver().EnqueueCopyBuffer(queue, from, to, 0, 0, 4*n, nil, nil))
			check(t, x.Write(q, repeat[int32](-1, n)))
			wantContents(t, q, y, repeat(round+1, n))
		}
	})
}

func TestHandleOutlivesItsDroppedBuffer(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q := c.Queue()
		handle := must(cl.Upload(q, ramp[int32](1, 999)))(t).Handle()
		must(cl.NewBuffer[int32](c, 999))(t) // is dropped too, and shows when the collector has been
		eventually(t, "the other buffer is collected", func() bool { return c.PoolStats().Cached > 0 })
		runtime.GC()
		out := must(cl.Upload(q, make([]int32, 999)))(t)
		check(t, c.Driver().EnqueueCopyBuffer(q.Handle(), handle, out.Handle(), 0, 0, 4*999, nil, nil))
		wantContents(t, q, out, ramp[int32](1, 999))
	})
}

func TestFinishWaitsForRawCommands(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		const n = 2 << 20
		want, got := ramp[int32](1, n), must(cl.NewPinned[int32](c, n))(t).Data()
		mem := must(cl.Upload(c.Queue(), want))(t).Handle()
		check(t, c.Queue().Finish())
		for _, q := range someQueues(t, c) {
			queue := q.Handle()
			for range 2 { // the second time, the library has seen nothing since its last Finish
				clear(got)
				check(t, rawRead(c, queue, mem, got))
				check(t, c.Driver().Flush(queue))
				check(t, q.Finish())
				wantSlice(t, got[n-1:], want[n-1:]) // a read that is under way gets here last
			}
		}
	})
}
