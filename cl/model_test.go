package cl_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/opencl/opencl/cl"
)

// A model runs random commands from several goroutines, and mirrors each on the
// host. It never waits for a command in order to order the next: that is the
// library's job.
type model struct {
	c       *cl.Context
	saxpy   *cl.Kernel
	queues  []*cl.Queue
	align   int // of a sub-buffer, in elements
	gates   bool
	closes  bool // in mid-run
	cells   [6]modelCell
	closing atomic.Bool
}

// A modelCell holds one allocation. Its lock gives the calls on it an order.
type modelCell struct {
	sync.Mutex
	views []modelView // the buffer and its sub-buffers, less those released
}

type modelView struct {
	*cl.Buffer[float32]
	want []float32 // shared with the views that overlap it
}

// A modelUser is one goroutine's part of a model.
type modelUser struct {
	*model
	*rand.Rand
	own    *cl.Queue
	last   []*cl.Event    // for wait lists
	checks []func() error // of async reads
}

func (u *modelUser) queue() *cl.Queue {
	if i := u.IntN(len(u.queues) + 1); i < len(u.queues) {
		return u.queues[i]
	}
	return u.own
}

func (u *modelUser) values(n int) []float32 { return ramp(float32(u.IntN(1000)), n) }

func (u *modelUser) span(length int) (offset, n int) {
	if u.IntN(3) == 0 {
		return 0, length
	}
	offset = u.IntN(length + 1)
	return offset, u.IntN(length - offset + 1)
}

// track keeps some events for wait lists, and drops the others.
func (u *modelUser) track(e *cl.Event, err error) error {
	if u.last = nil; err == nil && u.IntN(3) == 0 {
		u.last = []*cl.Event{e}
	}
	return err
}

func compareToModel(got, want []float32, err error) error {
	if err == nil && !slices.Equal(got, want) {
		return fmt.Errorf("read %v, want %v", got, want)
	}
	return err
}

func (u *modelUser) allocate(cell *modelCell) (err error) {
	n := 1 + u.IntN(3*min(u.align, 128))
	v := modelView{want: make([]float32, n)}
	if u.IntN(2) == 0 {
		v.Buffer, err = cl.NewBuffer[float32](u.c, n)
	} else {
		v.want = u.values(n)
		v.Buffer, err = cl.Upload(u.queue(), v.want)
	}
	if err == nil {
		cell.views = []modelView{v}
	}
	return err
}

// A modelOp works on a view of its cell, and may read src, which is of another.
// It changes the host's mirror only if the call succeeds.
type modelOp func(u *modelUser, cell *modelCell, v, src modelView) error

var modelOps = []struct {
	name string
	run  modelOp
}{
	{"write", func(u *modelUser, _ *modelCell, v, _ modelView) (err error) {
		offset, n := u.span(v.Len())
		data := u.values(n)
		if u.IntN(2) == 0 {
			err = v.WriteAt(u.queue(), data, offset)
		} else {
			err = u.track(v.WriteAtAsync(u.queue(), data, offset, u.last...))
		}
		if err == nil {
			copy(v.want[offset:], data)
		}
		return err
	}},
	{"gated write", func(u *modelUser, _ *modelCell, v, _ modelView) error {
		if !u.gates {
			return nil
		}
		gate, err := u.c.NewUserEvent()
		if err != nil {
			return err
		}
		data := u.values(v.Len())
		if err = u.track(v.WriteAsync(u.queue(), data, gate.Event())); err == nil {
			copy(v.want, data)
		}
		runtime.Gosched()
		return errors.Join(err, gate.Complete())
	}},
	{"fill", func(u *modelUser, _ *modelCell, v, _ modelView) error {
		offset, n := u.span(v.Len())
		value := u.values(1)[0]
		err := v.FillAt(u.queue(), value, offset, n)
		if err == nil {
			copy(v.want[offset:], repeat(value, n))
		}
		return err
	}},
	{"copy", func(u *modelUser, _ *modelCell, v, src modelView) error {
		offset, n := u.span(min(v.Len(), src.Len()))
		err := v.CopyAt(u.queue(), offset, src.Buffer, src.Len()-n, n)
		if err == nil {
			copy(v.want[offset:], src.want[src.Len()-n:])
		}
		return err
	}},
	{"launch", func(u *modelUser, _ *modelCell, v, src modelView) (err error) {
		n, sign := min(v.Len(), src.Len()), float32(1-2*u.IntN(2)) // an exact product, fused or not
		r := cl.Range(n).Local(1)                                  // one shape, since PoCL compiles each
		if u.IntN(2) == 0 {
			err = u.queue().Launch(u.saxpy, r, v.Buffer, src.Buffer, sign, int32(n))
		} else {
			err = u.track(u.queue().LaunchAsync(u.saxpy, r.After(u.last...), v.Buffer, src.Buffer, sign, int32(n)))
		}
		if errors.Is(err, errors.ErrUnsupported) && u.c.Device().Info().NVIDIA != nil {
			return nil // sub-buffers that partly overlap; see Buffer.Sub
		}
		for i := 0; err == nil && i < n; i++ {
			v.want[i] += sign * src.want[i]
		}
		return err
	}},
	{"read", func(u *modelUser, _ *modelCell, v, _ modelView) error {
		offset, n := u.span(v.Len())
		got := make([]float32, n)
		return compareToModel(got, v.want[offset:][:n], v.ReadAt(u.queue(), got, offset))
	}},
	{"async read", func(u *modelUser, _ *modelCell, v, _ modelView) error {
		got, want := make([]float32, v.Len()), slices.Clone(v.want)
		e, err := v.ReadAsync(u.queue(), got, u.last...)
		if err == nil {
			u.checks = append(u.checks, func() error { return compareToModel(got, want, e.Wait(context.Background())) })
		}
		return u.track(e, err)
	}},
	{"map", func(u *modelUser, _ *modelCell, v, _ modelView) error {
		if u.closes { // a mapped slice does not outlive Close
			return nil
		}
		offset, n := u.span(v.Len())
		m, err := v.MapAt(u.queue(), cl.MapReadWrite, offset, n)
		if err != nil {
			return err
		}
		want := v.want[offset:][:n]
		err = compareToModel(m.Data(), want, nil)
		copy(want, u.values(n))
		copy(m.Data(), want)
		return errors.Join(err, m.Unmap())
	}},
	{"sub-buffer", func(u *modelUser, cell *modelCell, v, _ modelView) error {
		offset := u.IntN(v.Len()) / u.align * u.align
		n := 1 + u.IntN(v.Len()-offset)
		sub, err := v.Sub(offset, n)
		if err == nil {
			cell.views = append(cell.views, modelView{sub, v.want[offset:][:n]})
		}
		return err
	}},
	{"release", func(u *modelUser, cell *modelCell, v, _ modelView) error {
		v.Release()
		cell.views = slices.DeleteFunc(cell.views, func(other modelView) bool { return other.Buffer == v.Buffer })
		if err := v.Fill(u.queue(), -1); !errors.Is(err, cl.ErrReleased) {
			return fmt.Errorf("a fill after Release gave %v", err) //nolint:errorlint // it may be nil
		}
		return nil
	}},
	{"drop", func(_ *modelUser, cell *modelCell, _, _ modelView) error {
		cell.views = cell.views[1:]
		return nil
	}},
	{"queue", func(u *modelUser, _ *modelCell, _, _ modelView) error {
		switch u.IntN(3) {
		case 0:
			return u.queue().Finish()
		case 1:
			return u.track(u.queue().Barrier(u.last...))
		}
		next, err := u.c.NewQueue()
		if err == nil {
			u.own.Release()
			u.own = next
		}
		return err
	}},
}

