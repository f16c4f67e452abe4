package engine

import (
	"errors"
)

// startInline begins the turn of a command that nothing holds back, for its
// submitter to take. It reserves the memory but gets no place in the queue's
// order: calls that overlap it in time may be taken to have come first.
func (q *Queue) startInline(c *Command) (*held, error) {
	n, err := q.newHeld(c)
	if err == nil {
		if n.turn == nil {
			n.turn, n.Evented = (*held).callBlocking, false
		}
		if n.inline, n.started = true, true; n.Evented {
			n.event = q.newEvent(c.Call)
		}
		if err = n.beginTurn(); err == nil {
			n.reserveMemory()
			return n, nil
		}
		for _, id := range n.retained {
			id.dropLater()
		}
	}
	if c.turn == nil {
		q.leaveDriver()
	}
	return nil, err
}

// beginTurn needs the locks that lockFor takes.
func (n *held) beginTurn() error {
	q := n.q
	if err := q.prepare(&n.Command); err != nil {
		return err
	}
	if n.raw {
		if err := n.beginRaw(); err != nil {
			return err
		}
	}
	for i := range n.Uses {
		u := &n.Uses[i]
		h := u.mem.history
		if h.turns++; u.has(Reads) && h.write != h.judged {
			n.input = h.write
		}
		h.blank = false // zeroed by now, or about to be replaced or spoiled
	}
	n.began, n.timer = point{q, q.seq}, q.startTimer()
	n.setMoving(!n.raw) // a user's function may wait for anything
	return nil
}

var errPanicked = errors.New("the command's function panicked")

// takeTurn runs the turn with nothing locked, and ends the command.
func (n *held) takeTurn() (err error) {
	err = errPanicked
	defer func() {
		q := n.q
		q.lockFor(n.Uses)
		err = n.endTurn(err)
		// Once nothing is held on its memory, no list has it.
		more, forgotten := len(q.ctx.ready) > 0, n.inline && n.blocking && n.Uses[0].mem.history.held == 0
		q.unlockAll()
		if n.dropAll(); forgotten {
			*n = held{}
			spareHeld.Put(n)
		}
		if more {
			q.ctx.pump()
		}
	}()
	return n.turn(n)
}

func (n *held) endTurn(err error) error {
	q := n.q
	switch {
	case n.raw:
		err = n.endRaw(err)
	case err == nil && n.blocking && !n.toHost:
		n.recordWrite()
	case err != nil || n.event == nil:
	case q.outOfOrder || !q.mayBeRunningLocked():
		n.event.end(nil)
	default: // on an in-order queue an event vouches for the commands before it
		_, err = q.issue(&Command{Call: "marker", Op: Nothing, Evented: true}, n.event)
	}
	for i := range n.Uses {
		u := &n.Uses[i]
		h := u.mem.history
		if h.turns--; err == nil {
			if u.mend(); u.replacesAll() {
				h.judged = h.write
			}
		}
	}
	n.leave(err)
	return err
}

// mayBlock decides whether a command's caller waits for it in the driver's own
// blocking call, which is quicker than an event. If so, it takes Queue.inDriver.
func (q *Queue) mayBlock(c *Command) bool {
	switch {
	case q.traced != nil || c.Uses[0].waitsForOtherQueue(q):
		return false
	case q.ctx.quirks.ReadersPassMoves(): // the next reader needs this one's event
		return false
	case q.outOfOrder && (!c.toHost || q.mayBeRunningLocked() || c.Uses[0].mem.history.blank):
		return false
	case q.device.Quirks.BlockingCallsLockQueue() && q.mayBeRunningLocked():
		return false
	}
	return !q.worthSleeping() && q.enterDriver()
}

// callBlocking is the turn of a command that mayBlock has chosen.
func (n *held) callBlocking() error {
	q := n.q
	err := n.Op.Send(&q.blockingStep, n.Uses)
	q.leaveDriver()
	if err != nil {
		return err
	}
	n.timer.stop(q)
	if n.toHost && !q.outOfOrder {
		q.concludeUpTo(n.began.seq, nil)
	}
	return n.auditInput()
}

// recordWrite numbers a blocking write that has returned, which shows only that its
// data has been copied. OpenCL 1.x says so, and Intel's CPU runtime acts so at 3.0.
func (n *held) recordWrite() {
	q := n.q
	caughtUp := q.seq == n.began.seq
	if q.number(0); caughtUp {
		q.lingering, q.work = q.seq, 0 // what is left is too short to be worth sleeping for
	}
	n.Uses[0].record(q)
}

// auditInput fails a turn that has read what a failed command left.
func (n *held) auditInput() error {
	if cause := n.input.audit(); cause != nil {
		return newKnockOn(n.Call, becauseOfMemory, cause)
	}
	return nil
}

// awaitSent waits for the sent commands that a turn has to come after, when its
// own work goes to another queue.
func (n *held) awaitSent() error {
	q := n.q
	var b backlog
	q.lockFor(n.Uses)
	timer := n.timer
	switch {
	case q.raw.Load() > 0:
		b.queues = append(b.queues, q)
	case n.toHost && !q.outOfOrder: // programs count on a read to wait for the whole queue
		b.add(n.began, q)
	default:
		b.add(point{q, q.fence.Load()}, q)
		timer = waitTimer{}
	}
	for i := range n.Uses {
		for p := range n.Uses[i].mem.history.conflicts(n.Uses[i].followsReads()) {
			b.add(p, q)
		}
	}
	q.unlockAll()
	b.events = append(b.events, n.After...)
	b.wait()
	timer.stop(q)
	if err := n.failedEvent(); err != nil {
		return err
	}
	return n.auditInput()
}
