package cl_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/opencl/opencl/cl"
	clerrors "github.com/opencl/opencl/errors"
)

// A model runs random commands from several goroutines, and mirrors each on the
// host. It never waits for a command in order to order the next: that is the
// library's job.
//
// The fate of each user event is drawn when it is made, so the mirror knows which
// commands must fail. It has NaN for what they would have written.
type model struct {
	c       *cl.Context
	saxpy   *cl.Kernel
	queues  []*cl.Queue
	align   int  // of a sub-buffer, in elements
	closes  bool // in mid-run
	cells   [6]modelCell
	closing atomic.Bool
	setters sync.WaitGroup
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

// A waitList is some events, and whether one of them is going to fail.
type waitList struct {
	events []*cl.Event
	doomed bool
}

// A modelUser is one goroutine's part of a model.
type modelUser struct {
	*model
	*rand.Rand
	own    *cl.Queue
	last   waitList
	checks []func() error // of async commands
}

var errModelGate = errors.New("the model has failed this event")

func isKnockOn(err error) bool { return errors.Is(err, clerrors.ExecStatusErrorForEventsInWaitList) }

func isSpoiled(values []float32) bool {
	return slices.ContainsFunc(values, func(v float32) bool { return math.IsNaN(float64(v)) })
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

// after returns the wait list for an async command: the last event, a new user
// event, both or neither.
func (u *modelUser) after() waitList {
	w := u.last
	if u.IntN(3) > 0 {
		return w
	}
	gate, err := u.c.NewUserEvent()
	if err != nil { // it is closed, as the command will find
		return w
	}
	fate, yields, event := u.IntN(16), u.IntN(40), gate.Event()
	if fate == 0 {
		gate = nil
	}
	u.setters.Go(func() {
		for range yields {
			runtime.Gosched()
		}
		switch {
		case gate == nil:
			for event.Status() != cl.StatusFailed {
				runtime.GC()
			}
		case fate < 5:
			_ = gate.Fail(errModelGate) // Close may have been first
		default:
			_ = gate.Complete()
		}
	})
	return waitList{append(slices.Clip(w.events), event), w.doomed || fate < 5}
}

// judge compares the final result of a command with what the mirror expects.
func judge(err error, fails bool) error {
	switch {
	case !fails:
		return err
	case err == nil:
		return errors.New("a command that depends on a failed one has succeeded")
	case isKnockOn(err) && (errors.Is(err, errModelGate) || errors.Is(err, cl.ErrReleased)):
		return nil
	}
	return err
}

// queued takes the result of a call that does not wait, and updates the mirror of
// what the command writes. A failure may show at the call or later.
func (u *modelUser) queued(e *cl.Event, err error, fails bool, written []float32, write func()) error {
	switch {
	case fails && (err == nil || isKnockOn(err)):
		copy(written, repeat(float32(math.NaN()), len(written)))
	case err == nil:
		write()
	}
	if u.last = (waitList{}); err != nil {
		return judge(err, fails)
	}
	if e != nil && u.IntN(2) == 0 { // and the others are dropped
		u.checks = append(u.checks, func() error { return judge(e.Wait(context.Background()), fails) })
	}
	if e != nil && u.IntN(3) == 0 {
		u.last = waitList{[]*cl.Event{e}, fails}
	}
	return nil
}

func compareToModel(got, want []float32, err error) error {
	if err == nil && !slices.Equal(got, want) {
		return fmt.Errorf("read %v, want %v", got, want)
	}
	return judge(err, isSpoiled(want))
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
type modelOp func(u *modelUser, cell *modelCell, v, src modelView) error

var modelOps = []struct {
	name string
	run  modelOp
}{
	{"write", func(u *modelUser, _ *modelCell, v, _ modelView) error {
		offset, n := u.span(v.Len())
		data, want := u.values(n), v.want[offset:][:n]
		return u.queued(nil, v.WriteAt(u.queue(), data, offset), false, want, func() { copy(want, data) })
	}},
	{"async write", func(u *modelUser, _ *modelCell, v, _ modelView) error {
		offset, n := u.span(v.Len())
		data, want, w := u.values(n), v.want[offset:][:n], u.after()
		e, err := v.WriteAtAsync(u.queue(), data, offset, w.events...)
		return u.queued(e, err, w.doomed, want, func() { copy(want, data) })
	}},
	{"fill", func(u *modelUser, _ *modelCell, v, _ modelView) error {
		offset, n := u.span(v.Len())
		value, want := u.values(1)[0], v.want[offset:][:n]
		fill := func() { copy(want, repeat(value, n)) }
		if u.IntN(2) == 0 {
			return u.queued(nil, v.FillAt(u.queue(), value, offset, n), false, want, fill)
		}
		w := u.after()
		e, err := v.FillAtAsync(u.queue(), value, offset, n, w.events...)
		return u.queued(e, err, w.doomed, want, fill)
	}},
	{"fill behind a barrier", func(u *modelUser, _ *modelCell, v, _ modelView) error {
		gate, err := u.c.NewUserEvent()
		if err == nil {
			_, err = u.own.Barrier(gate.Event())
		}
		if err != nil {
			return err
		}
		fails := u.IntN(2) == 0
		err = u.queued(nil, v.Fill(u.own, 5), fails, v.want, func() { copy(v.want, repeat[float32](5, v.Len())) })
		if fails {
			return errors.Join(err, gate.Fail(errModelGate))
		}
		return errors.Join(err, gate.Complete())
	}},
	{"copy", func(u *modelUser, _ *modelCell, v, src modelView) error {
		offset, n := u.span(min(v.Len(), src.Len()))
		want, from := v.want[offset:][:n], src.want[src.Len()-n:]
		return u.queued(nil, v.CopyAt(u.queue(), offset, src.Buffer, src.Len()-n, n), isSpoiled(from), want, func() { copy(want, from) })
	}},
	{"launch", func(u *modelUser, _ *modelCell, v, src modelView) error {
		n, sign := min(v.Len(), src.Len()), float32(1-2*u.IntN(2)) // an exact product, fused or not
		r := cl.Range(n).Local(1)                                  // one shape, since PoCL compiles each
		fails := isSpoiled(v.want) || isSpoiled(src.want)
		run := func() {
			for i := range n {
				v.want[i] += sign * src.want[i]
			}
		}
		if u.IntN(2) == 0 {
			return u.queued(nil, u.queue().Launch(u.saxpy, r, v.Buffer, src.Buffer, sign, int32(n)), fails, v.want, run)
		}
		w := u.after()
		e, err := u.queue().LaunchAsync(u.saxpy, r.After(w.events...), v.Buffer, src.Buffer, sign, int32(n))
		return u.queued(e, err, fails || w.doomed, v.want, run)
	}},
	{"native copy", func(u *modelUser, _ *modelCell, v, src modelView) error {
		n, w := min(v.Len(), src.Len()), u.after()
		e, err := u.queue().Native(cl.Uses{Reads: []cl.Memory{src.Buffer}, Writes: []cl.Memory{v.Buffer}}, func(raw *cl.Native) error {
			return u.c.Driver().EnqueueCopyBuffer(raw.Queue(), raw.Mem(src.Buffer), raw.Mem(v.Buffer), 0, 0, 4*n, nil, nil)
		}, w.events...)
		return u.queued(e, err, w.doomed || isSpoiled(v.want) || isSpoiled(src.want), v.want, func() { copy(v.want, src.want) })
	}},
	{"read", func(u *modelUser, _ *modelCell, v, _ modelView) error {
		offset, n := u.span(v.Len())
		got := make([]float32, n)
		return compareToModel(got, v.want[offset:][:n], v.ReadAt(u.queue(), got, offset))
	}},
	{"async read", func(u *modelUser, _ *modelCell, v, _ modelView) error {
		got, want, w := make([]float32, v.Len()), slices.Clone(v.want), u.after()
		e, err := v.ReadAsync(u.queue(), got, w.events...)
		if err == nil && !w.doomed {
			u.checks = append(u.checks, func() error { return compareToModel(got, want, e.Wait(context.Background())) })
		}
		return u.queued(e, err, w.doomed || isSpoiled(want), nil, func() {})
	}},
	{"map", func(u *modelUser, _ *modelCell, v, _ modelView) error {
		if u.closes { // a mapped slice does not outlive Close
			return nil
		}
		offset, n := u.span(v.Len())
		want, mode := v.want[offset:][:n], []cl.MapMode{cl.MapReadWrite, cl.MapOverwrite}[u.IntN(2)]
		m, err := v.MapAt(u.queue(), mode, offset, n)
		if err != nil {
			return judge(err, mode == cl.MapReadWrite && isSpoiled(want))
		}
		if mode == cl.MapReadWrite {
			err = compareToModel(m.Data(), want, nil)
		}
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
			return exceptKnockOns(u.queue().Finish())
		case 1:
			w, mark := u.after(), u.queue().Barrier
			if w.doomed { // a barrier would take with it whatever others happen to have enqueued
				mark = u.queue().Marker
			}
			e, err := mark(w.events...)
			return u.queued(e, err, w.doomed, nil, func() {})
		}
		next, err := u.c.NewQueue()
		if err == nil {
			u.own.Release()
			u.own = next
		}
		return err
	}},
}

// exceptKnockOns takes the result of a Finish or a Close, which may be the first to hear of a failure.
func exceptKnockOns(err error) error { return judge(err, err != nil) }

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

// run takes its steps, and closes the context under the other users before step
// closeAt. Their calls from then on must give the right result or ErrReleased.
func (u *modelUser) run(t *testing.T, steps, closeAt int) {
	report := func(step int, err error) {
		if err != nil && (!u.closing.Load() || !errors.Is(err, cl.ErrReleased)) {
			t.Errorf("step %d: %v", step, err)
		}
	}
	for i := 0; i < steps && !t.Failed(); i++ {
		if i == closeAt {
			u.closing.Store(true)
			report(i, exceptKnockOns(u.c.Close()))
		}
		report(i, u.step())
	}
	for _, check := range u.checks {
		report(steps, check())
	}
}

func TestModel(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(5))
	const users = 4
	seeds, steps := soakSize(6, 120), soakSize(150, 1000)
	for seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			eachDriver(t, func(t *testing.T, c *cl.Context) {
				m := &model{c: c, closes: seed%2 == 1, saxpy: suiteKernel(t, c, "saxpy"), align: c.Device().Info().BaseAlignment / 4}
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
						closeAt := -1
						if m.closes && i == 0 {
							closeAt = u.IntN(steps)
						}
						wg.Go(func() { u.run(t, steps, closeAt) })
					}
					wg.Wait()
					m.setters.Wait()
					return nil
				}))
				for i := 0; i < len(m.cells) && !m.closes; i++ {
					for _, v := range m.cells[i].views {
						got := make([]float32, v.Len())
						check(t, compareToModel(got, v.want, v.Read(c.Queue(), got)))
					}
				}
				check(t, exceptKnockOns(c.Close()))
			}, cl.WithStaging([]cl.Staging{cl.StagingAuto, cl.StagingAuto, cl.StagingAlways}[seed%3]))
		})
	}
}
