package cl

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	clerrors "github.com/opencl/opencl/errors"
)

// A UserEvent is an event that the host completes, to hold commands back until
// it is ready for them. Those that are unset at Close fail, and so do dropped
// ones, once no others are left. It is safe for concurrent use.
//
// After a context's first user event, NVIDIA's driver keeps a core busy.
type UserEvent struct {
	own   ref
	event *Event
}

// NewUserEvent returns an event that is pending until it is completed or failed.
func (c *Context) NewUserEvent() (*UserEvent, error) {
	var e *completion
	r, err := c.create(recipe{kind: "user event", build: func() (func(), error) {
		c.setting.Lock()
		defer c.setting.Unlock()
		handle, err := c.drv.CreateUserEvent(c.handle)
		if err != nil {
			return nil, err
		}
		e = &completion{ctx: c.core, call: "user event", handle: handle}
		c.gates.Add(1)
		c.unset[e] = true
		return e.abandon, nil
	}})
	if err != nil {
		return nil, err
	}
	return &UserEvent{r, &Event{inner: e, ctx: c}}, nil
}

// Event returns the event to wait for, and to put in wait lists.
func (u *UserEvent) Event() *Event { return orZero(u).event }

// Complete lets the commands that wait for the event run.
func (u *UserEvent) Complete() error { return u.resolve(nil) }

// Fail ends the event with cause, which its Wait returns, and fails the commands
// that wait for it. Later ones in their queues may run or fail, by driver.
//
// OpenCL guarantees no order around a failed command. So if any waits for this
// event, Fail also fails the context's other unset user events, and returns
// only when all of the context's commands have ended.
func (u *UserEvent) Fail(cause error) error {
	return u.resolve(cmp.Or(cause, errors.New("the user event was failed")))
}

func (u *UserEvent) resolve(result error) error {
	if u == nil || u.own.obj == nil {
		return errNil("user event")
	}
	c, e := u.own.ctx, u.event.inner
	defer u.own.release()
	c.setting.Lock()
	defer c.setting.Unlock()
	switch {
	case c.closed.Load():
		return c.locate(released("user event"))
	case e.finished.Load() && e.err != nil:
		return c.locate(invalidf("the user event has already failed: %w", e.err))
	case e.finished.Load():
		return c.locate(invalidf("the user event has already been completed"))
	}
	return c.locate(c.resolve(e, result))
}

var errNeverSet = fmt.Errorf("the user event was never set: %w", ErrReleased)

// abandon deals with a user event that nobody will set, or that has been set.
func (e *completion) abandon() {
	if e.finished.Load() {
		return
	}
	c := e.ctx
	c.busy.Go(func() { // failing it waits for the device
		c.setting.Lock()
		defer c.setting.Unlock()
		if !e.finished.Load() {
			c.unset[e] = false
			c.failAbandoned()
		}
	})
}

// failAbandoned fails the abandoned gates, unless that would take others with
// them. It needs c.setting, like all that follows.
func (c *core) failAbandoned() {
	if len(c.unset) > 0 && (c.closed.Load() || !slices.Contains(slices.Collect(maps.Values(c.unset)), true)) {
		c.logFailure(c.failGates(nil, errNeverSet))
	}
}

func (c *core) resolve(e *completion, result error) error {
	if result != nil {
		return c.failGates(e, result)
	}
	e.hold()
	defer e.drop()
	if err := c.drv.SetUserEventStatus(e.handle, int32(StatusComplete)); err != nil {
		return err
	}
	c.closeGate(e, nil)
	c.failAbandoned()
	return nil
}

func (c *core) closeGate(e *completion, result error) {
	delete(c.unset, e)
	c.gates.Add(-1)
	e.finish(result)
}

// failGates fails one gate with cause, or all if it is nil.
//
// A failed command ends at once, ahead of those that it was ordered after, and
// drivers hang or crash when they meet its event again. So the context stands
// still until every command has ended, and nothing can depend on one afterwards.
func (c *core) failGates(first *completion, cause error) (err error) {
	c.handoff.Lock()
	defer c.handoff.Unlock()
	queues := c.allQueues()
	for _, q := range queues {
		q.mu.Lock()
		defer q.mu.Unlock()
	}
	gates := slices.Collect(maps.Keys(c.unset))
	if first != nil && !first.awaited.Load() {
		gates = []*completion{first}
	}
	if !slices.ContainsFunc(gates, func(e *completion) bool { return e.awaited.Load() }) {
		queues = nil
	}

	// PoCL 3 crashes if a failed event is released before its predecessors end.
	var events []*completion
	for _, q := range queues {
		err = cmp.Or(err, q.cover())
		for _, e := range q.pending {
			if e.hold() {
				events = append(events, e)
			}
		}
	}
	for _, e := range gates {
		e.hold()
		if failure := c.drv.SetUserEventStatus(e.handle, int32(clerrors.ExecStatusErrorForEventsInWaitList)); failure != nil {
			// Better to run its commands than to wait for them for ever.
			err = cmp.Or(err, failure, c.drv.SetUserEventStatus(e.handle, int32(StatusComplete)))
		}
	}
	for _, q := range queues {
		err = cmp.Or(err, q.submit())
	}
	concludeAll(events)
	for _, q := range queues {
		q.trim()
		q.reached(q.seq)
		err = cmp.Or(err, q.replaceIfBroken())
	}
	for _, e := range gates {
		if first == nil || e == first {
			c.closeGate(e, cause)
		} else {
			c.closeGate(e, fmt.Errorf("another user event has failed: %w", cause))
		}
	}
	for _, e := range slices.Concat(events, gates) {
		e.drop()
	}
	return err
}

// replaceIfBroken gives a locked, idle queue a new handle where a failed command
// has ruined the old one. Intel's CPU runtime crashes on any later use of an
// out-of-order queue, its release included, so that one is left behind.
func (q *queue) replaceIfBroken() error {
	if !q.outOfOrder || !q.hadFailure || q.destroyed || !q.device.intelCPU() {
		return nil
	}
	fresh, err := q.ctx.newQueue(q.config)
	if err == nil {
		q.handle = fresh.handle
	}
	return err
}
