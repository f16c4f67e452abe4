package cltest

import (
	"cmp"
	"math/bits"
	"unsafe"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

const (
	kernelAccess = api.MemReadWrite | api.MemWriteOnly | api.MemReadOnly
	hostAccess   = api.MemHostWriteOnly | api.MemHostReadOnly | api.MemHostNoAccess
	hostMemory   = api.MemUseHostPtr | api.MemAllocHostPtr | api.MemCopyHostPtr

	maxPacketSize = 1024
)

// A mem is a buffer, an image or a pipe.
type mem struct {
	object
	context      *context
	memType      api.MemObjectType
	flags        api.MemFlags
	storage      *storage
	offset, size int    // within storage
	parent       *mem   // whose storage it shares
	host         []byte // from CL_MEM_USE_HOST_PTR
	mappings     []*mapping

	image      *image
	gl         *glObject
	packetSize int
}

func (d *Driver) mem(h api.Mem) *mem { return find[*mem](d, memKind, h) }

func (d *Driver) buffer(h api.Mem) *mem {
	m := d.mem(h)
	require(m.memType == api.MemObjectBuffer, clerrors.InvalidMemObject)
	return m
}

func (m *mem) bytes() []byte { return part(m.storage.bytes(), m.offset, m.size) }

// use gives a command the object's bytes, which stay allocated until it ends.
func (d *Driver) use(e *event, m *mem) []byte {
	require(m.context == e.context, clerrors.InvalidContext)
	if m.gl != nil && !m.gl.acquired {
		d.misuse("%s got %v, which has not been acquired from OpenGL", d.call, m)
		require(false, clerrors.InvalidOperation)
	}
	d.charge(m.storage, e.context, e.queue.device)
	e.uses = append(e.uses, &m.object)
	return m.bytes()
}

// allowHost refuses a command by which the host would read or write m against its flags.
func (m *mem) allowHost(read, write bool) {
	barred := api.MemHostNoAccess | when(read, api.MemHostWriteOnly) | when(write, api.MemHostReadOnly)
	require(m.flags&barred == 0, clerrors.InvalidOperation)
}

func atMostOne(flags api.MemFlags) bool { return bits.OnesCount64(uint64(flags)) <= 1 }

func (c *context) checkFlags(flags api.MemFlags, host unsafe.Pointer) {
	known := kernelAccess | hostMemory | when(c.platform.has("1.2"), hostAccess)
	require(flags&^known == 0 && atMostOne(flags&kernelAccess) && atMostOne(flags&hostAccess), clerrors.InvalidValue)
	require(flags&api.MemUseHostPtr == 0 || atMostOne(flags&hostMemory), clerrors.InvalidValue)
	require((host != nil) == (flags&(api.MemUseHostPtr|api.MemCopyHostPtr) != 0), clerrors.InvalidHostPtr)
}

func (c *context) fits(size int) bool {
	return size > 0 && c.any(func(dev *device) bool { return size <= dev.maxAllocation() })
}

// newMem makes an object with storage of its own.
func (d *Driver) newMem(c *context, t api.MemObjectType, flags api.MemFlags, size int) *mem {
	m := &mem{context: c, memType: t, flags: flags, size: size, storage: &storage{size: size}}
	if dev := c.devices[0]; !dev.LazyAllocation {
		d.charge(m.storage, c, dev)
	}
	m.onDestroy = []func(){m.storage.free}
	d.register(memKind, m, &c.object)
	return m
}

// newView makes an object over part of a buffer, with flags inherited from it.
func (d *Driver) newView(parent *mem, t api.MemObjectType, flags api.MemFlags, offset, size int) *mem {
	parent.context.checkFlags(flags&^hostMemory, nil)
	require(flags&hostMemory == 0, clerrors.InvalidValue)
	require(offset >= 0 && size <= parent.size-offset, clerrors.InvalidValue)
	kernel, host := parent.flags&kernelAccess, parent.flags&hostAccess
	require(kernel&^api.MemReadWrite == 0 || flags&kernelAccess&^kernel == 0, clerrors.InvalidValue)
	require(host == 0 || flags&hostAccess&^(host|api.MemHostNoAccess) == 0, clerrors.InvalidValue)
	flags = cmp.Or(flags&kernelAccess, kernel) | cmp.Or(flags&hostAccess, host) | parent.flags&hostMemory

	m := &mem{context: parent.context, memType: t, flags: flags, storage: parent.storage, offset: parent.offset + offset, size: size, parent: parent, gl: parent.gl}
	if parent.host != nil {
		m.host = part(parent.host, offset, size)
	}
	d.register(memKind, m, &parent.object)
	return m
}

// CreateBuffer implements clCreateBuffer.
func (d *Driver) CreateBuffer(h api.Context, flags api.MemFlags, size int, host unsafe.Pointer) (_ api.Mem, err error) {
	defer d.leave(&err)
	d.enter("clCreateBuffer")
	c := d.context(h)
	c.checkFlags(flags, host)
	require(c.fits(size), clerrors.InvalidBufferSize)
	m := d.newMem(c, api.MemObjectBuffer, flags, size)
	if host != nil {
		copy(m.bytes(), bytesAt(host, size))
		m.host = when(flags&api.MemUseHostPtr != 0, bytesAt(host, size))
	}
	return api.Mem(m.handle), nil
}

// CreateSubBuffer implements clCreateSubBuffer.
func (d *Driver) CreateSubBuffer(h api.Mem, flags api.MemFlags, t api.BufferCreateType, info unsafe.Pointer) (_ api.Mem, err error) {
	defer d.leave(&err)
	d.enter("clCreateSubBuffer")
	parent := d.buffer(h)
	parent.context.platform.since("1.1")
	require(parent.parent == nil, clerrors.InvalidMemObject)
	require(t == api.BufferCreateTypeRegion && info != nil, clerrors.InvalidValue)
	region := (*api.BufferRegion)(info)
	require(region.Size > 0, clerrors.InvalidBufferSize)
	require(region.Origin%alignment == 0, clerrors.MisalignedSubBufferOffset)
	return api.Mem(d.newView(parent, api.MemObjectBuffer, flags, region.Origin, region.Size).handle), nil
}

// CreatePipe implements clCreatePipe. Kernels can be given a pipe, but cannot use it.
func (d *Driver) CreatePipe(h api.Context, flags api.MemFlags, packetSize, packets uint32, properties []api.PipeProperties) (_ api.Mem, err error) {
	defer d.leave(&err)
	d.enter("clCreatePipe")
	const only = api.MemReadWrite | api.MemHostNoAccess
	c := d.context(h)
	c.platform.since("2.0")
	require(c.any(func(dev *device) bool { return dev.Pipes }), clerrors.InvalidOperation)
	require(flags&^only == 0 && len(properties) == 0, clerrors.InvalidValue)
	size := int(min(uint64(packetSize)*uint64(packets), 1<<31-1))
	require(size > 0 && packetSize <= maxPacketSize, clerrors.InvalidPipeSize)
	require(c.fits(size), clerrors.MemObjectAllocationFailure)
	m := d.newMem(c, api.MemObjectPipe, only, size)
	m.packetSize = int(packetSize)
	return api.Mem(m.handle), nil
}

// GetPipeInfo implements clGetPipeInfo.
func (d *Driver) GetPipeInfo(h api.Mem, name api.PipeInfo, value []byte) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clGetPipeInfo")
	m := d.mem(h)
	require(m.memType == api.MemObjectPipe, clerrors.InvalidMemObject)
	return answer(value, map[api.PipeInfo]any{
		api.PipePacketSize: uint32(m.packetSize),
		api.PipeMaxPackets: uint32(m.size / m.packetSize),
	}[name])
}

