package engine

import (
	"sync/atomic"
	"unsafe"

	"github.com/opencl/opencl/api"
)

// A Mapping is where the driver has mapped some memory.
type Mapping struct {
	Start                unsafe.Pointer // of what the user gets
	Size                 int
	RowPitch, SlicePitch int
	// Mapped is what the driver has returned, if that is not Start.
	Mapped unsafe.Pointer

	unmapErr atomic.Pointer[error]
}

// UnmapErr returns the error of the unmap, once the mapping's Ref has been released.
// There is none yet if a wrapped slice still has the memory.
func (m *Mapping) UnmapErr() error {
	if err := m.unmapErr.Load(); err != nil {
		return *err
	}
	return nil
}

// A MapOp makes the driver's call for a mapping, and fills it in.
type MapOp func(s *Step, m *Mapping) error

// MapBytes returns the MapOp for a use of a buffer or an SVM allocation.
func MapBytes(u Use, flags api.MapFlags) MapOp {
	return func(s *Step, m *Mapping) (err error) {
		if m.Size = u.size; u.mem.SVM != nil {
			m.Start = unsafe.Add(u.mem.SVM, u.offset)
			return s.Done(s.Driver.EnqueueSVMMap(s.Queue, s.Blocking, flags, m.Start, u.size, s.Wait, s.Event()))
		}
		m.Start, err = s.Driver.EnqueueMapBuffer(s.Queue, u.mem.Mem, s.Blocking, flags, u.offset, u.size, s.Wait, s.Event())
		return s.Done(err)
	}
}

// Map waits for the commands on some memory, and maps it until the Ref is released.
// u says what the host will do with it. A nil op maps no bytes.
func (q *Queue) Map(r Recipe, u Use, op MapOp) (Ref, *Mapping, error) {
	c, m, host := q.ctx, new(Mapping), new(hostMemory)
	ref, err := c.Create(r, func() (func(), error) {
		if err := q.id.Retain(); err != nil {
			return nil, err
		}
		if err := u.Retain(); err != nil {
			q.id.Drop()
			return nil, err
		}
		unmap := func() {
			if err := q.unmap(u, m, host); err != nil {
				m.unmapErr.Store(&err)
			}
			u.Drop()
			q.id.Drop()
		}
		if left, err := q.mapNow(u, m, op); err != nil {
			if u.access = 0; left { // the host has written nothing
				_ = q.unmap(u, m, host) // the first error is the one to tell
			}
			u.Drop()
			q.id.Drop()
			return nil, err
		}
		c.host.mappings.add(m.Start, m.Size, host)
		return unmap, nil
	})
	host.setOwner(ref.ID)
	return ref, m, err
}

// mapNow reports whether the memory has left the device, with an error or not.
func (q *Queue) mapNow(u Use, m *Mapping, op MapOp) (left bool, err error) {
	if u.has(writes) {
		u.access = u.access&Reads | Alone // the host's writes count from the unmap
	}
	u.access |= Leaves
	cmd := &Command{Call: "map", Bytes: u.size, Uses: []Use{u}, Op: Nothing, toHost: true, accepted: &left}
	if op != nil {
		cmd.blocking, cmd.Op = true, OpFunc(func(s *Step) error {
			err := op(s, m)
			if err != nil { // there is nothing to unmap
				m.Start, m.Mapped = nil, nil
			}
			return err
		})
	}
	err = q.run(cmd)
	return left, err
}

// unmap gives mapped memory back to the device. Commands may use it from now on,
// and wait for the transfers that the mapped slice is lent to.
func (q *Queue) unmap(u Use, m *Mapping, host *hostMemory) error {
	c := q.ctx
	c.host.mappings.remove(uintptr(m.Start), host)
	u.access = u.access&Replaces | Alone | Returns
	mem, start := u.mem, m.Mapped
	if start == nil {
		start = m.Start
	}
	cmd := &Command{Call: "unmap", Uses: []Use{u}, Always: true, internal: true, unqueued: true, Op: OpFunc(func(s *Step) error {
		switch {
		case start == nil:
			return nil
		case mem.SVM != nil:
			return s.Done(s.Driver.EnqueueSVMUnmap(s.Queue, start, s.Wait, s.Event()))
		}
		return s.Done(s.Driver.EnqueueUnmapMemObject(s.Queue, mem.Mem, start, s.Wait, s.Event()))
	})}
	if host.isLent() {
		returned := &Event{ctx: c}
		host.whenReturned(c, func() { returned.Set(nil) })
		cmd.After = []*Event{returned}
	}
	_, err := q.Submit(cmd)
	return err
}
