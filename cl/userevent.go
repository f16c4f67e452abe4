package cl

import (
	"cmp"
	"context"
	"errors"
)

// A UserEvent is an event that the host completes, to hold commands back until
// it is ready for them. They wait in Go, so the driver never sees it. A user event
// fails if it is dropped, or still unset at Close. It is safe for concurrent use.
type UserEvent struct {
	own   ref
	event *Event
}

// NewUserEvent returns an event that is pending until it is completed or failed.
func (c *Context) NewUserEvent() (*UserEvent, error) {
	if c == nil || c.core == nil {
		return nil, errNil("context")
	}
	gate, id, err := c.engine.NewGate(c.describe(recipe{kind: "user event"}))
	if err != nil {
		return nil, c.locate(err)
	}
	return &UserEvent{ref{id, c}, &Event{inner: gate, ctx: c}}, nil
}

// Event returns the event to wait for, and to put in wait lists.
func (u *UserEvent) Event() *Event { return orZero(u).event }

// Complete lets the commands that wait for the event run. It does not wait for them.
func (u *UserEvent) Complete() error { return u.set(nil) }

// Fail ends the event with cause, which its Wait returns. The commands that wait
// for it never run, and end with errors that wrap cause. So does a later command
// that reads what one of them would have written, until that has been overwritten.
// All other commands go on. Fail does not wait.
func (u *UserEvent) Fail(cause error) error {
	return u.set(cmp.Or(cause, errors.New("the user event was failed")))
}

func (u *UserEvent) set(result error) error {
	if u == nil || u.own.ctx == nil {
		return errNil("user event")
	}
	c := u.own.ctx
	if c.engine.Enter() != nil {
		return c.locate(released("user event"))
	}
	defer c.engine.Leave()
	defer u.own.release()
	if u.event.inner.Set(result) {
		return nil
	}
	switch earlier := u.event.inner.Wait(context.Background()); {
	case c.engine.Closed():
		return c.locate(released("user event"))
	case earlier != nil:
		return c.locate(invalidf("the user event has already failed: %w", earlier))
	}
	return c.locate(invalidf("the user event has already been completed"))
}
