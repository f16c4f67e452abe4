package cl

import (
	"cmp"
	"maps"
	"slices"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/memory"
)

// storage is the driver's side of a buffer, an image, a pipe, an SVM allocation
// or a sampler: of all that a kernel takes by handle.
type storage struct {
	root    *storage // the parent of a sub-buffer, and otherwise itself
	history          // in the root only

	handle  api.Mem // a sub-buffer has its root's
	sampler api.Sampler
	svm     unsafe.Pointer
	image   *imageLayout
	address uintptr // of the Go memory beneath, if any
	gl      bool

	// A sub-buffer has its place in the root, and the root's generation.
	region
	rootGen uint64
	parts   map[region]*part // in the root

	// A pooled block is one object for all of its users.
	obj   *object
	block *memory.Block[*storage]

	_ [cacheLine]byte
}

func newStorage() *storage {
	s := new(storage)
	s.root, s.reads = s, s.firstRead[:0]
	return s
}

func (o *object) errAway() error {
	if o.mem.root.gl {
		return invalidf("the %s is with OpenGL or mapped: call AcquireGL or Unmap before the device uses it", o.kind)
	}
	return invalidf("the %s is mapped, or shares its memory with one that is: call Unmap before the device uses it", o.kind)
}

// quiesce waits out a command that found the storage live just before its release.
func (s *storage) quiesce() {
	if q := s.root.lock(); q != nil {
		q.mu.Unlock()
	}
}

// releaseMem destroys storage that is a memory object. The driver keeps it for
// the commands that are already enqueued.
func (c *core) releaseMem(s *storage) {
	s.quiesce()
	if len(s.parts) == 0 {
		c.releaseHandle(s.handle)
		return
	}
	// In PoCL 7 a command on a buffer that has sub-buffers does not keep it alive.
	c.whenIdle(&s.history, func() {
		c.releaseParts(s, slices.Collect(maps.Keys(s.parts)))
		c.releaseHandle(s.handle)
	})
}

func (c *core) releaseHandle(mem api.Mem) { c.logFailure(c.drv.ReleaseMemObject(mem)) }

// createMem makes a memory object that does not come from the pool.
func (c *Context) createMem(r recipe, build func() (api.Mem, error)) (ref, error) {
	s := r.mem
	r.build = func() (destroy func(), err error) {
		core := c.core
		s.handle, err = build()
		return func() { core.releaseMem(s) }, err
	}
	return c.create(r)
}

// Memory is a [Buffer], an [Image], a [Pipe] or an [SVM] allocation.
type Memory interface {
	// Release gives the memory up without waiting: commands that use it still
	// run. It may be called more than once, on nil, and during other calls.
	Release()
	self() *resource
}

// A resource is what the user's value for a storage holds. Launch relies on its
// being that value's first field.
type resource struct {
	ref
	// blank is how many bytes of the root must be zeroed before their first use.
	blank int
}

// noResource stands for a nil pointer.
var noResource resource

func (r *resource) access(write bool) access {
	return access{obj: r.obj, gen: r.gen, keep: r.keep, blank: r.blank, write: write}
}

// usable checks that q may be given r, short of their being live.
func (q *Queue) usable(r *resource, kind string) error {
	if q == nil || q.obj == nil {
		return r.ctx.locate(errNil("queue"))
	}
	return q.locate(r.belongsTo(q.inner.ctx, kind))
}

// accesses returns a writing access to each of mems, and their handles.
func (q *Queue) accesses(mems []Memory) ([]access, []api.Mem, error) {
	var uses []access
	var handles []api.Mem
	for _, m := range mems {
		r := &noResource
		if m != nil {
			r = m.self()
		}
		if err := q.usable(r, "memory object"); err != nil {
			return nil, nil, err
		}
		uses = append(uses, r.access(true))
		if h := r.obj.mem.handle; h != 0 && !slices.Contains(handles, h) {
			handles = append(handles, h)
		}
	}
	return uses, handles, nil
}

// lend returns the storage for a caller who goes to the driver directly, and who
// must find it zeroed. It returns empty storage after Release.
func (r *resource) lend() *storage {
	if r.hold("") != nil {
		return new(storage)
	}
	defer r.drop()
	c, a, s := r.obj.ctx, r.access(true), r.obj.mem
	if !a.stillBlank() && s == s.root {
		return s
	}
	lent, err := c.prepareToLend(a)
	if err != nil {
		c.logFailure(err)
		return new(storage)
	}
	return lent
}

func (c *core) prepareToLend(a access) (*storage, error) {
	cmd, err := c.beginService(a)
	if err != nil {
		return nil, err
	}
	lent, err := cmd.argumentFor(a.obj.mem, nil)
	if p := a.obj.mem.root.parts[a.obj.mem.region]; p != nil {
		p.lentTo = ref{obj: a.obj, gen: a.gen}
	}
	_, err = cmd.end(nil, err)
	return lent, cmp.Or(err, cmd.q.finish())
}
