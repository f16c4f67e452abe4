package engine

import (
	"maps"
	"runtime"
	"slices"

	clerrors "github.com/opencl/opencl/errors"
)

// The garbage collector cannot see the driver's memory, so a context weighs its
// own objects, and collects when those in use have doubled.
const (
	objectWeight = 16 << 10 // a guess at what any object costs a driver
	minCollectAt = 256 << 20
)

// A Recipe describes an object that is to be made.
type Recipe struct {
	Kind   string // its word in errors
	Origin string // what the leak report says of it, or "" to leave it out
	Size   int    // bytes of device memory
	// Anchor is the user's context, or nil. Give it if the object can be in use with
	// no Ref reachable, as through a plain slice or a handle. The garbage
	// collector then releases neither the object nor the context.
	Anchor any
}

// Create makes an object, which lives until it is released, dropped or closed
// with the context.
//
// build makes the driver's object and returns how to destroy it. If it runs out
// of memory, it is called again after some has been freed. destroy must not refer
// to the value that the user gets, nor wait for the device.
func (c *Context) Create(r Recipe, build func() (destroy func(), err error)) (Ref, error) {
	if err := c.Enter(); err != nil {
		return Ref{}, err
	}
	c.collectIfDue()
	var destroy func()
	try := func() (err error) {
		destroy, err = build()
		return err
	}
	if err := c.reclaim(try(), try); err != nil {
		c.Leave()
		return Ref{}, err
	}
	o := &Object{ctx: c, kind: r.Kind}
	if r.Anchor != nil {
		ID{obj: o}.Anchor(r.Anchor)
	}
	o.unused = func() {
		destroy()
		c.forget(o)
	}
	c.register(o, r.Size)
	return c.handOut(o, r.Origin)
}

// handOut gives a registered object to the user.
func (c *Context) handOut(o *Object, origin string) (Ref, error) {
	if origin != "" {
		text := origin
		o.origin.Store(&text)
	}
	r := o.handOut()
	if c.closed.Load() { // too late for Close to see it
		r.Release()
		return Ref{}, Released("context")
	}
	return r, nil
}

// register takes over the caller's Enter until the object is forgotten.
func (c *Context) register(o *Object, size int) {
	o.weight = objectWeight + int64(size)
	c.weight.Add(o.weight)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.objects[o] = struct{}{}
}

func (c *Context) forget(o *Object) {
	o.cleanup.Stop()
	c.weight.Add(-o.weight)
	c.mu.Lock()
	delete(c.objects, o)
	c.mu.Unlock()
	c.Leave()
}

func (c *Context) allObjects() []*Object {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.objects))
}

// noteLeak records that the user did not release the object of this origin.
func (c *Context) noteLeak(origin *string) {
	if origin == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.leaks[*origin]++
}

func (c *Context) weightInUse() int64 {
	s := c.pool.Stats()
	return c.weight.Load() - s.Cached - int64(s.CachedBlocks)*objectWeight
}

func (c *Context) collectIfDue() {
	// Of many goroutines that find it due, one collects.
	if at := c.collectAt.Load(); c.weight.Load() > at && c.weightInUse() > at && c.collectAt.CompareAndSwap(at, 2*at) {
		c.collect()
	}
}

// collect releases the objects that the user has dropped. It does not wait for
// their cleanups, which run at some later time.
func (c *Context) collect() {
	runtime.GC()
	for _, o := range c.allObjects() {
		o.releaseIfDropped()
	}
	c.collectAt.Store(max(minCollectAt, 2*c.weightInUse()))
}

// reclaim takes the result of a call of allocate. If memory has run out, it
// frees all that it can and calls allocate again, for as long as that helps.
func (c *Context) reclaim(err error, allocate func() error) error {
	for seen := int64(-1); clerrors.IsOutOfMemory(err); err = allocate() {
		c.collect()
		collected := c.collected.Load()
		if collected == seen {
			break
		}
		seen = collected
		c.AwaitDevices() // a driver frees memory only when the commands that use it are done
		c.TrimPool(0)
	}
	return err
}
