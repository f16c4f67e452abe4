package engine

import (
	"context"
	"encoding/binary"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/opencl/opencl/api"
)

// The stages of an event.
const (
	unsent uint32 = iota // a held command, or a gate
	sent
	ended
)

// An Event tracks a command, or is a gate. The queue owns the driver's events, and
// releases them as soon as it has read the result, so an Event that is dropped
// leaks nothing.
type Event struct {
	ctx      *Context
	q        *Queue // nil for a gate
	stage    atomic.Uint32
	reported atomic.Bool // someone has been given err

	// These need Context.order, and count while it is unsent.
	followers []follower
	gated     bool // as its held command

	// These are set before it is sent.
	call        string // names the command in its error
	seq         uint64
	handles     []api.Event // one for each of the command's calls
	firstHandle [1]api.Event
	references  atomic.Int32 // to the handles, the queue's own among them
	pin         runtime.Pinner
	inputs      [2]point // see dependOn
	doom        error    // it fails with this, whatever the driver says
	trace       *trace
	afterAll    bool // when it has ended, so have all commands before it
	vouches     bool // it is a marker, whose failure is that of a command before it
	writes      bool
	toHost      bool
	timed       bool

	synced  atomic.Bool // a wait in the driver has returned with no error
	suspect atomic.Bool // the driver has given a negative status

	// These are set before it has ended.
	err     error
	profile *Profile // nil unless it is timed and the driver has told

	mu      sync.Mutex
	waitErr error // of a wait in the driver
	done    chan struct{}
	wanted  bool // somebody counts on its ending unprompted
	atEnd   []func()
	standIn func()  // see Retain
	scratch [8]byte // for queries; what is passed to a driver is on the heap
}

func (q *Queue) newEvent(call string) *Event { return &Event{ctx: q.ctx, q: q, call: call} }

func endedEvent(c *Context, err error) *Event {
	e := &Event{ctx: c, err: err}
	e.stage.Store(ended)
	return e
}

// FailedEvent returns an event of no context that has ended with err.
func FailedEvent(err error) *Event { return endedEvent(nil, err) }

func (e *Event) isUnsent() bool { return e.stage.Load() == unsent }
func (e *Event) hasEnded() bool { return e.stage.Load() == ended }

// failure returns the event's error if it is known to have one.
func (e *Event) failure() error {
	switch e.stage.Load() {
	case ended:
		return e.err
	case sent:
		return e.doom
	}
	return nil
}

func (e *Event) handle() api.Event { return e.handles[len(e.handles)-1] }

// retain keeps the handles and the queue valid until drop. It fails unless the
// command is with the driver.
func (e *Event) retain() bool {
	for e.stage.Load() == sent {
		if n := e.references.Load(); n > 0 && e.references.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

func (e *Event) drop() {
	if e.references.Add(-1) == 0 {
		for _, h := range e.handles {
			e.ctx.LogFailure(e.q.drv.ReleaseEvent(h))
		}
		e.q.users.Done()
	}
}

// flush starts a retained event's command.
func (e *Event) flush() error { return e.q.flushTo(e.seq) }

// end records the result. It is called once.
func (e *Event) end(err error) {
	e.pin.Unpin()
	e.mu.Lock()
	e.err = err
	e.stage.Store(ended)
	if e.done != nil {
		close(e.done)
	}
	hooks := e.atEnd
	e.atEnd = nil
	e.mu.Unlock()
	for _, fn := range hooks {
		fn()
	}
}

// whenEnded calls fn, which must not block, when the event has been seen to end.
func (e *Event) whenEnded(fn func()) {
	e.mu.Lock()
	if !e.hasEnded() {
		e.atEnd, fn = append(e.atEnd, fn), nil
	}
	e.mu.Unlock()
	if fn != nil {
		fn()
	}
}

// want makes sure that the event ends although nobody waits for it.
func (e *Event) want() {
	e.mu.Lock()
	e.wanted = true
	e.mu.Unlock()
	if e.stage.Load() == sent {
		e.q.watch(e)
	}
}

// Done returns a channel that is closed when the event has ended.
func (e *Event) Done() <-chan struct{} {
	e.mu.Lock()
	first := e.done == nil
	if first {
		if e.done = make(chan struct{}); e.hasEnded() {
			close(e.done)
		}
	}
	e.mu.Unlock()
	if first {
		e.want()
	}
	return e.done
}

// OnComplete calls fn on a new goroutine when the event has ended.
func (e *Event) OnComplete(fn func(error)) {
	e.reported.Store(true)
	e.whenEnded(func() { go fn(e.err) })
	e.want()
}

// Wait returns the event's result, or ctx's error if that ends first.
func (e *Event) Wait(ctx context.Context) error {
	if e.q != nil && e.q.traced != nil && !e.hasEnded() {
		defer e.q.traceWait("Wait")()
	}
	if err := e.await(ctx); err != nil {
		return err
	}
	e.reported.Store(true)
	return e.err
}

// Status returns how far the command has got, as OpenCL counts it, or -1 if it has failed.
func (e *Event) Status() int32 {
	switch {
	case e.isUnsent() && e.q == nil:
		return int32(api.Submitted)
	case e.isUnsent():
		return int32(api.Queued)
	case e.retain():
		e.ctx.LogFailure(e.flush())
		status, err := e.status(e.handle())
		if e.drop(); err == nil && status > int32(api.Complete) {
			return status
		}
		e.conclude()
	}
	if e.err != nil {
		return -1
	}
	return int32(api.Complete)
}

// status asks the driver about one of the event's handles. A failed command's is its error code.
func (e *Event) status(handle api.Event) (status int32, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	_, err = e.ctx.Driver.GetEventInfo(handle, api.EventCommandExecutionStatus, e.scratch[:4])
	if status = int32(binary.NativeEndian.Uint32(e.scratch[:])); err == nil && status < 0 {
		e.suspect.Store(true)
	}
	return status, err
}

// over reports whether a wait for a retained event would return at once.
func (e *Event) over() bool {
	status, err := e.status(e.handle())
	return err != nil || status <= int32(api.Complete)
}

// A Profile holds the times at which a command reached each stage, on the device's own clock.
type Profile struct {
	Queued, Submitted, Started, Ended time.Duration
}

// Profile returns the times of an event that has ended, or nil if the driver gave none.
func (e *Event) Profile() *Profile { return e.profile }

// Call returns the name of the driver's function for an event that has ended.
func (e *Event) Call() string { return e.call }

// readProfile asks the driver for the times. It needs timeline.reaping.
func (e *Event) readProfile() *Profile {
	t, first := &e.q.timeline, e.handles[0]
	t.batch.GetEventProfilingInfo(first, api.ProfilingCommandQueued, &t.counters[0])
	if e.q.profiling { // the profiler has no use for it
		t.batch.GetEventProfilingInfo(first, api.ProfilingCommandSubmit, &t.counters[1])
	}
	t.batch.GetEventProfilingInfo(first, api.ProfilingCommandStart, &t.counters[2])
	t.batch.GetEventProfilingInfo(e.handle(), api.ProfilingCommandEnd, &t.counters[3])
	if _, err := t.batch.Run(); err != nil {
		return nil
	}
	at := func(i int) time.Duration { return time.Duration(e.q.device.Quirks.Nanoseconds(t.counters[i])) }
	var p *Profile
	if e.trace != nil {
		p = &e.trace.times
	} else {
		p = new(Profile)
	}
	*p = Profile{at(0), at(1), at(2), at(3)}
	return p
}
