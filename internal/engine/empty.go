package engine

import "github.com/opencl/opencl/api"

// An empty is a command that only has a place in the driver's order: a marker or a barrier.
type empty struct {
	wait              []api.Event
	afterAll, barrier bool // as in Command
}

// enqueueEmpty makes the driver's call for the queue's next command. It needs the queue's lock.
func (q *Queue) enqueueEmpty(c empty, event *api.Event) error {
	if !q.outOfOrder {
		return q.enqueueMarker(c.wait, event)
	}
	var earlier []*Event
	// A barrier with a list is cheap. It holds back more than a marker, which is always safe.
	if q.markersAreCostly() && (!c.afterAll || q.raw.Load() == 0) {
		if c.afterAll {
			earlier = q.timeline.latest()
		}
		c.afterAll, c.barrier = false, true
	}
	if !c.afterAll {
		if c.barrier && q.device.Quirks.BarrierReplacesBarrier() {
			if e := q.timeline.of(q.barred); e != nil {
				earlier = append(earlier, e)
			}
		}
		for _, e := range earlier {
			if e.retain() {
				defer e.drop()
				c.wait = append(c.wait, e.handle())
			}
		}
		if len(c.wait) == 0 { // which to the driver would mean all earlier commands
			c.wait = append(c.wait, q.origin)
		}
	}
	if !c.barrier {
		return q.enqueueMarker(c.wait, event)
	}
	err := q.enqueueBarrier(c.wait, event)
	if err == nil {
		q.barred = q.seq + 1
	}
	return err
}

func (q *Queue) enqueueMarker(wait []api.Event, event *api.Event) error {
	if q.ctx.Version >= 12 {
		return q.drv.EnqueueMarkerWithWaitList(q.handle, wait, event)
	}
	if len(wait) > 0 {
		if err := q.drv.EnqueueWaitForEvents(q.handle, wait); err != nil {
			return err
		}
	}
	return q.drv.EnqueueMarker(q.handle, event)
}

func (q *Queue) enqueueBarrier(wait []api.Event, event *api.Event) error {
	if q.ctx.Version >= 12 {
		return q.drv.EnqueueBarrierWithWaitList(q.handle, wait, event)
	}
	if err := q.drv.EnqueueBarrier(q.handle); err != nil {
		return err
	}
	return q.enqueueMarker(wait, event)
}

// markersAreCostly reports whether too many commands are in flight for this driver's markers.
func (q *Queue) markersAreCostly() bool {
	return q.outOfOrder && q.device.Quirks.MarkersFollowAll() && q.timeline.length() > 2*minSweep
}
