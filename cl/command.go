package cl

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/opencl/opencl/api"
)

// A command is one call of the user's on its way to the driver, as one or more
// steps that run in order. Each queue has one, which is in use from begin to end
// while the queue is locked.
//
// A step is a driver call with cmd.wait and cmd.event(), whose result goes
// through cmd.step.
type command struct {
	q       *queue
	wait    []api.Event   // what the next step waits for
	held    []*completion // keeps those handles valid
	evented bool          // steps get events
	next    *completion   // the next step's
	last    *completion   // the last step's
	began   uint64        // the queue's seq before the first step
	// Arguments that a driver takes by address.
	boxes   [3][3]int
	pattern [maxPattern]byte
}

// begin locks the queue and orders a command after the given events, and after
// the earlier commands that it conflicts with.
func (q *Queue) begin(uses []access, after []*Event) (*command, error) {
	if q == nil || q.obj == nil {
		return nil, errNil("queue")
	}
	return q.inner.begin(&q.ref, uses, after)
}

// begin works for a released queue that is held, if user is nil.
func (q *queue) begin(user *ref, uses []access, after []*Event) (*command, error) {
	for _, e := range after {
		if err := q.admitEvent(e); err != nil {
			return nil, err
		}
	}
	if user != nil && q.ctx.gates.Load() > 0 {
		for _, a := range uses {
			q.ctx.zeroEarly(a)
		}
	}
	cmd := &q.cmd
	q.mu.Lock()
	// The common case, one in-order queue, needs no more than this loop.
	plain := len(after) == 0 && !q.outOfOrder && user != nil && user.live() && q.ctx.gates.Load() == 0
	for i := 0; plain && i < len(uses); i++ {
		plain = uses[i].readyOn(q)
	}
	if !plain {
		if err := cmd.prepare(user, uses, after); err != nil {
			_, err = cmd.end(nil, err)
			return nil, err
		}
	}
	cmd.began = q.seq
	return cmd, nil
}

// beginService begins a command of the library's own, on the service queue.
func (c *core) beginService(a access) (*command, error) {
	q, err := c.service()
	if err != nil {
		return nil, err
	}
	return q.begin(nil, []access{a}, nil)
}

func (q *queue) admitEvent(event *Event) error {
	switch e := event.self(); {
	case e.ctx == nil:
		return e.err
	case e.ctx != q.ctx:
		return invalidf("an event in the wait list belongs to another context")
	case e.q != nil && e.q != q:
		return e.q.flushTo(e.seq) // or this queue might wait for it for ever
	}
	return nil
}

func (cmd *command) prepare(user *ref, uses []access, after []*Event) error {
	q := cmd.q
	if err := cmd.order(user, uses); err != nil {
		return err
	}
	for _, event := range after {
		if e := event.inner; e.hold() {
			e.awaited.Store(true)
			cmd.waitFor(e)
		} else if e.err != nil {
			return fmt.Errorf("an event in the wait list has failed: %w", e.err)
		}
	}
	// A command that waits for others can fail with them, which only an event shows.
	gated := q.ctx.gates.Load() > 0
	cmd.evented = cmd.evented || q.outOfOrder || len(after) > 0 || gated
	if gated && len(cmd.wait) > 0 && !q.outOfOrder {
		// Give the commands so far an event now. A marker enqueued later would
		// sit behind this command, which may be waiting for a user event.
		if err := q.cover(); err != nil {
			return err
		}
	}
	for i := range uses {
		if err := uses[i].moveIn(cmd); err != nil {
			return err
		}
	}
	return nil
}

// waitFor takes over the hold on e.
func (cmd *command) waitFor(e *completion) {
	for _, other := range cmd.held[max(0, len(cmd.held)-8):] {
		if other == e { // a kernel's buffers often come from the same command
			e.drop()
			return
		}
	}
	cmd.held = append(cmd.held, e)
	cmd.wait = append(cmd.wait, e.handle)
}

// event returns where the driver is to put the next step's event, or nil.
func (cmd *command) event() *api.Event {
	if !cmd.evented {
		return nil
	}
	return &cmd.upcoming().handle
}

func (cmd *command) upcoming() *completion {
	if cmd.next == nil {
		cmd.next = cmd.q.newCompletion("")
	}
	return cmd.next
}

// lend pins Go memory until the next step has ended.
func (cmd *command) lend(host unsafe.Pointer) {
	cmd.evented = true
	cmd.upcoming().pin.Pin(host)
}

