package cl_test

import (
	"errors"
	"runtime"
	"sync"
	"testing"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
)

var errNative = errors.New("the library has failed")

// nativeCopy does what a C library does: it enqueues a command on handles.
func nativeCopy(q *cl.Queue, dst, src *cl.Buffer[int32], after ...*cl.Event) (*cl.Event, error) {
	size := 4 * src.Len()
	return q.Native(cl.Uses{Reads: []cl.Memory{src}, Writes: []cl.Memory{dst}}, func(n *cl.Native) error {
		return q.Driver().EnqueueCopyBuffer(n.Queue(), n.Mem(src), n.Mem(dst), 0, 0, size, nil, nil)
	}, after...)
}

// someQueues returns in-order queues, and an out-of-order one if the device has those.
func someQueues(t *testing.T, c *cl.Context) []*cl.Queue {
	queues := []*cl.Queue{c.Queue(), must(c.NewQueue())(t)}
	if q, err := c.NewQueue(cl.OutOfOrder()); err == nil {
		queues = append(queues, q)
	}
	return queues
}

func TestNativeIsOrderedLikeAnyCommand(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		const n = 1000
		queues, add := someQueues(t, c), suiteKernel(t, c, "add")
		var users sync.WaitGroup
		for user := range 3 {
			users.Go(func() {
				x, err := cl.NewBuffer[int32](c, n)
				for i := 0; i < 27 && err == nil; i++ { // every choice of two queues, with recycled blocks
					y, err1 := cl.NewBuffer[int32](c, n)
					err2 := queues[(i/3+user)%len(queues)].Launch(add, cl.Range(n), x, int32(1))
					_, err = nativeCopy(queues[i%len(queues)], y, x)
					err = errors.Join(err, err1, err2, x.Fill(queues[0], -1))
					x.Release()
					x = y
				}
				got := make([]int32, n)
				if err = errors.Join(err, x.Read(queues[1], got)); err != nil || got[0] != 27 || got[n-1] != 27 {
					t.Errorf("got %d and %d, %v; want 27", got[0], got[n-1], err)
				}
			})
		}
		users.Wait()
	})
}

func TestNativeSeesZerosAndSubBuffers(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q := c.Queue()
		must(cl.Upload(q, repeat[int32](9, 4)))(t).Release()
		fresh, whole := must(cl.NewBuffer[int32](c, 4))(t), must(cl.Upload(q, ramp[int32](0, 2048)))(t)
		tail, out := must(whole.Sub(1024, 4))(t), must(cl.NewBuffer[int32](c, 4))(t)
		check(t, must(nativeCopy(q, out, tail))(t).Wait(t.Context()))
		wantContents(t, q, out, ramp[int32](1024, 4))
		must(nativeCopy(q, out, fresh))(t)
		wantContents(t, q, out, make([]int32, 4))
	})
}

func TestHeldNativeKeepsItsMemory(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, other, gate := c.Queue(), must(c.NewQueue())(t), must(c.NewUserEvent())(t)
		src, dst := must(cl.Upload(q, ramp[int32](1, 4)))(t), must(cl.NewBuffer[int32](c, 4))(t)
		done := must(nativeCopy(q, dst, src, gate.Event()))(t)
		src.Release()
		runtime.GC()
		must(cl.Upload(other, repeat[int32](9, 4)))(t)
		check(t, gate.Complete())
		wantContents(t, other, dst, ramp[int32](1, 4))
		check(t, done.Wait(t.Context()))
	})
}

func TestFailureOfNative(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, got := c.Queue(), make([]int32, 1)
		for name, run := range map[string]func(cl.Uses) error{
			"at once": func(uses cl.Uses) error {
				return errOf(q.Native(uses, func(*cl.Native) error { return errNative }))
			},
			"later": func(uses cl.Uses) error {
				gate := must(c.NewUserEvent())(t)
				e := must(q.Native(uses, func(*cl.Native) error { return errNative }, gate.Event()))(t)
				check(t, gate.Complete())
				return e.Wait(t.Context())
			},
			"never called": func(uses cl.Uses) error {
				gate := must(c.NewUserEvent())(t)
				e := must(q.Native(uses, func(*cl.Native) error { t.Error("it was called"); return nil }, gate.Event()))(t)
				check(t, gate.Fail(errNative))
				return e.Wait(t.Context())
			},
		} {
			in, out := must(cl.Upload(q, []int32{5}))(t), must(cl.NewBuffer[int32](c, 1))(t)
			if err := run(cl.Uses{Reads: []cl.Memory{in}, Writes: []cl.Memory{out}}); !errors.Is(err, errNative) {
				t.Errorf("%s: got the error %v", name, err)
			}
			wantError(t, out.Read(q, got), errNative)
			wantContents(t, q, in, []int32{5})
		}
		check(t, q.Finish())
	})
}

