package engine

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

// A wrap is a buffer's claim on the host memory beneath it. OpenCL leaves the
// contents undefined if two buffers are in use over the same bytes.
type wrap struct {
	unused atomic.Bool   // it takes no more commands
	gone   chan struct{} // closed when they have ended
}

// Wrap returns a buffer over r.Size bytes of host memory, which stay pinned until
// the driver has destroyed it.
func (c *Context) Wrap(r Recipe, start unsafe.Pointer) (s Span, err error) {
	m, w := newMemory(r.Size), &wrap{gone: make(chan struct{})}
	m.Address = uintptr(start)
	var svm *Memory
	s.Ref, err = c.Create(r, func() (func(), error) {
		if err := c.claimBytes(w, start, m.Size); err != nil {
			return nil, err
		}
		unclaim := func() {
			c.host.wraps.remove(m.Address, w)
			close(w.gone)
		}
		host, pin := c.host.borrow(start), new(runtime.Pinner)
		pin.Pin(start)
		var err error
		if m.Mem, err = c.createBuffer(api.MemUseHostPtr, m.Size, start); err != nil {
			if pin.Unpin(); host != nil {
				host.giveBack()
			}
			w.unused.Store(true)
			unclaim()
			w = &wrap{gone: make(chan struct{})} // for another try
			return nil, err
		}
		// With no word from the driver (1.0, Wine), the end of its last command has to do.
		silent := c.Driver.SetMemObjectDestructorCallback(m.Mem, func(api.Mem) { pin.Unpin() }) != nil
		var owner ID
		if host != nil {
			owner, svm = host.retainOwner(), host.svm
		}
		return func() {
			w.unused.Store(true)
			c.whenIdle(m, func() {
				if c.destroyMem(m); silent {
					pin.Unpin()
				}
				if unclaim(); host != nil {
					host.giveBack()
				}
			})
			if owner.Valid() {
				owner.Drop()
			}
		}, nil
	})
	s.cover(m, m.Size, false)
	if svm != nil && err == nil { // kernels can reach the same bytes through the SVM
		m.history, m.base, s.extent = svm.history, int(m.Address-uintptr(svm.SVM)), svm.Size
	}
	return s, err
}

// retainOwner keeps a mapping from ending under a wrapped slice. It returns no
// valid ID if the owner has been released.
func (h *hostMemory) retainOwner() ID {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.owner.Valid() || h.owner.Retain() != nil {
		return ID{}
	}
	return h.owner
}

// claimBytes enters w in the index. It waits for the commands of released buffers
// over the same bytes, and refuses if one is still in use.
func (c *Context) claimBytes(w *wrap, start unsafe.Pointer, size int) error {
	for collected := false; ; {
		switch other := c.host.wraps.add(start, size, w); {
		case other == nil:
			return nil
		case other.unused.Load():
			<-other.gone
		case collected:
			return clerrors.Invalidf("the slice overlaps one that another buffer wraps: release that buffer first, or use its Sub")
		default: // the user may have dropped it
			c.collect()
			collected = true
		}
	}
}
