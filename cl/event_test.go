package cl_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
	clerrors "github.com/opencl/opencl/errors"
)

func TestAsyncCommands(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, add := c.Queue(), suiteKernel(t, c, "add")
		a, b := must(cl.NewBuffer[int32](c, 4))(t), must(cl.NewBuffer[int32](c, 4))(t)
		got := make([]int32, 3)
		wrote := must(a.WriteAtAsync(q, []int32{1, 2}, 2))(t)
		ran := must(q.LaunchAsync(add, cl.Range(4).After(wrote), a, int32(10)))(t)
		copied := must(b.CopyAsync(q, a, ran))(t)
		read := must(b.ReadAtAsync(q, got, 1, copied))(t)
		<-read.Done()
		wantSlice(t, got, []int32{10, 11, 12})
		for _, e := range []*cl.Event{read, wrote, ran, copied, must(q.Marker(read))(t), must(q.Barrier())(t)} {
			check(t, e.Wait(t.Context()))
			if e.Status() != cl.StatusComplete {
				t.Errorf("the status after Wait is %v", e.Status())
			}
		}
		wantError(t, errOf(read.Profile()), cl.ErrInvalid, "cl.Profiling")
		wantError(t, errOf(q.Marker(nil)), cl.ErrInvalid, "nil")
		other := open(t, cl.WithDevices(c.Device()))
		wantError(t, errOf(other.Queue().Marker(read)), cl.ErrInvalid, "another context")

		polled := must(q.LaunchAsync(add, cl.Range(4), a, int32(1)))(t)
		eventually(t, "polling sees the launch complete", func() bool { return polled.Status() == cl.StatusComplete })
	})
}

func TestProfile(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q := c.Queue()
		if !q.Profiling() || q.OutOfOrder() || q.Context() != c || q.Device() != c.Device() {
			t.Error("the queue misreports itself")
		}
		b := must(cl.NewBuffer[int32](c, 1024))(t)
		e := must(q.LaunchAsync(suiteKernel(t, c, "add"), cl.Range(1024), b, int32(1)))(t)
		p, err := e.Profile()
		if on(c, "rusticl") && (err != nil || p == cl.Profile{}) {
			t.Skip("this rusticl keeps no times")
		}
		check(t, err)
		if p.Queued > p.Submitted || p.Submitted > p.Started || p.Duration() <= 0 || p.Duration() > time.Minute {
			t.Errorf("got %+v", p)
		}
	}, cl.WithQueues(cl.Profiling()))
}

func TestGatedWriteKeepsItsSlice(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		const n = 1 << 16
		q, b, gate := c.Queue(), must(cl.NewBuffer[int32](c, n))(t), must(c.NewUserEvent())(t)
		must(b.WriteAsync(q, ramp[int32](0, n), gate.Event()))(t)
		for range 4 {
			runtime.GC()
			runtime.KeepAlive(repeat[int32](-1, n))
		}
		check(t, gate.Complete())
		wantError(t, gate.Complete(), cl.ErrInvalid, "already")
		wantContents(t, q, b, ramp[int32](0, n))
	})
}

func TestCancellingStopsOnlyTheWait(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, gate, got := c.Queue(), must(c.NewUserEvent())(t), make([]int32, 2)
		e := must(must(cl.Upload(q, []int32{4, 5}))(t).ReadAsync(q, got, gate.Event()))(t)
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
		defer cancel()
		wantError(t, e.Wait(ctx), context.DeadlineExceeded)
		wantError(t, gate.Event().Wait(ctx), context.DeadlineExceeded)
		if e.Status() <= cl.StatusComplete || gate.Event().Status() != cl.StatusSubmitted {
			t.Errorf("behind the gate (%v) the read is %v", gate.Event().Status(), e.Status())
		}
		check(t, gate.Complete())
		check(t, e.Wait(t.Context()))
		wantSlice(t, got, []int32{4, 5})
	})
}

