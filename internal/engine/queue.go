package engine

import (
	"cmp"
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
	origin                api.Event      // out of order, a marker from before its first command
	traced                *profile.Track // nil unless its commands are recorded
	outOfOrder, profiling bool           // as the user asked
	timed                 bool           // the driver times its commands
	alwaysEvented         bool
	spins                 bool // the driver burns a core while it waits

	flushed atomic.Uint64 // every command up to here is on its way to the device
	done    atomic.Uint64 // every command up to here is known to have ended
	audited atomic.Uint64 // clFinish has had its say on every command up to here
	due     atomic.Int64  // when the work that is waited for should end, since epoch; see pace
	fence   atomic.Uint64 // the last command that a staged write must not pass, since it may fill its slice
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
	barred     uint64        // out of order, the last command that is a barrier to the driver
	lingering  uint64        // a blocking write that had nothing after it when it returned
	repeatable clerrors.Code // of an event that has failed since the last clFinish
	exposed    bool
	destroyed  bool
	step       Step
	zeroing    Command
	throttle
	pace

	// Changing these needs Context.order as well.
	held     atomic.Int32 // a staged write reads it with no lock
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
		if q = c.newQueue(d, handle, properties); q.outOfOrder {
			if err := q.enqueueMarker(nil, &q.origin); err != nil {
				c.LogFailure(c.Driver.ReleaseCommandQueue(handle))
				return nil, err
			}
		}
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
	q.timeline = timeline{batch: api.NewBatch(q.drv), counters: new([4]uint64), driverLeft: make(chan struct{}, 1)}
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
	holds := q.held.Load() > 0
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
	if q.outOfOrder {
		c.LogFailure(q.drv.ReleaseEvent(q.origin))
	}
	return cmp.Or(err, q.drv.ReleaseCommandQueue(q.handle))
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

// number counts a command that the driver has accepted. It needs mu.
func (q *Queue) number(work uint64) {
	if q.spins {
		q.addWork(work)
	}
	q.seq++
	q.load += commandWeight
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

// raise sets a number that only ever grows.
func raise(n *atomic.Uint64, to uint64) {
	for old := n.Load(); old < to && !n.CompareAndSwap(old, to); {
		old = n.Load()
	}
}
