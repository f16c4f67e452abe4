package cl

import (
	"reflect"
	"runtime"

	"github.com/opencl/opencl/api"
)

// A Buffer is an array of T in device memory. T is a [Number], a vector, or an
// array or struct of those; it may hold no Go pointer, int, uint or bool.
// A Buffer is safe for concurrent use.
type Buffer[T any] struct {
	resource
	n int
}

// A MemoryOption changes how a buffer, an image or the like is allocated.
type MemoryOption struct {
	tag    string
	noZero bool
}

// NoZero skips the zeroing of memory that a kernel will overwrite. Until then
// its contents are arbitrary, and may be those of a released buffer.
func NoZero() MemoryOption { return MemoryOption{noZero: true} }

// Tag names an allocation in logs and leak reports. The pool prefers to reuse a
// block that had the same tag.
func Tag(name string) MemoryOption { return MemoryOption{tag: name} }

func mergeOptions(opts []MemoryOption) (all MemoryOption) {
	for _, o := range opts {
		all.noZero = all.noZero || o.noZero
		if o.tag != "" {
			all.tag = o.tag
		}
	}
	return all
}

// blank returns how many of an allocation's bytes are to be zeroed.
func (o MemoryOption) blank(size int) int {
	if o.noZero {
		return 0
	}
	return size
}

// NewBuffer returns a buffer of n zeros from the context's pool. The zeroing
// happens with the first command, and not at all if that overwrites the buffer.
func NewBuffer[T any](c *Context, n int, opts ...MemoryOption) (*Buffer[T], error) {
	return (&Buffer[T]{}).allocate(c, n, opts) // inlined, so that a short-lived Buffer stays on the stack
}

func (b *Buffer[T]) allocate(c *Context, n int, opts []MemoryOption) (*Buffer[T], error) {
	size, err := storageSize[T](c, n)
	if err != nil {
		return nil, err
	}
	o := mergeOptions(opts)
	r, err := c.allocate(size, o.tag)
	if err != nil {
		return nil, err
	}
	b.resource, b.n = resource{r, o.blank(size)}, n
	return b, nil
}

// Upload returns a new buffer that holds a copy of data.
func Upload[T any](q *Queue, data []T, opts ...MemoryOption) (*Buffer[T], error) {
	if q.Context() == nil {
		return nil, errNil("queue")
	}
	b, err := NewBuffer[T](q.Context(), len(data), mergeOptions(opts), NoZero())
	if err != nil {
		return nil, err
	}
	if err := b.Write(q, data); err != nil {
		b.Release()
		return nil, err
	}
	return b, nil
}

// WrapSlice returns a buffer over data itself (CL_MEM_USE_HOST_PTR), which saves
// a copy on devices that share the host's memory. data stays pinned until the
// driver has destroyed the buffer. Reach it only through [Buffer.Map] or
// transfers: a device may work on a copy.
func WrapSlice[T any](c *Context, data []T, opts ...MemoryOption) (*Buffer[T], error) {
	size, err := storageSize[T](c, len(data))
	if err != nil || size == 0 {
		return NewBuffer[T](c, len(data), opts...)
	}
	s, core, host := newStorage(), c.core, startOf(data)
	s.address = uintptr(host)
	r, err := c.create(recipe{kind: "buffer", tag: mergeOptions(opts).tag, size: size, mem: s, build: func() (_ func(), err error) {
		pin := new(runtime.Pinner)
		pin.Pin(host)
		if s.handle, err = core.createBuffer(api.MemUseHostPtr, size, host); err != nil {
			pin.Unpin()
			return nil, err
		}
		if core.drv.SetMemObjectDestructorCallback(s.handle, func(api.Mem) { pin.Unpin() }) == nil {
			return func() { core.releaseMem(s) }, nil
		}
		// With no word from the driver (1.0, Wine), the end of its last command has to do.
		return func() { core.whenIdle(&s.history, func() { core.releaseMem(s); pin.Unpin() }) }, nil
	}})
	if err != nil {
		return nil, err
	}
	return &Buffer[T]{resource{ref: r}, len(data)}, nil
}

func (b *Buffer[T]) self() *resource {
	if b == nil {
		return &noResource
	}
	return &b.resource
}

func (*Buffer[T]) argument() (ParamKind, reflect.Type) { return ParamBuffer, reflect.TypeFor[T]() }

// Len returns the number of elements.
func (b *Buffer[T]) Len() int {
	if b == nil {
		return 0
	}
	return b.n
}

// Release returns the buffer to the pool without waiting: commands that use it
// still run. It may be called more than once, on nil, and during other calls.
func (b *Buffer[T]) Release() { b.self().release() }

// Driver returns the functions of the buffer's platform.
func (b *Buffer[T]) Driver() api.Driver { return b.self().ctx.Driver() }

// Handle lends the driver's handle until Release, and is 0 afterwards. The
// driver's buffer may be longer than this one.
func (b *Buffer[T]) Handle() api.Mem { return b.self().lend().handle }
