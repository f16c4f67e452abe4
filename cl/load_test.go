package cl_test

import (
	"context"
	"errors"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
)

// A stalled is a fake whose device is stuck in a kernel until resume is called.
type stalled struct {
	*cl.Context
	fake   *cltest.Driver
	add    *cl.Kernel
	busy   *cl.Buffer[int32] // that kernel's
	resume func()
}

func stall(t *testing.T, p cltest.Platform, opts ...cl.Option) *stalled {
	s, resumed := &stalled{fake: newFake(t, p)}, make(chan struct{})
	s.fake.Kernel("add", func(l *cltest.Launch) {
		<-resumed
		suiteKernels["add"](l)
	})
	s.Context, s.resume = open(t, append(opts, cl.WithDriver(s.fake))...), sync.OnceFunc(func() { close(resumed) })
	t.Cleanup(s.resume)
	s.add, s.busy = suiteKernel(t, s.Context, "add"), must(cl.NewBuffer[int32](s.Context, 1))(t)
	check(t, s.Queue().Launch(s.add, cl.Range(1), s.busy, 1))
	check(t, s.Queue().Flush())
	return s
}

// blockedIn counts the goroutines that are in one of the named functions.
func blockedIn(functions ...string) (n int) {
	records := make([]runtime.StackRecord, runtime.NumGoroutine()+100)
	count, _ := runtime.GoroutineProfile(records)
	for _, r := range records[:min(count, len(records))] {
		if slices.ContainsFunc(r.Stack(), func(pc uintptr) bool {
			name := runtime.FuncForPC(pc - 1).Name()
			return slices.ContainsFunc(functions, func(f string) bool { return strings.HasSuffix(name, f) })
		}) {
			n++
		}
	}
	return n
}

// crowd starts n goroutines that read, finish or wait, and returns how to get their errors.
func crowd(q *cl.Queue, b *cl.Buffer[int32], n int, want int32) (wait func() error) {
	errs := make([]error, n)
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() {
			got := []int32{want}
			switch i % 3 {
			case 0:
				errs[i] = b.Read(q, got)
			case 1:
				errs[i] = q.Finish()
			default:
				var e *cl.Event
				if e, errs[i] = b.ReadAsync(q, got); e != nil {
					errs[i] = e.Wait(context.Background())
				}
			}
			if got[0] != want {
				errs[i] = errWrongResult
			}
		})
	}
	return func() error {
		wg.Wait()
		return errors.Join(errs...)
	}
}

func TestOneGoroutineAQueueWaitsInTheDriver(t *testing.T) {
	for _, p := range []cltest.Platform{cltest.Default(), cltest.TwinNVIDIA()} {
		const n = 600
		s := stall(t, p)
		wait := crowd(s.Queue(), s.busy, n, 1)
		eventually(t, "all are waiting", func() bool { return blockedIn("(*Event).await", "cltest.(*Driver).wait") >= n })
		if inside := blockedIn("cltest.(*Driver).wait"); inside > 1 {
			t.Errorf("%d goroutines wait in the driver", inside)
		}
		s.resume()
		check(t, promptly(t, wait))
	}
}

func TestManyQueuesShareFewThreads(t *testing.T) {
	const n = 300
	s := stall(t, cltest.Default())
	var waits []func() error
	for range n {
		q := must(s.NewQueue())(t)
		must(q.Marker(must(s.Queue().Marker())(t)))(t)
		waits = append(waits, crowd(q, s.busy, 2, 1))
	}
	eventually(t, "all are waiting", func() bool { return blockedIn("(*Event).await", "cltest.(*Driver).wait") >= 2*n })
	if inside := blockedIn("cltest.(*Driver).wait"); inside > 32 {
		t.Errorf("%d goroutines wait in the driver", inside)
	}
	s.resume()
	for _, wait := range waits {
		check(t, promptly(t, wait))
	}
}

