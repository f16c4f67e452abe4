package cltest

import (
	"slices"
	"time"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

// An event's status falls through these, or ends as a negative code.
const (
	queued    = int32(api.Queued)
	submitted = int32(api.Submitted)
	running   = int32(api.Running)
	complete  = int32(api.Complete)
)

// An event is a command, or a user event. A command gets a handle only if the
// caller asks for one.
type event struct {
	object
	context   *context
	queue     *queue // nil for a user event
	command   api.CommandType
	status    int32
	times     [queued + 1]uint64 // by status
	callbacks []callback
	done      chan struct{}

	run       func()
	uses      []*object // kept alive until the end
	waitList  []*event
	blockers  int  // what must still happen before it can run
	lingers   bool // it is a deferred write that nothing waits for yet
	followers []*event
}

type callback struct {
	status int32
	fn     func(api.Event, int32)
}

func newEvent(c *context, t api.CommandType) *event {
	return &event{context: c, command: t, status: queued, done: make(chan struct{})}
}

func (d *Driver) event(h api.Event) *event { return find[*event](d, eventKind, h) }

func (e *event) ended() bool { return e.status <= complete }

func (e *event) failed() bool { return e.status < complete }

// holdUntilDone keeps the handle from being recycled while callbacks may get it.
func (d *Driver) holdUntilDone(e *event) {
	if !e.ended() {
		hold(&e.object)
		e.uses = append(e.uses, &e.object)
	}
}

func (d *Driver) advance(e *event, status int32) {
	e.status = status
	if status >= complete {
		now := uint64(time.Since(d.born))
		if e.context.platform.ProfilesInTicks {
			now = now * 3 / 125
		}
		// The clock may be too coarse to tell two steps apart.
		e.times[status] = max(now, slices.Max(e.times[:])+1)
	}
	d.callBack(e)
}

// callBack schedules the callbacks whose status the event has reached.
func (d *Driver) callBack(e *event) {
	e.callbacks = slices.DeleteFunc(e.callbacks, func(c callback) bool {
		if e.status > c.status {
			return false
		}
		h, status := api.Event(e.handle), c.status
		if e.failed() {
			status = e.status
		}
		d.later(func() { c.fn(h, status) })
		return true
	})
}

// SetEventCallback implements clSetEventCallback.
func (d *Driver) SetEventCallback(h api.Event, status int32, fn func(api.Event, int32)) (err error) {
	defer d.leave(&err)
	d.enter("clSetEventCallback")
	e := d.event(h)
	e.context.platform.since("1.1")
	require(fn != nil && complete <= status && status <= submitted, clerrors.InvalidValue)
	e.callbacks = append(e.callbacks, callback{status, fn})
	d.callBack(e)
	return nil
}

// CreateUserEvent implements clCreateUserEvent.
func (d *Driver) CreateUserEvent(h api.Context) (_ api.Event, err error) {
	defer d.leave(&err)
	d.enter("clCreateUserEvent")
	c := d.context(h)
	c.platform.since("1.1")
	if c.platform.RejectsUserEvents {
		d.misuse("clCreateUserEvent was called on a platform that rejects user events")
		require(false, clerrors.InvalidOperation)
	}
	e := newEvent(c, api.CommandUser)
	e.status = submitted
	return api.Event(d.register(eventKind, e, &c.object)), nil
}

// SetUserEventStatus implements clSetUserEventStatus.
func (d *Driver) SetUserEventStatus(h api.Event, status int32) (err error) {
	defer d.leave(&err)
	d.enter("clSetUserEventStatus")
	e := d.event(h)
	require(e.queue == nil, clerrors.InvalidEvent)
	require(status <= complete, clerrors.InvalidValue)
	require(!e.ended(), clerrors.InvalidOperation)
	d.end(e, status)
	return nil
}

// WaitForEvents implements clWaitForEvents. It flushes the events' own queues,
// and no other.
func (d *Driver) WaitForEvents(handles []api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clWaitForEvents")
	require(len(handles) > 0, clerrors.InvalidValue)
	events := make([]*event, len(handles))
	for i, h := range handles {
		events[i] = d.event(h)
		require(events[i].context == events[0].context, clerrors.InvalidContext)
	}
	for _, e := range events {
		if e.status == queued {
			d.flush(e.queue)
		}
	}
	d.wait(events...)
	require(!slices.ContainsFunc(events, (*event).failed), clerrors.ExecStatusErrorForEventsInWaitList)
	return nil
}

// GetEventInfo implements clGetEventInfo. It flushes nothing.
func (d *Driver) GetEventInfo(h api.Event, name api.EventInfo, value []byte) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clGetEventInfo")
	e := d.event(h)
	var queue uintptr
	if e.queue != nil {
		queue = e.queue.handle
	}
	return answer(value, map[api.EventInfo]any{
		api.EventCommandQueue:           queue,
		api.EventContext:                e.context.handle,
		api.EventCommandType:            e.command,
		api.EventCommandExecutionStatus: e.status,
		api.EventReferenceCount:         e.count(),
	}[name])
}

// GetEventProfilingInfo implements clGetEventProfilingInfo.
func (d *Driver) GetEventProfilingInfo(h api.Event, name api.ProfilingInfo, value []byte) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clGetEventProfilingInfo")
	e := d.event(h)
	profiled := e.queue != nil && e.queue.properties&api.QueueProfilingEnable != 0
	require(profiled && e.status == complete, clerrors.ProfilingInfoNotAvailable)
	return answer(value, map[api.ProfilingInfo]any{
		api.ProfilingCommandQueued:   e.times[queued],
		api.ProfilingCommandSubmit:   e.times[submitted],
		api.ProfilingCommandStart:    e.times[running],
		api.ProfilingCommandEnd:      e.times[complete],
		api.ProfilingCommandComplete: when[any](e.context.platform.has("2.0"), e.times[complete]),
	}[name])
}
