package cl_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
	clerrors "github.com/opencl/opencl/errors"
)

// outOfOrderQueue ends the test on a device that has none.
func outOfOrderQueue(t *testing.T, c *cl.Context) *cl.Queue {
	q, err := c.NewQueue(cl.OutOfOrder())
	if !supported(t, c, c.Device().Info().QueueProperties&api.QueueOutOfOrderExecModeEnable != 0, err) {
		t.SkipNow()
	}
	return q
}

func TestOrderAcrossQueues(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		chain := func(queues ...*cl.Queue) {
			const n = 256
			add := suiteKernel(t, c, "add")
			b, snapshot := must(cl.NewBuffer[int32](c, n))(t), must(cl.NewBuffer[int32](c, n))(t)
			for i := range 20 {
				check(t, queues[i%len(queues)].Launch(add, cl.Range(n), b, int32(1)))
				if i == 9 {
					check(t, snapshot.Copy(queues[0], b))
					check(t, b.Fill(queues[len(queues)-1], 100))
				}
			}
			wantContents(t, queues[0], b, repeat[int32](110, n))
			wantContents(t, queues[len(queues)-1], snapshot, repeat[int32](10, n))
		}
		chain(c.Queue(), must(c.NewQueue())(t), must(c.NewQueue())(t))
		loose := outOfOrderQueue(t, c)
		chain(loose)
		chain(c.Queue(), loose)
	})
}

func TestReleasedBufferKeepsItsDataForAGatedRead(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		a, got := c.Queue(), make([]int32, 64)
		old, gate := must(cl.Upload(a, repeat[int32](1, 64)))(t), must(c.NewUserEvent())(t)
		read := must(old.ReadAsync(a, got, gate.Event()))(t)
		old.Release()
		b := must(c.NewQueue())(t)
		fresh := must(cl.Upload(b, repeat[int32](2, 64)))(t) // must not wait for the gate
		check(t, gate.Complete())
		check(t, read.Wait(t.Context()))
		wantSlice(t, got, repeat[int32](1, 64))
		eventually(t, "the old block is back in the pool", func() bool { return c.PoolStats().CachedBlocks == 1 })
		wantContents(t, a, fresh, repeat[int32](2, 64))
	})
}

func TestRecycledBlockWaitsForItsLastQueue(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		const n = 1 << 12
		a, b := c.Queue(), must(c.NewQueue())(t)
		old, saved := must(cl.Upload(a, repeat[int32](1, n)))(t), must(cl.NewBuffer[int32](c, n))(t)
		check(t, saved.Copy(a, old))
		old.Release()
		must(cl.Upload(b, repeat[int32](2, n)))(t)
		wantContents(t, a, saved, repeat[int32](1, n))
	})
}

func TestGateHoldsBackOnlyWhatDependsOnIt(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		a, b, gate := c.Queue(), must(c.NewQueue())(t), must(c.NewUserEvent())(t)
		early, input := must(cl.NewBuffer[int32](c, 2))(t), must(cl.Upload(a, []int32{5, 6}))(t)
		check(t, early.Fill(a, 3))
		got := make([]int32, 2)
		gated := must(input.ReadAsync(a, got, gate.Event()))(t)
		wantContents(t, b, early, []int32{3, 3}) // filled before the gate
		wantContents(t, b, input, []int32{5, 6}) // two reads do not conflict
		overwrite := must(input.WriteAsync(b, []int32{7, 8}))(t)
		check(t, gate.Complete())
		check(t, overwrite.Wait(t.Context()))
		check(t, gated.Wait(t.Context()))
		wantSlice(t, got, []int32{5, 6})
	})
}

func TestBarrierHoldsAnOutOfOrderQueue(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, gate := outOfOrderQueue(t, c), must(c.NewUserEvent())(t)
		b := must(cl.NewBuffer[int32](c, 1, cl.NoZero()))(t)
		must(q.Barrier(gate.Event()))(t)
		e := must(b.WriteAsync(q, []int32{1}))(t)
		if e.Status() == cl.StatusComplete {
			t.Error("the write passed the barrier")
		}
		done := e.Done()
		check(t, gate.Complete())
		<-done
		wantContents(t, q, b, []int32{1})
	}, cl.WithStaging(cl.StagingAlways))
}