func TestFailedGateFailsItsCommands(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, gate, cause := must(c.NewQueue())(t), must(c.NewUserEvent())(t), errors.New("no input")
		b := must(cl.Upload(q, []int32{1}))(t)
		e := must(b.WriteAsync(q, []int32{2}, gate.Event()))(t)
		check(t, gate.Fail(cause))
		wantError(t, gate.Event().Wait(t.Context()), cause)
		var call *cl.CallError
		if err := e.Wait(t.Context()); !errors.As(err, &call) || call.Call != "clEnqueueWriteBuffer" || e.Status() != cl.StatusFailed {
			t.Errorf("the write is %v, with the error %v", e.Status(), err)
		}
		wantError(t, errOf(q.Marker(gate.Event())), cause, "wait list")
		q.Release()
	})
}

// A failed command ends at once, while the one that it was ordered after still runs.
func TestFailedCommandHidesNoEarlierOne(t *testing.T) {
	c := open(t)
	steps := 1 << 22
	if on(c, "rusticl") || on(c, "Oclgrind") { // one cuts long loops short, and the other is slow
		steps = 1 << 10
	}
	slow := must(c.BuildKernel(`kernel void slow(global volatile int *v, int n) { for (int i = 0; i < n; i++) v[0] += 1; }`, "slow"))(t)
	q, q2 := c.Queue(), must(c.NewQueue())(t)
	for _, gated := range []*cl.Queue{q, q2} {
		b, gate := must(cl.NewBuffer[int32](c, 2))(t), must(c.NewUserEvent())(t)
		check(t, q.Launch(slow, cl.Range(1), b, steps))
		write := must(b.WriteAtAsync(gated, []int32{-1}, 1, gate.Event()))(t)
		check(t, gate.Fail(nil))
		wantError(t, errOf(q2.Marker(write)), clerrors.ExecStatusErrorForEventsInWaitList, "wait list")
		wantError(t, write.Wait(t.Context()), clerrors.ExecStatusErrorForEventsInWaitList)
		check(t, b.FillAt(q2, 7, 1, 1))
		wantContents(t, q2, b, []int32{int32(steps), 7})
	}
}

func TestGateThatNothingAwaitsFailsAlone(t *testing.T) {
	c := open(t, cl.WithDriver(newFake(t)))
	used, unused := must(c.NewUserEvent())(t), must(c.NewUserEvent())(t)
	e := must(c.Queue().Marker(used.Event()))(t)
	must(c.Queue().Marker(must(c.NewUserEvent())(t).Event()))(t).OnComplete(func(error) {}) // its gate is dropped
	runtime.GC()
	check(t, unused.Fail(nil))
	check(t, used.Complete())
	check(t, e.Wait(t.Context()))
}

func TestStatusDoesNotWaitForAGate(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		gate := must(c.NewUserEvent())(t)
		e := must(c.Queue().Marker(gate.Event()))(t)
		if s := e.Status(); s <= cl.StatusComplete {
			t.Errorf("behind the gate the marker is %v", s)
		}
		check(t, gate.Complete())
		check(t, e.Wait(t.Context()))
	})
}

func TestFailureReachesOneWaiterOrFinish(t *testing.T) {
	eachFake(t, func(t *testing.T, c *cl.Context) {
		q, b := c.Queue(), must(cl.Upload(c.Queue(), []int32{1}))(t)
		fail := func() *cl.Event {
			gate := must(c.NewUserEvent())(t)
			e := must(b.WriteAsync(q, []int32{2}, gate.Event()))(t)
			check(t, gate.Fail(nil))
			return e
		}
		fail()
		if err := q.Finish(); err == nil {
			t.Error("Finish hid a failure that nobody had waited for")
		}
		check(t, q.Finish())
		if err := fail().Wait(t.Context()); err == nil {
			t.Error("Wait hid the failure")
		}
		check(t, q.Finish())

		c.Driver().(*cltest.Driver).Kernel("add", func(l *cltest.Launch) { l.Fail(cl.ErrOutOfResources) })
		check(t, b.Fill(q, 1))
		check(t, q.Launch(suiteKernel(t, c, "add"), cl.Range(1), b, int32(1)))
		wantError(t, q.Finish(), cl.ErrOutOfResources)
	})
}

