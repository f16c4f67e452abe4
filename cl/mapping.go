package cl

import (
	"cmp"
	"unsafe"

	"github.com/opencl/opencl/api"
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

// A Mapping is device memory that the host can reach as a slice. Until Unmap,
// commands that use the buffer, its parent or its sub-buffers give an error,
// and the memory outlives its own
// Release. The garbage collector does not end a mapping; Close does.
type Mapping[T any] struct {
	own  ref
	data []T
	view *view
}

// A view is where the driver has mapped something.
type view struct {
	start                unsafe.Pointer
	size                 int
	rowPitch, slicePitch int
	unmapErr             error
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
	if m == nil || m.view == nil {
		return 0, 0
	}
	return m.view.rowPitch / sizeOf[T](), m.view.slicePitch / sizeOf[T]()
}

// Unmap gives the memory back to the device. It may be called more than once, and on nil.
func (m *Mapping[T]) Unmap() error {
	if m == nil || !m.own.release() {
		return nil
	}
	return m.own.ctx.locate(m.view.unmapErr)
}

// Map waits for the commands that use the buffer, and maps all of it.
func (b *Buffer[T]) Map(q *Queue, mode MapMode) (*Mapping[T], error) {
	return b.MapAt(q, mode, 0, b.Len())
}

// MapAt is [Buffer.Map] for n elements from offset.
func (b *Buffer[T]) MapAt(q *Queue, mode MapMode, offset, n int) (*Mapping[T], error) {
	return mapElements[T](q, b.self(), mode, offset, n, b.Len())
}

func mapElements[T any](q *Queue, r *resource, mode MapMode, offset, n, length int) (*Mapping[T], error) {
	if err := cmp.Or(q.usable(r, "buffer"), checkSpan("map", offset, n, length)); err != nil {
		return nil, q.locate(err)
	}
	return newMapping[T](q, r, mode, func(cmd *command, blocking bool, flags api.MapFlags, v *view) (err error) {
		if v.size = n * sizeOf[T](); n == 0 {
			return cmd.marker()
		}
		v.start, err = cmd.q.mapBytes(r.obj.mem, blocking, flags, offset*sizeOf[T](), v.size, cmd.wait, cmd.event())
		return cmd.step("map", err)
	})
}

func newMapping[T any](q *Queue, r *resource, mode MapMode, issue func(*command, bool, api.MapFlags, *view) error) (*Mapping[T], error) {
	flags, err := mode.flags(q.ctx.version)
	if err != nil {
		return nil, q.locate(err)
	}
	v := new(view)
	own, err := q.ctx.create(recipe{kind: "mapping", sliced: true, build: func() (func(), error) {
		return q.mapView(r, v, mode != MapRead, func(cmd *command, blocking bool) error { return issue(cmd, blocking, flags, v) })
	}})
	if err != nil {
		return nil, err
	}
	return &Mapping[T]{own, unsafe.Slice((*T)(v.start), v.size/sizeOf[T]()), v}, nil
}

// mapView maps r and returns how to unmap it. It holds r and the queue until then.
func (q *Queue) mapView(r *resource, v *view, write bool, issue func(cmd *command, blocking bool) error) (unmap func(), err error) {
	if err := q.hold("queue"); err != nil {
		return nil, err
	}
	defer q.drop()
	if err := r.hold(""); err != nil {
		return nil, err
	}
	defer r.drop()
	uses := []access{r.access(write)}
	cmd, err := q.begin(uses, nil)
	if err != nil {
		return nil, err
	}
	blocking := cmd.unblocked()
	cmd.evented = cmd.evented || !blocking
	if err := issue(cmd, blocking); err != nil {
		_, err = cmd.end(uses, err)
		return nil, err
	}
	inner, queue, obj := q.inner, q.obj, r.obj
	back := access{obj: obj, gen: r.gen, write: true, fetch: true, held: true}
	obj.mem.root.away = true
	obj.holdAgain()
	queue.holdAgain()
	unmap = func() {
		v.unmapErr = inner.unmapView(back, v)
		obj.drop()
		queue.drop()
	}
	if blocking {
		cmd.caughtUp()
		_, _ = cmd.end(uses, nil)
	} else if err := cmd.endAndWait(uses, nil); err != nil {
		unmap()
		return nil, err
	}
	return unmap, nil
}

func (q *queue) unmapView(back access, v *view) error {
	uses, s := []access{back}, back.obj.mem
	cmd, err := q.begin(nil, uses, nil)
	if err != nil {
		// The block may go back to the pool, and must not stay away for its next user.
		owner := s.root.lock()
		defer owner.mu.Unlock()
		s.root.away = false
		return err
	}
	s.root.away = false
	if v.size > 0 {
		idle := cmd.unblocked()
		if err = cmd.step("unmap", q.unmap(s, v.start, cmd.wait, cmd.event())); idle {
			cmd.caughtUp() // an unmap is too short to be worth an event in the next wait
		}
	}
	_, err = cmd.end(uses, err)
	return err
}

func (q *queue) mapBytes(s *storage, blocking bool, flags api.MapFlags, offset, size int, wait []api.Event, event *api.Event) (unsafe.Pointer, error) {
	if s.svm != nil {
		start := unsafe.Add(s.svm, offset)
		return start, q.drv.EnqueueSVMMap(q.handle, blocking, flags, start, size, wait, event)
	}
	return q.drv.EnqueueMapBuffer(q.handle, s.handle, blocking, flags, s.offset+offset, size, wait, event)
}

func (q *queue) unmap(s *storage, start unsafe.Pointer, wait []api.Event, event *api.Event) error {
	if s.svm != nil {
		return q.drv.EnqueueSVMUnmap(q.handle, start, wait, event)
	}
	return q.drv.EnqueueUnmapMemObject(q.handle, s.handle, start, wait, event)
}
