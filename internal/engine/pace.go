package engine

import (
	"runtime"
	"time"
)

// NVIDIA's driver burns a core in every wait, so long waits poll an event and
// sleep instead. That costs a microsecond or four, which shows only on the
// shortest waits, so a queue learns which work is over quickly and leaves that
// to the driver.
const (
	spinFor     = 500 * time.Microsecond // a sleep overshoots by about a tenth of this
	maxNap      = 10 * time.Millisecond  // bounds how late a cancellation is seen
	dueWithin   = 150 * time.Microsecond // of when the same work ended last time, a wait spins again
	trustStreak = 16                     // quick waits in a row, after which the next is expected to be quick
	// A goroutine that has not yielded for 10 ms sets the runtime's monitor
	// polling at 20 µs, which would cost more than the naps themselves.
	yieldEvery = 6 * time.Millisecond
)

var epoch = time.Now()

// pace remembers how often in a row each recent run of work was over quickly.
// The queue's lock guards it.
type pace struct {
	work uint64 // a hash of the commands since the host last caught up, or 0; kept only if the driver spins
	seen [64]struct {
		work   uint64
		streak int
		took   time.Duration // the last time
	}
}

// addWork folds the identity of the next command into the hash.
func (q *Queue) addWork(id uint64) {
	if q.done.Load() == q.seq {
		q.work = 0
	}
	q.work = (q.work+id)*0x9e3779b97f4a7c15 | 1
}

// worthSleeping reports whether a wait in the driver might spin for long.
func (q *Queue) worthSleeping() bool {
	if q.work == 0 || q.done.Load() == q.seq {
		return false
	}
	seen := &q.seen[q.work>>58]
	return seen.work != q.work || seen.streak < trustStreak
}

// A waitTimer times the wait for a run of work.
type waitTimer struct {
	work  uint64
	start time.Time
}

// startTimer needs the queue's lock.
func (q *Queue) startTimer() waitTimer {
	if q.work == 0 || q.done.Load() == q.seq {
		return waitTimer{}
	}
	now := time.Now()
	if seen := &q.seen[q.work>>58]; seen.work == q.work {
		q.due.Store(int64(now.Sub(epoch) + seen.took))
	}
	return waitTimer{q.work, now}
}

// stop takes the queue's lock.
func (t waitTimer) stop(q *Queue) {
	if t.work == 0 {
		return
	}
	took := time.Since(t.start)
	quick := took < spinFor
	q.mu.Lock()
	defer q.mu.Unlock()
	seen := &q.seen[t.work>>58]
	if seen.work != t.work || !quick {
		seen.work, seen.streak = t.work, 0
	}
	if seen.took = took; quick {
		seen.streak = min(seen.streak+1, trustStreak)
	}
}

// A napper paces a polling loop, so that it ends late by a small share of its
// length: a 16th at first, since a wake-up costs tens of microseconds, and a 128th later.
type napper struct {
	start   time.Time
	yielded time.Duration
}

func (n *napper) length() time.Duration {
	waited := time.Since(n.start)
	return min(max(min(waited/16, time.Millisecond), waited/128), maxNap)
}

func (n *napper) sleep() { n.sleepFor(n.length()) }

func (n *napper) sleepFor(d time.Duration) {
	if waited := time.Since(n.start); waited-n.yielded > yieldEvery {
		n.yielded = waited
		runtime.Gosched()
	}
	sleep(d)
}

// spinOrSleep paces a wait for one of q's commands.
func (n *napper) spinOrSleep(q *Queue) {
	switch left := time.Duration(q.due.Load()) - time.Since(epoch); {
	case time.Since(n.start) <= spinFor || left.Abs() < dueWithin:
	case left > 0:
		n.sleepFor(min(n.length(), left-dueWithin))
	default:
		n.sleep()
	}
}