func TestTenThousandWaitersUseFewThreads(t *testing.T) {
	c, n := open(t), 10_000
	if testing.Short() || raceDetector || on(c, "Oclgrind") {
		n = 1000
	}
	q, b, gate := c.Queue(), must(cl.NewBuffer[int32](c, 1))(t), must(c.NewUserEvent())(t)
	for round := range int32(2) { // behind a user event, and then all at once
		if round == 0 {
			must(q.Barrier(gate.Event()))(t)
		}
		check(t, b.Fill(q, round))
		before := pprof.Lookup("threadcreate").Count()
		wait := crowd(q, b, n, round)
		if round == 0 {
			eventually(t, "all are waiting", func() bool { return blockedIn("(*Event).await") >= n })
			check(t, gate.Complete())
		}
		check(t, promptly(t, wait))
		if made := pprof.Lookup("threadcreate").Count() - before; made > 20+2*runtime.GOMAXPROCS(0) {
			t.Errorf("%d waiters made %d threads", n, made)
		}
	}
}

func TestProducerWaitsFarAheadOfTheDevice(t *testing.T) {
	chunk := make([]int32, 1<<20)
	for name, test := range map[string]struct {
		most    int64
		produce func(s *stalled) error
	}{
		"commands": {21_000, func(s *stalled) error { return s.Queue().Launch(s.add, cl.Range(1), s.busy, 0) }},
		"lent bytes": {45, func(s *stalled) error {
			b, err := cl.NewBuffer[int32](s.Context, len(chunk))
			defer b.Release()
			return errors.Join(err, errOf(b.WriteAsync(s.Queue(), chunk)))
		}},
		"released memory": {45, func(s *stalled) error {
			defer s.TrimPool(0)
			b, err := cl.NewBuffer[int32](s.Context, len(chunk), cl.NoZero())
			defer b.Release()
			return errors.Join(err, s.Queue().Launch(s.add, cl.Range(1), b, 0))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := stall(t, cltest.Default())
			var produced atomic.Int64
			done := make(chan error)
			go func() {
				var err error
				for err == nil && produced.Add(1) < test.most {
					err = test.produce(s)
				}
				done <- err
			}()
			eventually(t, "it waits", func() bool { return blockedIn("(*Event).await") > 0 || produced.Load() == test.most })
			if produced.Load() == test.most {
				t.Errorf("%d calls did not wait", test.most)
			}
			s.resume()
			check(t, <-done)
		})
	}
}

func TestBlockingTransferLeavesTheQueueToOthers(t *testing.T) {
	for _, staging := range []cl.Staging{cl.StagingOff, cl.StagingAlways} {
		s := stall(t, cltest.Default(), cl.WithStaging(staging))
		q, got, read := s.Queue(), make([]int32, 1), make(chan error)
		go func() { read <- s.busy.Read(q, got) }()
		eventually(t, "the read waits", func() bool { return blockedIn("cltest.(*Driver).wait") > 0 })
		other := must(cl.NewBuffer[int32](s.Context, 1))(t)
		check(t, promptly(t, func() error {
			return errors.Join(other.Fill(q, 3), q.Launch(s.add, cl.Range(1), s.busy, 10), errOf(q.Marker()), q.Flush())
		}))
		s.resume()
		check(t, <-read)
		wantSlice(t, got, []int32{1})
		wantContents(t, q, s.busy, []int32{11})
		wantContents(t, q, other, []int32{3})
	}
}

func TestNothingWaitsForAnUnrelatedKernel(t *testing.T) {
	s := stall(t, cltest.TwinNVIDIA(), cl.WithPoolLimit(0))
	gate := must(s.NewUserEvent())(t)
	must(s.Queue().Marker(gate.Event()))(t).OnComplete(func(error) {})
	check(t, promptly(t, func() error {
		b, err := cl.NewBuffer[int32](s.Context, 1<<20)
		b.Handle()
		b.Release()
		return errors.Join(err, errOf(cl.NewPinned[int32](s.Context, 8)), gate.Fail(nil))
	}))
}

// slowLaunches is a driver that takes its time over each launch, as one that compiles then does.
type slowLaunches struct {
	*cltest.Driver
	entered, proceed chan struct{}
}

func (d slowLaunches) ForPlatform(api.PlatformID) (api.Driver, error) { return d, nil }

func (d slowLaunches) EnqueueNDRangeKernel(q api.CommandQueue, k api.Kernel, dims uint32, offset, global, local *[3]int, wait []api.Event, e *api.Event) error {
	d.entered <- struct{}{}
	<-d.proceed
	return d.Driver.EnqueueNDRangeKernel(q, k, dims, offset, global, local, wait, e)
}