func TestManyCallbacks(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		n := 100_000
		if testing.Short() || raceDetector || isFake(c) || on(c, "Oclgrind") {
			n = 3000 // still more than purego has trampolines
		}
		var pending sync.WaitGroup
		pending.Add(n)
		for range n {
			must(c.Queue().Marker())(t).OnComplete(func(err error) {
				if err != nil {
					t.Error(err)
				}
				pending.Done()
			})
		}
		pending.Wait()
	})
}

func TestCallbackMayBlockOnTheQueue(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, got, done := c.Queue(), make([]int32, 1), make(chan error)
		b := must(cl.NewBuffer[int32](c, 1))(t)
		must(b.WriteAsync(q, []int32{8}))(t).OnComplete(func(err error) {
			done <- errors.Join(err, b.Read(q, got), q.Finish(), c.Close())
		})
		check(t, <-done)
		wantSlice(t, got, []int32{8})
	})
}

func TestDroppedEventsAreReleased(t *testing.T) {
	fake := newFake(t)
	c := open(t, cl.WithDriver(fake))
	q, before := c.Queue(), len(fake.Handles())
	for i := range 2000 {
		must(q.Marker())(t)
		if i%10 == 0 { // the device keeps up, behind the library's back
			check(t, fake.Finish(q.Handle()))
		}
	}
	if n := len(fake.Handles()) - before; n > 200 {
		t.Errorf("%d events are left although nobody holds them", n)
	}
	check(t, q.Finish())
	if n := len(fake.Handles()) - before; n != 0 {
		t.Errorf("%d events are left after Finish", n)
	}
}

func TestDroppedGateFails(t *testing.T) {
	c := open(t, cl.WithDriver(newFake(t)))
	e := must(c.Queue().Marker(must(c.NewUserEvent())(t).Event()))(t)
	eventually(t, "the marker fails", func() bool { return e.Status() == cl.StatusFailed })
	if e.Wait(t.Context()) == nil {
		t.Error("the marker has no error")
	}
}

func TestEventLendsItsHandle(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		e := must(c.Queue().Marker())(t)
		handle := e.Handle()
		check(t, e.Wait(t.Context()))
		check(t, e.Driver().WaitForEvents([]api.Event{handle}))
		if e.Handle() != handle {
			t.Error("the handle changed")
		}
	})
}

// On NVIDIA's profile a wait polls a marker, until the same work has been quick many times.
// The bubble's clock stands still unless a kernel sleeps, however busy the machine is.
func TestQuickWaitsAreLeftToTheDriver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := newFake(t, cltest.TwinNVIDIA())
		c := open(t, cl.WithDriver(fake))
		program := must(c.Build(suiteSource))(t)
		q, add, b := c.Queue(), must(program.Kernel("add"))(t), must(cl.NewBuffer[int32](c, 1))(t)
		defer program.Release() // or the collector might, from outside the bubble
		defer add.Release()
		defer b.Release()
		polls := func(takes time.Duration) bool {
			fake.Kernel("add", func(*cltest.Launch) { time.Sleep(takes) })
			before := fake.Count("clEnqueueMarkerWithWaitList")
			check(t, q.Launch(add, cl.Range(1), b, 1))
			check(t, q.Finish())
			return fake.Count("clEnqueueMarkerWithWaitList") > before
		}
		if !polls(0) {
			t.Error("unknown work was left to a driver that spins")
		}
		for range 20 {
			polls(0)
		}
		if polls(0) {
			t.Fatal("quick work is not left to the driver")
		}
		if polls(time.Second); !polls(0) {
			t.Error("work that has become slow is still left to the driver")
		}
	})
}
