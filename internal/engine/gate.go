package engine

import (
	"fmt"
	"sync"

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
