package engine

import (
	"cmp"
	"context"
	"errors"

	clerrors "github.com/opencl/opencl/errors"
)

// A fault is a failure on the device. The commands that were sent after the failed
// one, until the host learned of it, may have built on its results.
type fault struct {
	first, last uint64
	cause       error
}

// fault returns the failure that the command at p may have had a part in.
func (p point) fault() error {
	if p.q == nil || !p.q.ctx.faulty.Load() {
		return nil
	}
	t := &p.q.timeline
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, f := range t.faults {
		if f.first <= p.seq && p.seq <= f.last {
			return f.cause
		}
	}
	return nil
}

// noteFaultLocked records that command first, or a later one, has failed on the device.
func (q *Queue) noteFaultLocked(first uint64, cause error) {
	t := &q.timeline
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := len(t.faults); n > 0 && t.faults[n-1].first <= first && first <= t.faults[n-1].last+1 {
		t.faults[n-1].last = q.seq
	} else if first <= q.seq {
		t.faults = append(t.faults, fault{first, q.seq, cause})
	}
	q.ctx.faulty.Store(true)
}

// noteFinishLocked takes the result of a clFinish that covered the commands up to seq.
func (q *Queue) noteFinishLocked(seq uint64, err error) {
	// The driver may only be repeating what an event has said.
	repeats := q.repeatable != 0 && (errors.Is(err, q.repeatable) || errors.Is(err, clerrors.ExecStatusErrorForEventsInWaitList))
	if q.repeatable = 0; err != nil && !repeats {
		q.noteFaultLocked(q.audited.Load()+1, err)
		q.timeline.report(endedEvent(q.ctx, err))
	}
	raise(&q.audited, seq)
}

// audit looks for the failure of a command that has ended. If that had no event,
// only clFinish may tell, which is asked if it would return at once.
func (p point) audit() error {
	if q := p.q; q != nil && p.seq > q.audited.Load() && q.mu.TryLock() {
		if q.blind > q.audited.Load() && !q.mayBeRunningLocked() && !q.destroyed && q.inDriver.CompareAndSwap(false, true) {
			q.noteFinishLocked(q.seq, q.drv.Finish(q.handle))
			q.inDriver.Store(false)
		}
		q.mu.Unlock()
	}
	return p.fault()
}

// noteFailed records the fault of a command that has failed on the device.
func (q *Queue) noteFailed(e *Event, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if _, knockedOn := err.(*knockOn); !knockedOn { //nolint:errorlint // only the event's own error counts
		errors.As(err, &q.repeatable)
	}
	switch {
	case e.vouches:
		q.noteFaultLocked(q.done.Load()+1, err)
	case e.doom == nil && (e.writes || !e.toHost):
		q.noteFaultLocked(e.seq, err)
	}
}

// diagnose returns the error of an event that is under suspicion. waitErr is what a
// wait for it and others has returned.
func (e *Event) diagnose(waitErr error) error {
	const failed = clerrors.ExecStatusErrorForEventsInWaitList
	if errors.Is(waitErr, failed) { // which may be any of them
		waitErr = e.q.drv.WaitForEvents(e.handles)
	}
	if waitErr != nil { // the command may live on, with memory that must stay pinned
		e.ctx.LogFailure(e.flush())
		_ = e.poll(context.Background())
	}
	e.mu.Lock()
	waitErr = cmp.Or(e.waitErr, waitErr)
	e.mu.Unlock()
	for _, h := range e.handles {
		switch status, err := e.status(h); {
		case err != nil:
			return cmp.Or(waitErr, err)
		case status < 0:
			return statusError(e.call, status)
		}
	}
	if errors.Is(waitErr, failed) { // Intel's status does not show it
		return &clerrors.CallError{Call: e.call, Code: failed}
	}
	return waitErr
}

func statusError(call string, status int32) error {
	code := clerrors.Code(status)
	if status == -1 { // PoCL's word for a failure, which as a code means "no device"
		code = clerrors.ExecStatusErrorForEventsInWaitList
	}
	return &clerrors.CallError{Call: call, Code: code}
}
