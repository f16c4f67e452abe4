package engine

import (
	"cmp"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/opencl/opencl/api"
)

// maxFailures is how many unreported failures a queue keeps. Finish returns only the first.
const maxFailures = 64

// A timeline holds a queue's sent events until they have ended.
type timeline struct {
	// reaping is held while events are ended. Only its holder takes any off pending.
	reaping  sync.Mutex
	handles  []api.Event // scratch, as are the next two
	batch    *api.Batch
	counters *[4]uint64 // apart, so that it is aligned on 32-bit targets

	driverLeft chan struct{} // tells the watcher that Queue.inDriver is free

	mu       sync.Mutex
	pending  []*Event // in order
	failed   []*Event // for the next Finish
	faults   []fault
	wanted   uint64      // the last command that the watcher is needed for
	watching atomic.Bool // changed under mu
}

// push adds the event of the queue's last command. It needs the queue's lock.
func (q *Queue) push(e *Event) {
	e.seq = q.seq
	e.references.Store(1)
	q.users.Add(1)
	q.sweepIn--
	t := &q.timeline
	t.mu.Lock()
	t.pending = append(t.pending, e)
	e.stage.Store(sent)
	t.mu.Unlock()
	e.mu.Lock()
	wanted := e.wanted
	e.mu.Unlock()
	if wanted {
		q.watch(e)
	}
}

func search(events []*Event, seq uint64) int {
	return sort.Search(len(events), func(i int) bool { return events[i].seq >= seq })
}

// from returns the first pending event from command seq on, or nil.
func (t *timeline) from(seq uint64) *Event {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := search(t.pending, seq); i < len(t.pending) {
		return t.pending[i]
	}
	return nil
}

// of returns the pending event of command seq itself, or nil.
func (t *timeline) of(seq uint64) *Event {
	if e := t.from(seq); e != nil && e.seq == seq {
		return e
	}
	return nil
}

func (t *timeline) length() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.pending)
}

// snapshot returns the pending events, which stay as they are while the caller holds reaping.
func (t *timeline) snapshot() []*Event {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pending
}

// latest returns the pending events from the last one that comes after all others.
// Once these have ended, so have the rest.
func (t *timeline) latest() []*Event {
	t.mu.Lock()
	defer t.mu.Unlock()
	first := len(t.pending) - 1
	for first > 0 && !t.pending[first].afterAll {
		first--
	}
	return slices.Clone(t.pending[max(first, 0):])
}

// mayRun is the reverse of ended, and is also exact for an out-of-order queue.
func (p point) mayRun() bool {
	if p.ended() || !p.q.outOfOrder {
		return !p.ended()
	}
	e := p.q.timeline.of(p.seq)
	return e != nil && !e.hasEnded()
}

// report keeps a failure for the next Finish.
func (t *timeline) report(e *Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.failed) == maxFailures {
		t.failed = slices.DeleteFunc(t.failed, func(e *Event) bool { return e.reported.Load() })
	}
	if len(t.failed) < maxFailures && !e.reported.Load() {
		t.failed = append(t.failed, e)
	}
}

// takeFailure returns the first failure that is news and that counts, and forgets them all.
func (t *timeline) takeFailure(counts func(error) bool) error {
	t.mu.Lock()
	failed := t.failed
	t.failed = nil
	t.mu.Unlock()
	for _, e := range failed {
		<-e.Done() // it is reported just before it ends
		if counts(e.err) && !e.reported.Swap(true) {
			return e.err
		}
	}
	return nil
}

// conclude ends an event whose command is over, and those that this vouches for.
func (e *Event) conclude() {
	q := e.q
	if e.afterAll {
		q.concludeUpTo(e.seq, nil)
		return
	}
	q.timeline.reaping.Lock()
	defer q.timeline.reaping.Unlock()
	if !e.hasEnded() {
		q.reap([]*Event{e}, 0)
	}
}

// concludeUpTo notes that the commands up to seq are over, and ends their events.
// If the call that showed it has failed, they may not be, and the events are waited for.
func (q *Queue) concludeUpTo(seq uint64, failure error) {
	t := &q.timeline
	if e := t.from(0); e == nil || e.seq > seq {
		if failure == nil {
			raise(&q.done, seq)
		}
		return
	}
	t.reaping.Lock()
	defer t.reaping.Unlock()
	events := t.snapshot()
	events = events[:search(events, seq+1)]
	if failure != nil {
		q.ctx.LogFailure(q.flushTo(seq))
		seq = 0
	}
	q.reap(events, seq)
}

