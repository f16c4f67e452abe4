package engine

import (
	"slices"
	"sync"
)

// A held is a command that waits in Go. Context.order guards it.
//
// It waits for two kinds of thing. The held commands ahead of it, in its queue or
// on its memory, only have to go first. The events in its wait list, and the
// barrier before it, also have to succeed.
//
// A command that fails ends its event at once, but keeps its place: it spoils its
// memory only when those ahead have gone, and those behind go after that.
type held struct {
	Command
	q        *Queue
	event    *Event // if the caller wants one
	retained []ID
	first    struct { // backs the slices of most commands
		retained [2]ID
		use      [1]Use
	}

	ahead  int // held commands
	awaits int // events that are neither sent nor ended
	behind []*held
	err    error

	queued  bool // it has a place in its queue's order
	moving  bool // it is counted in Context.moving
	started bool // it has been made ready, or begun its turn
	inline  bool // its submitter takes its turn
	told    bool // its submitter has got its error
	gated   bool // it came behind a gate, or behind a command that did
	gone    bool

	lastBarrier *held     // of a barrier: the one before it
	began       point     // of a turn: its queue's last command by then
	input       point     // of a turn: the write that it reads
	timer       waitTimer // of a turn
}

// spareHeld keeps a blocking call from allocating. Only those come back to it.
var spareHeld = sync.Pool{New: func() any { return new(held) }}

// eachAhead yields the held commands that c must not pass.
func (q *Queue) eachAhead(c *Command) func(func(*held) bool) {
	return func(yield func(*held) bool) {
		all := func(list ...*held) bool {
			for _, n := range list {
				if n != nil && !n.gone && !yield(n) {
					return false
				}
			}
			return true
		}
		if q.followsAll(c) && !all(q.frontier...) {
			return
		}
		for i := range c.Uses {
			h := c.Uses[i].mem.history
			if !all(h.heldWrite) || c.Uses[i].has(Alone) && !all(h.heldReads...) {
				return
			}
		}
	}
}

func (q *Queue) followsAll(c *Command) bool { return !c.unqueued && (c.afterAll || !q.outOfOrder) }

// barrierFor returns the held barrier that c is behind, or nil. One that has
// failed takes with it only the commands that were waiting for it by then.
func (q *Queue) barrierFor(c *Command) *held {
	for q.barrier != nil && (q.barrier.gone || q.barrier.err != nil) {
		q.barrier = q.barrier.lastBarrier
	}
	if c.unqueued {
		return nil
	}
	return q.barrier
}

// isBlocked reports whether c has to wait in Go. Like the functions below, it
// needs the locks that lockFor takes.
func (q *Queue) isBlocked(c *Command) bool {
	for range q.eachAhead(c) {
		return true
	}
	return q.barrierFor(c) != nil || slices.ContainsFunc(c.After, (*Event).isUnsent)
}

// newHeld copies a command, and retains what it needs.
func (q *Queue) newHeld(c *Command) (*held, error) {
	n := spareHeld.Get().(*held)
	n.Command, n.q = *c, q
	n.Uses, n.After, n.retained = append(n.first.use[:0], c.Uses...), slices.Clone(c.After), n.first.retained[:0]
	err := n.retain(q.id)
	if err == nil && c.Needs.Valid() {
		err = n.retain(c.Needs)
	}
	for i := 0; err == nil && i < len(c.Uses); i++ {
		if err = n.retain(c.Uses[i].ID); err != nil {
			err = &UseError{err, c.Uses[i].Index}
		}
	}
	if reused, ok := c.Op.(Reused); ok && err == nil {
		n.Op, err = reused.Detach()
	}
	if err != nil {
		for _, id := range n.retained {
			id.dropLater()
		}
		return nil, err
	}
	return n, nil
}

func (n *held) retain(id ID) error {
	if n.internal {
		id.RetainAgain()
	} else if err := id.Retain(); err != nil {
		return err
	}
	n.retained = append(n.retained, id)
	return nil
}

