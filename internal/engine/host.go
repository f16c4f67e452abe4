package engine

import (
	"cmp"
	"slices"
	"sync"
	"unsafe"

	"github.com/opencl/opencl/api"
)

// hostMemory is memory of the driver's that the user has as a plain slice: pinned,
// fine-grained SVM, or mapped. The garbage collector cannot keep it alive for the
// transfers and the wrapped slices that it is lent to, so they are counted here.
type hostMemory struct {
	svm *Memory // if it is SVM

	mu       sync.Mutex
	owner    ID
	loans    int
	events   []*Event // of the async transfers that may have it
	returned func()   // see whenReturned
}

// A hostIndex finds what a slice is part of.
type hostIndex struct {
	allocations, mappings rangeIndex[*hostMemory]
	wraps                 rangeIndex[*wrap]
}

// borrow returns the host memory around p, or nil. The caller gives it back.
func (x *hostIndex) borrow(p unsafe.Pointer) *hostMemory {
	borrow := func(h *hostMemory) {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.loans++
	}
	if h := x.mappings.find(p, borrow); h != nil {
		return h
	}
	return x.allocations.find(p, borrow)
}

func (h *hostMemory) setOwner(id ID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.owner = id
}

func (h *hostMemory) isLent() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.loans > 0
}

// giveBack ends a loan. It does not block.
func (h *hostMemory) giveBack() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.loans--; h.loans == 0 && h.returned != nil {
		go h.returned()
	}
}

// giveBackAfter ends a loan when an event has.
func (h *hostMemory) giveBackAfter(e *Event) {
	h.mu.Lock()
	if len(h.events) == cap(h.events) {
		h.events = slices.DeleteFunc(h.events, (*Event).hasEnded)
		h.events = slices.Grow(h.events, len(h.events))
	}
	h.events = append(h.events, e)
	awaited := h.returned != nil
	h.mu.Unlock()
	if e.whenEnded(h.giveBack); awaited {
		e.want()
	}
}

// whenReturned calls fn once memory that has left the index is no longer lent: at
// once, or else in the background. The caller keeps the context busy.
func (h *hostMemory) whenReturned(c *Context, fn func()) {
	h.mu.Lock()
	lent, events := h.loans > 0, slices.Clone(h.events)
	if lent {
		c.busy.Add(1)
		h.returned = func() {
			defer c.busy.Done()
			fn()
		}
	}
	h.mu.Unlock()
	if !lent {
		fn()
	}
	for _, e := range events {
		e.want()
	}
}

// NewPinned returns r.Size bytes of pinned host memory.
func (c *Context) NewPinned(r Recipe, zero bool) (ref Ref, start unsafe.Pointer, err error) {
	size, host := r.Size, new(hostMemory)
	r.Size = 0 // it is never collected, so it gives no reason to try
	ref, err = c.Create(r, func() (func(), error) {
		bytes, unpin, err := c.pin(max(size, 1))
		if err != nil {
			return nil, err
		}
		if start = unsafe.Pointer(&bytes[0]); zero {
			clear(bytes)
		}
		c.host.allocations.add(start, size, host)
		return func() {
			c.host.allocations.remove(uintptr(start), host)
			host.whenReturned(c, unpin)
		}, nil
	})
	host.setOwner(ref.ID)
	return ref, start, err
}

// pin makes a buffer that the driver allocates on the host, and keeps it mapped.
func (c *Context) pin(size int) (bytes []byte, unpin func(), err error) {
	q, err := c.serviceQueue()
	if err != nil {
		return nil, nil, err
	}
	c.touching.Lock()
	defer c.touching.Unlock()
	mem, err := c.createBuffer(api.MemAllocHostPtr, size, nil)
	if err != nil {
		return nil, nil, err
	}
	start, err := c.Driver.EnqueueMapBuffer(q.handle, mem, true, api.MapRead|api.MapWrite, 0, size, nil, nil)
	if err != nil {
		c.releaseMem(mem)
		return nil, nil, err
	}
	return unsafe.Slice((*byte)(start), size), func() {
		c.LogFailure(cmp.Or(c.Driver.EnqueueUnmapMemObject(q.handle, mem, start, nil, nil), c.Driver.Flush(q.handle)))
		c.releaseMem(mem)
	}, nil
}

func (c *Context) pinForStaging(size int) ([]byte, func(), error) {
	bytes, unpin, err := c.pin(size)
	if err != nil {
		c.Logger.Warn("no pinned memory for staging; transfers will be slower", "error", err)
	}
	return bytes, unpin, err
}