func (u *modelUser) step() error {
	pair := u.Perm(len(u.cells))[:2]
	for _, i := range slices.Sorted(slices.Values(pair)) {
		u.cells[i].Lock()
		defer u.cells[i].Unlock()
	}
	var views []modelView
	for _, i := range pair {
		cell := &u.cells[i]
		if len(cell.views) == 0 {
			if err := u.allocate(cell); err != nil {
				return fmt.Errorf("allocate: %w", err)
			}
		}
		views = append(views, cell.views[u.IntN(len(cell.views))])
	}
	op := modelOps[u.IntN(len(modelOps))]
	if err := op.run(u, &u.cells[pair[0]], views[0], views[1]); err != nil {
		return fmt.Errorf("%s: %w", op.name, err)
	}
	return nil
}

// run takes its steps. A closer then closes the context under the other users,
// whose calls from then on must give the right result or ErrReleased.
func (u *modelUser) run(t *testing.T, steps int, closer bool) {
	report := func(step int, err error) {
		if err != nil && (!u.closing.Load() || !errors.Is(err, cl.ErrReleased)) {
			t.Errorf("step %d: %v", step, err)
		}
	}
	for i := 0; i < steps && !t.Failed(); i++ {
		if closer && i == steps*3/4 {
			u.closing.Store(true)
			report(i, u.c.Close())
		}
		report(i, u.step())
	}
	for _, check := range u.checks {
		report(steps, check())
	}
}

func TestModel(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1))
	const users = 4
	seeds, steps := soakSize(3, 60), soakSize(150, 1000)
	for seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			// Odd seeds close in mid-run. They use no gates, since Close fails those.
			closes := seed%2 == 1
			eachDriver(t, func(t *testing.T, c *cl.Context) {
				m := &model{c: c, closes: closes, saxpy: suiteKernel(t, c, "saxpy"), align: c.Device().Info().BaseAlignment / 4}
				m.gates = !closes
				m.queues = []*cl.Queue{c.Queue(), must(c.NewQueue())(t)}
				if q, err := c.NewQueue(cl.OutOfOrder()); !errors.Is(err, errors.ErrUnsupported) {
					m.queues = append(m.queues, must(q, err)(t))
				}
				var all []*modelUser
				for i := range users {
					all = append(all, &modelUser{model: m, Rand: rand.New(rand.NewPCG(uint64(seed), uint64(i))), own: must(c.NewQueue())(t)})
				}
				check(t, promptly(t, func() error {
					var wg sync.WaitGroup
					for i, u := range all {
						wg.Go(func() { u.run(t, steps, closes && i == 0) })
					}
					wg.Wait()
					return nil
				}))
				for i := 0; i < len(m.cells) && !closes; i++ {
					for _, v := range m.cells[i].views {
						wantContents(t, c.Queue(), v.Buffer, v.want)
					}
				}
			}, cl.WithStaging([]cl.Staging{cl.StagingAuto, cl.StagingAuto, cl.StagingAlways}[seed%3]))
		})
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
