package cl

import (
	"math"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/memory"
)

// The pool keeps a share of the device's memory, and less of the host's.
const (
	poolShare       = 4
	maxPoolDiscrete = 8 << 30
	maxPoolShared   = 1 << 30
)

// WithPoolLimit caps the bytes of released buffers that are kept for reuse.
// The default is a quarter of the device's memory, up to 8 GiB on a discrete
// GPU and 1 GiB elsewhere. A limit of 0 keeps nothing.
func WithPoolLimit(bytes int64) Option {
	if bytes <= 0 {
		bytes = -1
	}
	return func(c *config) { c.poolLimit = bytes }
}

// PoolStats returns the usage figures of the pool that buffers come from.
func (c *Context) PoolStats() memory.Stats {
	if c == nil || c.core == nil {
		return memory.Stats{}
	}
	return c.pool.Stats()
}

// TrimPool gives the oldest released buffers back to the driver, until the pool
// keeps no more than keep bytes.
func (c *Context) TrimPool(keep int64) {
	if c != nil && c.core != nil {
		c.pool.Trim(keep)
	}
}

func newPool(c *core, cfg *config) *memory.Allocator[*storage] {
	limit, largest := int64(maxPoolDiscrete), int64(math.MaxInt)
	for _, d := range c.devices {
		info := d.info()
		if !d.discrete() {
			limit = min(limit, maxPoolShared)
		}
		if info.GlobalMemory > 0 {
			limit = min(limit, info.GlobalMemory/poolShare)
		}
		if info.MaxAllocation > 0 {
			largest = min(largest, info.MaxAllocation)
		}
	}
	if cfg.poolLimit != 0 {
		limit = cfg.poolLimit
	}
	// A kernel is given the whole block, which a constant pointer may not exceed.
	constant := int(min(c.devices[0].info().ConstantMemory, largest))
	return memory.New(poolBackend{c}, memory.Config{MaxCached: limit, MaxBlock: int(largest), Boundary: constant, Logger: cfg.logger})
}

// allocate takes a block from the pool.
func (c *Context) allocate(size int, tag string) (ref, error) {
	block, err := c.pool.Alloc(size, tag)
	if err != nil {
		err = c.reclaim(err, func() (err error) {
			block, err = c.pool.Alloc(size, tag)
			return err
		})
		if err != nil {
			return ref{}, c.locate(err)
		}
	}
	s := block.Handle()
	if s.block == nil {
		s.block = block
	}
	return c.handOut(s.obj, tag)
}

// recycle returns a released block to the pool. Its history goes with it, which
// orders the next user's commands after the last one's.
func (s *storage) recycle() {
	if c := s.obj.ctx; c.gates.Load() > 0 {
		// Those may be waiting for a user event, and the next user must not.
		c.whenIdle(&s.history, s.block.Unref)
		return
	}
	s.block.Unref()
}

type poolBackend struct{ c *core }

func (b poolBackend) Alloc(size int) (*storage, error) {
	if err := b.c.admit(); err != nil {
		return nil, err
	}
	b.c.collectIfDue()
	s := newStorage()
	var err error
	if s.handle, err = b.c.createBuffer(0, size, nil); err != nil {
		b.c.busy.Done()
		return nil, err
	}
	s.obj = &object{ctx: b.c, kind: "buffer", mem: s, unheld: s.recycle}
	b.c.register(s.obj, size)
	return s, nil
}

var touchWord uint32

func (b poolBackend) Touch(s *storage) error {
	if b.c.devices[0].Type()&CPU != 0 {
		// No CPU driver allocates late, and the write would wait for a free
		// core, that is, until any running kernel has ended.
		return nil
	}
	q, err := b.c.service()
	if err != nil {
		return err
	}
	return q.move(span{s.handle, 0, 4, unsafe.Pointer(&touchWord), true}, true, nil, nil)
}

func (b poolBackend) Free(s *storage) {
	b.c.releaseMem(s)
	b.c.forget(s.obj)
}

func (c *core) createBuffer(flags api.MemFlags, size int, host unsafe.Pointer) (api.Mem, error) {
	return c.drv.CreateBuffer(c.handle, api.MemReadWrite|flags, size, host)
}
