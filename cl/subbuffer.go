package cl

import (
	"cmp"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/opencl/opencl/api"
)

// A sub-buffer is a view: commands reach it through its root's handle and an
// offset. Only a kernel needs a driver's object for it. That is made then, and
// stays with the root, because drivers are fragile here: PoCL 7 crashes if one is
// released near a command on its parent, and NVIDIA's driver crashes in
// clReleaseMemObject once two that partly overlap have both been used.

// maxParts is how many of those objects a root keeps before it starts afresh.
const maxParts = 1024

// A region is a sub-buffer's place in its root, in bytes.
type region struct{ offset, size int }

func (r region) overlaps(other region) bool {
	return r.offset < other.offset+other.size && other.offset < r.offset+r.size
}

// A part is the driver's object for a region. The root's owner guards it.
type part struct {
	storage
	lentTo ref // the sub-buffer whose Handle it is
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
	owner, whole := parent.obj, parent.access(false)
	root := owner.mem.root
	s := &storage{root: root, handle: root.handle, rootGen: whole.tenancy(), region: region{owner.mem.offset + offset, size}}
	for _, d := range c.devices {
		if align := d.info().BaseAlignment; align > 0 && s.offset%align != 0 {
			return ref{}, invalidf("the sub-buffer starts at byte %d, and %s needs an alignment of %d bytes", s.offset, d.Name(), align)
		}
	}
	return c.create(recipe{kind: "sub-buffer", mem: s, build: func() (func(), error) {
		owner.holdAgain()
		return owner.drop, nil
	}})
}

// argumentFor returns what a kernel is given for s. others are the launch's
// accesses, whose parts must stay.
func (cmd *command) argumentFor(s *storage, others []access) (*storage, error) {
	root := s.root
	if s == root || s.offset == 0 && cmd.q.device.nvidia() { // one part less to overlap
		return root, nil
	}
	if p := root.parts[s.region]; p != nil {
		return &p.storage, nil
	}
	if err := cmd.clearWayFor(s, others); err != nil {
		return nil, err
	}
	where := &api.BufferRegion{Origin: s.offset, Size: s.size}
	handle, err := cmd.q.drv.CreateSubBuffer(root.handle, 0, api.BufferCreateTypeRegion, unsafe.Pointer(where))
	if err != nil {
		return nil, err
	}
	p := &part{storage: storage{handle: handle}}
	if root.address != 0 {
		p.address = root.address + uintptr(s.offset)
	}
	if root.parts == nil {
		root.parts = map[region]*part{}
	}
	root.parts[s.region] = p
	return &p.storage, nil
}

// clearWayFor destroys the parts that a new one for s must not meet. On NVIDIA
// the command has been ordered as a write, after all that used them.
func (cmd *command) clearWayFor(s *storage, others []access) error {
	q, parts := cmd.q, s.root.parts
	nvidia, full := q.device.nvidia(), len(parts) >= maxParts
	if !nvidia && !full {
		return nil
	}
	var doomed []region
	for r, p := range parts {
		clash := nvidia && r.overlaps(s.region)
		if !clash && !full {
			continue
		}
		inUse := func(a access) bool { return a.obj.mem.root == s.root && a.obj.mem.region == r }
		if !p.lentTo.live() && q.ctx.gates.Load() == 0 && !slices.ContainsFunc(others, inUse) {
			doomed = append(doomed, r)
		} else if clash {
			return fmt.Errorf("%w; pass the parent and an offset instead", q.device.unsupported("sub-buffers that partly overlap, in kernels at the same time"))
		}
	}
	if len(doomed) == 0 {
		return nil
	}
	var err error
	for _, e := range cmd.held {
		e.conclude()
		err = cmp.Or(err, e.err)
	}
	if err := cmp.Or(err, q.finishInDriver(q.handle)); err != nil {
		return err
	}
	q.ctx.releaseParts(s.root, doomed)
	return nil
}

// releaseParts destroys parts whose commands have ended.
func (c *core) releaseParts(root *storage, regions []region) {
	if c.devices[0].pocl() {
		c.awaitLastReference(root, regions)
	}
	for _, r := range regions {
		c.releaseHandle(root.parts[r].handle)
		delete(root.parts, r)
	}
}

// awaitLastReference waits until PoCL's threads have let go of parts, which they do
// only after a command shows as complete, and without the lock on the root's list.
func (c *core) awaitLastReference(root *storage, regions []region) {
	const patience = 100 * time.Millisecond // the user may have retained a handle
	start := time.Now()
	for _, r := range regions {
		query := func(out []byte) (int, error) {
			return c.drv.GetMemObjectInfo(root.parts[r].handle, api.MemReferenceCount, out)
		}
		for time.Since(start) < patience {
			if n, _ := api.Info[uint32](query); n <= 1 {
				break
			}
			sleep(patience / 1000)
		}
	}
	sleep(patience / 1000) // its own sub-buffers, which cannot be asked, come last
}
