package cl

import (
	"context"
	"slices"
	"time"
)

// minSweep is how many events may pile up unwatched before a queue asks the
// driver which of them are done.
const minSweep = 64

// tidy takes finished events off the pending list.
func (q *queue) tidy() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.trim()
}

// trim is tidy for a caller who has the lock.
func (q *queue) trim() {
	for len(q.pending) > 0 && q.pending[0].finished.Load() {
		q.remove(q.pending[0])
		q.pending[0] = nil
		q.pending = q.pending[1:]
	}
	if q.outOfOrder && len(q.pending) == 0 {
		q.reached(q.seq)
	}
}

func (q *queue) remove(e *completion) {
	q.hadFailure = q.hadFailure || e.err != nil
	switch {
	case e.err != nil && !e.reported.Load():
		q.failed = append(slices.DeleteFunc(q.failed, func(e *completion) bool { return e.reported.Load() }), e)
		q.failed = q.failed[:min(len(q.failed), minSweep)]
	case e.err == nil && !q.outOfOrder:
		q.reached(e.seq)
	}
}

// sweep finishes the events whose commands have ended, without waiting.
func (q *queue) sweep() {
	q.mu.Lock()
	pending := slices.Clone(q.pending)
	q.mu.Unlock()
	for _, e := range pending {
		if e.poll() > StatusComplete && !q.outOfOrder {
			break
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.trim()
	if q.outOfOrder {
		q.pending = slices.DeleteFunc(q.pending, func(e *completion) bool {
			finished := e.finished.Load()
			if finished {
				q.remove(e)
			}
			return finished
		})
	}
	q.sweepAt = max(minSweep, 2*len(q.pending))
}

// watch has a goroutine finish the events up to command seq as they complete.
//
// The driver's own callbacks would do that at a price: after the first, NVIDIA's
// driver keeps a core busy for good, and Wine has none.
func (q *queue) watch(seq uint64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.watchUntil = max(q.watchUntil, seq)
	if !q.watching && !q.destroyed {
		q.watching = true
		q.ctx.busy.Go(q.runWatcher)
	}
}

func (q *queue) runWatcher() {
	var last *completion
	var nap napper
	for {
		q.mu.Lock()
		if len(q.pending) == 0 || q.pending[0].seq > q.watchUntil {
			q.watching = false
			q.mu.Unlock()
			return
		}
		oldest, until := q.pending[0], q.watchUntil
		q.mu.Unlock()
		// Out of order any command may be the next to end, so all are polled.
		if !q.outOfOrder || q.flushTo(until) != nil {
			_ = oldest.await(context.Background())
			q.tidy()
			continue
		}
		if oldest != last {
			last, nap = oldest, napper{start: time.Now()}
		}
		q.sweep()
		if !oldest.finished.Load() {
			nap.sleep()
		}
	}
}

// finishBefore finishes the events before e, which has finished: on an in-order
// queue their commands have ended too.
func (q *queue) finishBefore(e *completion) {
	if q.outOfOrder || e.err != nil || q.done.Load() >= e.seq {
		return
	}
	q.mu.Lock()
	earlier := slices.Clone(q.pending[:q.search(e.seq)])
	q.mu.Unlock()
	concludeAll(earlier)
	q.tidy()
}

// concludeAll finishes events whose commands have ended, or are about to.
func concludeAll(events []*completion) {
	for _, e := range events {
		if e.hold() {
			e.conclude()
			e.drop()
		}
	}
}