func TestDeadlineHoldsWhileTheQueueIsLocked(t *testing.T) {
	for _, p := range []cltest.Platform{cltest.Default(), cltest.TwinNVIDIA()} {
		d, stuck := slowLaunches{newFake(t, p), make(chan struct{}, 2), make(chan struct{}, 2)}, make(chan struct{})
		d.Kernel("add", func(*cltest.Launch) { <-stuck })
		c := open(t, cl.WithDriver(d))
		q, add, b := c.Queue(), suiteKernel(t, c, "add"), must(cl.NewBuffer[int32](c, 1))(t)
		d.proceed <- struct{}{}
		e := must(q.LaunchAsync(add, cl.Range(1), b, 1))(t)
		second := make(chan error)
		go func() { second <- q.Launch(add, cl.Range(1), b, 1) }()
		<-d.entered
		<-d.entered
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		wantError(t, promptly(t, func() error { return e.Wait(ctx) }), context.DeadlineExceeded)
		cancel()
		close(stuck)
		close(d.proceed)
		check(t, <-second)
	}
}

func TestGoroutinesShareAKernel(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		const goroutines, launches, n = 64, 10, 8
		add, queues := suiteKernel(t, c, "add"), []*cl.Queue{c.Queue(), must(c.NewQueue())(t)}
		var wg sync.WaitGroup
		for g := range int32(goroutines) {
			q, v := queues[g%2], must(cl.Upload(c.Queue(), ramp[int32](0, n)))(t)
			wg.Go(func() {
				var err error
				for range launches {
					err = errors.Join(err, q.Launch(add, cl.Range(n), v, g))
					runtime.Gosched()
				}
				got := make([]int32, n)
				if err = errors.Join(err, v.Read(q, got)); err != nil || !slices.Equal(got, ramp(launches*g, n)) {
					t.Errorf("goroutine %d got %v and the error %v", g, got, err)
				}
			})
		}
		wg.Wait()
	})
}

// rusticl's clFinish waits only for the commands that have not been flushed.
func TestFinishWaitsForFlushedWork(t *testing.T) {
	c := open(t)
	q, q2 := c.Queue(), must(c.NewQueue())(t)
	const n = 1 << 20
	for _, value := range []int32{1, 2, 3} {
		// New buffers, because the commands on one that two queues have used get events.
		from, to := must(cl.NewBuffer[int32](c, n))(t), must(cl.NewBuffer[int32](c, n))(t)
		check(t, from.Fill(q, value))
		for range 4 {
			check(t, to.Copy(q, from))
		}
		check(t, q.Flush())
		check(t, q.Finish())
		last := make([]int32, 1)
		check(t, to.ReadAt(q2, last, n-1))
		wantSlice(t, last, []int32{value})
	}
}

// A driver takes a marker or a barrier with an empty wait list to wait for all earlier commands.
func TestOutOfOrderCommandsWaitOnlyForTheirLists(t *testing.T) {
	s := stall(t, cltest.Default())
	q, empty := must(s.NewQueue(cl.OutOfOrder()))(t), must(cl.NewBuffer[int32](s.Context, 0))(t)
	behindKernel := must(s.busy.FillAsync(q, 1))(t)
	for name, submit := range map[string]func(after *cl.Event) (*cl.Event, error){
		"marker":     func(e *cl.Event) (*cl.Event, error) { return q.Marker(e) },
		"barrier":    func(e *cl.Event) (*cl.Event, error) { return q.Barrier(e) },
		"empty fill": func(e *cl.Event) (*cl.Event, error) { return empty.FillAsync(q, 1, e) },
		"empty read": func(e *cl.Event) (*cl.Event, error) { return empty.ReadAsync(q, nil, e) },
	} {
		t.Run(name, func(t *testing.T) {
			gate := must(s.NewUserEvent())(t)
			held := must(submit(gate.Event()))(t)
			check(t, gate.Complete())
			for _, e := range []*cl.Event{held, must(submit(gate.Event()))(t)} {
				check(t, promptly(t, func() error { return e.Wait(t.Context()) }))
			}
		})
	}
	if all := must(q.Marker())(t); all.Status() == cl.StatusComplete || behindKernel.Status() == cl.StatusComplete {
		t.Error("a marker with no list, or the fill before it, has passed the kernel")
	}
}
