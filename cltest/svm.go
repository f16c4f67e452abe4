package cltest

import (
	"slices"
	"unsafe"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

// An svm is a shared allocation. The host's side and the device's are the same
// memory only if it is fine-grained.
type svm struct {
	object
	host, device []byte
	mappings     []*mapping
}

// svmAt returns the allocation that p points into, if any, and the offset.
func (c *context) svmAt(p unsafe.Pointer) (*svm, int) {
	for _, s := range c.svm {
		if offset := uintptr(p) - uintptr(addressOf(s.host)); offset < uintptr(len(s.host)) {
			return s, int(offset)
		}
	}
	return nil, 0
}

// requireSVM is svmAt for a pointer that has to be shared.
func (d *Driver) requireSVM(c *context, p unsafe.Pointer, invalid clerrors.Code) (*svm, int) {
	s, offset := c.svmAt(p)
	if s == nil && p != nil {
		d.misuse("%s got %p, which is in no SVM allocation of %v: it was freed, or never made", d.call, p, c)
	}
	require(s != nil, invalid)
	return s, offset
}

// SVMAlloc implements clSVMAlloc. C gives it no error code, so as in package api
// any failure reads CL_MEM_OBJECT_ALLOCATION_FAILURE.
func (d *Driver) SVMAlloc(h api.Context, flags api.SVMMemFlags, size int, align uint32) (p unsafe.Pointer, err error) {
	defer d.leave(&err)
	const null = clerrors.MemObjectAllocationFailure
	require(d.begin("clSVMAlloc") == 0, null)
	c := d.context(h)
	c.platform.since("2.0")
	fine := api.MemFlags(flags)&api.MemFlags(api.MemSVMFineGrainBuffer) != 0
	needs := api.DeviceSVMCoarseGrainBuffer | when(fine, api.DeviceSVMFineGrainBuffer) |
		when(api.MemFlags(flags)&api.MemFlags(api.MemSVMAtomics) != 0, api.DeviceSVMAtomics)
	require(c.any(func(dev *device) bool { return dev.SVM&needs == needs }), null)
	require(c.fits(size) && align <= alignment && align&(align-1) == 0, null)

	store := &storage{size: size}
	d.charge(store, c, c.devices[0])
	s := &svm{object: object{onDestroy: []func(){store.free}}, host: store.bytes(), device: store.bytes()}
	if !fine {
		s.host = garbage(size)
	}
	d.register(svmKind, s)
	c.svm = append(c.svm, s)
	return addressOf(s.host), nil
}

// SVMFree implements clSVMFree, which does not wait for the commands that use p.
func (d *Driver) SVMFree(h api.Context, p unsafe.Pointer) (err error) {
	defer d.leave(&err)
	_ = d.begin("clSVMFree") // it has no way to fail
	c := d.context(h)
	c.platform.since("2.0")
	s, _ := d.requireSVM(c, p, clerrors.InvalidValue)
	if s.holds > 0 {
		d.misuse("clSVMFree got %p, which an unfinished command uses", p)
	}
	d.freeSVM(c, s)
	return nil
}

func (d *Driver) freeSVM(c *context, s *svm) {
	c.svm = slices.DeleteFunc(c.svm, func(other *svm) bool { return other == s })
	s.refs = 0
	d.collect(&s.object)
}

func (d *Driver) svmCommand(h api.CommandQueue, t api.CommandType, wait []api.Event) *event {
	q := d.queueSince("2.0", h)
	require(q.device.SVM != 0, clerrors.InvalidOperation)
	return d.command(q, t, wait)
}

// svmBytes gives a command the device's side of shared memory, or else the host's memory.
func (e *event) svmBytes(p unsafe.Pointer, size int) []byte {
	s, offset := e.context.svmAt(p)
	if s == nil {
		return hostBytes(p, size)
	}
	e.uses = append(e.uses, &s.object)
	return part(s.device, offset, size)
}

// EnqueueSVMFree implements clEnqueueSVMFree.
func (d *Driver) EnqueueSVMFree(q api.CommandQueue, pointers []unsafe.Pointer, free func(api.CommandQueue, []unsafe.Pointer), wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueSVMFree")
	e := d.svmCommand(q, api.CommandSVMFree, wait)
	pointers = slices.Clone(pointers)
	d.submit(e, false, event, func() {
		if free != nil {
			free(q, pointers)
			return
		}
		d.mu.Lock()
		defer d.unlock()
		for _, p := range pointers {
			if s, _ := e.context.svmAt(p); s != nil {
				d.freeSVM(e.context, s)
			}
		}
	})
	return nil
}

// EnqueueSVMMemcpy implements clEnqueueSVMMemcpy.
func (d *Driver) EnqueueSVMMemcpy(q api.CommandQueue, blocking bool, dst, src unsafe.Pointer, size int, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueSVMMemcpy")
	e := d.svmCommand(q, api.CommandSVMMemcpy, wait)
	to, from := e.svmBytes(dst, size), e.svmBytes(src, size)
	require(!overlap(to, from), clerrors.MemCopyOverlap)
	d.submit(e, blocking, event, func() { copy(to, from) })
	return nil
}

// EnqueueSVMMemFill implements clEnqueueSVMMemFill.
func (d *Driver) EnqueueSVMMemFill(q api.CommandQueue, p unsafe.Pointer, pattern []byte, size int, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueSVMMemFill")
	e := d.svmCommand(q, api.CommandSVMMemFill, wait)
	d.requireSVM(e.context, p, clerrors.InvalidValue)
	d.fillBytes(e, e.svmBytes(p, size), pattern, event)
	return nil
}

// EnqueueSVMMap implements clEnqueueSVMMap.
func (d *Driver) EnqueueSVMMap(q api.CommandQueue, blocking bool, flags api.MapFlags, p unsafe.Pointer, size int, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueSVMMap")
	e := d.svmCommand(q, api.CommandSVMMap, wait)
	s, offset := d.requireSVM(e.context, p, clerrors.InvalidValue)
	m := &mapping{device: line(e.svmBytes(p, size)), host: line(part(s.host, offset, size)), flags: flags}
	d.startMapping(e, &s.mappings, m, blocking, event)
	return nil
}

// EnqueueSVMUnmap implements clEnqueueSVMUnmap.
func (d *Driver) EnqueueSVMUnmap(q api.CommandQueue, p unsafe.Pointer, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueSVMUnmap")
	e := d.svmCommand(q, api.CommandSVMUnmap, wait)
	s, _ := d.requireSVM(e.context, p, clerrors.InvalidValue)
	e.uses = append(e.uses, &s.object)
	d.endMapping(e, &s.mappings, p, event)
	return nil
}