// step takes the result of a driver call.
func (cmd *command) step(call string, err error) error {
	if err != nil {
		return err
	}
	cmd.q.addWork(uint64(len(call)))
	cmd.q.push(cmd.next)
	// A failure spreads through wait lists for certain, and along a queue only on some drivers.
	chain := cmd.q.outOfOrder || len(cmd.wait) > 0
	cmd.wait = cmd.wait[:0]
	if cmd.evented {
		e := cmd.next
		e.call, e.timed = call, cmd.q.profiling
		cmd.next, cmd.last = nil, e
		if chain && e.hold() {
			cmd.waitFor(e)
		}
	}
	return nil
}

// record notes what the steps, which ended with err, have used.
func (cmd *command) record(uses []access, err error) {
	if cmd.q.seq != cmd.began {
		for i := range uses {
			uses[i].record(cmd.q, err == nil)
		}
	}
}

// end records the uses and unlocks the queue. It returns the last step's event,
// if there is one.
func (cmd *command) end(uses []access, err error) (*completion, error) {
	q := cmd.q
	cmd.record(uses, err)
	if !cmd.evented && len(cmd.held) == 0 {
		q.mu.Unlock()
		return nil, err
	}
	for _, e := range cmd.held {
		e.drop()
	}
	if cmd.next != nil {
		cmd.next.pin.Unpin()
	}
	last, sweep := cmd.last, len(q.pending) >= q.sweepAt
	clear(cmd.held)
	cmd.held, cmd.wait, cmd.evented, cmd.next, cmd.last = cmd.held[:0], cmd.wait[:0], false, nil, nil
	q.mu.Unlock()
	if sweep {
		q.sweep()
	}
	return last, err
}

func (cmd *command) marker() error {
	cmd.evented = true
	return cmd.step("marker", cmd.q.enqueueMarker(cmd.wait, cmd.event()))
}

func (cmd *command) barrier() error {
	q := cmd.q
	if !q.outOfOrder {
		return cmd.marker()
	}
	var err error
	if q.ctx.version.AtLeast(1, 2) {
		err = cmd.step("barrier", q.drv.EnqueueBarrierWithWaitList(q.handle, cmd.wait, cmd.event()))
	} else if err = q.drv.EnqueueBarrier(q.handle); err == nil {
		err = cmd.marker()
	}
	if err == nil {
		q.barrier = cmd.last
	}
	return err
}

// unblocked reports whether the next step could start at once.
func (cmd *command) unblocked() bool {
	q := cmd.q
	if q.outOfOrder {
		// A driver may run the queue in order all the same, and so wait for a user event.
		return len(cmd.wait) == 0 && (q.barrier == nil || q.barrier.finished.Load()) && q.ctx.gates.Load() == 0
	}
	return len(cmd.wait) == 0 && q.backlog == 0
}

// caughtUp follows a blocking step, which leaves no backlog on an in-order queue.
func (cmd *command) caughtUp() {
	if !cmd.q.outOfOrder {
		cmd.q.backlog = 0
	}
}

// enqueue runs the steps of a command that nobody asked an event for.
func (q *Queue) enqueue(uses []access, steps func(*command) error) error {
	cmd, err := q.begin(uses, nil)
	if err == nil {
		_, err = cmd.end(uses, steps(cmd))
	}
	return q.locate(err)
}

// async runs the steps of a command and returns its event.
func (q *Queue) async(uses []access, after []*Event, steps func(*command) error) (*Event, error) {
	cmd, err := q.begin(uses, after)
	if err != nil {
		return nil, q.locate(err)
	}
	cmd.evented = true
	return q.endAsync(cmd, uses, steps(cmd))
}

// endAsync is end for a command whose event the user gets.
func (q *Queue) endAsync(cmd *command, uses []access, err error) (*Event, error) {
	if err == nil && cmd.q.seq == cmd.began { // an empty command still has its place in the order
		err = cmd.marker()
	}
	if err == nil && cmd.q.ctx.gates.Load() == 0 {
		// Start it now. The wait flushes too, so a failure can be left to that.
		cmd.q.ctx.logFailure(cmd.q.flush())
	}
	e, err := cmd.end(uses, err)
	runtime.KeepAlive(q)
	if err != nil {
		return nil, q.locate(err)
	}
	return &Event{inner: e, ctx: q.ctx}, nil
}
