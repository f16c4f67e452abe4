package cl

import (
	"errors"
	"fmt"

	clerrors "github.com/opencl/opencl/errors"
)

// A UserEvent is an event that the host completes, to hold commands back until
// it is ready for them. Pass its Event in their wait lists. One that is dropped
// unset fails, as do those left at Close. It is safe for concurrent use.
//
// After a context's first user event, NVIDIA's driver keeps a core busy.
type UserEvent struct {
	*Event
	own ref
}

// NewUserEvent returns an event that is pending until it is completed or failed.
func (c *Context) NewUserEvent() (*UserEvent, error) {
	var e *completion
	r, err := c.create(recipe{kind: "user event", build: func() (func(), error) {
		handle, err := c.drv.CreateUserEvent(c.handle)
		if err != nil {
			return nil, err
		}
		e = &completion{ctx: c.core, call: "user event", handle: handle}
		c.gates.Add(1)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.unset[e] = struct{}{}
		return e.abandon, nil
	}})
	if err != nil {
		return nil, err
	}
	return &UserEvent{&Event{inner: e, ctx: c}, r}, nil
}

// Complete lets the commands that wait for the event run.
func (u *UserEvent) Complete() error { return u.resolve(nil) }

// Fail ends the event with cause, which its Wait returns. The commands that wait
// for it fail too; what becomes of the others in their queues is up to the driver.
func (u *UserEvent) Fail(cause error) error {
	if cause == nil {
		cause = errors.New("the user event was failed")
	}
	return u.resolve(cause)
}

func (u *UserEvent) resolve(result error) error {
	if u == nil || u.own.obj == nil {
		return errNil("user event")
	}
	c := u.own.ctx
	if c.closed.Load() {
		return c.locate(released("user event"))
	}
	if err := u.inner.resolve(result); err != nil {
		return c.locate(err)
	}
	u.own.release()
	return nil
}

var errAlreadySet = invalidf("the user event has already been set")

func (e *completion) resolve(result error) error {
	if !e.hold() {
		return errAlreadySet
	}
	defer e.drop()
	e.setting.Lock()
	defer e.setting.Unlock()
	if e.finished.Load() {
		return errAlreadySet
	}
	status := int32(StatusComplete)
	if result != nil {
		e.ctx.gateFailed.Store(true)
		status = int32(clerrors.ExecStatusErrorForEventsInWaitList)
	}
	c := e.ctx
	if err := c.drv.SetUserEventStatus(e.handle, status); err != nil {
		return err
	}
	c.mu.Lock()
	delete(c.unset, e)
	c.mu.Unlock()
	c.gates.Add(-1)
	e.finish(result)
	return nil
}

// abandon fails a user event that nobody will set.
func (e *completion) abandon() {
	err := e.resolve(fmt.Errorf("the user event was never set: %w", ErrReleased))
	if err != nil && !e.finished.Load() {
		// Better to run its commands than to have Close wait for them for ever.
		e.ctx.logFailure(errors.Join(err, e.resolve(nil)))
	}
}