func TestPanicInNativeLeavesTheQueueUsable(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, b := c.Queue(), must(cl.NewBuffer[int32](c, 1))(t)
		func() {
			defer func() { _ = recover() }()
			_, _ = q.Native(cl.Uses{Writes: []cl.Memory{b}}, func(*cl.Native) error { panic("oops") })
			t.Error("the panic did not reach the caller")
		}()
		if b.Read(q, make([]int32, 1)) == nil {
			t.Error("the buffer can be read")
		}
		check(t, b.Fill(q, 3))
		wantContents(t, q, b, []int32{3})
	})
}

func TestNativeMistakes(t *testing.T) {
	c := open(t, cl.WithDriver(newFake(t)))
	q, nothing := c.Queue(), func(*cl.Native) error { return nil }
	b, gone, mapped := must(cl.NewBuffer[int32](c, 1))(t), must(cl.NewBuffer[int32](c, 1))(t), must(cl.NewBuffer[int32](c, 1))(t)
	foreign := must(cl.NewBuffer[int32](open(t, cl.WithDriver(newFake(t))), 1))(t)
	gone.Release()
	must(mapped.Map(q, cl.MapRead))(t)
	for m, want := range map[cl.Memory]error{
		nil: cl.ErrInvalid, (*cl.Image)(nil): cl.ErrInvalid, foreign: cl.ErrInvalid, mapped: cl.ErrInvalid, gone: cl.ErrReleased,
	} {
		wantError(t, errOf(q.Native(cl.Uses{Reads: []cl.Memory{m}}, nothing)), want)
	}
	wantError(t, errOf(q.Native(cl.Uses{}, nil)), cl.ErrInvalid, "function")
	wantError(t, errOf((*cl.Queue)(nil).Native(cl.Uses{}, nothing)), cl.ErrInvalid, "queue")

	// The same memory twice, and empty memory, are no mistakes.
	empty, svm := must(cl.NewBuffer[int32](c, 0))(t), must(cl.NewSVM[int32](c, 1))(t)
	must(q.Native(cl.Uses{Reads: []cl.Memory{b, empty}, Writes: []cl.Memory{b, svm}}, func(n *cl.Native) error {
		if n.Mem(b) == 0 || n.SVM(svm) == nil || n.Mem(mapped) != 0 || n.Mem(nil) != 0 || n.SVM(b) != unsafe.Pointer(nil) {
			t.Errorf("the handles are %v, %v and %v", n.Mem(b), n.SVM(svm), n.Mem(mapped))
		}
		return nil
	}))(t)
}

func TestNativeEventCoversAllThatWasEnqueued(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		const n = 1 << 18
		want := ramp[int32](1, n)
		for _, q := range someQueues(t, c) {
			b := must(cl.Upload(q, want))(t)
			got := [2][]int32{must(cl.NewPinned[int32](c, n))(t).Data(), must(cl.NewPinned[int32](c, n))(t).Data()}
			e := must(q.Native(cl.Uses{Reads: []cl.Memory{b}}, func(n *cl.Native) error {
				return errors.Join(rawRead(c, n.Queue(), n.Mem(b), got[0]), rawRead(c, n.Queue(), n.Mem(b), got[1]))
			}))(t)
			check(t, e.Wait(t.Context()))
			wantSlice(t, got[1], want)
			wantSlice(t, got[0], want)
		}
	})
}

// rawRead starts a read through handles. Only its data shows when a raw command has
// ended: on rusticl 22.3 the status of an event lags unless somebody waits for it.
func rawRead(c *cl.Context, queue api.CommandQueue, from api.Mem, to []int32) error {
	return c.Driver().EnqueueReadBuffer(queue, from, false, 0, 4*len(to), unsafe.Pointer(&to[0]), nil, nil)
}
