package cl

import (
	"reflect"

	"github.com/opencl/opencl/api"
)

// A Buffer is an array of T in device memory. T is a [Number], a vector, or an
// array or struct of those; it may hold no Go pointer, int, uint or bool.
// A Buffer is safe for concurrent use.
type Buffer[T any] struct {
	resource
	_ [0]*Buffer[T] // keeps a Go conversion from changing T; see View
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
	if err := c.engine.Allocate(&b.span, size, !o.noZero, o.tag, c.origin("buffer", o.tag)); err != nil {
		return nil, c.locate(err)
	}
	b.ctx = c
	return b, nil
}

func newBuffer[T any](r resource, err error) (*Buffer[T], error) {
	if err != nil {
		return nil, err
	}
	return &Buffer[T]{resource: r}, nil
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
//
// Only one buffer at a time can wrap the same memory. If an earlier one has been
// released, WrapSlice waits for its commands; if not, it returns an error.
func WrapSlice[T any](c *Context, data []T, opts ...MemoryOption) (*Buffer[T], error) {
	size, err := storageSize[T](c, len(data))
	if err != nil || size == 0 {
		return NewBuffer[T](c, len(data), opts...)
	}
	r := c.describe(recipe{kind: "buffer", tag: mergeOptions(opts).tag, size: size})
	return newBuffer[T](c.newResource(c.engine.Wrap(r, startOf(data))))
}

func (b *Buffer[T]) self() *resource {
	if b == nil {
		return &noResource
	}
	return &b.resource
}

func (*Buffer[T]) argument() (ParamKind, reflect.Type) { return ParamBuffer, reflect.TypeFor[T]() }

// Len returns the number of elements.
func (b *Buffer[T]) Len() int { return lengthOf[T](b.self()) }

// Release returns the buffer to the pool without waiting: commands that use it
// still run. It may be called more than once, on nil, and during other calls.
func (b *Buffer[T]) Release() { b.self().span.Release() }

// Driver returns the functions of the buffer's platform.
func (b *Buffer[T]) Driver() api.Driver { return b.self().ctx.Driver() }

// Handle returns the driver's handle, which is valid until Release, and is 0
// afterwards. The driver's buffer may be longer than this one.
//
// The library cannot see the commands that use a handle. So from now on the
// garbage collector leaves the buffer alone, and Release gives it back to the
// driver and not to the pool. [Queue.Native] has neither cost.
func (b *Buffer[T]) Handle() api.Mem { return b.self().expose().Mem }
