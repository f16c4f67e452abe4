package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
	"unsafe"

	"github.com/opencl/opencl/api"
)

// Commands reach a sub-buffer through its parent's handle and an offset. Only a
// kernel or a raw call needs a driver's object for it, a part. That is made then
// and stays with the parent, because drivers are fragile here; see package quirk.

// maxParts is how many parts a buffer keeps before it starts afresh.
const maxParts = 1024

type part struct {
	Argument
	exposedAs ID // the last span whose handle it was
}

func (u *Use) lacksPart() bool { return u.has(Exactly) && u.mem.parts[u.region] == nil }

// expose returns the use's argument, which stays for as long as its span is live.
func (u *Use) expose() *Argument {
	if u.has(Exactly) {
		u.mem.parts[u.region].exposedAs = u.ID
	}
	return u.Argument()
}

func (c *Context) errOverlap() error {
	return fmt.Errorf("device %q does not support sub-buffers that partly overlap, in use at the same time: %w; pass the parent and an offset instead",
		c.Devices[0].Name, errors.ErrUnsupported)
}

// checkParts refuses a command that needs two parts which cannot exist together.
// Like the functions down to makeParts, it needs the locks of the histories.
func (c *Context) checkParts(uses []Use) error {
	if !c.quirks.OverlappingSubBuffersCrash() {
		return nil
	}
	for i := range uses {
		u := &uses[i]
		if !u.has(Exactly) {
			continue
		}
		for j := range uses[:i] {
			if v := &uses[j]; v.has(Exactly) && v.mem == u.mem && v.region != u.region && v.overlaps(u.region) {
				return &UseError{c.errOverlap(), u.Index}
			}
		}
	}
	return nil
}

// partsInTheWay returns the parts that have to go before one is made for uses[i].
func partsInTheWay(uses []Use, i int) (doomed []region) {
	u := &uses[i]
	if !u.lacksPart() {
		return nil
	}
	quirks, full := u.obj.ctx.quirks, len(u.mem.parts) >= maxParts
	if !full && !quirks.OverlappingSubBuffersCrash() {
		return nil
	}
	for r, p := range u.mem.parts {
		needed := p.exposedAs.Live() || quirks.AddsOwnSubBuffers() && r == region{0, u.mem.Size} ||
			slices.ContainsFunc(uses, func(v Use) bool { return v.mem == u.mem && v.region == r })
		if !needed && (full || r.overlaps(u.region)) {
			doomed = append(doomed, r)
		}
	}
	return doomed
}

// partsAreBusy reports whether a command has to wait until parts can be destroyed.
func partsAreBusy(uses []Use) bool {
	for i := range uses {
		if doomed := partsInTheWay(uses, i); len(doomed) > 0 {
			m := uses[i].mem
			if m.history.turns > 0 || !m.history.idle() || !uses[i].obj.ctx.driverIsDoneWith(m, doomed) {
				return true
			}
		}
	}
	return false
}

// makeParts makes the parts that a command lacks, once partsAreBusy is false.
func (c *Context) makeParts(uses []Use) error {
	for i := range uses {
		u := &uses[i]
		if !u.lacksPart() {
			continue
		}
		m := u.mem
		c.releaseParts(m, partsInTheWay(uses, i))
		if c.quirks.OverlappingSubBuffersCrash() && slices.ContainsFunc(slices.Collect(maps.Keys(m.parts)), u.overlaps) {
			return &UseError{c.errOverlap(), u.Index} // with one whose handle the user has
		}
		var err error
		if c.quirks.AddsOwnSubBuffers() {
			err = c.makePart(m, region{0, m.Size})
		}
		if err == nil {
			err = c.makePart(m, u.region)
		}
		if err != nil {
			return &UseError{err, u.Index}
		}
	}
	return nil
}

func (c *Context) makePart(m *Memory, r region) error {
	if m.parts[r] != nil {
		return nil
	}
	where := &api.BufferRegion{Origin: r.offset, Size: r.size}
	handle, err := c.Driver.CreateSubBuffer(m.Mem, 0, api.BufferCreateTypeRegion, unsafe.Pointer(where))
	if err != nil {
		return err
	}
	if m.parts == nil {
		m.parts = map[region]*part{}
	}
	m.parts[r] = &part{Argument: Argument{Mem: handle}}
	return nil
}

func (c *Context) releaseParts(m *Memory, regions []region) {
	for _, r := range regions {
		c.LogFailure(c.Driver.ReleaseMemObject(m.parts[r].Mem))
		delete(m.parts, r)
	}
}

// driverIsDoneWith reports whether the driver's threads have let go of parts whose
// commands have ended.
func (c *Context) driverIsDoneWith(m *Memory, regions []region) bool {
	return !c.quirks.SubBuffersOutliveCommands() || !slices.ContainsFunc(regions, func(r region) bool {
		p := m.parts[r]
		references, _ := api.Info[uint32](func(out []byte) (int, error) {
			return c.Driver.GetMemObjectInfo(p.Mem, api.MemReferenceCount, out)
		})
		return references > 1 && !p.exposedAs.Valid() // which the user may have retained
	})
}

// awaitParts waits for the sent commands on the memory, with nothing locked. If
// there are none it pauses instead: its caller is then polling for something
// that has no event.
func (c *Context) awaitParts(uses []Use) {
	waited := false
	for i := range uses {
		b := c.backlogOf(uses[i].mem)
		b.wait()
		waited = waited || len(b.events)+len(b.queues) > 0
	}
	if !waited {
		sleep(50 * time.Microsecond)
	}
}

// destroyWithParts releases a buffer whose commands have ended.
func (c *Context) destroyWithParts(m *Memory) {
	regions := slices.Collect(maps.Keys(m.parts))
	destroy := func() {
		c.releaseParts(m, regions)
		c.releaseMem(m.Mem)
	}
	if c.driverIsDoneWith(m, regions) {
		destroy()
		return
	}
	c.busy.Go(func() {
		for nap := (napper{start: time.Now()}); !c.driverIsDoneWith(m, regions); {
			nap.sleep()
		}
		destroy()
	})
}
