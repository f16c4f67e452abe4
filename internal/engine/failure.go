package engine

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	clerrors "github.com/opencl/opencl/errors"
)

// What a command can depend on, as its error words it.
const (
	becauseOfEvent   = "an event in its wait list has failed"
	becauseOfBarrier = "a barrier before it has failed"
	becauseOfMemory  = "it reads memory that a failed command would have written"
)

// A knockOn is the error of a command that depends on one that has failed.
type knockOn struct {
	call    clerrors.CallError
	because string
	cause   error // the first failure of the chain, however long that is
}

func newKnockOn(call, because string, cause error) error {
	if earlier, ok := cause.(*knockOn); ok { //nolint:errorlint // a user's wrapping stays
		cause = earlier.cause
	}
	return &knockOn{clerrors.CallError{Call: call, Code: clerrors.ExecStatusErrorForEventsInWaitList}, because, cause}
}

func (k *knockOn) Error() string   { return fmt.Sprintf("%s: %s: %v", k.call.Call, k.because, k.cause) }
func (k *knockOn) Unwrap() []error { return []error{&k.call, k.cause} }

// spoils are the spoiled regions of some memory, in order and apart.
type spoils []spoil

type spoil struct {
	region
	cause error
}

// within returns the range of s that overlaps r.
func (s spoils) within(r region) (first, end int) {
	first = sort.Search(len(s), func(i int) bool { return s[i].end() > r.offset })
	return first, first + sort.Search(len(s)-first, func(i int) bool { return !s[first+i].overlaps(r) })
}

// set makes r spoiled by cause, or sound if that is nil.
func (s *spoils) set(r region, cause error) {
	if r.size == 0 {
		return
	}
	first, end := s.within(r)
	var pieces []spoil
	if first < end && (*s)[first].offset < r.offset {
		left := (*s)[first]
		pieces = append(pieces, spoil{region{left.offset, r.offset - left.offset}, left.cause})
	}
	if cause != nil {
		pieces = append(pieces, spoil{r, cause})
	}
	if first < end && (*s)[end-1].end() > r.end() {
		right := (*s)[end-1]
		pieces = append(pieces, spoil{region{r.end(), right.end() - r.end()}, right.cause})
	}
	*s = slices.Replace(*s, first, end, pieces...)
}

// failedEvent returns the command's error if an event in its wait list is known to have failed.
func (c *Command) failedEvent() error {
	for _, e := range c.After {
		if err := e.failure(); err != nil {
			return newKnockOn(c.Call, becauseOfEvent, err)
		}
	}
	return nil
}

// doomed returns the error of a command that must not be sent. Like the methods
// below it needs the locks of the histories.
func (c *Command) doomed() error {
	err := c.failedEvent()
	for i := range c.Uses {
		u := &c.Uses[i]
		h := u.mem.history
		if h.write != h.judged {
			if cause := h.write.fault(); cause != nil {
				h.spoiled.set(region{0, u.extent}, cause)
				h.judged = h.write
			}
		}
		if first, end := h.spoiled.within(u.bytes()); first < end && u.has(Reads) && err == nil {
			err = newKnockOn(c.Call, becauseOfMemory, h.spoiled[first].cause)
		}
	}
	if c.Always {
		return nil
	}
	return err
}

// spoil marks what the command would have written.
func (c *Command) spoil(cause error) {
	for i := range c.Uses {
		if u := &c.Uses[i]; u.has(writes) {
			u.mem.history.plain = false
			u.mem.history.spoiled.set(u.bytes(), cause)
		}
	}
}

// mend notes that a use has been made, or sent.
func (u *Use) mend() {
	if h := u.mem.history; u.has(fills) {
		if h.blank = h.blank && !u.replacesAll(); len(h.spoiled) > 0 {
			h.spoiled.set(u.bytes(), nil)
		}
	}
}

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
