package engine

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/profile"
)

// A Queue is a driver's queue, whose sent commands it numbers from 1.
type Queue struct {
	ctx                   *Context
	drv                   api.Driver
	handle                api.CommandQueue
	device                *Device
	traced                *profile.Track // nil unless its commands are recorded
	outOfOrder, profiling bool           // as the user asked
	timed                 bool           // the driver times its commands
	alwaysEvented         bool
	spins                 bool // the driver burns a core while it waits

	flushed atomic.Uint64 // every command up to here is on its way to the device
	done    atomic.Uint64 // every command up to here is known to have ended
	audited atomic.Uint64 // clFinish has had its say on every command up to here
	due     atomic.Int64  // when the work that is waited for should end, since epoch; see pace
	raw     atomic.Int32  // above 0 while others may enqueue commands that have no number

	// inDriver is the right to wait in the driver, which one goroutine has at a time.
	inDriver     atomic.Bool
	blockingStep Step // for its holder

	timeline timeline
	// users counts the driver's events and the calls that use handle without mu.
	users sync.WaitGroup

	mu         sync.Mutex
	id         ID // not valid for a private queue
	seq        uint64
	blind      uint64        // the last command that has no event
	lingering  uint64        // a blocking write that had nothing after it when it returned
	fence      uint64        // the last command that a staged write must not pass
	repeatable clerrors.Code // of an event that has failed since the last clFinish
	exposed    bool
	destroyed  bool
	step       Step
	zeroing    Command
	throttle
	pace

	// Changing these needs Context.order as well.
	held     int
	heldLoad int64
	// These need only Context.order.
	frontier []*held // every held command is one of these, or ahead of one
	barrier  *held   // the last one that is held
	moving   int     // the queue's share of Context.moving

	_ [CacheLine]byte
}

