package engine

import (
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
