package cl

import (
	"maps"
	"runtime"
	"slices"
)

// The garbage collector cannot see the driver's memory, so a context weighs its
// own objects, and collects when those in use have doubled.
const (
	objectWeight = 16 << 10 // a guess at what any object costs a driver
	minCollectAt = 256 << 20
)

// A recipe says how to make one object.
type recipe struct {
	kind string
	tag  string
	size int      // bytes of device memory
	mem  *storage // if it can be a kernel argument
	// sliced says that the user reaches the memory through a plain slice, which may
	// well outlive the value that it came from. Then the garbage collector must
	// release neither the object nor its context.
	sliced bool
	// build makes the driver's object and returns how to destroy it. It is
	// called again after memory has been freed. destroy must not refer to the
	// value that the user gets, nor wait for the device.
	build func() (destroy func(), err error)
}

// create makes an object, which lives until it is released, dropped or closed
// with the context.
func (c *Context) create(r recipe) (ref, error) {
	if err := c.enter(); err != nil {
		return ref{}, err
	}
	c.collectIfDue()
	var destroy func()
	build := func() (err error) {
		destroy, err = r.build()
		return err
	}
	if err := c.reclaim(build(), build); err != nil {
		c.busy.Done()
		return ref{}, c.locate(err)
	}
	o := &object{ctx: c.core, kind: r.kind, mem: r.mem}
	if r.sliced {
		o.keeps = c
	}
	core := c.core
	o.unheld = func() {
		destroy()
		core.forget(o)
	}
	c.register(o, r.size)
	return c.handOut(o, r.tag)
}

// handOut lends a registered object to the user.
func (c *Context) handOut(o *object, tag string) (ref, error) {
	if c.debug {
		o.noteOrigin(tag)
	}
	r := o.lend(c)
	if c.closed.Load() { // too late for Close to see it
		r.release()
		return ref{}, c.locate(released("context"))
	}
	return r, nil
}

// enter keeps Close waiting until busy.Done.
func (c *Context) enter() error {
	if c == nil || c.core == nil {
		return errNil("context")
	}
	return c.locate(c.admit())
}

func (c *core) admit() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed.Load() {
		return released("context")
	}
	c.busy.Add(1)
	return nil
}

// register takes over the caller's admission until the object is forgotten.
func (c *core) register(o *object, size int) {
	o.weight = objectWeight + int64(size)
	c.weight.Add(o.weight)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.objects[o] = struct{}{}
}

func (c *core) forget(o *object) {
	o.cleanup.Stop()
	c.weight.Add(-o.weight)
	c.mu.Lock()
	delete(c.objects, o)
	c.mu.Unlock()
	c.busy.Done()
}

func (c *core) allObjects() []*object {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.objects))
}

func (c *core) weightInUse() int64 {
	s := c.pool.Stats()
	return c.weight.Load() - s.Cached - int64(s.CachedBlocks)*objectWeight
}

func (c *core) collectIfDue() {
	at := c.collectAt.Load()
	if c.weight.Load() > at && c.weightInUse() > at {
		c.collect()
	}
}

// collect releases the objects that the user has dropped. It does not wait for
// their cleanups, which run at some later time.
func (c *core) collect() {
	runtime.GC()
	for _, o := range c.allObjects() {
		o.releaseIfDropped()
	}
	c.collectAt.Store(max(minCollectAt, 2*c.weightInUse()))
}

// reclaim takes the result of a call of allocate. If memory has run out, it
// frees all that it can and calls allocate again, for as long as that helps.
func (c *core) reclaim(err error, allocate func() error) error {
	for seen := int64(-1); IsOutOfMemory(err); err = allocate() {
		c.collect()
		collected := c.collected.Load()
		if collected == seen {
			break
		}
		seen = collected
		if c.gates.Load() == 0 {
			// A driver frees memory only when the commands that use it are done.
			for _, q := range c.allQueues() {
				q.drain()
			}
		}
		c.pool.Trim(0)
	}
	return err
}