// NewQueue makes a queue on one of the context's devices. Given the handle of
// somebody else's queue, which they may go on using, it takes a reference to that.
func (c *Context) NewQueue(r Recipe, device int, properties api.CommandQueueProperties, foreign api.CommandQueue) (*Queue, Ref, error) {
	made := properties
	if c.Recorder != nil && foreign == 0 {
		made |= api.QueueProfilingEnable
	}
	var q *Queue
	ref, err := c.Create(r, func() (_ func(), err error) {
		d, handle := &c.Devices[device], foreign
		if foreign == 0 {
			handle, err = c.createQueue(d, made)
		} else {
			err = c.Driver.RetainCommandQueue(foreign)
		}
		if err != nil {
			return nil, err
		}
		q = c.newQueue(d, handle, properties)
		if foreign != 0 {
			q.Expose()
		}
		if q.timed = made&api.QueueProfilingEnable != 0; c.Recorder != nil {
			q.traced, q.alwaysEvented = c.Recorder.NewTrack(d.Name), true
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.queues[q] = struct{}{}
		return q.retire, nil
	})
	if err != nil {
		return nil, ref, err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.id = ref.ID
	return q, ref, nil
}

func (c *Context) newQueue(d *Device, handle api.CommandQueue, properties api.CommandQueueProperties) *Queue {
	q := &Queue{
		ctx: c, drv: c.Driver, handle: handle, device: d, spins: d.Quirks.SpinsWhileWaiting(),
		outOfOrder: properties&api.QueueOutOfOrderExecModeEnable != 0,
		profiling:  properties&api.QueueProfilingEnable != 0,
	}
	q.alwaysEvented, q.sweepIn = q.outOfOrder, minSweep
	q.step = Step{Driver: q.drv, Queue: handle, q: q}
	q.blockingStep = Step{Driver: q.drv, Queue: handle, q: q, Blocking: true}
	q.timeline.driverLeft = make(chan struct{}, 1)
	return q
}

// Expose returns the driver's handle, for a caller who will enqueue commands
// through it. The caller has retained the queue.
func (q *Queue) Expose() api.CommandQueue {
	q.mu.Lock()
	if !q.exposed {
		q.exposed = true
		q.raw.Add(1)
	}
	holds := q.held > 0
	q.mu.Unlock()
	if holds {
		q.awaitHeld()
	}
	return q.handle
}

// retire destroys the queue once its commands have ended. None of them is held,
// since that would retain the queue.
func (q *Queue) retire() {
	destroy := func() { q.ctx.failLater(q.destroy()) }
	if q.mayBeRunning() {
		q.ctx.busy.Go(destroy)
	} else {
		destroy()
	}
}

func (q *Queue) destroy() error {
	q.drainSent()
	q.mu.Lock()
	q.destroyed = true
	last := q.seq // other queues may have asked for markers meanwhile
	q.mu.Unlock()
	q.concludeUpTo(last, nil)
	q.users.Wait()
	c := q.ctx
	c.mu.Lock()
	delete(c.queues, q)
	c.mu.Unlock()
	// Commands behind a user event that was never set fail by design.
	err := q.timeline.takeFailure(func(err error) bool { return !errors.Is(err, errNeverSet) })
	return cmp.Or(err, q.drv.ReleaseCommandQueue(q.handle))
}

// Finish waits for the commands that were submitted before it, and returns the
// first failure that nobody has been told of. The caller has retained the queue.
func (q *Queue) Finish() error {
	if q.traced != nil {
		defer q.traceWait("Finish")()
	}
	q.drain()
	return q.timeline.takeFailure(func(error) bool { return true })
}

// drain waits for the commands so far, held or sent.
func (q *Queue) drain() {
	q.mu.Lock()
	if q.held == 0 {
		q.drainLocked()
		return
	}
	q.id.RetainAgain() // as its held commands have
	q.mu.Unlock()
	defer q.id.Drop()
	e, err := q.Submit(&Command{Call: "marker", Op: Nothing, Evented: true, Always: true, afterAll: true, internal: true})
	if err == nil {
		_ = e.await(context.Background())
		if err = e.err; err == nil {
			_ = point{q, e.seq}.audit() // it reports what it finds
		}
	}
	if err != nil {
		q.drainSent()
	}
}

// drainSent waits for the commands that the driver has, and so never for a user event.
func (q *Queue) drainSent() {
	q.mu.Lock()
	q.drainLocked()
}

// drainLocked unlocks the queue.
func (q *Queue) drainLocked() {
	if q.destroyed {
		q.mu.Unlock()
		return
	}
	q.users.Add(1)
	defer q.users.Done()
	timer := q.startTimer()
	unreliable := q.device.Quirks.FinishIgnoresFlushed() && q.mayBeRunningLocked()
	entered := !unreliable && !q.worthSleeping() && q.enterDriver()
	if !entered {
		if e, err := q.cover(); err == nil {
			q.mu.Unlock()
			if e != nil {
				_ = e.await(context.Background())
			}
			timer.stop(q)
			q.mu.Lock()
			// Another's commands would make clFinish wait, and theirs is the next Finish.
			if entered = q.done.Load() == q.seq && q.raw.Load() == 0 && q.enterDriver(); !entered {
				seq := q.done.Load()
				q.mu.Unlock()
				q.concludeUpTo(seq, nil)
				_ = point{q, seq}.audit()
				return
			}
			timer = waitTimer{}
		}
	}
	seq := q.seq
	q.mu.Unlock()
	err := q.drv.Finish(q.handle)
	if entered {
		q.leaveDriver()
	}
	timer.stop(q)
	q.concludeUpTo(seq, err) // first, since an event says more exactly what has failed
	if err == nil && !q.ctx.faulty.Load() {
		raise(&q.audited, seq)
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.noteFinishLocked(seq, err)
}

// mayBeRunning reports whether the driver may have commands that have not ended.
func (q *Queue) mayBeRunning() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.mayBeRunningLocked()
}

// mayRunKernel is mayBeRunning, less a blocking write that has returned.
func (q *Queue) mayRunKernel() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.mayBeRunningLocked() && (q.lingering != q.seq || q.raw.Load() > 0)
}

func (q *Queue) mayBeRunningLocked() bool { return q.done.Load() < q.seq || q.raw.Load() > 0 }

// number counts a command that the driver has accepted. Like the methods down to
// flushLocked, it needs mu.
func (q *Queue) number(work uint64) {
	if q.spins {
		q.addWork(work)
	}
	q.seq++
	q.load += commandWeight
}

// cover returns an event for all the commands so far, or nil if they have ended.
func (q *Queue) cover() (*Event, error) {
	if !q.mayBeRunningLocked() {
		return nil, nil
	}
	if e := q.timeline.from(q.seq); e != nil && e.afterAll && q.raw.Load() == 0 {
		return e, nil
	}
	return q.mark()
}

// mark sends a marker of the engine's own.
func (q *Queue) mark() (*Event, error) {
	e := q.newEvent("marker")
	if err := q.enqueueMarker(nil, &e.firstHandle[0]); err != nil {
		return nil, err
	}
	e.handles, e.afterAll, e.vouches = e.firstHandle[:], true, true
	if q.spins {
		q.addWork(0)
	}
	q.seq++
	q.push(e)
	return e, nil
}

func (q *Queue) enqueueMarker(wait []api.Event, event *api.Event) error {
	if q.ctx.Version >= 12 {
		return q.drv.EnqueueMarkerWithWaitList(q.handle, wait, event)
	}
	if len(wait) > 0 {
		if err := q.drv.EnqueueWaitForEvents(q.handle, wait); err != nil {
			return err
		}
	}
	return q.drv.EnqueueMarker(q.handle, event)
}

func (q *Queue) flushLocked() error { return q.flushTo(q.seq) }

// flushTo makes sure that a sent command is on its way to the device. The caller
// keeps the queue from being destroyed.
func (q *Queue) flushTo(seq uint64) error {
	if seq <= q.flushed.Load() || seq <= q.done.Load() || q.device.Quirks.StartsWithoutFlush() {
		return nil
	}
	err := q.drv.Flush(q.handle)
	if err == nil {
		raise(&q.flushed, seq)
	}
	return err
}

// Flush starts the sent commands. The caller has retained the queue.
func (q *Queue) Flush() error { return q.drv.Flush(q.handle) }

// event returns a retained event that completes no sooner than the command at p,
// or nil if that is known to have ended. A command gets an event only when one is
// asked for, so this may have to send a marker.
//
// The caller has locked one queue and, if that is not p's, Context.order.
func (p point) event(locked *Queue) (*Event, error) {
	q := p.q
	if p.ended() {
		return nil, nil
	}
	if q != locked {
		q.mu.Lock()
		defer q.mu.Unlock()
	}
	e := q.timeline.from(p.seq)
	if q.outOfOrder && (e == nil || e.seq != p.seq) || e == nil && (p.ended() || q.destroyed) {
		return nil, nil
	}
	var err error
	if e == nil {
		if e, err = q.mark(); err != nil {
			return nil, err
		}
	}
	if !e.retain() {
		return nil, nil
	}
	if err := e.flush(); err != nil { // or another queue might wait for it for ever
		e.drop()
		return nil, err
	}
	return e, nil
}

// raise sets a number that only ever grows.
func raise(n *atomic.Uint64, to uint64) {
	for old := n.Load(); old < to && !n.CompareAndSwap(old, to); {
		old = n.Load()
	}
}
