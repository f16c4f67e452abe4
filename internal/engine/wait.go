package engine

import (
	"context"
	"sync/atomic"
	"time"
)

// A lone waiter waits in the driver itself. All others park on their events'
// channels, and one goroutine a queue, the watcher, ends those events. So ten
// thousand waiters on a queue need two threads. Once the process has maxThreads
// that wait, the watchers of further queues poll from Go's timers, and need none.
//
// The driver's callbacks would do the watcher's job at a price: after the first,
// NVIDIA's driver keeps a core busy for good, and Wine has none.

const (
	maxThreads = 32
	pollCost   = 20 * time.Microsecond // of one round of a watcher, roughly
)

var (
	waitingThreads atomic.Int32 // in a driver, or in a sleep of the system's
	watchers       atomic.Int32
)

func takeThread() bool {
	if waitingThreads.Add(1) > maxThreads {
		waitingThreads.Add(-1)
		return false
	}
	return true
}

// await waits until the event has ended. It returns an error only if ctx ends first.
func (e *Event) await(ctx context.Context) error {
	// A wait in the driver cannot be cancelled, but polling can.
	if q := e.q; q != nil && (q.spins || ctx.Done() == nil) && e.retain() {
		lone := q.enterDriver()
		var err error
		if lone {
			err = e.waitInDriver(ctx)
			q.leaveDriver()
		}
		if e.drop(); lone && err == nil {
			e.conclude()
		}
	}
	if e.hasEnded() {
		return nil
	}
	select {
	case <-e.Done():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// enterDriver takes the right to wait in the driver, unless others are waiting.
func (q *Queue) enterDriver() bool {
	if q.timeline.watching.Load() || !takeThread() {
		return false
	}
	if !q.inDriver.CompareAndSwap(false, true) {
		waitingThreads.Add(-1)
		return false
	}
	return true
}

func (q *Queue) leaveDriver() {
	waitingThreads.Add(-1)
	if q.inDriver.Store(false); q.timeline.watching.Load() {
		select {
		case q.timeline.driverLeft <- struct{}{}:
		default:
		}
	}
}

// waitInDriver returns when a retained event's command is over.
func (e *Event) waitInDriver(ctx context.Context) error {
	if e.flush() == nil && e.q.spins {
		return e.poll(ctx)
	}
	err := e.q.drv.WaitForEvents(e.handles)
	if err == nil {
		e.synced.Store(true)
		return nil
	}
	e.mu.Lock()
	e.waitErr = err
	e.mu.Unlock()
	e.suspect.Store(true)
	return e.poll(ctx) // if it was the wait that failed, the command lives on
}

func (e *Event) poll(ctx context.Context) error {
	for nap := (napper{start: time.Now()}); !e.over(); nap.spinOrSleep(e.q) {
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// sleepThroughBacklog spares a lone caller's blocking call from spinning behind long work.
func (q *Queue) sleepThroughBacklog() {
	var e *Event
	q.mu.Lock()
	timer := q.startTimer()
	if q.worthSleeping() && !q.destroyed && q.held.Load() == 0 && !q.outOfOrder && !q.inDriver.Load() && !q.timeline.watching.Load() {
		e, _ = q.cover() // without it, the call gets an event of its own
	}
	q.mu.Unlock()
	if e != nil {
		_ = e.await(context.Background())
		timer.stop(q)
	}
}

// watch has the watcher end a sent event.
func (q *Queue) watch(e *Event) {
	if !e.retain() {
		return
	}
	defer e.drop()
	t := &q.timeline
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.wanted = max(t.wanted, e.seq); !t.watching.Swap(true) {
		q.users.Go(q.runWatcher)
	}
}

// nextToWatch returns the oldest pending event and the last wanted command, or
// ends the watcher's job.
func (t *timeline) nextToWatch() (*Event, uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.pending) == 0 || t.pending[0].seq > t.wanted {
		t.watching.Store(false)
		return nil, 0
	}
	return t.pending[0], t.wanted
}

func (q *Queue) runWatcher() {
	watchers.Add(1)
	defer watchers.Add(-1)
	var last *Event
	var lastWanted uint64
	var nap napper
	for {
		oldest, wanted := q.timeline.nextToWatch()
		if oldest == nil {
			return
		}
		if oldest != last || q.outOfOrder && wanted != lastWanted {
			last, lastWanted, nap = oldest, wanted, napper{start: time.Now()}
		}
		// Out of order any command may be the next to end, so all are polled.
		polls := q.flushTo(wanted) == nil && (q.spins || q.outOfOrder)
		if q.sweep(); !oldest.hasEnded() && !q.waitOnThread(oldest, polls, &nap) {
			select {
			case <-q.timeline.driverLeft:
			case <-time.After(max(nap.length(), pollCost*time.Duration(watchers.Load()))):
			}
		}
	}
}

// waitOnThread waits for e, or for a while if it polls. It reports false if the
// watcher may not have a thread, or if a lone waiter got to the driver first.
func (q *Queue) waitOnThread(e *Event, polls bool, nap *napper) bool {
	if !takeThread() {
		return false
	}
	defer waitingThreads.Add(-1)
	switch {
	case polls && q.spins:
		nap.spinOrSleep(q)
	case polls:
		nap.sleep()
	case !q.inDriver.CompareAndSwap(false, true):
		return false
	default:
		defer q.inDriver.Store(false)
		if e.retain() {
			defer e.drop()
			_ = e.waitInDriver(context.Background())
		}
	}
	return true
}
