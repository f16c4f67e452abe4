package engine

import "slices"

// maxPumped is how many commands a caller sends before it leaves the rest to a goroutine.
const maxPumped = 256

// pump sends the commands that are ready, and those that this makes so. The
// caller has locked nothing.
func (c *Context) pump() {
	for range maxPumped {
		if !c.advanceOne() {
			return
		}
	}
	c.order.Lock()
	defer c.order.Unlock()
	if len(c.ready) > 0 {
		c.busy.Go(c.pump)
	}
}

func (c *Context) advanceOne() bool {
	c.order.Lock()
	if len(c.ready) == 0 {
		c.order.Unlock()
		return false
	}
	n := c.ready[0]
	c.ready[0], c.ready = nil, c.ready[1:]
	c.order.Unlock()

	q, guard := n.q, n.Guard
	if guard != nil {
		guard.Lock()
	}
	q.lockFor(n.Uses)
	gone := n.advance()
	q.unlockAll()
	if guard != nil {
		guard.Unlock()
	}
	if gone {
		n.dropAll()
	}
	return true
}

// advance does what is next for a ready command, and reports whether it has gone.
func (n *held) advance() bool {
	q, c, err := n.q, n.q.ctx, n.err
	switch {
	case err != nil:
	case partsAreBusy(n.Uses):
		n.stepAside()
		return false
	case n.turn != nil:
		if err = n.beginTurn(); err == nil {
			c.busy.Go(func() { _ = n.takeTurn() }) // its event gets the error
			return false
		}
	default:
		_, err = q.send(&n.Command, n.event)
	}
	behind := n.behind
	n.leave(err)
	// The user has no way to know when to flush, so the last of a run of commands does.
	if !slices.ContainsFunc(behind, func(next *held) bool { return next.q == q && next.moving && next.turn == nil }) {
		c.LogFailure(q.flushLocked())
	}
	return true
}

// stepAside makes n ready again when the commands on its memory have ended.
func (n *held) stepAside() {
	for i := range n.Uses {
		if h := n.Uses[i].mem.history; h.heldWrite == nil || h.heldWrite.gone {
			h.heldWrite = n // or a stream of readers could keep it waiting
		}
	}
	c := n.q.ctx
	c.busy.Go(func() {
		c.awaitParts(n.Uses)
		c.order.Lock()
		c.ready = append(c.ready, n)
		c.order.Unlock()
		c.pump()
	})
}

// leave takes a command that has been sent, has had its turn or has failed out
// of the way of those behind it.
func (n *held) leave(err error) {
	q, c := n.q, n.q.ctx
	if err != nil {
		if n.spoil(err); n.err == nil {
			c.fail(n, err)
		}
		if !n.told && !n.inline {
			q.timeline.report(n.failedRecord())
		}
	} else if n.event != nil {
		c.tellFollowers(n.event, nil)
	}
	n.gone = true
	for i := range n.Uses {
		h := n.Uses[i].mem.history
		if h.held--; h.held == 0 {
			clear(h.heldReads)
			h.heldWrite, h.heldReads = nil, h.heldReads[:0]
		}
	}
	if n.queued {
		q.heldLoad -= n.weight()
		if q.held.Add(-1) == 0 {
			q.frontier, q.barrier = nil, nil
		}
	}
	for _, other := range n.behind {
		other.ahead--
		c.consider(other)
	}
	if n.behind = nil; n.err == nil {
		n.lastBarrier = nil // all before it have gone
	}
	n.setMoving(false)
}

// failedRecord returns what stands for n's failure until somebody hears of it.
func (n *held) failedRecord() *Event {
	if n.event != nil && n.event.hasEnded() {
		return n.event
	}
	return endedEvent(n.q.ctx, n.err)
}

// dropAll lets go of what a command that has gone retained. The caller has locked nothing.
func (n *held) dropAll() {
	for _, id := range n.retained {
		id.Drop()
	}
}
