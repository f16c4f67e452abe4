package cl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/opencl/opencl/api"
)

// A sub-buffer is a view: commands reach it through its root's handle and an
// offset. Only a kernel needs a driver's object for it, which is made then.
//
// That matters because NVIDIA's driver crashes in clReleaseMemObject once two
// sub-buffers that partly overlap have both been used. There, making one
// destroys those in its way.

// part is the driver's object for a sub-buffer. The root's owner guards it.
type part struct {
	arg  *storage // stands for the object in kernels' slots; nil if there is none
	lent bool     // the user has its handle
}

// Sub returns n elements from offset as a buffer of their own, which shares b's
// memory and keeps it alive. The offset in bytes must be a multiple of the
// devices' [DeviceInfo.BaseAlignment].
//
// NVIDIA's driver cannot have two sub-buffers that partly overlap in kernels at
// once. A launch with the second waits for those with the first, and is an error
// if it takes both, or while a user event is unset.
func (b *Buffer[T]) Sub(offset, n int) (*Buffer[T], error) {
	parent := b.self()
	c := parent.ctx
	if err := parent.hold("buffer"); err != nil {
		return nil, c.locate(err)
	}
	defer parent.drop()
	if err := checkSpan("sub-buffer", offset, n, b.n); err != nil {
		return nil, c.locate(err)
	}
	if n == 0 {
		return NewBuffer[T](c, 0)
	}
	r, err := c.subBuffer(parent, offset*sizeOf[T](), n*sizeOf[T]())
	if err != nil {
		return nil, c.locate(err)
	}
	return &Buffer[T]{resource{r, parent.blank}, n}, nil
}

// subBuffer needs parent held.
func (c *Context) subBuffer(parent *resource, offset, size int) (ref, error) {
	owner, whole, core := parent.obj, parent.access(false), c.core
	root := owner.mem.root
	s := &storage{root: root, handle: root.handle, rootGen: whole.tenancy(), offset: owner.mem.offset + offset, size: size}
	for _, d := range c.devices {
		if align := d.info().BaseAlignment; align > 0 && s.offset%align != 0 {
			return ref{}, invalidf("the sub-buffer starts at byte %d, and %s needs an alignment of %d bytes", s.offset, d.Name(), align)
		}
	}
	return c.create(recipe{kind: "sub-buffer", mem: s, build: func() (func(), error) {
		owner.holdAgain()
		destroy := func() {
			if q := root.lock(); q != nil {
				core.destroyPart(s)
				q.mu.Unlock()
			}
			owner.drop()
		}
		if core.devices[0].nvidia() && s.offset != 0 {
			// The driver's object would outlive its release, unknown to us.
			return func() { core.whenIdle(&root.history, destroy) }, nil
		}
		return destroy, nil
	}})
}

// argumentFor returns what a kernel is given for s. others are the launch's
// accesses, whose objects must stay.
func (cmd *command) argumentFor(s *storage, others []access) (*storage, error) {
	switch {
	case s.offset == 0:
		return s.root, nil
	case s.arg != nil:
		return s.arg, nil
	}
	if cmd.q.device.nvidia() {
		if err := cmd.clearWayFor(s, others); err != nil {
			return nil, err
		}
	}
	region := &api.BufferRegion{Origin: s.offset, Size: s.size}
	handle, err := cmd.q.drv.CreateSubBuffer(s.handle, 0, api.BufferCreateTypeRegion, unsafe.Pointer(region))
	if err != nil {
		return nil, err
	}
	s.arg = &storage{handle: handle}
	if s.root.address != 0 {
		s.arg.address = s.root.address + uintptr(s.offset)
	}
	s.root.parts = append(s.root.parts, s)
	return s.arg, nil
}

// clearWayFor destroys the objects that partly overlap s. The command must have
// been ordered as a write, so that it comes after all that used them.
func (cmd *command) clearWayFor(s *storage, others []access) error {
	q := cmd.q
	var doomed []*storage
	for _, p := range s.root.parts {
		if p.offset >= s.offset+s.size || s.offset >= p.offset+p.size || p.offset == s.offset && p.size == s.size {
			continue
		}
		if p.lent || q.ctx.gates.Load() > 0 || slices.ContainsFunc(others, func(a access) bool { return a.obj.mem == p }) {
			return fmt.Errorf("%w; pass the parent and an offset instead", q.device.unsupported("sub-buffers that partly overlap, in kernels at the same time"))
		}
		doomed = append(doomed, p)
	}
	if len(doomed) == 0 {
		return nil
	}
	var err error
	for _, e := range cmd.held {
		e.conclude()
		err = errors.Join(err, e.err)
	}
	if err := cmp.Or(err, q.finishInDriver()); err != nil {
		return err
	}
	for _, p := range doomed {
		q.ctx.destroyPart(p)
	}
	return nil
}

func (c *core) destroyPart(s *storage) {
	if s.arg != nil {
		c.releaseHandle(s.arg.handle)
		s.part = part{}
		s.root.parts = slices.DeleteFunc(s.root.parts, func(p *storage) bool { return p == s })
	}
}
