package engine

// Marker returns an event that completes when the given events have or, given
// none, when all earlier commands have. A barrier also holds later commands back.
func (q *Queue) Marker(after []*Event, barrier bool) (*Event, error) {
	c := &Command{Call: "marker", After: after, Op: Nothing, Evented: true, afterAll: len(after) == 0, barrier: barrier}
	if barrier {
		c.Call = "barrier"
	}
	return q.Submit(c)
}

// cover returns an event for all the commands so far, or nil if they have ended.
// Like the next two methods, it needs the queue's lock.
func (q *Queue) cover() (*Event, error) {
	if !q.mayBeRunningLocked() {
		return nil, nil
	}
	if e := q.timeline.from(q.seq); e != nil && e.afterAll && q.raw.Load() == 0 {
		return e, nil
	}
	return q.mark()
}

// mark sends a marker of the engine's own.
func (q *Queue) mark() (*Event, error) {
	e := q.newEvent("marker")
	if err := q.enqueueEmpty(empty{afterAll: true}, &e.firstHandle[0]); err != nil {
		return nil, err
	}
	e.handles, e.afterAll, e.vouches = e.firstHandle[:], true, true
	q.number(0)
	q.push(e)
	return e, nil
}

// event returns a retained event that completes no sooner than the command at p,
// or nil if that is known to have ended. A command gets an event only when one is
// asked for, so this may have to send a marker.
//
// The caller has locked one queue and, if that is not p's, Context.order.
func (p point) event(locked *Queue) (*Event, error) {
	q := p.q
	if p.ended() {
		return nil, nil
	}
	if q != locked {
		q.mu.Lock()
		defer q.mu.Unlock()
	}
	var e *Event
	if q.outOfOrder {
		e = q.timeline.of(p.seq)
	} else {
		e = q.timeline.from(p.seq)
	}
	if e == nil && (q.outOfOrder || p.ended() || q.destroyed) {
		return nil, nil
	}
	var err error
	if e == nil {
		if e, err = q.mark(); err != nil {
			return nil, err
		}
	}
	if !e.retain() {
		return nil, nil
	}
	if err := e.flush(); err != nil { // or another queue might wait for it for ever
		e.drop()
		return nil, err
	}
	return e, nil
}
