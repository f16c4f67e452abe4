package cl

import (
	"slices"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/internal/engine"
)

// A Queue sends commands to one device. Commands that share a buffer or an
// image take effect in the order of the calls, whichever queues they are on.
// A Queue is safe for concurrent use.
type Queue struct {
	ref
	inner                 *engine.Queue
	device                *Device
	outOfOrder, profiling bool
}

// A QueueOption sets a property of a queue.
type QueueOption func(*queueConfig)

type queueConfig struct {
	device     *Device
	properties api.CommandQueueProperties
}

// OnDevice picks one of the context's devices in place of its first.
func OnDevice(d *Device) QueueOption { return func(c *queueConfig) { c.device = d } }

// Profiling makes the device time each command, for [Event.Profile].
func Profiling() QueueOption {
	return func(c *queueConfig) { c.properties |= api.QueueProfilingEnable }
}

// OutOfOrder lets the device overlap and reorder commands that share no memory.
func OutOfOrder() QueueOption {
	return func(c *queueConfig) { c.properties |= api.QueueOutOfOrderExecModeEnable }
}

// NewQueue makes another queue, in order and on the first device by default.
func (c *Context) NewQueue(opts ...QueueOption) (*Queue, error) {
	if c == nil || c.core == nil {
		return nil, errNil("context")
	}
	cfg := queueConfig{device: c.devices[0]}
	for _, o := range opts {
		if o != nil {
			o(&cfg)
		}
	}
	d, err := c.own(cfg.device)
	if err == nil && cfg.properties&^d.info().QueueProperties&api.QueueOutOfOrderExecModeEnable != 0 {
		err = d.unsupported("out-of-order queues")
	}
	if err != nil {
		return nil, c.locate(err)
	}
	return c.addQueue(d, cfg.properties, 0)
}

// addQueue takes a reference to the driver's queue, or makes one if that is 0.
func (c *Context) addQueue(d *Device, properties api.CommandQueueProperties, handle api.CommandQueue) (_ *Queue, err error) {
	q := &Queue{
		ref: ref{ctx: c}, device: d,
		outOfOrder: properties&api.QueueOutOfOrderExecModeEnable != 0, profiling: properties&api.QueueProfilingEnable != 0,
	}
	q.inner, q.id, err = c.engine.NewQueue(c.describe(recipe{kind: "queue"}), slices.Index(c.devices, d), properties, handle)
	if err != nil {
		return nil, c.locate(err)
	}
	return q, nil
}

// self returns the queue's ref, which is zero for a nil queue.
func (q *Queue) self() *ref {
	if q == nil {
		return &noRef
	}
	return &q.ref
}

func (q *Queue) locate(err error) error {
	if err == nil {
		return nil
	}
	return q.Context().locate(err)
}

// Finish waits for all commands that were queued before it. It returns the
// error of the first of them that failed, unless a wait has reported it.
func (q *Queue) Finish() error {
	return q.whileRetained((*engine.Queue).Finish)
}

// Flush sends the queued commands to the device without waiting for them.
// Waits and async commands flush by themselves; this is for starting a plain
// Launch early on drivers that batch their work.
func (q *Queue) Flush() error {
	return q.whileRetained((*engine.Queue).Flush)
}

func (q *Queue) whileRetained(do func(*engine.Queue) error) error {
	if err := q.self().retain("queue"); err != nil {
		return q.locate(err)
	}
	defer q.drop()
	return q.locate(do(q.inner))
}

// Marker returns an event that completes when the given events have or, given
// none, when all earlier commands of the queue have.
func (q *Queue) Marker(after ...*Event) (*Event, error) { return q.marker(after, false) }

// Barrier is like [Queue.Marker], and also holds all later commands of the queue
// back until its event completes. If it fails, so do those that it is holding back.
func (q *Queue) Barrier(after ...*Event) (*Event, error) { return q.marker(after, true) }

func (q *Queue) marker(after []*Event, barrier bool) (*Event, error) {
	if q.Context() == nil {
		return nil, errNil("queue")
	}
	list, err := appendWaitList(nil, after)
	if err != nil {
		return nil, q.locate(err)
	}
	return q.result(q.inner.Marker(list, barrier))
}

// Release gives the queue up without waiting: its commands still run. It may be
// called more than once, and on nil.
func (q *Queue) Release() { q.self().release() }

// Context returns the context that made the queue.
func (q *Queue) Context() *Context { return q.self().ctx }

// Device returns the device that runs the queue's commands.
func (q *Queue) Device() *Device { return orZero(q).device }

// Profiling reports whether the queue times its commands.
func (q *Queue) Profiling() bool { return orZero(q).profiling }

// OutOfOrder reports whether the device may reorder the queue's commands.
func (q *Queue) OutOfOrder() bool { return orZero(q).outOfOrder }

// Driver returns the functions of the queue's platform.
func (q *Queue) Driver() api.Driver { return q.Context().Driver() }

// Handle returns the driver's handle, which is valid until Release, and is 0
// afterwards. [Queue.Finish] waits for the commands that are enqueued through it.
// They come after the queue's earlier commands, except those that wait for a user
// event, and are not ordered against other queues. [Queue.Native] has no such gaps.
func (q *Queue) Handle() (handle api.CommandQueue) {
	_ = q.whileRetained(func(inner *engine.Queue) error {
		q.id.Anchor(q.ctx)
		handle = inner.Expose()
		return nil
	})
	return handle
}
