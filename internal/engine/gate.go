package engine

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

var errNeverSet = fmt.Errorf("the user event was never set: %w", clerrors.ErrReleased)

// NewGate returns a user event. If its Ref is released or dropped before it is set, it fails.
func (c *Context) NewGate(r Recipe) (*Event, Ref, error) {
	gate := &Event{ctx: c, call: "user event"}
	ref, err := c.Create(r, func() (func(), error) {
		c.order.Lock()
		defer c.order.Unlock()
		c.gates[gate] = struct{}{}
		return func() {
			if !gate.hasEnded() { // whoever has released it may have locked a kernel
				c.busy.Go(func() { gate.Set(errNeverSet) })
			}
		}, nil
	})
	return gate, ref, err
}

// Set ends a gate, and sends or fails the commands that wait for it. It does not
// wait for the device. If the gate has ended already it reports false.
func (e *Event) Set(result error) bool {
	c := e.ctx
	c.order.Lock()
	if e.hasEnded() {
		c.order.Unlock()
		return false
	}
	delete(c.gates, e)
	e.end(result)
	c.tellFollowers(e, result)
	c.order.Unlock()

	e.mu.Lock()
	standIn := e.standIn
	e.mu.Unlock()
	if standIn != nil {
		standIn()
	}
	c.pump()
	return true
}

// Retain returns a handle that ends with the event, for the caller to release. It
// is 0 if the event is known to have ended. The caller has entered the context.
//
// The driver knows nothing of a gate or a held command, so there the handle is a
// stand-in: a user event of the driver's, which the engine sets.
func (e *Event) Retain() (api.Event, error) {
	c := e.ctx
	if !e.isUnsent() {
		if !e.retain() {
			return 0, nil
		}
		defer e.drop()
		return e.handle(), c.Driver.RetainEvent(e.handle())
	}
	handle, err := c.Driver.CreateUserEvent(c.Handle)
	if err != nil {
		return 0, err
	}
	if err := c.Driver.RetainEvent(handle); err != nil {
		c.LogFailure(c.Driver.ReleaseEvent(handle))
		return 0, err
	}
	c.busy.Add(1)
	c.standIns.Add(1)
	set := sync.OnceFunc(func() {
		defer c.busy.Done()
		defer c.standIns.Add(-1)
		status := int32(api.Complete)
		if e.err != nil {
			status = int32(clerrors.ExecStatusErrorForEventsInWaitList)
		}
		c.LogFailure(c.Driver.SetUserEventStatus(handle, status))
		c.LogFailure(c.Driver.ReleaseEvent(handle))
	})
	e.mu.Lock()
	e.standIn = set
	e.mu.Unlock()
	e.whenEnded(func() { go set() })
	e.want()
	return handle, nil
}

// foreignEvents are the adopted events that have not ended. One goroutine polls them.
type foreignEvents struct {
	mu      sync.Mutex
	pending []foreignEvent
	added   time.Time
}

type foreignEvent struct {
	gate   *Event
	handle api.Event
}

// AdoptEvent returns a gate that ends with a driver's event of somebody else's.
// That event may wait for anything, so the driver is never asked to wait for it.
func (c *Context) AdoptEvent(handle api.Event) (*Event, error) {
	if err := c.Enter(); err != nil {
		return nil, err
	}
	defer c.Leave()
	queue, err := api.Info[api.CommandQueue](func(out []byte) (int, error) {
		return c.Driver.GetEventInfo(handle, api.EventCommandQueue, out)
	})
	if err == nil && queue != 0 {
		err = c.Driver.Flush(queue) // or it might never start
	}
	if err == nil {
		err = c.Driver.RetainEvent(handle)
	}
	if err != nil {
		return nil, err
	}
	gate := &Event{ctx: c, call: "adopted event"}
	if queue == 0 { // a user event, which Close does not wait for
		c.order.Lock()
		c.gates[gate] = struct{}{}
		c.order.Unlock()
		if c.closed.Load() {
			gate.Set(errNeverSet)
		}
	}
	f := &c.foreign
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pending, f.added = append(f.pending, foreignEvent{gate, handle}), time.Now()
	if len(f.pending) == 1 {
		c.busy.Go(f.poll)
	}
	return gate, nil
}

func (f *foreignEvents) poll() {
	for nap := new(napper); ; nap.sleep() {
		f.mu.Lock()
		pending := slices.Clone(f.pending)
		if nap.start != f.added {
			*nap = napper{start: f.added}
		}
		f.mu.Unlock()
		over := map[*Event]bool{}
		for _, e := range pending {
			over[e.gate] = e.settle()
		}
		f.mu.Lock()
		f.pending = slices.DeleteFunc(f.pending, func(e foreignEvent) bool { return over[e.gate] })
		empty := len(f.pending) == 0
		f.mu.Unlock()
		if empty {
			return
		}
	}
}

// settle sets the gate and lets go of the handle, if the event has ended.
func (e foreignEvent) settle() bool {
	c := e.gate.ctx
	if !e.gate.hasEnded() {
		status, err := e.gate.status(e.handle)
		switch {
		case err != nil:
		case status > int32(api.Complete):
			return false
		case status < 0:
			err = statusError(e.gate.call, status)
		default:
			err = c.Driver.WaitForEvents([]api.Event{e.handle}) // makes its writes visible
		}
		e.gate.Set(err)
	}
	c.LogFailure(c.Driver.ReleaseEvent(e.handle))
	return true
}
