package engine

import (
	"time"
	"unsafe"

	"github.com/opencl/opencl/api"
)

// A Step is what an [Op] needs for one call of the driver. The Op passes Queue,
// Wait and Event() to the call, and its result to Done. It may do so several
// times: the calls run in order, and count as one command.
type Step struct {
	Driver   api.Driver
	Queue    api.CommandQueue
	Wait     []api.Event
	Blocking bool

	// Room for the arguments that a driver takes by address.
	Boxes   [3][3]int
	Pattern [maxPattern]byte

	q       *Queue
	calls   int
	began   time.Duration // when the first call was made, if the queue is traced
	evented bool          // the calls get events
	out     api.Event     // of the current call
	handles []api.Event   // of the calls so far
	event   *Event        // of the command
	awaited []*Event      // retained, to keep the handles in Wait valid
}

// Event returns where the driver is to put the call's event, or nil.
func (s *Step) Event() *api.Event {
	if !s.evented {
		return nil
	}
	return &s.out
}

// Done takes the result of a call, and returns it.
func (s *Step) Done(err error) error {
	if err != nil {
		return err
	}
	s.calls++
	s.Wait = s.Wait[:0]
	if s.evented {
		s.handles = append(s.handles, s.out)
		if s.q.outOfOrder {
			s.Wait = append(s.Wait, s.out)
		}
	}
	return nil
}

// Lend pins host memory until the command has ended.
func (s *Step) Lend(host unsafe.Pointer) {
	if s.evented = true; s.event == nil {
		s.event = s.q.newEvent("")
	}
	s.event.pin.Pin(host)
}

// waitFor makes the first call wait for a sent event, and takes over the reference to it.
func (s *Step) waitFor(e *Event) {
	for _, other := range s.awaited[max(0, len(s.awaited)-8):] {
		if other == e { // a kernel's buffers often come from the same command
			e.drop()
			return
		}
	}
	s.awaited, s.Wait = append(s.awaited, e), append(s.Wait, e.handle())
}

func (s *Step) reset() {
	for _, e := range s.awaited {
		e.drop()
	}
	clear(s.awaited)
	s.Wait, s.awaited, s.handles, s.evented, s.event = s.Wait[:0], s.awaited[:0], s.handles[:0], false, nil
}