func TestSecondBarrierLeavesTheFirstInForce(t *testing.T) {
	c := open(t)
	if !on(c, "Portable") {
		t.Skip("it needs a driver whose own user events are sound")
	}
	q, drv, b := outOfOrderQueue(t, c), c.Driver(), must(cl.NewBuffer[int32](c, 1))(t)
	// A raw command behind the driver's own user event stands for a long kernel.
	end := must(drv.CreateUserEvent(c.Handle()))(t)
	long := must(c.Queue().Native(cl.Uses{}, func(n *cl.Native) error {
		return drv.EnqueueMarkerWithWaitList(n.Queue(), []api.Event{end}, nil)
	}))(t)
	short := must(b.FillAsync(q, 1))(t)
	must(q.Barrier(long))(t)
	must(q.Barrier(short))(t)
	last := must(b.FillAsync(q, 2))(t)

	soon, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if last.Wait(soon) == nil {
		t.Error("the fill has passed the first barrier")
	}
	check(t, drv.SetUserEventStatus(end, int32(api.Complete)))
	check(t, drv.ReleaseEvent(end))
	wantContents(t, q, b, []int32{2})
}

// On PoCL the cost of markers grows with the cube of their number: each of these took minutes.
func TestThousandsOfMarkersOnAnOutOfOrderQueue(t *testing.T) {
	c, n := open(t), int32(5000)
	if testing.Short() || raceDetector || !on(c, "Portable") {
		n = 500
	}
	q, add := outOfOrderQueue(t, c), suiteKernel(t, c, "add")
	for name, marker := range map[string]func(launch *cl.Event) (*cl.Event, error){
		"with a list": func(launch *cl.Event) (*cl.Event, error) { return q.Marker(launch) },
		"with none":   func(*cl.Event) (*cl.Event, error) { return q.Marker() },
		"of Native": func(launch *cl.Event) (*cl.Event, error) {
			return q.Native(cl.Uses{}, func(*cl.Native) error { return nil }, launch)
		},
	} {
		t.Run(name, func(t *testing.T) {
			b, gate := must(cl.NewBuffer[int32](c, 1))(t), must(c.NewUserEvent())(t)
			var launches, markers []*cl.Event
			for i := range n {
				launches = append(launches, must(q.LaunchAsync(add, cl.Range(1).After(gate.Event()), b, 1))(t))
				markers = append(markers, must(marker(launches[i]))(t))
			}
			check(t, gate.Complete())
			for i, m := range slices.Backward(markers) {
				if check(t, promptly(t, func() error { return m.Wait(t.Context()) })); launches[i].Status() != cl.StatusComplete {
					t.Fatalf("marker %d has passed its launch", i)
				}
			}
			wantContents(t, q, b, []int32{n})
		})
	}
}

func TestOutOfOrderQueueSurvivesAFailedGate(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q := outOfOrderQueue(t, c)
		b, gate := must(cl.Upload(q, []int32{1}))(t), must(c.NewUserEvent())(t)
		write := must(b.WriteAsync(q, []int32{2}, gate.Event()))(t)
		check(t, gate.Fail(nil))
		if write.Wait(t.Context()) == nil {
			t.Error("the write ran")
		}
		wantError(t, b.Read(q, make([]int32, 1)), clerrors.ExecStatusErrorForEventsInWaitList, "would have written")
		check(t, b.Fill(q, 4))
		wantContents(t, q, b, []int32{4})
		must(b.WriteAsync(q, []int32{3}, must(c.NewUserEvent())(t).Event()))(t) // left for Close to fail
	})
}

func TestReleasedQueueStillRunsItsCommands(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, b := must(c.NewQueue())(t), must(cl.NewBuffer[int32](c, 2))(t)
		check(t, b.Fill(q, 4))
		q.Release()
		wantError(t, b.Fill(q, 5), cl.ErrReleased, "queue")
		wantError(t, q.Finish(), cl.ErrReleased, "queue")
		wantContents(t, c.Queue(), b, []int32{4, 4})
	})
}
