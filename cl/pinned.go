package cl

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/opencl/opencl/api"
)

// Pinned is host memory that a discrete GPU copies from and to at full speed,
// with no work for the CPU. Pass its Data, or any part of that, to a transfer.
// It is slow to allocate, so keep and reuse it.
//
// The garbage collector cannot tell whether Data is still in use, so only
// Release and the context's Close free it.
type Pinned[T any] struct {
	own  ref
	data []T
}

// NewPinned returns n zeros in pinned host memory.
func NewPinned[T any](c *Context, n int, opts ...MemoryOption) (*Pinned[T], error) {
	size, err := storageSize[T](c, n)
	if err != nil {
		return nil, err
	}
	o, core := mergeOptions(opts), c.core
	var data []T
	r, err := c.create(recipe{kind: "pinned slice", tag: o.tag, sliced: true, build: func() (func(), error) {
		m, err := core.pinHostMemory(max(size, 1))
		if err != nil {
			return nil, err
		}
		if data = unsafe.Slice((*T)(m.start), n); !o.noZero {
			clear(data)
		}
		return func() {
			core.pinned.remove(m.start)
			core.unpinHostMemory(m)
		}, nil
	}})
	if err != nil {
		return nil, err
	}
	c.pinned.add(pinnedRange{uintptr(startOf(data)), size, r.obj, r.gen})
	return &Pinned[T]{r, data}, nil
}

// Data returns the memory, or nil once it is released. The slice must not be
// used after Release or Close.
func (p *Pinned[T]) Data() []T {
	if p == nil || !p.own.live() {
		return nil
	}
	return p.data
}

// Release frees the memory once the transfers that use it have ended. It may be
// called more than once, and on nil.
func (p *Pinned[T]) Release() {
	if p != nil {
		p.own.release()
	}
}

// hostMemory is a buffer that the driver has allocated on the host, kept mapped.
type hostMemory struct {
	s     *storage
	start unsafe.Pointer
	q     *queue
}

func (c *core) pinHostMemory(size int) (m hostMemory, err error) {
	if m.q, err = c.service(); err != nil {
		return m, err
	}
	m.s = newStorage()
	if m.s.handle, err = c.createBuffer(api.MemAllocHostPtr, size, nil); err != nil {
		return m, err
	}
	if m.start, err = m.q.mapBytes(m.s, true, api.MapRead|api.MapWrite, 0, size, nil, nil); err != nil {
		c.releaseMem(m.s)
	}
	return m, err
}

func (c *core) unpinHostMemory(m hostMemory) {
	c.logFailure(cmp.Or(m.q.unmap(m.s, m.start, nil, nil), m.q.submit()))
	c.releaseMem(m.s)
}

// A pinnedIndex finds the Pinned or fine-grained SVM that a slice is part of.
type pinnedIndex struct {
	used   atomic.Bool
	mu     sync.RWMutex
	ranges []pinnedRange // by address
}

type pinnedRange struct {
	start uintptr
	size  int
	obj   *object
	gen   uint64
}

func (x *pinnedIndex) search(address uintptr) (int, bool) {
	return slices.BinarySearchFunc(x.ranges, address, func(r pinnedRange, address uintptr) int {
		if address >= r.start && address-r.start < uintptr(r.size) {
			return 0
		}
		return cmp.Compare(r.start, address)
	})
}

func (x *pinnedIndex) add(r pinnedRange) {
	x.mu.Lock()
	defer x.mu.Unlock()
	i, _ := x.search(r.start)
	x.ranges = slices.Insert(x.ranges, i, r)
	x.used.Store(true)
}

func (x *pinnedIndex) remove(start unsafe.Pointer) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if i, ok := x.search(uintptr(start)); ok {
		x.ranges = slices.Delete(x.ranges, i, i+1)
	}
}

// hold returns the object around host, held, or nil if there is none.
func (x *pinnedIndex) hold(host unsafe.Pointer) *object {
	if !x.used.Load() {
		return nil
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	if i, ok := x.search(uintptr(host)); ok && x.ranges[i].obj.advance(x.ranges[i].gen, 1) {
		return x.ranges[i].obj
	}
	return nil
}
