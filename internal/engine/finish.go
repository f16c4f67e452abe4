package engine

import "context"

// Finish waits for the commands that were submitted before it, and returns the
// first failure that nobody has been told of. The caller has retained the queue.
func (q *Queue) Finish() error {
	if q.traced != nil {
		defer q.traceWait("Finish")()
	}
	q.drain()
	return q.timeline.takeFailure(func(error) bool { return true })
}

// drain waits for the commands so far, held or sent.
func (q *Queue) drain() {
	q.mu.Lock()
	if q.held.Load() == 0 {
		q.drainAndUnlock()
		return
	}
	q.id.RetainAgain() // as its held commands have
	q.mu.Unlock()
	defer q.id.Drop()
	e, err := q.Submit(&Command{Call: "marker", Op: Nothing, Evented: true, Always: true, afterAll: true, internal: true})
	if err == nil {
		q.awaitCover(e)
	}
	if err != nil || e.err != nil {
		q.drainSent()
	}
}

// drainSent waits for the commands that the driver has, and so never for a user event.
func (q *Queue) drainSent() {
	q.mu.Lock()
	q.drainAndUnlock()
}

// drainAndUnlock leaves the wait to clFinish if it can, which is quicker than a marker.
func (q *Queue) drainAndUnlock() {
	if q.destroyed {
		q.mu.Unlock()
		return
	}
	q.users.Add(1)
	defer q.users.Done()
	seq, timer := q.seq, q.startTimer()
	unreliable := q.device.Quirks.FinishIgnoresFlushed() && q.mayBeRunningLocked()
	entered := !unreliable && !q.worthSleeping() && q.enterDriver()
	if !entered {
		if e, err := q.cover(); err == nil { // with no marker to be had, clFinish has to do
			q.mu.Unlock()
			q.awaitCover(e)
			timer.stop(q)
			return
		}
	}
	q.mu.Unlock()
	err := q.drv.Finish(q.handle)
	if entered {
		q.leaveDriver()
	}
	timer.stop(q)
	q.concludeUpTo(seq, err) // first, since an event says more exactly what has failed
	if err == nil && !q.ctx.faulty.Load() {
		raise(&q.audited, seq)
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.noteFinishLocked(seq, err)
}

// awaitCover waits for what cover has returned, and until the failures before it are reported.
func (q *Queue) awaitCover(e *Event) {
	if e != nil {
		_ = e.await(context.Background())
	}
	done := point{q, q.done.Load()}
	q.concludeUpTo(done.seq, nil) // another goroutine may be ending their events
	_ = done.audit()              // it reports what it finds
}
