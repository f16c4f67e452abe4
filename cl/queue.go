package cl

import (
	"github.com/opencl/opencl/api"
)

// A Queue sends commands to one device. Commands that share a buffer or an
// image take effect in the order of the calls, whichever queues they are on.
// A Queue is safe for concurrent use.
type Queue struct {
	ref
	inner *queue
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
	q := new(Queue)
	var err error
	q.ref, err = c.create(recipe{kind: "queue", build: func() (func(), error) {
		cfg := queueConfig{device: c.devices[0]}
		for _, o := range opts {
			if o != nil {
				o(&cfg)
			}
		}
		inner, err := c.newQueue(cfg)
		if err != nil {
			return nil, err
		}
		q.inner = inner
		c.mu.Lock()
		defer c.mu.Unlock()
		c.running[inner] = struct{}{}
		return inner.retire, nil
	}})
	if err != nil {
		return nil, err
	}
	return q, nil
}

// self returns the queue's ref, which is zero for a nil queue.
func (q *Queue) self() *ref {
	if q == nil {
		return &noResource.ref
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
	return q.holding(func() error { return q.inner.finish() })
}

// Flush sends the queued commands to the device without waiting for them.
// Waits and async commands flush by themselves; this is for starting a plain
// Launch early on drivers that batch their work.
func (q *Queue) Flush() error {
	return q.holding(func() error { return q.inner.flushAll() })
}

func (q *Queue) holding(do func() error) error {
	if err := q.self().hold("queue"); err != nil {
		return q.locate(err)
	}
	defer q.drop()
	return q.locate(do())
}

// Marker returns an event that completes when the given events have or, given
// none, when all earlier commands of the queue have.
func (q *Queue) Marker(after ...*Event) (*Event, error) {
	return q.async(nil, after, (*command).marker)
}

// Barrier is like [Queue.Marker], and also holds all later commands of the queue
// back until its event completes. The two differ only on out-of-order queues.
func (q *Queue) Barrier(after ...*Event) (*Event, error) {
	return q.async(nil, after, (*command).barrier)
}

// Release gives the queue up without waiting: its commands still run. It may be
// called more than once, and on nil.
func (q *Queue) Release() { q.self().release() }

// Context returns the context that made the queue.
func (q *Queue) Context() *Context { return q.self().ctx }

// Device returns the device that runs the queue's commands.
func (q *Queue) Device() *Device {
	if q.self().obj == nil {
		return nil
	}
	return q.inner.device
}

// Profiling reports whether the queue times its commands.
func (q *Queue) Profiling() bool { return q.self().obj != nil && q.inner.profiling }

// OutOfOrder reports whether the device may reorder the queue's commands.
func (q *Queue) OutOfOrder() bool { return q.self().obj != nil && q.inner.outOfOrder }

// Driver returns the functions of the queue's platform.
func (q *Queue) Driver() api.Driver { return q.Context().Driver() }

// Handle lends the driver's handle until Release, and is 0 afterwards. Commands
// that are enqueued through it are not ordered against other queues.
func (q *Queue) Handle() api.CommandQueue {
	if !q.self().live() {
		return 0
	}
	q.inner.mu.Lock()
	defer q.inner.mu.Unlock()
	return q.inner.handle
}