// thin is a sweep that may leave the newest few events, unless they are timed. While the device
// keeps up it makes one query, where a sweep makes several: each costs NVIDIA's driver over 1 µs.
func (q *Queue) thin() {
	t := &q.timeline
	t.reaping.Lock()
	events := t.snapshot()
	events = events[:len(events)-len(events)/16]
	keptUp := !q.outOfOrder && !q.timed && len(events) > 0 && events[len(events)-1].over()
	if keptUp {
		q.reap(events, events[len(events)-1].seq)
	}
	if t.reaping.Unlock(); !keptUp {
		q.sweep()
	}
}

// sweep ends the events whose commands are over, without waiting.
func (q *Queue) sweep() {
	t := &q.timeline
	t.reaping.Lock()
	defer t.reaping.Unlock()
	events := t.snapshot()
	if q.outOfOrder {
		var over []*Event
		for _, e := range events {
			if !e.hasEnded() && e.over() {
				over = append(over, e)
			}
		}
		q.reap(over, 0)
		t.mu.Lock()
		defer t.mu.Unlock()
		if len(t.pending) > 0 { // reap has left one that has not ended at the front
			t.pending = slices.DeleteFunc(t.pending, (*Event).hasEnded)
		}
	} else if len(events) > 0 && events[0].over() {
		n := 1 + sort.Search(len(events)-1, func(i int) bool { return !events[1+i].over() })
		q.reap(events[:n], events[n-1].seq)
	}
}

// reap ends events, and notes that all commands up to seq are over. It needs reaping.
//
// It waits for them in the driver, which alone makes their writes visible to the
// host: a status that reads complete does not.
func (q *Queue) reap(events []*Event, seq uint64) {
	t := &q.timeline
	t.handles = t.handles[:0]
	for _, e := range events {
		if !e.hasEnded() && !e.synced.Load() {
			t.handles = append(t.handles, e.handles...)
		}
	}
	var waitErr error
	if len(t.handles) > 0 {
		waitErr = q.drv.WaitForEvents(t.handles)
	}
	var failures map[*Event]error
	for _, e := range events {
		if e.hasEnded() || e.doom == nil && !e.suspect.Load() && (waitErr == nil || e.synced.Load()) {
			continue
		}
		if err := cmp.Or(e.diagnose(waitErr), e.doom); err != nil {
			if q.noteFailed(e, err); failures == nil {
				failures = map[*Event]error{}
			}
			failures[e] = err
		}
	}
	raise(&q.done, seq)
	var unused int
	t.handles = t.handles[:0]
	for _, e := range events {
		if e.hasEnded() {
			continue
		}
		if q.finish(e, failures[e]); e.references.Add(-1) == 0 { // as drop does, but for all at once
			t.handles, unused = append(t.handles, e.handles...), unused+1
		}
	}
	q.release(t.handles)
	q.users.Add(-unused)
	q.trim()
}

// release releases the driver's events, many in one crossing into C. It needs reaping.
func (q *Queue) release(handles []api.Event) {
	const most = 64 // keeps the batch small
	for batch := q.timeline.batch; len(handles) > 0; {
		for _, h := range handles[:min(len(handles), most)] {
			batch.ReleaseEvent(h)
		}
		done, err := batch.Run()
		if q.ctx.LogFailure(err); err != nil {
			done++
		}
		handles = handles[done:]
	}
}

// finish ends an event with the driver's verdict, unless it has read what a failed command left.
func (q *Queue) finish(e *Event, err error) {
	for _, input := range e.inputs {
		cause := input.fault()
		if e.toHost && err == nil {
			cause = input.audit()
		}
		if cause != nil && err == nil {
			err = newKnockOn(e.call, "a command that it depends on has failed", cause)
			q.noteFailed(e, err)
		}
	}
	if e.timed && err == nil {
		e.profile = e.readProfile()
	}
	if e.trace != nil && err == nil {
		q.endTrace(e.trace, e.profile)
	}
	if err != nil {
		q.timeline.report(e)
	}
	e.end(err)
}

// trim takes ended events off the front of pending.
func (q *Queue) trim() {
	t := &q.timeline
	t.mu.Lock()
	defer t.mu.Unlock()
	for len(t.pending) > 0 && t.pending[0].hasEnded() {
		// Out of order every command has an event, so none before the next is left.
		seq := t.pending[0].seq
		if q.outOfOrder && len(t.pending) > 1 {
			seq = t.pending[1].seq - 1
		}
		raise(&q.done, seq)
		t.pending[0], t.pending = nil, t.pending[1:]
	}
}
