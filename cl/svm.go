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
	n    int
	fine bool
}

// NewSVM returns n zeros in coarse-grained shared memory, which the host
// reaches through [SVM.Map].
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
	feature, needs, flags := "shared virtual memory", api.DeviceSVMCoarseGrainBuffer, api.MemReadWrite
	if fine {
		feature, needs, flags = "fine-grained "+feature, api.DeviceSVMFineGrainBuffer, flags|api.MemSVMFineGrainBuffer
	}
	if err := c.require(feature, func(d *Device) bool { return d.info().SVM&needs != 0 }); err != nil {
		return nil, err
	}
	if err := c.checkAllocation(size); err != nil {
		return nil, err
	}
	s, core, blank := newStorage(), c.core, o.blank(size)
	r, err := c.create(recipe{kind: "SVM allocation", tag: o.tag, size: size, mem: s, sliced: fine, build: func() (_ func(), err error) {
		if s.svm, err = core.drv.SVMAlloc(core.handle, flags, max(size, 1), 0); err != nil {
			return nil, err
		}
		if fine {
			clear(unsafe.Slice((*byte)(s.svm), blank))
			blank = 0
		}
		// Unlike a memory object's release, this does not wait for commands.
		free := func() { core.logFailure(core.drv.SVMFree(core.handle, s.svm)) }
		return func() {
			core.pinned.remove(s.svm)
			core.whenIdle(&s.history, free)
		}, nil
	}})
	if err != nil {
		return nil, err
	}
	if fine {
		c.pinned.add(pinnedRange{uintptr(s.svm), size, r.obj, r.gen})
	}
	return &SVM[T]{resource{r, blank}, n, fine}, nil
}

// checkAllocation refuses a size that the driver would refuse with no reason given.
func (c *Context) checkAllocation(size int) error {
	for _, d := range c.devices {
		if limit := d.info().MaxAllocation; limit > 0 && int64(size) > limit {
			return c.locate(invalidf("%d bytes are more than the %d that %s allocates at once", size, limit, d.Name()))
		}
	}
	return nil
}

// Map waits for the commands that use the memory, and maps all of it.
func (s *SVM[T]) Map(q *Queue, mode MapMode) (*Mapping[T], error) {
	return mapElements[T](q, s.self(), mode, 0, s.Len(), s.Len())
}

// Data returns fine-grained memory as a slice, in which a kernel's writes show
// once it has been waited for. The slice must not be used after Release or
// Close. Data returns nil for coarse-grained or released memory.
func (s *SVM[T]) Data() []T {
	if !s.self().live() || !s.fine {
		return nil
	}
	return unsafe.Slice((*T)(s.obj.mem.svm), s.n)
}

func (s *SVM[T]) self() *resource {
	if s == nil {
		return &noResource
	}
	return &s.resource
}

func (*SVM[T]) argument() (ParamKind, reflect.Type) { return ParamBuffer, reflect.TypeFor[T]() }

// Len returns the number of elements.
func (s *SVM[T]) Len() int {
	if s == nil {
		return 0
	}
	return s.n
}

// Release frees the memory once the commands that use it have ended. It may be
// called more than once, on nil, and during other calls.
func (s *SVM[T]) Release() { s.self().release() }

// Driver returns the functions of the memory's platform.
func (s *SVM[T]) Driver() api.Driver { return s.self().ctx.Driver() }

// Handle lends the memory's address until Release, and is nil afterwards.
func (s *SVM[T]) Handle() unsafe.Pointer { return s.self().lend().svm }
