package engine

import (
	"context"
	"slices"
)

// A queue's load is what its sent commands keep from being freed: host memory that
// is lent to them, memory that was released under them, and the driver's own
// records. Each time that has grown by a stride, the queue notes an event as a
// checkpoint. A caller who gets too many checkpoints ahead waits for the oldest.
const (
	commandWeight  = 8 << 10 // a guess at the driver's record
	stride         = 32 << 20
	maxCheckpoints = 4

	// minSweep is how many events may pile up unwatched before a queue asks the
	// driver which of them are done.
	minSweep = 128
)

type throttle struct {
	load        int64 // since the last checkpoint
	checkpoints []*Event
	sweepIn     int // events
}

func (n *held) weight() int64 {
	if n.lent != nil {
		return commandWeight + int64(n.Bytes)
	}
	return commandWeight
}

// choresDue needs the queue's lock.
func (q *Queue) choresDue() bool {
	return q.load >= stride || q.sweepIn <= 0 || len(q.checkpoints) > maxCheckpoints || q.heldLoad > maxCheckpoints*stride
}

// doChores follows a command, with nothing locked. It frees what has ended, and
// waits if the caller is far ahead of the device. It never waits for a user event.
func (q *Queue) doChores() {
	q.mu.Lock()
	sweep, holds := q.sweepIn <= 0, q.heldLoad > maxCheckpoints*stride
	if q.load >= stride && !q.destroyed {
		q.load = 0
		if e, _ := q.cover(); e != nil { // without one, the next stride has to do
			q.checkpoints, sweep = append(q.checkpoints, e), true
			q.ctx.LogFailure(q.flushLocked())
		}
	}
	q.checkpoints = slices.DeleteFunc(q.checkpoints, (*Event).hasEnded)
	var oldest *Event
	if n := len(q.checkpoints) - maxCheckpoints; n > 0 {
		oldest = q.checkpoints[n-1]
	}
	if sweep {
		if q.sweepIn = max(minSweep, q.timeline.length()/2); q.timed {
			q.sweepIn /= 2 // their times are slow to read, so leave few to the next wait
		}
	}
	q.mu.Unlock()

	if sweep {
		q.thin()
	}
	// A raw command may be waiting for one of our user events, through its handle.
	if oldest != nil && q.ctx.standIns.Load() == 0 {
		done := q.traceWait("full queue")
		_ = oldest.await(context.Background())
		done()
	}
	if holds {
		c := q.ctx
		c.order.Lock()
		defer c.order.Unlock()
		for q.heldLoad > maxCheckpoints*stride/2 && q.moving > 0 {
			c.progress.Wait()
		}
	}
}
