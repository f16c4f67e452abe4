package cl

import (
	"cmp"
	"runtime"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/internal/engine"
)

// A MapMode says what the host will do with mapped memory.
type MapMode int

const (
	// MapReadWrite shows the contents, and keeps the changes.
	MapReadWrite MapMode = iota
	// MapRead shows the contents, which must not be changed.
	MapRead
	// MapOverwrite saves fetching the contents: all of them will be replaced.
	MapOverwrite
)

func (m MapMode) flags(v Version) (api.MapFlags, error) {
	switch {
	case m == MapReadWrite:
		return api.MapRead | api.MapWrite, nil
	case m == MapRead:
		return api.MapRead, nil
	case m != MapOverwrite:
		return 0, invalidf("%d is not a map mode", m)
	case v.AtLeast(1, 2):
		return api.MapWriteInvalidateRegion, nil
	}
	return api.MapWrite, nil
}

// access returns what the host does to mapped memory, all of which the mapping may cover.
func (m MapMode) access(covers bool) engine.Access {
	switch m {
	case MapRead:
		return engine.Reads
	case MapOverwrite:
		return writing(covers)
	}
	return engine.Reads | engine.Writes
}

// A Mapping is device memory that the host can reach as a slice. Until Unmap,
// commands that use the buffer, its parent or its sub-buffers give an error, and
// the memory outlives its own Release. The garbage collector does not end a
// mapping; Close does.
type Mapping[T any] struct {
	own   ref
	data  []T
	inner *engine.Mapping
}

// Data returns the mapped memory, or nil after Unmap. The slice must not be
// used after Unmap or Close.
func (m *Mapping[T]) Data() []T {
	if m == nil || !m.own.live() {
		return nil
	}
	return m.data
}

// Pitch returns the elements from one row of a mapped image to the next, and
// from one slice or layer to the next.
func (m *Mapping[T]) Pitch() (row, slice int) {
	if m == nil || m.inner == nil {
		return 0, 0
	}
	return m.inner.RowPitch / sizeOf[T](), m.inner.SlicePitch / sizeOf[T]()
}

// Unmap gives the memory back to the device, once the transfers that were given
// its slice have ended. A buffer that wraps the slice keeps it mapped until that
// is released. Unmap does not wait. It may be called more than once, and on nil.
func (m *Mapping[T]) Unmap() error {
	if m == nil || !m.own.release() {
		return nil
	}
	return m.own.ctx.locate(m.inner.UnmapErr())
}

// Map waits for the commands that use the buffer, and maps all of it.
func (b *Buffer[T]) Map(q *Queue, mode MapMode) (*Mapping[T], error) {
	return b.MapAt(q, mode, 0, b.Len())
}

// MapAt is [Buffer.Map] for n elements from offset.
func (b *Buffer[T]) MapAt(q *Queue, mode MapMode, offset, n int) (*Mapping[T], error) {
	return mapElements[T](q, b.self(), mode, offset, n)
}

func mapElements[T any](q *Queue, r *resource, mode MapMode, offset, n int) (*Mapping[T], error) {
	if err := cmp.Or(q.usable(r, "buffer"), checkSpan("map", offset, n, lengthOf[T](r))); err != nil {
		return nil, q.locate(err)
	}
	flags, err := mode.flags(q.ctx.version)
	if err != nil {
		return nil, q.locate(err)
	}
	u := r.useAt(mode.access(true), offset*sizeOf[T](), n*sizeOf[T]())
	if n == 0 {
		return newMapping[T](q, u, nil)
	}
	return newMapping[T](q, u, engine.MapBytes(u.Use, flags))
}

func newMapping[T any](q *Queue, u use, op engine.MapOp) (*Mapping[T], error) {
	defer runtime.KeepAlive(u.of)
	id, m, err := q.inner.Map(q.ctx.describe(recipe{kind: "mapping", sliced: true}), u.Use, op)
	if err != nil {
		return nil, q.locate(err)
	}
	return &Mapping[T]{ref{id, q.ctx}, unsafe.Slice((*T)(m.Start), m.Size/sizeOf[T]()), m}, nil
}
