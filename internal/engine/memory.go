package engine

import (
	"sync/atomic"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/memory"
)

// An Argument is what a kernel is given by handle. One of its fields is set.
// Drivers recycle handles, so compare the addresses of Arguments and not their values.
type Argument struct {
	Mem     api.Mem
	Sampler api.Sampler
	SVM     unsafe.Pointer
}

// Memory is the driver's side of a buffer, an image, a pipe, an SVM allocation or a sampler.
type Memory struct {
	Argument
	history *history // own, unless the same bytes are another Memory's too
	base    int      // where it starts in the bytes that history describes

	Size    int               // in the driver, which may be more than a tenant has asked for
	Address uintptr           // of the wrapped slice, if any
	GL      bool              // it came from OpenGL
	zero    func(*Step) error // for an image, which has no bytes to fill
	exposed atomic.Bool       // raw commands may use it
	parts   map[region]*part  // guarded like history
	obj     *Object           // a pooled block is one object for all of its tenants
	block   *memory.Block[*Memory]

	own history
	_   [CacheLine]byte
}

// CacheLine is how far apart to keep what different goroutines write.
const CacheLine = 128

func newMemory(size int) *Memory {
	m := &Memory{Size: size}
	m.history, m.own.reads = &m.own, m.own.firstRead[:0]
	return m
}

// A region is a run of bytes.
type region struct{ offset, size int }

func (r region) end() int { return r.offset + r.size }

func (r region) overlaps(other region) bool {
	return max(r.offset, other.offset) < min(r.end(), other.end())
}

// A tenancy is one tenant's claim on a Memory.
type tenancy struct {
	tenant uint64 // the generation of its object
	extent int    // the bytes that it has asked for
	zeros  bool   // they are to read as zeros
}

// A Span is the memory that one value of the user's names: an allocation, or
// some bytes of one. An image or a pipe counts as a single byte.
type Span struct {
	Ref
	Memory       *Memory
	Offset, Size int
	tenancy
}

// cover makes s, whose Ref is new, the whole of a tenancy.
func (s *Span) cover(m *Memory, size int, zero bool) {
	s.Memory, s.Size, s.tenancy = m, size, tenancy{s.gen, size, zero}
}

// SameAllocation is false for a released span whose block has gone to the other.
func (s *Span) SameAllocation(other *Span) bool {
	return s.Memory == other.Memory && s.tenant == other.tenant
}

// Sub returns size bytes from offset as a span of their own, which keeps s's
// memory alive. The caller has retained s.
func (s *Span) Sub(r Recipe, offset, size int) (Span, error) {
	parent := s.ID
	ref, err := parent.obj.ctx.Create(r, func() (func(), error) {
		parent.RetainAgain()
		return parent.Drop, nil
	})
	return Span{ref, s.Memory, s.Offset + offset, size, s.tenancy}, err
}

// A MemObject describes a memory object that does not come from the pool.
type MemObject struct {
	// Create returns the driver's object and, if it is a buffer, its size.
	Create  func() (mem api.Mem, size int, err error)
	Opaque  bool                       // an image or a pipe
	Zero    func(*Step, api.Mem) error // makes a new image read as zeros, or is nil
	GL      bool                       // it stays with OpenGL until it is acquired
	Foreign bool                       // raw commands may use it
}

// NewMemObject returns the span of a memory object, and releases that in the end.
func (c *Context) NewMemObject(r Recipe, o MemObject) (s Span, err error) {
	m := newMemory(r.Size)
	m.GL, m.own.away = o.GL, o.GL
	if zero := o.Zero; zero != nil {
		m.zero = func(step *Step) error { return zero(step, m.Mem) }
	}
	var size int
	var tenant uint64
	s.Ref, err = c.Create(r, func() (_ func(), err error) {
		if m.Mem, size, err = o.Create(); err == nil && o.Foreign {
			m.exposed.Store(true)
			m.history, tenant = c.aliases.join(m, tenant)
			// It stays in the index meanwhile, in case it is adopted again.
			return func() { c.whenIdle(m, func() { c.destroyMem(m) }) }, nil
		}
		return func() { c.destroyMem(m) }, err
	})
	if m.Size = max(m.Size, size); o.Opaque {
		size = 1
	}
	if s.cover(m, size, o.Zero != nil); o.Foreign {
		s.tenant = tenant
	}
	return s, err
}

