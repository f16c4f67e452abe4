package cl

import (
	"slices"
	"sync/atomic"
)

// A use is one command of a queue.
type use struct {
	q   *queue
	seq uint64
}

func (u use) ended() bool { return u.q == nil || u.seq <= u.q.done.Load() }

// A history holds the commands that may still be using an allocation.
//
// It has no lock of its own: it is guarded by that of its owner, the queue that
// used it last. So a program with one queue locks nothing else, and whoever has
// locked the owner and finds a buffer live can use it until they unlock.
type history struct {
	owner     atomic.Pointer[queue]
	write     use
	reads     []use  // since the write; only the last of each in-order queue
	firstRead [1]use // backs reads
	// tenant is the generation whose first command has been enqueued.
	tenant uint64
	// shared is set once two queues have had to wait for each other. From then
	// on commands get events, which are more exact than a marker added later.
	shared bool
	// away is set while the device may not use the memory: while it is mapped, or
	// OpenGL's and not acquired.
	away bool
}

// An access is a command's use of a buffer, an image or another kernel argument.
type access struct {
	obj   *object
	gen   uint64
	keep  *keeper
	blank int // see resource
	write bool
	whole bool // it overwrites everything, so nothing need be zeroed first
	fetch bool // it brings back memory that is away
	held  bool // the caller holds obj, which the user may have released
}

// tenancy returns the generation of the whole allocation.
func (a *access) tenancy() uint64 {
	if m := a.obj.mem; m.root != m {
		return m.rootGen
	}
	return a.gen
}

// readyOn reports whether in-order q can enqueue the access as it is.
func (a *access) readyOn(q *queue) bool {
	h := &a.obj.mem.root.history
	return h.owner.Load() == q && a.obj.live(a.gen) && h.tenant == a.tenancy() &&
		!h.shared && !h.away && h.write.q == q &&
		(len(h.reads) == 0 || len(h.reads) == 1 && h.reads[0].q == q)
}

// conflicts yields the earlier commands that an access must come after.
func (h *history) conflicts(write bool) func(func(use) bool) {
	return func(yield func(use) bool) {
		if !h.write.ended() && !yield(h.write) || !write {
			return
		}
		for _, u := range h.reads {
			if !u.ended() && !yield(u) {
				return
			}
		}
	}
}

// involvesOthers reports whether q needs another queue's lock for the access.
func (a *access) involvesOthers(q *queue) bool {
	h := &a.obj.mem.root.history
	if h.owner.Load() != q && !h.owner.CompareAndSwap(nil, q) {
		return true
	}
	for u := range h.conflicts(a.write || a.needsZeros()) {
		if u.q != q {
			return true
		}
	}
	return false
}

// unusable is the error of a command's access, and says which.
type unusable struct {
	error
	index int
}

func (u *unusable) Unwrap() error { return u.error }

// order makes the queue the owner of all that the command uses, checks that it
// is usable, and collects the events to wait for.
func (cmd *command) order(user *ref, uses []access) error {
	q := cmd.q
	for i := range uses {
		if uses[i].involvesOthers(q) {
			q.mu.Unlock()
			q.ctx.handoff.Lock()
			defer q.ctx.handoff.Unlock()
			q.mu.Lock()
			break
		}
	}
	if user != nil && !user.live() {
		return released("queue")
	}
	for i := range uses {
		a := &uses[i]
		h := &a.obj.mem.root.history
		h.claim(q)
		if !a.held && !a.obj.live(a.gen) {
			return &unusable{released(a.obj.kind), i}
		}
		if h.away && !a.fetch {
			return &unusable{a.obj.errAway(), i}
		}
		if h.tenant != a.tenancy() {
			h.shared = false
		}
		for u := range h.conflicts(a.write || a.needsZeros()) {
			if u.q == q && !q.outOfOrder {
				continue
			}
			h.shared = h.shared || u.q != q && h.tenant == a.tenancy()
			e, err := u.event(q)
			if err != nil {
				return err
			}
			if e != nil {
				cmd.waitFor(e)
			}
		}
		cmd.evented = cmd.evented || h.shared
	}
	return nil
}

// claim makes q, which is locked, the owner. Taking it from another queue needs
// the context's handoff lock.
func (h *history) claim(q *queue) {
	if h.owner.Load() == q || h.owner.CompareAndSwap(nil, q) {
		return
	}
	old := h.owner.Load()
	old.mu.Lock()
	defer old.mu.Unlock()
	h.owner.Store(q)
}

// event returns a held event for the command, or nil if it has ended. The
// caller has locked one queue and, if that is another, the handoff lock.
func (u use) event(locked *queue) (*completion, error) {
	if u.q == locked {
		return u.q.eventFor(u.seq)
	}
	u.q.mu.Lock()
	defer u.q.mu.Unlock()
	e, err := u.q.eventFor(u.seq)
	if e != nil && !u.q.submitted(e.seq) {
		if err = u.q.flush(); err != nil {
			e.drop()
			return nil, err
		}
	}
	return e, err
}

// record notes that q's last command makes the access.
func (a *access) record(q *queue, complete bool) {
	h := &a.obj.mem.root.history
	if complete {
		a.movedIn()
	}
	now := use{q, q.seq}
	switch {
	case a.write:
		h.write, h.reads = now, h.reads[:0]
	case len(h.reads) == 1 && h.reads[0].q == q && !q.outOfOrder:
		h.reads[0].seq = q.seq
	default:
		h.addRead(now)
	}
}

func (h *history) addRead(now use) {
	q := now.q
	if h.write.ended() {
		h.write = use{q: q} // lets readyOn take memory that is only ever read
	}
	if !q.outOfOrder || len(h.reads) == cap(h.reads) {
		h.reads = slices.DeleteFunc(h.reads, func(u use) bool {
			return u.ended() || u.q == q && (!q.outOfOrder || !q.isPending(u.seq))
		})
	}
	h.reads = append(h.reads, now)
}

func (q *queue) isPending(seq uint64) bool {
	i := q.search(seq)
	return i < len(q.pending) && q.pending[i].seq == seq
}

// lock locks the owner, and returns it or nil. Once an allocation has been
// released, this also waits out the last command that found it live.
func (h *history) lock() *queue {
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

// whenIdle calls fn once the commands that use a released allocation have
// ended: at once if there are none, and otherwise in the background.
func (c *core) whenIdle(h *history, fn func()) {
	var events []*completion
	var unknown []*queue
	c.handoff.Lock()
	if owner := h.lock(); owner != nil {
		for u := range h.conflicts(true) {
			if u.q != owner {
				u.q.mu.Lock()
			}
			if e, err := u.q.eventFor(u.seq); err != nil {
				unknown = append(unknown, u.q)
			} else if e != nil {
				events = append(events, e)
				e.drop()
			}
			if u.q != owner {
				u.q.mu.Unlock()
			}
		}
		owner.mu.Unlock()
	}
	c.handoff.Unlock()
	if len(events)+len(unknown) == 0 {
		fn()
		return
	}
	c.busy.Go(func() {
		for _, q := range unknown {
			q.drain()
		}
		for _, e := range events {
			<-e.ended()
		}
		fn()
	})
}
