package engine

import (
	"context"
	"slices"
	"sync/atomic"
)

// A point is one sent command of a queue. The zero point has ended.
type point struct {
	q   *Queue
	seq uint64
}

func (p point) ended() bool { return p.q == nil || p.seq <= p.q.done.Load() }

// A history holds the commands that may still use some memory, and what is known
// of its contents.
//
// It has no lock of its own: it is guarded by that of its owner, the queue that
// used it last. So a program with one queue locks nothing else, and whoever has
// locked the owner and finds a buffer live can use it until they unlock.
type history struct {
	owner atomic.Pointer[Queue]

	// plain says that nothing below matters to the owner's next command, and that reads
	// has one entry, the owner's. Every other way to the memory clears it.
	plain bool

	write     point
	reads     []point  // since the write; only the last of each in-order queue
	firstRead [1]point // backs reads

	tenant uint64 // the one whose first command has been submitted
	blank  bool   // its bytes have yet to be zeroed
	away   bool   // see Leaves
	// shared is set once two queues have had to wait for each other. From then
	// on commands get events, which are more exact than a marker added later.
	shared bool

	spoiled *spoil
	judged  point // a write whose fault, if it had one, needs no more attention

	// Changing these needs Context.order as well.
	held      int // uses by held commands
	turns     int // of those, the ones in their turn
	heldWrite *held
	heldReads []*held // since heldWrite
}

// readyOn reports whether in-order q, which is locked, can send the use as it is.
func (u *Use) readyOn(q *Queue) bool {
	h := u.mem.history
	return h.owner.Load() == q && h.plain && h.tenant == u.tenant && u.obj.generation() == u.gen && !u.has(Exactly|Leaves|Returns)
}

// settle sets plain if it can, once the owner has sent a command the long way.
func (h *history) settle(q *Queue) {
	h.plain = !q.outOfOrder && !h.blank && !h.away && !h.shared && h.held == 0 && h.spoiled == nil
	for p := range h.conflicts(true) {
		h.plain = h.plain && p.q == q
	}
	if h.plain && (len(h.reads) != 1 || h.reads[0].q != q) {
		last := point{q: q}
		for _, p := range h.reads {
			if p.q == q {
				last = p
			}
		}
		h.reads = append(h.reads[:0], last)
	}
}

// involvesOthers reports whether q, which is locked, needs Context.order for the use.
func (u *Use) involvesOthers(q *Queue) bool {
	h := u.mem.history
	if h.owner.Load() != q && !h.owner.CompareAndSwap(nil, q) {
		return true
	}
	h.plain = false
	return h.held > 0 || u.lacksPart() || u.waitsForOtherQueue(q)
}

func (u *Use) waitsForOtherQueue(q *Queue) bool {
	h := u.mem.history
	for p := range h.conflicts(u.followsReads() || h.blank || h.tenant != u.tenant) {
		if p.q != q {
			return true
		}
	}
	return false
}

// followsReads reports whether the use has to come after the sent commands that only read.
func (u *Use) followsReads() bool { return u.has(Alone) || u.obj.ctx.quirks.ReadersPassMoves() }

// conflicts yields the sent commands that a read, or a write, must come after.
func (h *history) conflicts(write bool) func(func(point) bool) {
	return func(yield func(point) bool) {
		if !h.write.ended() && !yield(h.write) || !write {
			return
		}
		for _, p := range h.reads {
			if !p.ended() && !yield(p) {
				return
			}
		}
	}
}

// idle reports whether every sent command is known to have ended.
func (h *history) idle() bool {
	return !h.write.mayRun() && !slices.ContainsFunc(h.reads, point.mayRun)
}

// moveIn forgets what the last tenant has left, but for its commands.
func (h *history) moveIn(t tenancy) {
	if h.tenant != t.tenant {
		h.tenant, h.blank, h.shared, h.spoiled, h.judged = t.tenant, t.zeros, false, nil, h.write
	}
}

// claim makes q, which is locked, the owner. Taking it from another queue needs Context.order.
func (h *history) claim(q *Queue) {
	if h.owner.Load() != q && !h.owner.CompareAndSwap(nil, q) {
		old := h.owner.Load()
		old.mu.Lock()
		h.owner.Store(q)
		old.mu.Unlock()
	}
	h.plain = false
}

// lock locks the owner and returns it, or returns nil if the memory has never been used.
func (h *history) lock() *Queue {
	for {
		q := h.owner.Load()
		if q == nil {
			return nil
		}
		q.mu.Lock()
		if h.owner.Load() == q {
			return q
		}
		q.mu.Unlock()
	}
}

// lockFor takes Context.order and q's lock, and makes q the owner of what is used.
func (q *Queue) lockFor(uses []Use) {
	q.ctx.order.Lock()
	q.mu.Lock()
	q.claim(uses)
}

// lockRestFor is lockFor for a caller who has locked q. It may unlock that meanwhile.
func (q *Queue) lockRestFor(uses []Use) {
	if q.ctx.order.TryLock() {
		q.claim(uses)
		return
	}
	q.mu.Unlock()
	q.lockFor(uses)
}

func (q *Queue) claim(uses []Use) {
	for i := range uses {
		uses[i].mem.history.claim(q)
	}
}

// unlockAll undoes lockFor.
func (q *Queue) unlockAll() {
	q.mu.Unlock()
	q.ctx.order.Unlock()
}

// record notes that q's last command makes the use.
func (u *Use) record(q *Queue) {
	if h := u.mem.history; u.has(Alone) {
		h.write, h.reads = point{q, q.seq}, h.reads[:0]
	} else {
		h.addRead(q)
	}
}

func (h *history) addRead(q *Queue) {
	if len(h.reads) == 1 && h.reads[0].q == q && !q.outOfOrder {
		h.reads[0].seq = q.seq
		return
	}
	if !q.outOfOrder || len(h.reads) == cap(h.reads) {
		h.reads = slices.DeleteFunc(h.reads, func(p point) bool { return !p.mayRun() || p.q == q && !q.outOfOrder })
	}
	h.reads = append(h.reads, point{q, q.seq})
}

// A backlog is sent commands that the host has to wait for.
type backlog struct {
	events []*Event
	queues []*Queue // to be drained, where no event could be had
}

// add needs Context.order, and the lock of one queue.
func (b *backlog) add(p point, locked *Queue) {
	switch e, err := p.event(locked); {
	case err != nil:
		b.queues = append(b.queues, p.q)
	case e != nil:
		b.events = append(b.events, e)
		e.drop()
	}
}

func (b *backlog) wait() {
	for _, q := range b.queues {
		q.drainSent()
	}
	for _, e := range b.events {
		_ = e.await(context.Background()) // only a context's end is an error
	}
}

// backlogOf returns the sent commands that use m.
func (c *Context) backlogOf(m *Memory) (b backlog) {
	c.order.Lock()
	defer c.order.Unlock()
	if owner := m.history.lock(); owner != nil {
		defer owner.mu.Unlock()
		for p := range m.history.conflicts(true) {
			b.add(p, owner)
		}
	}
	return b
}

// whenIdle calls fn once the commands that use released memory have ended: at
// once if there are none, and otherwise in the background.
func (c *Context) whenIdle(m *Memory, fn func()) {
	b := c.backlogOf(m)
	if m.exposed.Load() {
		b.queues = append(b.queues, slices.DeleteFunc(c.userQueues(), func(q *Queue) bool { return q.raw.Load() == 0 })...)
	}
	if len(b.events)+len(b.queues) == 0 {
		fn()
		return
	}
	c.busy.Go(func() {
		b.wait()
		fn()
	})
}
