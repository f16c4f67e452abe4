package cl

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/opencl/opencl/api"
)

// An Event tracks one async command. It needs no release, and may be dropped
// while the command runs. It is safe for concurrent use.
type Event struct {
	inner *completion
	ctx   *Context

	lend   sync.Once
	lent   ref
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

// self returns the event's completion. A nil event's has failed.
func (e *Event) self() *completion {
	if e == nil || e.inner == nil {
		failed := &completion{err: errNil("event")}
		failed.finished.Store(true)
		return failed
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
	err := e.self().wait(ctx)
	return e.owner().locate(err)
}

// Done returns a channel that is closed when the command has ended, whether
// well or not. [Event.Wait] then returns at once with its error.
func (e *Event) Done() <-chan struct{} { return e.self().ended() }

// OnComplete calls fn with the command's error when the command has ended.
// fn runs on a goroutine of its own, so it may block and use the queue.
func (e *Event) OnComplete(fn func(error)) {
	if fn == nil {
		return
	}
	c := e.owner()
	e.self().then(func(err error) {
		fn(err)
		runtime.KeepAlive(c)
	})
}

// Status returns how far the command has got, without waiting.
func (e *Event) Status() Status {
	inner := e.self()
	if inner.q != nil {
		inner.ctx.logFailure(inner.q.flushTo(inner.seq))
	} else if !inner.finished.Load() {
		return StatusSubmitted
	}
	return inner.poll()
}

// Profile waits for the command and returns its times. Its queue must have been
// made with [Profiling].
func (e *Event) Profile() (Profile, error) {
	inner := e.self()
	if inner.ctx != nil && !inner.timed {
		return Profile{}, e.ctx.locate(invalidf("the event has no times: it is not from a queue made with cl.Profiling"))
	}
	if err := e.Wait(context.Background()); err != nil {
		return Profile{}, err
	}
	if inner.profile == nil {
		return Profile{}, e.ctx.locate(inner.q.device.unsupported("profiling of " + inner.call))
	}
	return *inner.profile, nil
}

func (e *completion) readProfile() *Profile {
	var failure error
	read := func(name api.ProfilingInfo) (t time.Duration) {
		_, err := e.ctx.drv.GetEventProfilingInfo(e.handle, name, e.scratch[:])
		failure = cmp.Or(failure, err)
		copy(bytesOf(&t), e.scratch[:])
		return t
	}
	p := &Profile{
		read(api.ProfilingCommandQueued), read(api.ProfilingCommandSubmit),
		read(api.ProfilingCommandStart), read(api.ProfilingCommandEnd),
	}
	if failure != nil {
		return nil
	}
	return p
}

// Driver returns the functions of the event's platform.
func (e *Event) Driver() api.Driver { return e.owner().Driver() }

// Handle lends the driver's handle for as long as e is reachable and its context
// open. It is 0 if the command was already known to have ended at the first
// call: the driver's event is gone by then, and there is nothing to wait for.
func (e *Event) Handle() api.Event {
	inner := e.self()
	if inner.ctx == nil {
		return 0
	}
	e.lend.Do(func() {
		if !inner.hold() {
			return
		}
		defer inner.drop()
		inner.awaited.Store(true)
		c, handle := inner.ctx, inner.handle
		r, err := e.ctx.create(recipe{kind: "event", build: func() (func(), error) {
			return func() { c.releaseEvent(handle) }, c.drv.RetainEvent(handle)
		}})
		if err == nil {
			r.unreported()
			e.lent, e.handle = r, handle
		}
	})
	if !e.lent.live() {
		return 0
	}
	return e.handle
}
