package cl

import (
	"runtime"

	"github.com/opencl/opencl/internal/engine"
	"github.com/opencl/opencl/internal/staging"
)

// Read copies the first len(dst) elements to dst, and returns when they are there.
func (b *Buffer[T]) Read(q *Queue, dst []T) error { return b.ReadAt(q, dst, 0) }

// Write copies src over the first len(src) elements. When it returns, src may be reused.
func (b *Buffer[T]) Write(q *Queue, src []T) error { return b.WriteAt(q, src, 0) }

// ReadAt is [Buffer.Read] from an offset, in elements.
func (b *Buffer[T]) ReadAt(q *Queue, dst []T, offset int) error {
	return noEvent(moveElements(q, plain, toHost, b.self(), dst, offset))
}

// WriteAt is [Buffer.Write] at an offset, in elements.
func (b *Buffer[T]) WriteAt(q *Queue, src []T, offset int) error {
	return noEvent(moveElements(q, plain, toDevice, b.self(), src, offset))
}

// ReadAsync starts a [Buffer.Read] that runs after the given events. dst must
// not be touched until the event has completed.
func (b *Buffer[T]) ReadAsync(q *Queue, dst []T, after ...*Event) (*Event, error) {
	return b.ReadAtAsync(q, dst, 0, after...)
}

// WriteAsync starts a [Buffer.Write] that runs after the given events. src must
// not be changed until the event has completed; it may be dropped.
func (b *Buffer[T]) WriteAsync(q *Queue, src []T, after ...*Event) (*Event, error) {
	return b.WriteAtAsync(q, src, 0, after...)
}

// ReadAtAsync is [Buffer.ReadAsync] from an offset, in elements.
func (b *Buffer[T]) ReadAtAsync(q *Queue, dst []T, offset int, after ...*Event) (*Event, error) {
	return moveElements(q, async(after), toHost, b.self(), dst, offset)
}

// WriteAtAsync is [Buffer.WriteAsync] at an offset, in elements.
func (b *Buffer[T]) WriteAtAsync(q *Queue, src []T, offset int, after ...*Event) (*Event, error) {
	return moveElements(q, async(after), toDevice, b.self(), src, offset)
}

// A direction is the way that a transfer goes.
type direction bool

const (
	toHost   direction = false
	toDevice direction = true
)

// pick returns the one of two things that goes with the direction.
func pick[T any](d direction, forRead, forWrite T) T {
	if d == toDevice {
		return forWrite
	}
	return forRead
}

// access returns what a transfer does to a range of device memory, all of which it may cover.
func (d direction) access(covers bool) engine.Access {
	return pick(d, engine.Reads, writing(covers))
}

// writing returns the access of a command that writes all of a range, or only some of it.
func writing(all bool) engine.Access {
	if all {
		return engine.Replaces
	}
	return engine.Writes
}

// moveElements runs a transfer of a buffer or of SVM.
func moveElements[T any](q *Queue, f form, d direction, r *resource, host []T, offset int) (*Event, error) {
	if err := q.usable(r, "buffer"); err != nil {
		return nil, err
	}
	if err := checkSpan(pick(d, "read", "write"), offset, len(host), lengthOf[T](r)); err != nil {
		return nil, q.locate(err)
	}
	call, size := pick(d, "clEnqueueReadBuffer", "clEnqueueWriteBuffer"), len(host)*sizeOf[T]()
	if r.span.Memory.SVM != nil {
		call = "clEnqueueSVMMemcpy"
	}
	t := &engine.Transfer{Call: call, Host: staging.Packed(startOf(host), [3]int{size, 1, 1})}
	return q.transfer(f, t, r.useAt(d.access(true), offset*sizeOf[T](), size))
}

// transfer gives the engine a transfer whose use has been checked.
func (q *Queue) transfer(f form, t *engine.Transfer, u use) (_ *Event, err error) {
	if t.After, err = appendWaitList(nil, f.after); err != nil {
		return nil, q.locate(err)
	}
	t.Use, t.Async = u.Use, f.async
	defer runtime.KeepAlive(u.of)
	return q.result(q.inner.Transfer(t))
}

// Staging says when transfers of ordinary slices go through pinned memory. A
// discrete GPU can copy only from and to that, and its driver does the extra copy
// on one thread. The library does it on several, and for many transfers at once.
type Staging int

const (
	// StagingAuto stages transfers on discrete GPUs, where that pays. It is the default.
	StagingAuto = Staging(staging.Auto)
	// StagingOff leaves all transfers to the driver.
	StagingOff = Staging(staging.Off)
	// StagingAlways stages transfers of any size on any device, for tests and measurements.
	StagingAlways = Staging(staging.Always)
)

// WithStaging changes when transfers are staged.
func WithStaging(s Staging) Option { return func(c *config) { c.staging = s } }
