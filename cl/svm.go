package cl

import (
	"reflect"
	"unsafe"

	"github.com/opencl/opencl/api"
)

// SVM is an array of T in shared virtual memory, which has the same address on
// the host and on the device. A kernel takes it in place of a buffer. It is
// safe for concurrent use.
type SVM[T any] struct {
	resource
	_    [0]*T // keeps a Go conversion from changing T
	fine bool
}

// NewSVM returns n zeros in coarse-grained shared memory, which the host
// reaches through [SVM.Map] and transfers.
func NewSVM[T any](c *Context, n int, opts ...MemoryOption) (*SVM[T], error) {
	return newSVM[T](c, n, mergeOptions(opts), false)
}

// NewFineSVM returns n zeros in fine-grained shared memory, which the host
// reaches through [SVM.Data] with no mapping. The garbage collector cannot tell
// whether Data is still in use, so only Release and Close free it.
func NewFineSVM[T any](c *Context, n int, opts ...MemoryOption) (*SVM[T], error) {
	return newSVM[T](c, n, mergeOptions(opts), true)
}

func newSVM[T any](c *Context, n int, o MemoryOption, fine bool) (*SVM[T], error) {
	size, err := storageSize[T](c, n)
	if err != nil {
		return nil, err
	}
	feature, needs := "shared virtual memory", api.DeviceSVMCoarseGrainBuffer
	if fine {
		feature, needs = "fine-grained "+feature, api.DeviceSVMFineGrainBuffer
	}
	if err := c.require(feature, func(d *Device) bool { return d.info().SVM&needs != 0 }); err != nil {
		return nil, err
	}
	described := c.describe(recipe{kind: "SVM allocation", tag: o.tag, size: size, sliced: fine})
	r, err := c.newResource(c.engine.NewSVM(described, fine, !o.noZero))
	if err != nil {
		return nil, err
	}
	return &SVM[T]{resource: r, fine: fine}, nil
}

// Map waits for the commands that use the memory, and maps all of it.
func (s *SVM[T]) Map(q *Queue, mode MapMode) (*Mapping[T], error) {
	return s.MapAt(q, mode, 0, s.Len())
}

// MapAt is [SVM.Map] for n elements from offset.
func (s *SVM[T]) MapAt(q *Queue, mode MapMode, offset, n int) (*Mapping[T], error) {
	return mapElements[T](q, s.self(), mode, offset, n)
}

// Data returns fine-grained memory as a slice, in which a kernel's writes show
// once it has been waited for. The slice must not be used after Release or
// Close. Data returns nil for coarse-grained or released memory.
func (s *SVM[T]) Data() []T {
	if !s.self().span.Live() || !s.fine {
		return nil
	}
	return unsafe.Slice((*T)(s.span.Memory.SVM), s.Len())
}

func (s *SVM[T]) self() *resource {
	if s == nil {
		return &noResource
	}
	return &s.resource
}

func (*SVM[T]) argument() (ParamKind, reflect.Type) { return ParamBuffer, reflect.TypeFor[T]() }

// Len returns the number of elements.
func (s *SVM[T]) Len() int { return lengthOf[T](s.self()) }

// Release frees the memory once the commands that use it have ended. It may be
// called more than once, on nil, and during other calls.
func (s *SVM[T]) Release() { s.self().span.Release() }

// Driver returns the functions of the memory's platform.
func (s *SVM[T]) Driver() api.Driver { return s.self().ctx.Driver() }

// Handle returns the memory's address, which is valid until Release, and is nil
// afterwards. From now on the garbage collector leaves the memory alone.
func (s *SVM[T]) Handle() unsafe.Pointer { return s.self().expose().SVM }