// GetMemObjectInfo implements clGetMemObjectInfo.
func (d *Driver) GetMemObjectInfo(h api.Mem, name api.MemInfo, value []byte) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clGetMemObjectInfo")
	m := d.mem(h)
	var parent uintptr
	if m.parent != nil {
		parent = m.parent.handle
	}
	return answer(value, map[api.MemInfo]any{
		api.MemType:                m.memType,
		api.MemFlagsInfo:           m.flags,
		api.MemSize:                m.size,
		api.MemHostPtr:             uintptr(addressOf(m.host)),
		api.MemMapCount:            uint32(len(m.mappings)),
		api.MemReferenceCount:      m.count(),
		api.MemContext:             m.context.handle,
		api.MemAssociatedMemObject: parent,
		api.MemOffset:              m.offset,
	}[name])
}

// SetMemObjectDestructorCallback implements clSetMemObjectDestructorCallback.
func (d *Driver) SetMemObjectDestructorCallback(h api.Mem, fn func(api.Mem)) (err error) {
	defer d.leave(&err)
	d.enter("clSetMemObjectDestructorCallback")
	m := d.mem(h)
	m.context.platform.since("1.1")
	require(fn != nil, clerrors.InvalidValue)
	m.onDestroy = append(m.onDestroy, func() { d.later(func() { fn(h) }) })
	return nil
}
