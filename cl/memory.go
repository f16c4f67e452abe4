package cl

import (
	"runtime"

	"github.com/opencl/opencl/internal/engine"
)

// Memory is a [Buffer], an [Image], a [Pipe] or an [SVM] allocation.
type Memory interface {
	// Release gives the memory up without waiting: commands that use it still
	// run. It may be called more than once, on nil, and during other calls.
	Release()
	self() *resource
}

// A resource is what a user's value holds for anything that a kernel takes by
// handle. Launch relies on its being that value's first field.
type resource struct {
	span  engine.Span
	ctx   *Context
	image *imageLayout // of an image
}

// noResource stands for a nil pointer.
var noResource resource

func resourceOf(m Memory) *resource {
	if m == nil {
		return &noResource
	}
	return m.self()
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

// newResource takes what one of the engine's constructors has returned.
func (c *Context) newResource(span engine.Span, err error) (resource, error) {
	return resource{span: span, ctx: c}, c.locate(err)
}

// newMemObject makes a memory object that does not come from the pool.
func (c *Context) newMemObject(r recipe, o engine.MemObject) (resource, error) {
	return c.newResource(c.engine.NewMemObject(c.describe(r), o))
}

// usable checks that q may be given r, short of their being live.
func (q *Queue) usable(r *resource, kind string) error {
	if q.Context() == nil {
		return r.ctx.locate(errNil("queue"))
	}
	return q.locate(checkOwner(r.ctx, q.ctx.core, kind))
}

// whileRetained runs fn unless r has been released, and keeps it from being destroyed meanwhile.
func (r *resource) whileRetained(kind string, fn func() error) error {
	if r.ctx == nil {
		return errNil(kind)
	}
	if err := r.span.Retain(); err != nil {
		return r.ctx.locate(err)
	}
	defer runtime.KeepAlive(r)
	defer r.span.Drop()
	return r.ctx.locate(fn())
}

// expose returns the handles for a caller who goes to the driver directly. They
// are zero after Release, and if the driver fails.
func (r *resource) expose() (handles engine.Argument) {
	_ = r.whileRetained("", func() error {
		arg, err := r.span.Expose(r.ctx)
		if r.ctx.engine.LogFailure(err); err == nil {
			handles = *arg
		}
		return nil
	})
	return handles
}
