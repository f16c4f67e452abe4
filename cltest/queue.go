package cltest

import (
	"maps"
	"slices"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

type queue struct {
	object
	context    *context
	device     *device
	properties api.CommandQueueProperties
	list       []api.QueueProperties

	unflushed []*event
	ready     []*event        // flushed, with nothing left to wait for
	frontier  map[*event]bool // unfinished, and not followed by another of this queue
	barrier   *event          // the latest, while it is unfinished
	working   bool            // a goroutine is running ready commands
	fault     clerrors.Code   // of a kernel, for the next clFinish
}

func (d *Driver) queue(h api.CommandQueue) *queue { return find[*queue](d, queueKind, h) }

// queueSince is queue for a call that came with that version of OpenCL.
func (d *Driver) queueSince(version string, h api.CommandQueue) *queue {
	q := d.queue(h)
	q.context.platform.since(version)
	require(q.device.has(version), clerrors.InvalidOperation)
	return q
}

// CreateCommandQueue implements clCreateCommandQueue.
func (d *Driver) CreateCommandQueue(h api.Context, device api.DeviceID, properties api.CommandQueueProperties) (_ api.CommandQueue, err error) {
	defer d.leave(&err)
	d.enter("clCreateCommandQueue")
	return d.newQueue(d.context(h), device, properties, nil), nil
}

// CreateCommandQueueWithProperties implements clCreateCommandQueueWithProperties.
func (d *Driver) CreateCommandQueueWithProperties(h api.Context, device api.DeviceID, list []api.QueueProperties) (_ api.CommandQueue, err error) {
	defer d.leave(&err)
	d.enter("clCreateCommandQueueWithProperties")
	c := d.context(h)
	c.platform.since("2.0")
	var properties api.CommandQueueProperties
	for name, value := range pairs(list, clerrors.InvalidValue) {
		require(name == api.QueueProperties(api.QueuePropertiesInfo), clerrors.InvalidValue)
		properties = api.CommandQueueProperties(value)
	}
	return d.newQueue(c, device, properties, slices.Clone(list)), nil
}

func (d *Driver) newQueue(c *context, device api.DeviceID, properties api.CommandQueueProperties, list []api.QueueProperties) api.CommandQueue {
	const known = api.QueueOutOfOrderExecModeEnable | api.QueueProfilingEnable | api.QueueOnDevice | api.QueueOnDeviceDefault
	dev := d.member(c.devices, device)
	require(properties&^known == 0, clerrors.InvalidValue)
	require(properties&^dev.queueProperties() == 0, clerrors.InvalidQueueProperties)
	q := &queue{context: c, device: dev, properties: properties, list: list, frontier: map[*event]bool{}}
	return api.CommandQueue(d.register(queueKind, q, &c.object))
}

// GetCommandQueueInfo implements clGetCommandQueueInfo.
func (d *Driver) GetCommandQueueInfo(h api.CommandQueue, name api.CommandQueueInfo, value []byte) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clGetCommandQueueInfo")
	q := d.queue(h)
	return answer(value, map[api.CommandQueueInfo]any{
		api.QueueContext:         q.context.handle,
		api.QueueDevice:          q.device.handle,
		api.QueueReferenceCount:  q.count(),
		api.QueuePropertiesInfo:  q.properties,
		api.QueuePropertiesArray: when[any](q.context.platform.has("3.0"), q.list),
	}[name])
}

// Flush implements clFlush. The commands then complete by themselves.
func (d *Driver) Flush(h api.CommandQueue) (err error) {
	defer d.leave(&err)
	d.enter("clFlush")
	d.flush(d.queue(h))
	return nil
}

// Finish implements clFinish. It reports a kernel that has failed since the
// last one, but not a command that ended because an event in its wait list did.
func (d *Driver) Finish(h api.CommandQueue) (err error) {
	defer d.leave(&err)
	d.enter("clFinish")
	q := d.queue(h)
	d.flush(q)
	d.wait(slices.Collect(maps.Keys(q.frontier))...)
	fault := q.fault
	q.fault = 0
	require(fault == 0, fault)
	return nil
}

// EnqueueMarkerWithWaitList implements clEnqueueMarkerWithWaitList.
func (d *Driver) EnqueueMarkerWithWaitList(h api.CommandQueue, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueMarkerWithWaitList")
	d.submit(d.command(d.queueSince("1.2", h), api.CommandMarker, wait), false, event, nil)
	return nil
}

// EnqueueBarrierWithWaitList implements clEnqueueBarrierWithWaitList.
func (d *Driver) EnqueueBarrierWithWaitList(h api.CommandQueue, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueBarrierWithWaitList")
	d.submit(d.command(d.queueSince("1.2", h), api.CommandBarrier, wait), false, event, nil)
	return nil
}

// EnqueueMarker implements clEnqueueMarker.
func (d *Driver) EnqueueMarker(h api.CommandQueue, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueMarker")
	e := d.command(d.queue(h), api.CommandMarker, nil)
	require(event != nil, clerrors.InvalidValue)
	d.submit(e, false, event, nil)
	return nil
}

// EnqueueBarrier implements clEnqueueBarrier.
func (d *Driver) EnqueueBarrier(h api.CommandQueue) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueBarrier")
	d.submit(d.command(d.queue(h), api.CommandBarrier, nil), false, nil, nil)
	return nil
}

// EnqueueWaitForEvents implements clEnqueueWaitForEvents.
func (d *Driver) EnqueueWaitForEvents(h api.CommandQueue, events []api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueWaitForEvents")
	q := d.queue(h)
	require(len(events) > 0, clerrors.InvalidValue)
	d.submit(d.command(q, api.CommandBarrier, events), false, nil, nil)
	return nil
}
