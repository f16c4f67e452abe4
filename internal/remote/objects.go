package remote

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

// The calls that make objects and wait for them.

func (d *driver) CreateContext(properties []api.ContextProperties, devices []api.DeviceID, notify func(string, []byte)) (api.Context, error) {
	return get(d.scopeOf(devices...), func() (api.Context, error) { return d.Driver.CreateContext(properties, devices, notify) })
}

func (d *driver) CreateCommandQueue(c api.Context, device api.DeviceID, properties api.CommandQueueProperties) (api.CommandQueue, error) {
	return get(d.inContext(c), func() (api.CommandQueue, error) { return d.Driver.CreateCommandQueue(c, device, properties) })
}

func (d *driver) CreateCommandQueueWithProperties(c api.Context, device api.DeviceID, properties []api.QueueProperties) (api.CommandQueue, error) {
	return get(d.inContext(c), func() (api.CommandQueue, error) {
		return d.Driver.CreateCommandQueueWithProperties(c, device, properties)
	})
}

func (d *driver) CreateBuffer(c api.Context, flags api.MemFlags, size int, host unsafe.Pointer) (api.Mem, error) {
	return d.createMem(d.inContext(c), func() (api.Mem, error) { return d.Driver.CreateBuffer(c, flags, size, host) })
}

func (d *driver) createMem(s scope, call func() (api.Mem, error)) (api.Mem, error) {
	m, err := d.memory.create(s, call)
	if err == nil && s.remote() && d.SetMemObjectDestructorCallback(m, d.memory.remove) != nil {
		d.memory.remove(m) // or it would count for ever
	}
	return m, err
}

// CreateSubBuffer refuses an offset: the driver gives a kernel the start of the parent.
func (d *driver) CreateSubBuffer(parent api.Mem, flags api.MemFlags, kind api.BufferCreateType, info unsafe.Pointer) (api.Mem, error) {
	s := d.ofMem(parent)
	if s.remote() && kind == api.BufferCreateTypeRegion && info != nil && (*api.BufferRegion)(info).Origin != 0 {
		return 0, s.unsupported("giving a kernel a sub-buffer that starts after its parent does")
	}
	return d.Driver.CreateSubBuffer(parent, flags, kind, info)
}

// CreateImage refuses an image that several devices would share. The driver
// gets its size wrong when it moves one from a server to another.
func (d *driver) CreateImage(c api.Context, flags api.MemFlags, format *api.ImageFormat, desc *api.ImageDesc, host unsafe.Pointer) (api.Mem, error) {
	s := d.inContext(c)
	if s.remote() && ask[uint32](d.GetContextInfo, c, api.ContextNumDevices) > 1 {
		return 0, s.unsupported("images in a context of several devices")
	}
	return d.createMem(s, func() (api.Mem, error) { return d.Driver.CreateImage(c, flags, format, desc, host) })
}

func (d *driver) CreateSampler(c api.Context, normalized bool, addressing api.AddressingMode, filter api.FilterMode) (api.Sampler, error) {
	return d.samplers.create(d.inContext(c), func() (api.Sampler, error) { return d.Driver.CreateSampler(c, normalized, addressing, filter) })
}

func (d *driver) Finish(q api.CommandQueue) error {
	return d.ofQueue(q).do(func() error { return d.Driver.Finish(q) })
}

func (d *driver) WaitForEvents(events []api.Event) error {
	if len(events) == 0 {
		return d.Driver.WaitForEvents(events)
	}
	events = slices.Clone(events)
	return d.ofEvent(events[0]).do(func() error { return d.Driver.WaitForEvents(events) })
}

// GetEventInfo reports a command as failed once its connection is lost.
func (d *driver) GetEventInfo(e api.Event, name api.EventInfo, value []byte) (int, error) {
	n, err := d.Driver.GetEventInfo(e, name, value)
	if err == nil && name == api.EventCommandExecutionStatus && len(value) > 0 && d.ofEvent(e).lost() != nil {
		return binary.Encode(value, binary.NativeEndian, clerrors.DeviceNotAvailable)
	}
	return n, err
}
