package cl

import (
	"runtime"
	"sync/atomic"
	"weak"
)

// An object is the lifetime of one thing that a context made.
//
// Its state packs a generation above a count of holds. The generation is odd
// while a user has the object, and that user counts as one hold; Release makes
// it even. A pooled block is lent again and again, and the generation is how a
// stale Buffer is told from the current one.
//
// But for keeps, nothing reachable from an object points to the types that users hold
// (Context, Queue, Buffer and so on), or they could never be collected.
type object struct {
	state atomic.Uint64
	ctx   *core
	mem   *storage // set if the object can be a kernel argument
	kind  string
	// unheld runs when the last hold goes, never under a queue's lock. It must
	// not wait for the device.
	unheld func()

	weight  int64    // counts towards the next collection
	keeps   *Context // see recipe.sliced
	spare   *keeper
	watched atomic.Pointer[weak.Pointer[keeper]]
	cleanup runtime.Cleanup
	origin  atomic.Pointer[string] // debug mode only
}

const (
	holdBits   = 24
	holdMask   = 1<<holdBits - 1
	generation = 1 << holdBits
)

// A keeper is reachable only through the user's value, so that its collection
// shows that the user has dropped the object. Release hands it back for the
// next user of a pooled block, since a new cleanup costs more than the rest of
// an allocation.
type keeper struct{ _ *byte } // the pointer keeps it out of the tiny allocator

// A ref is the part of a user's value that names an object. It never changes,
// and the zero ref stands for a nil pointer.
type ref struct {
	obj  *object
	gen  uint64
	keep *keeper
	ctx  *Context
}

// lend starts a generation of an unheld object.
func (o *object) lend(c *Context) ref {
	keep := o.spare
	o.spare = nil
	if keep == nil && o.keeps == nil {
		keep = o.watch()
	}
	return ref{o, o.state.Add(generation+1) >> holdBits, keep, c}
}

func (o *object) watch() *keeper {
	keep := new(keeper)
	w := weak.Make(keep)
	o.watched.Store(&w)
	// Releasing may wait for a lock, which would stall the process's other cleanups.
	o.cleanup = runtime.AddCleanup(keep, func(o *object) { go o.releaseIfDropped() }, o)
	return keep
}

func (o *object) live(gen uint64) bool { return o.state.Load()>>holdBits == gen }

// advance adds delta to the state unless generation gen has ended.
func (o *object) advance(gen, delta uint64) bool {
	for {
		s := o.state.Load()
		if s>>holdBits != gen {
			return false
		}
		if o.state.CompareAndSwap(s, s+delta) {
			return true
		}
	}
}

// holdAgain adds a hold to the caller's own.
func (o *object) holdAgain() { o.state.Add(1) }

// drop gives up one hold.
func (o *object) drop() {
	if o.state.Add(^uint64(0))&holdMask == 0 {
		o.unheld()
	}
}

// dropLater is drop for a caller who may have locked a queue.
func (o *object) dropLater() {
	if o.state.Add(^uint64(0))&holdMask == 0 {
		o.ctx.busy.Go(o.unheld)
	}
}

// revoke releases generation gen on behalf of a user who has not.
func (o *object) revoke(gen uint64) bool {
	if gen%2 == 0 || !o.advance(gen, generation) {
		return false
	}
	o.ctx.noteLeak(o.origin.Load())
	o.drop()
	return true
}

func (o *object) releaseIfDropped() {
	gen := o.state.Load() >> holdBits // first, so that the keeper seen is no older
	if w := o.watched.Load(); w != nil && w.Value() == nil && o.revoke(gen) {
		o.ctx.collected.Add(1)
	}
}

// release ends the user's hold, and reports whether this call was the one to do so.
func (r *ref) release() bool {
	o := r.obj
	switch {
	case o == nil:
		return false
	case o.state.CompareAndSwap(r.gen<<holdBits|1, (r.gen+1)<<holdBits): // the only hold, as is usual
		o.spare = r.keep
		o.unheld()
	case o.advance(r.gen, generation):
		o.spare = r.keep
		o.drop()
	default:
		return false
	}
	return true
}

// live reports whether the object is still the user's. It may cease to be at
// once, unless the caller has a lock that the object's destruction takes.
func (r *ref) live() bool { return r.obj != nil && r.obj.live(r.gen) }

// hold keeps the object from being destroyed until drop, whoever releases it
// meanwhile. kind names it if r is the zero ref.
func (r *ref) hold(kind string) error {
	if r.obj == nil {
		return errNil(kind)
	}
	ok := r.obj.advance(r.gen, 1)
	runtime.KeepAlive(r.keep)
	if !ok {
		return released(r.obj.kind)
	}
	return nil
}

func (r *ref) drop() {
	r.obj.drop()
	runtime.KeepAlive(r.ctx)
}

// belongsTo checks that r names an object of c.
func (r *ref) belongsTo(c *core, kind string) error {
	switch {
	case r.obj == nil:
		return errNil(kind)
	case r.obj.ctx != c:
		return invalidf("the %s belongs to another context", r.obj.kind)
	}
	return nil
}

// unreported leaves an object that the library made for itself out of the leak report.
func (r *ref) unreported() { r.obj.origin.Store(nil) }

func errNil(kind string) error { return invalidf("the %s is nil", kind) }
