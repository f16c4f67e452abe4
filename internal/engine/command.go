package engine

import (
	"context"
	"slices"
	"sync"
	"unsafe"

	clerrors "github.com/opencl/opencl/errors"
)

// An Op makes the driver's calls for a command. The queue is locked meanwhile.
type Op interface {
	Send(s *Step, uses []Use) error
}

// OpFunc is an Op that needs no list of its uses.
type OpFunc func(s *Step) error

// Send calls f.
func (f OpFunc) Send(s *Step, _ []Use) error { return f(s) }

// Nothing is the Op of a command that only has a place in the order.
var Nothing Op = OpFunc(func(*Step) error { return nil })

// A Reused Op is changed by its owner for the next command.
type Reused interface {
	// Detach returns an Op that will make the same calls later.
	Detach() (Op, error)
}

// A Command is one call of the user's on its way to the driver. The engine keeps
// no reference to it or to its slices.
type Command struct {
	Call  string // the driver's function, for errors
	Name  string // the kernel's, for the profile
	Bytes int    // that it moves, for the profile
	Uses  []Use
	After []*Event
	Op    Op

	Evented bool // the caller wants its event
	Always  bool // no failure before it keeps it from running

	// Guard, if set, is locked by the caller and unlocked by Submit. It is locked
	// again around Op if the command is sent later.
	Guard *sync.Mutex
	// Needs, if valid, is retained while the command is held.
	Needs ID
	// Work tells this command from others that may take another time; see pace.
	Work uint64

	lent     unsafe.Pointer // host memory, of Bytes bytes, that the driver uses until the end
	toHost   bool           // the host gets to see what it reads
	afterAll bool           // it comes after all earlier commands, on any kind of queue
	barrier  bool           // later commands come after it, on any kind of queue
	internal bool           // the engine has retained the queue and the memory, released or not
	unqueued bool           // it is ordered by its memory alone
	accepted *bool          // if given, is set once the command has been sent or held

	awaited    bool              // its caller waits for it
	blocking   bool              // and its Op can do so in the driver
	turn       func(*held) error // it runs on the host, in place of Op
	background bool              // the turn gets a goroutine of its own
	raw        bool              // the turn is a user's function, which enqueues commands itself
}

// Submit sends a command, or holds it. It returns the event if c asks for one.
//
// An error means that the command will not run. If that is because something
// that it depends on has failed, its outputs are spoiled as they would be had
// that failure come later.
func (q *Queue) Submit(c *Command) (*Event, error) {
	q.mu.Lock()
	if !q.isPlain(c) {
		return q.schedule(c)
	}
	e, err := q.issue(c, nil)
	due := q.choresDue()
	q.mu.Unlock()
	if c.Guard != nil {
		c.Guard.Unlock()
	}
	if due {
		q.doChores()
	}
	return e, err
}

// isPlain reports the common case, in which the queue's own order is all that a command needs.
func (q *Queue) isPlain(c *Command) bool {
	if q.held.Load() > 0 || q.outOfOrder || c.blocking || c.turn != nil || !q.id.Live() || q.ctx.faulty.Load() {
		return false
	}
	for _, e := range c.After {
		if e.q != q || e.stage.Load() == unsent || e.failure() != nil {
			return false
		}
	}
	for i := range c.Uses {
		if !c.Uses[i].readyOn(q) {
			return false
		}
	}
	return true
}

// schedule is Submit for all other cases. The queue is locked on entry.
func (q *Queue) schedule(c *Command) (*Event, error) {
	ordered := q.needsOrder(c)
	if ordered {
		q.lockRestFor(c.Uses)
	}
	n, e, err := q.admit(c, ordered)
	due, exposed := q.choresDue(), q.exposed
	q.mu.Unlock()
	if ordered {
		q.ctx.order.Unlock()
	}
	if c.Guard != nil {
		c.Guard.Unlock()
	}
	switch {
	case n == nil:
	case n.inline:
		err = n.takeTurn()
	default:
		q.ctx.pump()
		if exposed { // a raw command may follow, and expect to come after this one
			n.awaitGone()
		}
	}
	if due {
		q.doChores()
	}
	if err != nil {
		return nil, err
	}
	return e, nil
}

func (q *Queue) needsOrder(c *Command) bool {
	if q.held.Load() > 0 || c.turn != nil || c.blocking || slices.ContainsFunc(c.After, (*Event).isUnsent) {
		return true
	}
	for i := range c.Uses {
		if c.Uses[i].involvesOthers(q) {
			return true
		}
	}
	return false
}

// admit checks a command, and sends or holds it. It returns the held command, if any.
func (q *Queue) admit(c *Command, ordered bool) (n *held, e *Event, err error) {
	if err := q.check(c); err != nil {
		return nil, nil, err
	}
	for i := range c.Uses {
		c.Uses[i].mem.history.moveIn(c.Uses[i].tenancy)
	}
	switch {
	case ordered && (c.background || q.isBlocked(c) || partsAreBusy(c.Uses)):
		n, err = q.hold(c)
	case c.turn != nil || c.blocking && q.mayBlock(c):
		n, err = q.startInline(c)
	default:
		e, err = q.send(c, nil)
	}
	if n != nil {
		e = n.event
	}
	if c.accepted != nil {
		*c.accepted = err == nil
	}
	for i := range c.Uses {
		u := &c.Uses[i]
		if u.has(Leaves|Returns) && (err == nil || c.internal) {
			u.mem.history.away = u.has(Leaves)
		}
		u.mem.history.settle(q)
	}
	return n, e, err
}

// check finds the user's mistakes.
func (q *Queue) check(c *Command) error {
	if q.destroyed || !c.internal && !q.id.Live() {
		return Released("queue")
	}
	for _, e := range c.After {
		if e.ctx != q.ctx {
			return clerrors.Invalidf("an event in the wait list belongs to another context")
		}
	}
	for i := 0; i < len(c.Uses) && !c.internal; i++ {
		if err := c.Uses[i].check(); err != nil {
			return err
		}
	}
	return q.ctx.checkParts(c.Uses)
}

// run submits a command that has one use, and waits for it.
func (q *Queue) run(c *Command) error {
	defer q.traceBlocking(c)()
	if c.Evented, c.awaited = c.turn == nil, true; c.blocking && q.spins {
		q.sleepThroughBacklog()
	}
	e, err := q.Submit(c)
	if e == nil {
		return err
	}
	e.reported.Store(true) // its error is this caller's, and not a later Finish's
	if _ = e.await(context.Background()); e.err != nil || !c.toHost {
		return e.err
	}
	if input := e.inputs[1]; input.q != nil && input.seq > input.q.audited.Load() {
		input.q.sweep()
		if cause := input.audit(); cause != nil {
			return newKnockOn(c.Call, becauseOfMemory, cause)
		}
	}
	return nil
}
