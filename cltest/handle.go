package cltest

import (
	"fmt"

	clerrors "github.com/opencl/opencl/errors"
)

// A kind is a class of object, with the code for a bad handle of that class.
type kind struct {
	name    string
	invalid clerrors.Code
}

var (
	platformKind = kind{"platform", clerrors.InvalidPlatform}
	deviceKind   = kind{"device", clerrors.InvalidDevice}
	contextKind  = kind{"context", clerrors.InvalidContext}
	queueKind    = kind{"queue", clerrors.InvalidCommandQueue}
	memKind      = kind{"memory object", clerrors.InvalidMemObject}
	svmKind      = kind{"SVM allocation", clerrors.InvalidValue}
	samplerKind  = kind{"sampler", clerrors.InvalidSampler}
	programKind  = kind{"program", clerrors.InvalidProgram}
	kernelKind   = kind{"kernel", clerrors.InvalidKernel}
	eventKind    = kind{"event", clerrors.InvalidEvent}
)

// An object is the reference-counted part of everything that has a handle. Its
// handle goes stale when refs reaches 0, and is recycled when holds has too.
type object struct {
	kind      kind
	handle    uintptr
	self      any    // what embeds this
	origin    string // the call that made it
	refs      int    // the caller's references
	holds     int    // children, and commands in flight
	permanent bool
	parents   []*object
	onDestroy []func() // run with mu held, last first
}

func (o *object) base() *object { return o }

func (o *object) String() string { return fmt.Sprintf("%s %#x", o.kind.name, o.handle) }

// count answers the reference-count queries.
func (o *object) count() uint32 { return uint32(o.refs + o.holds) }

type handles struct {
	live   map[uintptr]*object
	free   map[kind][]uintptr
	issued uintptr
}

// register gives self a handle with one reference, and keeps its parents alive.
func (d *Driver) register(k kind, self interface{ base() *object }, parents ...*object) uintptr {
	h, o := &d.handles, self.base()
	if h.live == nil {
		h.live, h.free = map[uintptr]*object{}, map[kind][]uintptr{}
	}
	if free := h.free[k]; len(free) > 0 {
		o.handle, h.free[k] = free[len(free)-1], free[:len(free)-1]
	} else {
		h.issued++
		o.handle = 0x1000 + 0x10*h.issued
	}
	o.kind, o.self, o.origin, o.refs, o.parents = k, self, d.call, 1, parents
	hold(parents...)
	h.live[o.handle] = o
	return o.handle
}

func hold(objects ...*object) {
	for _, o := range objects {
		o.holds++
	}
}

func (d *Driver) drop(objects ...*object) {
	for _, o := range objects {
		o.holds--
		d.collect(o)
	}
}

func (d *Driver) collect(o *object) {
	if o.refs > 0 || o.holds > 0 {
		return
	}
	delete(d.handles.live, o.handle)
	d.handles.free[o.kind] = append(d.handles.free[o.kind], o.handle)
	for i := len(o.onDestroy) - 1; i >= 0; i-- {
		o.onDestroy[i]()
	}
	d.drop(o.parents...)
}

// find returns the object behind a handle, or refuses the call.
func find[T any, H ~uintptr](d *Driver, k kind, handle H) T {
	o := d.handles.live[uintptr(handle)]
	ok := o != nil && o.kind.name == k.name && o.refs > 0
	if !ok && handle != 0 {
		d.misuse("%s got %#x, which is no live %s: it was released, or never made", d.call, uintptr(handle), k.name)
	}
	require(ok, k.invalid)
	return o.self.(T)
}

func (d *Driver) retain(call string, k kind, handle uintptr) (err error) {
	defer d.leave(&err)
	d.enter(call)
	if o := d.counted(k, handle); !o.permanent {
		o.refs++
	}
	return nil
}

func (d *Driver) release(call string, k kind, handle uintptr) (err error) {
	defer d.leave(&err)
	code := d.begin(call)
	if o := d.counted(k, handle); !o.permanent {
		o.refs--
		switch self := o.self.(type) {
		case *queue:
			d.flush(self)
		case *event:
			if o.refs == 0 && self.queue == nil && len(self.followers) > 0 {
				d.misuse("user %v was released and never set, so the commands that wait for it never end", o)
			}
		}
		d.collect(o)
	}
	require(code == 0, code)
	return nil
}

// counted finds the object of a retain or release call.
func (d *Driver) counted(k kind, handle uintptr) *object {
	self := find[interface{ base() *object }](d, k, handle)
	if dev, ok := self.(*device); ok {
		dev.platform.since("1.2")
	}
	return self.base()
}
