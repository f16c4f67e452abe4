package cl

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/internal/engine"
)

// An Event tracks one async command. It needs no release, and may be dropped
// while the command runs. It is safe for concurrent use.
type Event struct {
	inner   *engine.Event
	ctx     *Context
	timedOn *Device // if its queue was made with Profiling

	expose  sync.Once
	exposed *exposedEvent
}

// An exposedEvent is a reference to a driver's event.
type exposedEvent struct {
	ref
	handle api.Event
}

// A Status says how far a command has got.
type Status int32

// A command goes from StatusQueued down to StatusComplete, or ends as StatusFailed.
const (
	StatusQueued    Status = 3
	StatusSubmitted Status = 2
	StatusRunning   Status = 1
	StatusComplete  Status = 0
	StatusFailed    Status = -1 // [Event.Wait] gives the reason
)

func (s Status) String() string {
	if s < StatusFailed || s > StatusQueued {
		return fmt.Sprintf("Status(%d)", int32(s))
	}
	return [...]string{"failed", "complete", "running", "submitted", "queued"}[s-StatusFailed]
}

// A Profile holds the times at which a command reached each stage, on the
// device's own clock.
type Profile struct {
	Queued, Submitted, Started, Ended time.Duration
}

// Duration returns how long the command ran on the device.
func (p Profile) Duration() time.Duration { return p.Ended - p.Started }

// self returns the engine's event. A nil event's has failed.
func (e *Event) self() *engine.Event {
	if e == nil || e.inner == nil {
		return engine.FailedEvent(errNil("event"))
	}
	return e.inner
}

func (e *Event) owner() *Context {
	if e == nil {
		return nil
	}
	return e.ctx
}

// Wait waits for the command and returns its error. If ctx ends first, Wait
// returns ctx's error; the command goes on, and still has the slice lent to it.
func (e *Event) Wait(ctx context.Context) error {
	if ctx == nil {
		return e.owner().locate(errNil("context.Context"))
	}
	err := e.self().Wait(ctx)
	return e.owner().locate(err)
}

// Done returns a channel that is closed when the command has ended, whether
// well or not. [Event.Wait] then returns at once with its error.
func (e *Event) Done() <-chan struct{} { return e.self().Done() }

// OnComplete calls fn with the command's error when the command has ended.
// fn runs on a goroutine of its own, so it may block and use the queue.
func (e *Event) OnComplete(fn func(error)) {
	if fn == nil {
		return
	}
	c := e.owner()
	e.self().OnComplete(func(err error) {
		fn(err)
		runtime.KeepAlive(c)
	})
}

// Status returns how far the command has got, without waiting.
func (e *Event) Status() Status { return Status(e.self().Status()) }

// Profile waits for the command and returns its times. Its queue must have been
// made with [Profiling].
func (e *Event) Profile() (Profile, error) {
	if e.owner() != nil && e.timedOn == nil {
		return Profile{}, e.ctx.locate(invalidf("the event has no times: it is not from a queue made with cl.Profiling"))
	}
	if err := e.Wait(context.Background()); err != nil {
		return Profile{}, err
	}
	p := e.inner.Profile()
	if p == nil {
		return Profile{}, e.ctx.locate(e.timedOn.unsupported("profiling of " + e.inner.Call()))
	}
	return Profile(*p), nil
}

// Driver returns the functions of the event's platform.
func (e *Event) Driver() api.Driver { return e.owner().Driver() }

// Handle returns a handle that is valid for as long as e is reachable and its
// context open. It is 0 if the command was already known to have ended at the first
// call: the driver's event is gone by then, and there is nothing to wait for.
//
// For a user event, or a command that still waits for one, the handle is a user
// event of the driver's. Some drivers crash if that fails while a command waits for it.
func (e *Event) Handle() api.Event {
	if e.owner() == nil {
		return 0
	}
	e.expose.Do(func() {
		c, exposed := e.ctx.core, new(exposedEvent)
		e.exposed = exposed
		r, err := e.ctx.create(recipe{kind: "event", build: func() (func(), error) {
			handle, err := e.inner.Retain()
			exposed.handle = handle
			return func() {
				if handle != 0 {
					c.engine.LogFailure(c.drv.ReleaseEvent(handle))
				}
			}, err
		}})
		if err == nil {
			r.id.Unreported()
			exposed.ref = r
		}
	})
	if !e.exposed.live() {
		return 0
	}
	return e.exposed.handle
}
