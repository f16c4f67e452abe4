package cl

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
	trustStreak = 16                     // quick waits in a row, after which the next is expected to be quick
	// A goroutine that has not yielded for 10 ms sets the runtime's monitor
	// polling at 20 µs, which would cost more than the naps themselves.
	yieldEvery = 6 * time.Millisecond
)

// pace remembers, for each recent backlog, how often in a row it was over quickly.
type pace [64]struct {
	backlog uint64
	streak  int
}

func (p *pace) index(backlog uint64) uint64 { return backlog >> 58 }

// addWork folds a command's identity into the backlog.
func (q *queue) addWork(id uint64) { q.backlog = (q.backlog+id)*0x9e3779b97f4a7c15 | 1 }

// quick reports whether the backlog is expected to be over soon.
func (q *queue) quick() bool {
	seen := &q.pace[q.pace.index(q.backlog)]
	return seen.backlog == q.backlog && seen.streak >= trustStreak && q.ctx.gates.Load() == 0
}

func (q *queue) worthSleeping() bool { return q.spins && q.backlog != 0 && !q.quick() }

// A waitTimer times the wait for a backlog. Starting and stopping it need the queue's lock.
type waitTimer struct {
	backlog uint64
	start   time.Time
}

func (q *queue) startTimer() waitTimer {
	if !q.spins || q.backlog == 0 {
		return waitTimer{}
	}
	return waitTimer{q.backlog, time.Now()}
}

func (t waitTimer) stop(q *queue) {
	if t.backlog == 0 {
		return
	}
	seen := &q.pace[q.pace.index(t.backlog)]
	if seen.backlog != t.backlog {
		seen.backlog, seen.streak = t.backlog, 0
	}
	if time.Since(t.start) < spinFor {
		seen.streak = min(seen.streak+1, trustStreak)
	} else {
		seen.streak = 0
	}
}

// A napper paces a polling loop, so that it ends late by a small share of its
// length: a 16th at first, since a wake-up costs tens of microseconds, and a 128th later.
type napper struct {
	start   time.Time
	yielded time.Duration
}

func (n *napper) sleep() {
	waited := time.Since(n.start)
	if waited-n.yielded > yieldEvery {
		n.yielded = waited
		runtime.Gosched()
	}
	sleep(min(max(min(waited/16, time.Millisecond), waited/128), maxNap))
}

func (n *napper) spinOrSleep() {
	if time.Since(n.start) > spinFor {
		n.sleep()
	}
}
