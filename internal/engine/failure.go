package engine

import (
	"fmt"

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
				h.spoiled = h.spoiled.with(region{0, u.extent}, cause)
				h.judged = h.write
			}
		}
		if cause := h.spoiled.causeIn(u.bytes()); cause != nil && u.has(Reads) && err == nil {
			err = newKnockOn(c.Call, becauseOfMemory, cause)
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
			h := u.mem.history
			h.plain, h.spoiled = false, h.spoiled.with(u.bytes(), cause)
		}
	}
}

// mend notes that a use has been made, or sent.
func (u *Use) mend() {
	if h := u.mem.history; u.has(fills) {
		if h.blank = h.blank && !u.replacesAll(); h.spoiled != nil {
			h.spoiled = h.spoiled.with(u.bytes(), nil)
		}
	}
}