// hold keeps a command until nothing is in its way. If its wait list has failed
// already, that is returned too.
func (q *Queue) hold(c *Command) (*held, error) {
	n, err := q.newHeld(c)
	if err != nil {
		return nil, err
	}
	if c.Evented || c.turn != nil {
		n.event = q.newEvent(c.Call)
	}
	for other := range q.eachAhead(c) {
		other.behind, n.ahead, n.gated = append(other.behind, n), n.ahead+1, n.gated || other.gated
	}
	barrier := q.barrierFor(c)
	if barrier != nil {
		barrier.event.follow(n, becauseOfBarrier)
	}
	for _, e := range c.After {
		if e.isUnsent() {
			e.follow(n, becauseOfEvent)
		}
	}
	if n.reserveMemory(); n.event != nil {
		n.event.gated = n.gated
	}
	if !c.unqueued {
		q.enlist(n)
	}
	if c.barrier {
		n.lastBarrier, q.barrier = barrier, n
	}
	if err = c.failedEvent(); err != nil && !c.Always {
		n.told = true
		q.ctx.fail(n, err)
		return n, err
	}
	q.ctx.consider(n)
	return n, nil
}

func (n *held) reserveMemory() {
	for i := range n.Uses {
		h := n.Uses[i].mem.history
		if h.held++; n.Uses[i].has(Alone) {
			clear(h.heldReads)
			h.heldWrite, h.heldReads = n, h.heldReads[:0]
		} else {
			h.heldReads = appendHeld(h.heldReads, n)
		}
	}
}

// enlist gives n its place in the queue's order.
func (q *Queue) enlist(n *held) {
	if q.followsAll(&n.Command) {
		clear(q.frontier)
		q.frontier = q.frontier[:0]
	}
	q.frontier, n.queued = appendHeld(q.frontier, n), true
	q.held.Add(1)
	q.heldLoad += n.weight()
}

// appendHeld appends n, and drops those that have gone where the list would otherwise grow.
func appendHeld(list []*held, n *held) []*held {
	if len(list) == cap(list) {
		list = slices.DeleteFunc(list, func(n *held) bool { return n.gone })
		list = slices.Grow(list, len(list)) // or the next call might search it all again
	}
	return append(list, n)
}

// A follower is a held command that waits for an event to be sent or ended.
type follower struct {
	*held
	because string // for its error, if the event fails
}

func (e *Event) follow(n *held, because string) {
	e.followers, n.awaits, n.gated = append(e.followers, follower{n, because}), n.awaits+1, n.gated || e.q == nil || e.gated
}

// tellFollowers passes on that e has been sent or has completed or, with an
// error, that it has failed. Like the next two functions, it needs only Context.order.
func (c *Context) tellFollowers(e *Event, err error) {
	type news struct {
		e   *Event
		err error
	}
	// A chain of failures can be too long for recursion.
	for stack := []news{{e, err}}; len(stack) > 0; {
		top := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, f := range top.e.followers {
			if f.awaits--; top.err != nil && f.err == nil && !f.Always {
				if f.endWith(newKnockOn(f.Call, f.because, top.err)); f.event != nil {
					stack = append(stack, news{f.event, f.err})
				}
			}
			c.consider(f.held)
		}
		top.e.followers = nil
	}
}

// fail ends a held command, and those that wait for it.
func (c *Context) fail(n *held, err error) {
	if n.endWith(err); n.event != nil {
		c.tellFollowers(n.event, err)
	}
	c.consider(n)
}

func (n *held) endWith(err error) {
	// An event whose first calls were sent ends when they have.
	if n.err = err; n.event != nil && n.event.isUnsent() {
		n.event.end(err)
	}
}

// consider makes n ready if nothing is in its way.
func (c *Context) consider(n *held) {
	if !n.started && n.ahead == 0 && (n.awaits == 0 || n.err != nil) {
		n.started = true
		n.setMoving(true)
		c.ready = append(c.ready, n)
	}
}

func (n *held) setMoving(moving bool) {
	switch c := n.q.ctx; {
	case moving == n.moving:
	case moving:
		c.moving++
		n.q.moving++
	default:
		c.moving--
		n.q.moving--
		c.progress.Broadcast()
	}
	n.moving = moving
}

// awaitHeld waits until the commands that q holds now have gone, except those that wait for the user.
func (q *Queue) awaitHeld() {
	q.ctx.order.Lock()
	last := slices.Clone(q.frontier)
	q.ctx.order.Unlock()
	for _, n := range last {
		n.awaitGone()
	}
}

// awaitGone waits until n has gone, unless it waits for the user.
func (n *held) awaitGone() {
	c := n.q.ctx
	c.order.Lock()
	defer c.order.Unlock()
	for !n.gone && c.moving > 0 && (!n.gated || len(c.gates) == 0) {
		c.progress.Wait()
	}
}
