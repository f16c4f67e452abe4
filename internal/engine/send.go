package engine

import "github.com/opencl/opencl/internal/profile"

// send gives the driver a command that nothing holds back. e is the event that it
// was given when it was held, or nil. The queue is locked, and owns the histories.
func (q *Queue) send(c *Command, e *Event) (*Event, error) {
	if err := q.prepare(c); err != nil {
		return nil, err
	}
	if err := q.collectWaits(c); err != nil {
		return nil, err
	}
	return q.issue(c, e)
}

// prepare does what has to come before both a command and a turn.
func (q *Queue) prepare(c *Command) error {
	if err := c.doomed(); err != nil {
		c.spoil(err)
		return err
	}
	if err := q.ctx.makeParts(c.Uses); err != nil {
		return err
	}
	return q.zero(c.Uses)
}

// zero makes new memory read as zeros. Leaving that to its first command saves a
// wait between queues, and all of the work if that command replaces everything.
// It is a command of its own, which depends on nothing that could fail.
func (q *Queue) zero(uses []Use) error {
	for i := range uses {
		u := &uses[i]
		if h := u.mem.history; h.blank && !u.replacesAll() {
			c := &q.zeroing
			*c = Command{Call: "zero", Bytes: u.extent, Op: zeroOp{}, Uses: append(c.Uses[:0], Use{mem: u.mem, tenancy: u.tenancy, access: Writes})}
			err := q.collectWaits(c)
			if err == nil {
				_, err = q.issue(c, nil)
			}
			if clear(c.Uses); err != nil {
				return err
			}
			h.blank = false
		}
	}
	return nil
}

type zeroOp struct{}

func (zeroOp) Send(s *Step, uses []Use) error {
	if m := uses[0].mem; m.zero != nil {
		return m.zero(s)
	}
	var zero [1]byte
	return s.Fill(uses[0].mem, zero[:], 0, uses[0].extent)
}

// collectWaits fills the step's wait list with the sent commands that c must
// come after, where the queue's own order does not see to that.
func (q *Queue) collectWaits(c *Command) error {
	s := &q.step
	for i := range c.Uses {
		h := c.Uses[i].mem.history
		for p := range h.conflicts(c.Uses[i].followsReads()) {
			if p.q == q && !q.outOfOrder {
				continue
			}
			e, err := p.event(q)
			if err != nil {
				s.reset()
				return err
			}
			if e != nil {
				s.waitFor(e)
			}
			h.shared = h.shared || p.q != q && h.write != h.judged // and not for the last tenant's sake
		}
		s.evented = s.evented || h.shared
	}
	for _, e := range c.After {
		if (e.q != q || q.outOfOrder) && e.retain() {
			s.waitFor(e)
			q.ctx.LogFailure(e.flush())
		}
	}
	// A command that waits for others can fail with them, which only an event shows.
	s.evented = s.evented || len(s.Wait) > 0
	return nil
}

// issue runs a command's Op, and numbers the command.
func (q *Queue) issue(c *Command, e *Event) (*Event, error) {
	s := &q.step
	s.calls = 0
	if c.Evented || q.alwaysEvented {
		if s.evented, s.event = true, e; q.traced != nil {
			s.began = profile.Now()
		}
		if c.lent != nil {
			s.Lend(c.lent)
			q.load += int64(c.Bytes)
		}
	}
	err := c.Op.Send(s, c.Uses)
	if s.calls == 0 {
		if err == nil && (c.Evented || c.barrier || len(s.Wait) > 0) { // an empty command still has its place in the order
			err = s.Done(q.enqueueEmpty(empty{s.Wait, c.afterAll, c.barrier}, s.Event()))
		}
		if s.calls == 0 {
			if s.event != nil {
				s.event.pin.Unpin()
			}
			s.reset()
			return nil, err
		}
	}
	q.number(c.Work + uint64(len(c.Call)))
	if s.evented {
		e = q.track(c, err)
	} else if !c.internal {
		q.blind = q.seq
	}
	if c.barrier || !q.outOfOrder && (len(c.After) > 0 || c.toHost && !c.awaited) {
		q.fence.Store(q.seq)
	}
	for i := range c.Uses {
		switch u, h := &c.Uses[i], c.Uses[i].mem.history; {
		case h.plain && u.has(Alone):
			h.write = point{q, q.seq}
		case h.plain:
			h.reads[0].seq = q.seq
		default:
			if u.record(q); err == nil {
				u.mend()
			}
		}
	}
	if err != nil { // some of its calls will run, and others not
		c.spoil(err)
		return nil, err
	}
	if !c.Evented {
		return nil, nil
	}
	// Start it now. A wait flushes too, so a failure can be left to that.
	q.ctx.LogFailure(q.flushLocked())
	return e, nil
}

// track makes the event of the command that has just been numbered. err is what
// kept the rest of its calls from being made.
func (q *Queue) track(c *Command, err error) *Event {
	s := &q.step
	e := s.event
	if e == nil {
		e = q.newEvent(c.Call)
	}
	e.call, e.toHost, e.timed, e.doom = c.Call, c.toHost, q.timed, err
	e.afterAll = c.afterAll || !q.outOfOrder
	if err != nil {
		e.reported.Store(true)
	}
	for _, awaited := range c.After {
		if awaited.q == q && awaited.stage.Load() == sent {
			e.dependOn(point{q, awaited.seq})
		}
	}
	for i := range c.Uses {
		u := &c.Uses[i]
		if h := u.mem.history; u.has(Reads) && h.write != h.judged && !c.Always {
			e.dependOn(h.write)
		}
		e.writes = e.writes || u.has(writes)
	}
	if q.traced != nil {
		e.trace = q.startTrace(c)
	}
	e.handles = append(e.firstHandle[:0], s.handles...)
	s.reset()
	q.push(e)
	return e
}

// dependOn notes a command whose fault would be this event's too. Of its own
// queue the latest stands for all, since a fault taints what follows it.
func (e *Event) dependOn(p point) {
	switch {
	case p.q != e.q:
		e.inputs[1] = p
	case p.seq > e.inputs[0].seq:
		e.inputs[0] = p
	}
}
