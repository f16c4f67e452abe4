package cl

import (
	"bytes"
	"cmp"

	"github.com/opencl/opencl/internal/engine"
)

// Fill sets every element to value. Like a launch, it does not wait.
func (b *Buffer[T]) Fill(q *Queue, value T) error { return b.FillAt(q, value, 0, b.Len()) }

// FillAt is [Buffer.Fill] for n elements from offset.
func (b *Buffer[T]) FillAt(q *Queue, value T, offset, n int) error {
	return noEvent(fillElements(q, plain, b.self(), value, offset, n))
}

// FillAsync is a [Buffer.Fill] that runs after the given events, and has its own.
func (b *Buffer[T]) FillAsync(q *Queue, value T, after ...*Event) (*Event, error) {
	return b.FillAtAsync(q, value, 0, b.Len(), after...)
}

// FillAtAsync is a [Buffer.FillAt] that runs after the given events, and has its own.
func (b *Buffer[T]) FillAtAsync(q *Queue, value T, offset, n int, after ...*Event) (*Event, error) {
	return fillElements(q, async(after), b.self(), value, offset, n)
}

func fillElements[T any](q *Queue, f form, r *resource, value T, offset, n int) (*Event, error) {
	if err := cmp.Or(q.usable(r, "buffer"), checkSpan("fill", offset, n, lengthOf[T](r))); err != nil {
		return nil, q.locate(err)
	}
	m, pattern := r.span.Memory, bytes.Clone(bytesOf(&value))
	call, at, size := "clEnqueueFillBuffer", r.span.Offset+offset*sizeOf[T](), n*sizeOf[T]()
	if m.SVM != nil {
		call = "clEnqueueSVMMemFill"
	}
	fill := func(s *engine.Step) error { return s.Fill(m, pattern, at, size) }
	return q.submit(f, command(call, size, fill), r.useAt(engine.Replaces, offset*sizeOf[T](), size))
}

// Copy copies all of src to the start of b, on the device. Like a launch, it does not wait.
func (b *Buffer[T]) Copy(q *Queue, src *Buffer[T]) error { return b.CopyAt(q, 0, src, 0, src.Len()) }

// CopyAt copies n elements from src at srcOffset to b at offset. The two ranges
// must not overlap.
func (b *Buffer[T]) CopyAt(q *Queue, offset int, src *Buffer[T], srcOffset, n int) error {
	return noEvent(copyElements[T](q, plain, b.self(), offset, src.self(), srcOffset, n))
}

// CopyAsync is a [Buffer.Copy] that runs after the given events, and has its own.
func (b *Buffer[T]) CopyAsync(q *Queue, src *Buffer[T], after ...*Event) (*Event, error) {
	return b.CopyAtAsync(q, 0, src, 0, src.Len(), after...)
}

// CopyAtAsync is a [Buffer.CopyAt] that runs after the given events, and has its own.
func (b *Buffer[T]) CopyAtAsync(q *Queue, offset int, src *Buffer[T], srcOffset, n int, after ...*Event) (*Event, error) {
	return copyElements[T](q, async(after), b.self(), offset, src.self(), srcOffset, n)
}

func copyElements[T any](q *Queue, f form, dst *resource, offset int, src *resource, srcOffset, n int) (*Event, error) {
	if err := cmp.Or(
		q.usable(dst, "buffer"), q.usable(src, "source buffer"),
		checkSpan("copy from the source", srcOffset, n, lengthOf[T](src)), checkSpan("copy", offset, n, lengthOf[T](dst)),
	); err != nil {
		return nil, q.locate(err)
	}
	offset, srcOffset, size := offset*sizeOf[T](), srcOffset*sizeOf[T](), n*sizeOf[T]()
	to, at, from, srcAt := dst.span.Memory, dst.span.Offset+offset, src.span.Memory, src.span.Offset+srcOffset
	if gap := at - srcAt; dst.span.SameAllocation(&src.span) && max(gap, -gap) < size {
		return nil, q.locate(errOverlap)
	}
	call := "clEnqueueCopyBuffer"
	if to.SVM != nil {
		call = "clEnqueueSVMMemcpy"
	}
	op := func(s *engine.Step) error { return s.Copy(to, at, from, srcAt, size) }
	return q.submit(f, command(call, size, op), src.useAt(engine.Reads, srcOffset, size), dst.useAt(engine.Replaces, offset, size))
}

var errOverlap = invalidf("the source and the destination of the copy overlap")
