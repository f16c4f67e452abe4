package engine

import (
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/memory"
)

// Allocate sets s to a buffer from the pool. If zero is set, it reads as zeros.
//
// A block goes back to the pool with its history, which orders the next tenant's
// commands after the last one's. Held commands retain it, so no tenant ever
// waits for another's user event.
func (c *Context) Allocate(s *Span, size int, zero bool, tag, origin string) error {
	block, err := c.pool.Alloc(size, tag)
	if err != nil {
		err = c.reclaim(err, func() (err error) {
			block, err = c.pool.Alloc(size, tag)
			return err
		})
		if err != nil {
			return err
		}
	}
	m := block.Handle()
	if m.block == nil {
		m.block = block
	}
	if s.Ref, err = c.handOut(m.obj, origin); err == nil {
		s.cover(m, size, zero)
	}
	return err
}

func (m *Memory) recycle() {
	if m.exposed.Load() { // a raw command may have yet to use it
		m.block.Discard()
	} else {
		m.block.Unref()
	}
}

// PoolStats returns the pool's usage figures.
func (c *Context) PoolStats() memory.Stats { return c.pool.Stats() }

// TrimPool gives the oldest cached blocks back to the driver, until at most keep bytes are left.
func (c *Context) TrimPool(keep int64) {
	c.pool.Trim(keep)
	c.janitor.wait()
}

type poolBackend struct{ c *Context }

func (b poolBackend) Alloc(size int) (*Memory, error) {
	c := b.c
	if err := c.Enter(); err != nil {
		return nil, err
	}
	c.collectIfDue()
	m := newMemory(size)
	var err error
	if m.Mem, err = c.createBuffer(c.AllocationFlags(), size, nil); err != nil {
		c.Leave()
		return nil, err
	}
	m.obj = &Object{ctx: c, kind: "buffer", unused: m.recycle}
	c.register(m.obj, size)
	return m, nil
}

// AllocationFlags returns the flags that make a lack of memory an error of the
// call that creates a buffer or an image.
func (c *Context) AllocationFlags() api.MemFlags {
	if c.quirks.LateAllocationAborts() {
		return api.MemReadWrite | api.MemAllocHostPtr
	}
	return api.MemReadWrite
}

var touchWord uint32

func (b poolBackend) Touch(m *Memory) error {
	c := b.c
	if c.Devices[0].CPU {
		// The write would wait for a free core, that is, for any running kernel.
		return nil
	}
	q, err := c.serviceQueue()
	if err != nil {
		return err
	}
	c.touching.Lock()
	defer c.touching.Unlock()
	if err := c.Driver.EnqueueWriteBuffer(q.handle, m.Mem, true, 0, 4, unsafe.Pointer(&touchWord), nil, nil); err != nil {
		return err
	}
	return c.Driver.Finish(q.handle) // or the write might come after the user's; see recordWrite
}

func (b poolBackend) Free(m *Memory) {
	b.c.destroyMem(m)
	b.c.forget(m.obj)
}

func (c *Context) createBuffer(flags api.MemFlags, size int, host unsafe.Pointer) (api.Mem, error) {
	return c.Driver.CreateBuffer(c.Handle, api.MemReadWrite|flags, size, host)
}
