package cl

import (
	"runtime"

	"github.com/opencl/opencl/internal/engine"
)

// A ref is the part of a user's value that names one of the engine's objects, and
// keeps its context open. The zero ref stands for a nil pointer.
type ref struct {
	id  engine.Ref
	ctx *Context
}

var noRef ref

// A recipe says how to make one object.
type recipe struct {
	kind string
	tag  string
	size int // bytes of device memory
	// sliced says that the user reaches the memory through a plain slice, which may
	// well outlive the value that it came from.
	sliced bool
	build  func() (destroy func(), err error) // as for [engine.Context.Create]
}

// describe returns the engine's form of r.
func (c *Context) describe(r recipe) engine.Recipe {
	described := engine.Recipe{Kind: r.kind, Size: r.size, Origin: c.origin(r.kind, r.tag)}
	if r.sliced {
		described.Anchor = c
	}
	return described
}

// create makes an object, which lives until it is released, dropped or closed
// with the context.
func (c *Context) create(r recipe) (ref, error) {
	if c == nil || c.core == nil {
		return ref{}, errNil("context")
	}
	id, err := c.engine.Create(c.describe(r), r.build)
	return ref{id, c}, c.locate(err)
}

// release ends the user's reference, and reports whether this call was the one to do so.
func (r *ref) release() bool { return r.id.Release() }

func (r *ref) live() bool { return r.id.Live() }

// retain keeps the object from being destroyed until drop, whoever releases it
// meanwhile. kind names it if r is the zero ref.
func (r *ref) retain(kind string) error {
	if r.ctx == nil {
		return errNil(kind)
	}
	defer runtime.KeepAlive(r)
	return r.id.Retain()
}

func (r *ref) drop() {
	r.id.Drop()
	runtime.KeepAlive(r.ctx)
}

// expose notes that the user takes the object's handle, after which the garbage
// collector cannot tell whether it is in use. It reports whether the object is live.
func (r *ref) expose() bool {
	if r.retain("") != nil {
		return false
	}
	defer r.drop()
	r.id.Anchor(r.ctx)
	return true
}

// belongsTo checks that r names an object of c.
func (r *ref) belongsTo(c *core, kind string) error { return checkOwner(r.ctx, c, kind) }

func checkOwner(owner *Context, c *core, kind string) error {
	switch {
	case owner == nil:
		return errNil(kind)
	case owner.core != c:
		return invalidf("the %s belongs to another context", kind)
	}
	return nil
}

func errNil(kind string) error { return invalidf("the %s is nil", kind) }
