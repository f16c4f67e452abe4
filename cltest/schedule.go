package cltest

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

// flushGrace is how long a flushed command may wait for a queue that has not
// been flushed, before the fake reports the hang and ends it.
const flushGrace = 2 * time.Second

// command starts a command. Nothing changes until it is submitted, so the call
// can still be refused.
func (d *Driver) command(q *queue, t api.CommandType, wait []api.Event) *event {
	e := newEvent(q.context, t)
	e.queue = q
	for _, h := range wait {
		other := find[*event](d, kind{eventKind.name, clerrors.InvalidEventWaitList}, h)
		require(other.context == q.context, clerrors.InvalidContext)
		e.waitList = append(e.waitList, other)
	}
	return e
}

// submit puts e on its queue. run, which may be nil, is its work: it gets no
// lock, so that queues overlap and the race detector sees missing dependencies.
func (d *Driver) submit(e *event, blocking bool, out *api.Event, run func()) {
	q := e.queue
	e.run = run
	e.blockers = 1 // the flush
	for _, other := range e.waitList {
		d.follow(e, other)
	}
	fence := len(e.waitList) == 0 && (e.command == api.CommandMarker || e.command == api.CommandBarrier)
	if fence || q.properties&api.QueueOutOfOrderExecModeEnable == 0 {
		for other := range q.frontier {
			d.follow(e, other)
		}
	} else if q.barrier != nil {
		d.follow(e, q.barrier)
	}
	if e.command == api.CommandBarrier {
		q.barrier = e
	}
	q.frontier[e] = true
	q.unflushed = append(q.unflushed, e)
	hold(&q.object)
	hold(e.uses...)
	d.advance(e, queued)

	if blocking {
		d.flush(q)
		d.wait(e)
		require(e.status == complete, clerrors.Code(e.status))
	}
	if out != nil {
		*out = api.Event(d.register(eventKind, e, &q.object))
		d.holdUntilDone(e)
	}
}

// follow makes e wait for other to end.
func (d *Driver) follow(e, other *event) {
	d.hurry(other)
	if !other.ended() {
		e.blockers++
		other.followers = append(other.followers, e)
		delete(e.queue.frontier, other)
	}
}

func (d *Driver) flush(q *queue) {
	batch := q.unflushed
	q.unflushed = nil
	for _, e := range batch {
		d.advance(e, submitted)
		for _, other := range e.waitList {
			if other.status == queued {
				time.AfterFunc(flushGrace, func() { d.rescue(other) })
			}
		}
		d.unblock(e)
	}
}

// rescue flushes the queue of an awaited event, if nobody else has by now.
func (d *Driver) rescue(e *event) {
	d.mu.Lock()
	defer d.unlock()
	if e.status == queued {
		d.misuse("a command waited for %v, whose %v was not flushed: a real driver may hang", e, e.queue)
		d.flush(e.queue)
	}
}

func (d *Driver) unblock(e *event) {
	if e.blockers--; e.blockers > 0 {
		return
	}
	q := e.queue
	q.ready = append(q.ready, e)
	if !q.working {
		q.working = true
		go d.work(q)
	}
}

// work runs the queue's ready commands, newest first, until there are none.
func (d *Driver) work(q *queue) {
	d.mu.Lock()
	defer d.unlock()
	for len(q.ready) > 0 {
		last := len(q.ready) - 1
		e := q.ready[last]
		q.ready = slices.Delete(q.ready, last, last+1)
		d.end(e, d.execute(e))
	}
	q.working = false
}

// execute runs a command and returns its final status.
func (d *Driver) execute(e *event) int32 {
	if slices.ContainsFunc(e.waitList, (*event).failed) {
		return int32(clerrors.ExecStatusErrorForEventsInWaitList)
	}
	d.advance(e, running)
	var err error
	d.unlocked(func() { err = protect(e.run) })
	if err == nil {
		return complete
	}
	code := clerrors.OutOfResources
	if !errors.As(err, &code) {
		d.misuse("%v", err)
	}
	d.notify(e.context, err.Error())
	e.queue.fault = code
	return int32(code)
}

// protect runs a command's work and turns a panic into an error.
func protect(run func()) (err error) {
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			if err, ok = r.(error); !ok {
				err = fmt.Errorf("%v", r)
			}
		}
	}()
	if run != nil {
		run()
	}
	return nil
}

// end gives a command or a user event its final status, and lets go of all
// that it needed.
func (d *Driver) end(e *event, status int32) {
	d.advance(e, status)
	for _, follower := range e.followers {
		d.unblock(follower)
	}
	if q := e.queue; q != nil {
		delete(q.frontier, e)
		if q.barrier == e {
			q.barrier = nil
		}
		d.drop(&q.object)
	}
	d.drop(e.uses...)
	e.run, e.uses, e.waitList, e.followers = nil, nil, nil, nil
	close(e.done)
}

func (d *Driver) wait(events ...*event) {
	for _, e := range events {
		d.hurry(e)
	}
	d.unlocked(func() {
		for _, e := range events {
			<-e.done
		}
	})
}