// NewSampler returns the span of the sampler that create makes.
func (c *Context) NewSampler(r Recipe, create func() (api.Sampler, error)) (s Span, err error) {
	m := newMemory(0)
	s.Ref, err = c.Create(r, func() (_ func(), err error) {
		m.Sampler, err = create()
		// Not every driver keeps a sampler for the commands that use it.
		release := func() { c.LogFailure(c.Driver.ReleaseSampler(m.Sampler)) }
		return func() { c.whenIdle(m, release) }, err
	})
	s.cover(m, 0, false)
	return s, err
}

// NewSVM returns r.Size bytes of shared virtual memory.
func (c *Context) NewSVM(r Recipe, fine, zero bool) (s Span, err error) {
	m, flags := newMemory(r.Size), api.MemReadWrite
	if fine {
		flags |= api.MemSVMFineGrainBuffer
	}
	host := &hostMemory{svm: m}
	s.Ref, err = c.Create(r, func() (_ func(), err error) {
		if m.SVM, err = c.Driver.SVMAlloc(c.Handle, flags, max(m.Size, 1), 0); err != nil {
			return nil, err
		}
		if fine {
			if zero {
				clear(unsafe.Slice((*byte)(m.SVM), m.Size))
			}
			c.host.allocations.add(m.SVM, m.Size, host)
		}
		// Unlike the release of a memory object, this does not wait for commands.
		free := func() { c.free(func() error { return c.Driver.SVMFree(c.Handle, m.SVM) }) }
		return func() {
			c.host.allocations.remove(uintptr(m.SVM), host)
			host.whenReturned(c, func() { c.whenIdle(m, free) })
		}, nil
	})
	s.cover(m, m.Size, zero && !fine)
	host.setOwner(s.ID)
	return s, err
}

// destroyMem releases a memory object. The driver keeps it for the commands that are sent.
func (c *Context) destroyMem(m *Memory) {
	// Locking the owner waits out a command that found the memory live just before its release.
	if q := m.history.lock(); q != nil {
		if !m.history.idle() {
			q.load += int64(m.Size)
		}
		q.mu.Unlock()
	}
	if m.exposed.Load() {
		c.aliases.leave(m)
	}
	if len(m.parts) == 0 {
		c.releaseMem(m.Mem)
		return
	}
	c.whenIdle(m, func() { c.destroyWithParts(m) })
}

// Expose returns the handle of s for a caller who goes to the driver directly.
// From then on the memory is neither collected nor given to another tenant. The
// caller has retained s. anchor is as for [Recipe.Anchor].
func (s *Span) Expose(anchor any) (*Argument, error) {
	if arg := s.obj.exposed.Load(); arg != nil {
		return arg, nil
	}
	c, m := s.obj.ctx, s.Memory
	s.Anchor(anchor)
	m.exposed.Store(true)
	q, err := c.serviceQueue()
	if err != nil {
		return nil, err
	}
	uses := []Use{s.UseAt(ByHandle, 0, s.Size)}
	q.lockFor(uses)
	h := m.history
	// Nothing orders a raw command after the last tenant's, or after the zeroing.
	for wait := h.tenant != s.tenant || h.blank; wait || partsAreBusy(uses); wait = false {
		q.unlockAll()
		c.awaitParts(uses)
		q.lockFor(uses)
	}
	h.moveIn(s.tenancy)
	before := q.seq
	if err = q.zero(uses); err == nil {
		err = c.makeParts(uses)
	}
	var arg *Argument
	if err == nil {
		arg = uses[0].expose()
	}
	zeroed := q.seq != before
	q.unlockAll()
	if err == nil && zeroed {
		err = q.Finish()
	}
	if err != nil {
		return nil, err
	}
	if m.Mem != 0 {
		c.aliases.join(m, s.tenant)
	}
	s.obj.exposed.Store(arg)
	return arg, nil
}
