package cl

import (
	"bytes"
	"cmp"
	"math/bits"
	"unsafe"

	"github.com/opencl/opencl/api"
)

const (
	maxPattern = 128      // the longest that drivers fill with
	fillSeed   = 64 << 10 // what is written from the host when they cannot
)

// Fill sets every element to value. Like a launch, it does not wait.
func (b *Buffer[T]) Fill(q *Queue, value T) error { return b.FillAt(q, value, 0, b.Len()) }

// FillAt is [Buffer.Fill] for n elements from offset.
func (b *Buffer[T]) FillAt(q *Queue, value T, offset, n int) error {
	r := b.self()
	if err := cmp.Or(q.usable(r, "buffer"), checkSpan("fill", offset, n, b.Len())); err != nil {
		return q.locate(err)
	}
	s := r.obj.mem
	uses := []access{r.access(true)}
	uses[0].whole = n == b.n && s == s.root
	return q.enqueue(uses, func(cmd *command) error {
		return cmd.fill(s, bytesOf(&value), s.offset+offset*sizeOf[T](), n*sizeOf[T]())
	})
}

// fill repeats pattern over size bytes from offset, both multiples of its length.
func (cmd *command) fill(s *storage, pattern []byte, offset, size int) error {
	q := cmd.q
	if size == 0 {
		return nil
	}
	if len(pattern) > maxPattern || bits.OnesCount(uint(len(pattern))) != 1 || !q.ctx.version.AtLeast(1, 2) {
		return cmd.fillByCopying(s.handle, pattern, offset, size)
	}
	// CPU drivers store one pattern at a time, and gain from a long one. NVIDIA's
	// is five times as slow with that as with a word.
	n, best := copy(cmd.pattern[:], pattern), 4
	if q.device.Type()&CPU != 0 {
		best = maxPattern
	}
	for ; n < best && (offset|size)%(2*n) == 0; n *= 2 {
		copy(cmd.pattern[n:], cmd.pattern[:n])
	}
	if s.svm != nil {
		return cmd.step("clEnqueueSVMMemFill", q.drv.EnqueueSVMMemFill(q.handle, unsafe.Add(s.svm, offset), cmd.pattern[:n], size, cmd.wait, cmd.event()))
	}
	return cmd.step("clEnqueueFillBuffer", q.drv.EnqueueFillBuffer(q.handle, s.handle, cmd.pattern[:n], offset, size, cmd.wait, cmd.event()))
}

// fillByCopying writes the start of the range, and doubles that on the device.
func (cmd *command) fillByCopying(mem api.Mem, pattern []byte, offset, size int) error {
	seed := bytes.Repeat(bytes.Clone(pattern), max(1, min(size, fillSeed)/len(pattern)))
	cmd.lend(startOf(seed))
	err := cmd.move(span{mem, offset, len(seed), startOf(seed), true}, false)
	for done := len(seed); err == nil && done < size; {
		n := min(done, size-done)
		err = cmd.copy(mem, offset+done, mem, offset, n)
		done += n
	}
	return err
}

func (cmd *command) copy(dst api.Mem, dstOffset int, src api.Mem, srcOffset, size int) error {
	if size == 0 {
		return nil
	}
	q := cmd.q
	return cmd.step("clEnqueueCopyBuffer", q.drv.EnqueueCopyBuffer(q.handle, src, dst, srcOffset, dstOffset, size, cmd.wait, cmd.event()))
}

// Copy copies all of src to the start of b, on the device. Like a launch, it does not wait.
func (b *Buffer[T]) Copy(q *Queue, src *Buffer[T]) error { return b.CopyAt(q, 0, src, 0, src.Len()) }

// CopyAt copies n elements from src at srcOffset to b at offset. The two ranges
// must not overlap.
func (b *Buffer[T]) CopyAt(q *Queue, offset int, src *Buffer[T], srcOffset, n int) error {
	uses, steps, err := b.planCopy(q, offset, src, srcOffset, n)
	if err != nil {
		return err
	}
	return q.enqueue(uses[:], steps)
}

// CopyAsync is a [Buffer.Copy] that runs after the given events, and has its own.
func (b *Buffer[T]) CopyAsync(q *Queue, src *Buffer[T], after ...*Event) (*Event, error) {
	return b.CopyAtAsync(q, 0, src, 0, src.Len(), after...)
}

// CopyAtAsync is a [Buffer.CopyAt] that runs after the given events, and has its own.
func (b *Buffer[T]) CopyAtAsync(q *Queue, offset int, src *Buffer[T], srcOffset, n int, after ...*Event) (*Event, error) {
	uses, steps, err := b.planCopy(q, offset, src, srcOffset, n)
	if err != nil {
		return nil, err
	}
	uses[1].whole = uses[1].whole && len(after) == 0
	return q.async(uses[:], after, steps)
}

func (b *Buffer[T]) planCopy(q *Queue, offset int, src *Buffer[T], srcOffset, n int) (uses [2]access, steps func(*command) error, err error) {
	if err := cmp.Or(
		q.usable(b.self(), "buffer"), q.usable(src.self(), "source buffer"),
		checkSpan("copy from the source", srcOffset, n, src.Len()), checkSpan("copy", offset, n, b.Len()),
	); err != nil {
		return uses, nil, q.locate(err)
	}
	to, from := b.obj.mem, src.obj.mem
	at, srcAt, size := to.offset+offset*sizeOf[T](), from.offset+srcOffset*sizeOf[T](), n*sizeOf[T]()
	if gap := at - srcAt; sameAllocation(&b.resource, &src.resource) && max(gap, -gap) < size {
		return uses, nil, q.locate(errOverlap)
	}
	uses = [2]access{src.access(false), b.access(true)}
	uses[1].whole = n == b.n && to == to.root
	return uses, func(cmd *command) error { return cmd.copy(to.handle, at, from.handle, srcAt, size) }, nil
}

var errOverlap = invalidf("the source and the destination of the copy overlap")

// sameAllocation is false for a released buffer whose block has gone to the other.
func sameAllocation(a, b *resource) bool {
	return a.obj.mem.root == b.obj.mem.root && a.live() && b.live()
}
