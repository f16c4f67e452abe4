package cl

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

// A completion is the driver's event for one command, or a user event. The
// queue owns it until it has finished; then the result is kept here and the
// driver's event is released, so an Event that is dropped leaks nothing.
type completion struct {
	ctx    *core
	q      *queue // nil for a user event
	seq    uint64
	call   string // names the command in its error
	handle api.Event

	pin  runtime.Pinner // the Go memory that the command uses
	lent *object        // or the pinned slice, held

	finished   atomic.Bool // after err and profile are set
	seenFailed atomic.Bool // the driver has given a negative status
	reported   atomic.Bool // someone has been given err
	err        error
	profile    *Profile // nil unless it was asked for and could be read
	timed      bool

	awaited atomic.Bool // a command waits for this user event

	mu    sync.Mutex
	holds int // users of handle, beside the owner

	done      chan struct{}
	callbacks []func(error)
	scratch   [8]byte // for queries; what is passed to a driver is on the heap
}

func (q *queue) newCompletion(call string) *completion {
	return &completion{ctx: q.ctx, q: q, call: call}
}

// hold keeps the handle valid until drop, unless the event has finished.
func (e *completion) hold() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.finished.Load() {
		return false
	}
	if e.holds == 0 {
		e.ctx.busy.Add(1)
	}
	e.holds++
	return true
}

func (e *completion) drop() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.holds--; e.holds == 0 {
		if e.finished.Load() {
			e.ctx.releaseEvent(e.handle)
		}
		e.ctx.busy.Done()
	}
}

func (c *core) releaseEvent(handle api.Event) { c.logFailure(c.drv.ReleaseEvent(handle)) }

// finish records the result of a held event, once.
func (e *completion) finish(err error) {
	e.mu.Lock()
	if e.finished.Load() {
		e.mu.Unlock()
		return
	}
	if e.timed && err == nil {
		e.profile = e.readProfile()
	}
	e.pin.Unpin()
	e.err = err
	e.finished.Store(true)
	if e.done != nil {
		close(e.done)
	}
	callbacks := e.callbacks
	e.callbacks = nil
	e.mu.Unlock()
	if e.lent != nil {
		e.lent.dropLater()
	}
	for _, fn := range callbacks {
		e.reported.Store(true)
		go fn(err)
	}
}

// status asks the driver about a held event. A failed command's is its error code.
func (e *completion) status() (Status, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var s int32
	_, err := e.ctx.drv.GetEventInfo(e.handle, api.EventCommandExecutionStatus, e.scratch[:unsafe.Sizeof(s)])
	if copy(bytesOf(&s), e.scratch[:]); err == nil && s < 0 {
		e.seenFailed.Store(true)
	}
	return Status(s), err
}

// poll returns the event's status without waiting, and finishes it if it has ended.
func (e *completion) poll() Status {
	if e.hold() {
		defer e.drop()
		switch s, err := e.status(); {
		case err == nil && s > StatusComplete:
			return s
		case err != nil && e.ctx.gates.Load() > 0: // a wait would tell, but might not end
			return StatusQueued
		}
		e.conclude()
	}
	if e.err != nil {
		return StatusFailed
	}
	return StatusComplete
}

// await waits for the command to end, and returns an error only if ctx ends
// first, which it notices only where it polls.
func (e *completion) await(ctx context.Context) error {
	if !e.hold() {
		return nil
	}
	defer e.drop()
	if e.q.flushTo(e.seq) == nil && e.q.spins {
		if err := e.pollUntilEnded(ctx); err != nil {
			return err
		}
	}
	e.conclude()
	return nil
}

func (e *completion) pollUntilEnded(ctx context.Context) error {
	for nap := (napper{start: time.Now()}); ; nap.spinOrSleep() {
		if s, err := e.status(); err != nil || s <= StatusComplete {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
}

// conclude waits in the driver, which alone makes the command's writes visible
// to the host: a status that reads complete does not.
func (e *completion) conclude() {
	err := e.ctx.drv.WaitForEvents(unsafe.Slice(&e.handle, 1))
	if err == nil && !e.seenFailed.Load() {
		e.finish(nil)
		return
	}
	s, statusErr := e.status()
	if statusErr == nil && s > StatusComplete && err != nil {
		// The wait failed and the command lives on, with memory that must stay pinned.
		_ = e.pollUntilEnded(context.Background())
	}
	const failed = clerrors.ExecStatusErrorForEventsInWaitList
	switch {
	case statusErr == nil && s == StatusFailed: // PoCL's word for it, which as a code means "no device"
		err = &CallError{Call: e.call, Code: failed}
	case statusErr == nil && s < StatusComplete:
		err = &CallError{Call: e.call, Code: clerrors.Code(s)}
	case errors.Is(err, failed): // Intel's status does not show it
		err = &CallError{Call: e.call, Code: failed}
	}
	e.finish(cmp.Or(err, statusErr))
}

// wait returns the command's result, or ctx's error if that ends first.
func (e *completion) wait(ctx context.Context) error {
	switch {
	case e.finished.Load():
	case e.q != nil && (e.q.spins || ctx.Done() == nil):
		if err := e.await(ctx); err != nil {
			return err
		}
	default:
		select {
		case <-e.ended():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	e.reported.Store(true)
	if e.q != nil && e.q.done.Load() < e.seq {
		e.q.tidy()
		e.q.finishBefore(e)
	}
	return e.err
}

// ended returns a channel that is closed when the event has finished.
func (e *completion) ended() <-chan struct{} {
	e.mu.Lock()
	first := e.done == nil
	if first {
		e.done = make(chan struct{})
		if e.finished.Load() {
			close(e.done)
		}
	}
	e.mu.Unlock()
	if first {
		e.notice()
	}
	return e.done
}

// then calls fn on a new goroutine when the event has finished.
func (e *completion) then(fn func(error)) {
	e.mu.Lock()
	if e.finished.Load() {
		e.reported.Store(true)
		go fn(e.err)
	} else {
		e.callbacks = append(e.callbacks, fn)
	}
	e.mu.Unlock()
	e.notice()
}

// notice makes sure that the event finishes although nobody waits for it.
func (e *completion) notice() {
	if e.q != nil && !e.finished.Load() {
		e.q.watch(e.seq)
	}
}
