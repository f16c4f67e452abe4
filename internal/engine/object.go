package engine

import (
	"runtime"
	"sync/atomic"
	"weak"
)

// An Object is the lifetime of one thing that a context made.
//
// Its state packs a generation above a count of references. The generation is odd
// while a user has the object, and that user counts as one reference; Release
// makes it even. A pooled block has one user after another, and the generation
// is how a stale [Ref] is told from the current one.
//
// Nothing that is reachable from an Object may point to the value that its user
// holds, or that could never be collected. The anchor is the exception.
type Object struct {
	state atomic.Uint64
	ctx   *Context
	kind  string
	// unused runs when the last reference goes, with nothing locked. It must not
	// wait for the device.
	unused func()

	weight  int64 // counts towards the next collection
	spare   *keeper
	watched atomic.Pointer[weak.Pointer[keeper]]
	cleanup runtime.Cleanup
	anchor  atomic.Pointer[any]      // see Recipe.Anchor
	origin  atomic.Pointer[string]   // see Recipe.Origin
	exposed atomic.Pointer[Argument] // what Span.Expose has returned
}

const (
	countBits      = 28
	countMask      = 1<<countBits - 1
	nextGeneration = 1 << countBits
)

// A keeper is reachable only through the user's value, so that its collection
// shows that the user has dropped the object. Release hands it on to the next
// user of a pooled block, since a new cleanup costs more than the rest of an
// allocation.
type keeper struct{ _ *byte } // the pointer keeps it out of the tiny allocator

// An ID names one generation of an object, and does not keep it from being collected.
type ID struct {
	obj *Object
	gen uint64
}

// A Ref is the part of a user's value that names an object. Once no copy of it is
// reachable, the object is released. The zero Ref names nothing.
type Ref struct {
	ID
	keep *keeper // only the call that releases the object may touch this
}

// handOut starts a generation of an unused object.
func (o *Object) handOut() Ref {
	keep := o.spare
	o.spare = nil
	if keep == nil && o.anchor.Load() == nil {
		keep = o.watch()
	}
	return Ref{ID{o, o.state.Add(nextGeneration+1) >> countBits}, keep}
}

func (o *Object) watch() *keeper {
	keep := new(keeper)
	w := weak.Make(keep)
	o.watched.Store(&w)
	// Releasing may wait for a lock, which would stall the process's other cleanups.
	o.cleanup = runtime.AddCleanup(keep, func(o *Object) { go o.releaseIfDropped() }, o)
	return keep
}

func (o *Object) generation() uint64 { return o.state.Load() >> countBits }

// advance adds delta to the state unless the generation has ended.
func (id ID) advance(delta uint64) bool {
	for {
		s := id.obj.state.Load()
		if s>>countBits != id.gen {
			return false
		}
		if id.obj.state.CompareAndSwap(s, s+delta) {
			return true
		}
	}
}

// Valid reports whether id names an object, released or not.
func (id ID) Valid() bool { return id.obj != nil }

// Live reports whether the object is still the user's. It may cease to be at
// once, unless the caller has a lock that the object's destruction takes.
func (id ID) Live() bool { return id.obj != nil && id.obj.generation() == id.gen }

// Kind returns the word for a valid object in errors, such as "buffer".
func (id ID) Kind() string { return id.obj.kind }

// Retain keeps a valid object from being destroyed until Drop, whoever releases
// it meanwhile. It fails if the object has been released.
func (id ID) Retain() error {
	if !id.advance(1) {
		return Released(id.obj.kind)
	}
	return nil
}

// RetainAgain is Retain for a caller who has retained the object already.
func (id ID) RetainAgain() { id.obj.state.Add(1) }

// Drop undoes one Retain.
func (id ID) Drop() {
	if id.obj.state.Add(^uint64(0))&countMask == 0 {
		id.obj.unused()
	}
}

// dropLater is Drop for a caller who has locked something.
func (id ID) dropLater() {
	if id.obj.state.Add(^uint64(0))&countMask == 0 {
		id.obj.ctx.busy.Go(id.obj.unused)
	}
}

// Anchor keeps the garbage collector from releasing a retained object; see [Recipe.Anchor].
func (id ID) Anchor(context any) {
	if id.obj.anchor.Load() == nil {
		anchor := context
		id.obj.anchor.Store(&anchor)
	}
}

// Unreported leaves an object that the library made for itself out of the leak report.
func (id ID) Unreported() { id.obj.origin.Store(nil) }

// Release ends the user's reference, and reports whether this call was the one to do so.
func (r *Ref) Release() bool {
	o := r.obj
	switch {
	case o == nil:
		return false
	case o.state.CompareAndSwap(r.gen<<countBits|1, (r.gen+1)<<countBits): // the only reference, as is usual
		o.spare, r.keep = r.keep, nil
		o.unused()
	case r.advance(nextGeneration):
		o.spare, r.keep = r.keep, nil
		r.Drop()
	default:
		return false
	}
	return true
}

// revoke releases a generation on behalf of a user who has not.
func (o *Object) revoke(gen uint64) bool {
	id := ID{o, gen}
	if gen%2 == 0 || !id.advance(nextGeneration) {
		return false
	}
	o.ctx.noteLeak(o.origin.Load())
	id.Drop()
	return true
}

func (o *Object) releaseIfDropped() {
	gen := o.generation() // first, so that the keeper seen is no older
	if w := o.watched.Load(); w != nil && w.Value() == nil && o.anchor.Load() == nil && o.revoke(gen) {
		o.ctx.collected.Add(1)
	}
}
