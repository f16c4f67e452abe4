package engine

import (
	"slices"
	"sync"
	"time"

	"github.com/opencl/opencl/api"
)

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
