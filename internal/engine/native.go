package engine

import (
	"cmp"

	"github.com/opencl/opencl/api"
)

// Native runs fn as a command. fn gets the driver's queue and the argument for
// each use, and enqueues what it likes. It runs on the caller's goroutine if
// nothing holds it back, and otherwise later on another.
func (q *Queue) Native(uses []Use, after []*Event, fn func(api.CommandQueue, []*Argument) error) (*Event, error) {
	return q.Submit(&Command{Call: "native", Uses: uses, After: after, Evented: true, raw: true, turn: func(n *held) error {
		arguments := make([]*Argument, len(n.Uses))
		q.lockFor(n.Uses)
		for i := range n.Uses {
			arguments[i] = n.Uses[i].Argument()
		}
		q.unlockAll()
		return fn(q.handle, arguments)
	}})
}

// beginRaw makes whatever is enqueued next wait for what the command depends on.
func (n *held) beginRaw() error {
	q := n.q
	if err := q.collectWaits(&n.Command); err != nil {
		return err
	}
	if len(q.step.Wait) == 0 && q.traced == nil { // in a profile, the barrier marks the start
		q.step.reset()
	} else if _, err := q.issue(&Command{Call: "barrier", Op: Nothing, barrier: true, afterAll: len(q.step.Wait) == 0}, nil); err != nil {
		return err
	}
	q.raw.Add(1)
	return nil
}

// endRaw sends a marker that stands for all that the function has enqueued. That
// is needed even if the function has failed half way. It may unlock meanwhile.
func (n *held) endRaw(err error) error {
	q, e := n.q, n.event
	defer q.raw.Add(-1)
	// No list can name raw commands, so the device has to catch up, unless it may be waiting for a user event.
	for q.markersAreCostly() && q.ctx.standIns.Load() == 0 {
		b := backlog{events: q.timeline.latest()}
		q.unlockAll()
		b.wait()
		q.sweep()
		q.lockFor(n.Uses)
	}
	if err != nil {
		e = nil
	}
	_, markerErr := q.issue(&Command{Call: n.Call, Uses: n.Uses, Op: Nothing, Evented: true, afterAll: true}, e)
	q.blind = q.seq
	if !q.outOfOrder {
		q.fence.Store(q.seq)
	}
	return cmp.Or(err, markerErr)
}
