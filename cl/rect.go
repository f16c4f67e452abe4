package cl

import (
	"cmp"
	"math"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/internal/engine"
	"github.com/opencl/opencl/internal/staging"
)

// A Rect is a block of a 2D or 3D array, to be copied from one flat buffer or
// slice to another. All its numbers count elements.
type Rect struct {
	Width, Height int
	Depth         int // 0 means 1
	From, To      Corner
}

// A Corner places a [Rect] in a flat array, where (x, y, z) is element
// x + y*RowPitch + z*SlicePitch.
type Corner struct {
	X, Y, Z    int
	RowPitch   int // 0 means the block's width
	SlicePitch int // a multiple of RowPitch; 0 means the block's height in rows
}

// A placement is a checked Corner, in bytes where the driver wants bytes.
type placement struct {
	rowPitch, slicePitch int
	first, end           int
}

// shifted returns the placement in an array that starts offset bytes into its memory.
func (p placement) shifted(offset int) placement {
	p.first, p.end = p.first+offset, p.end+offset
	return p
}

func (p placement) origin() [3]int {
	return [3]int{p.first % p.rowPitch, p.first % p.slicePitch / p.rowPitch, p.first / p.slicePitch}
}

// use returns an access to the bytes from the block's first to its last.
func (p placement) use(r *resource, d direction, region [3]int) use {
	return r.useAt(d.access(p.end-p.first == region[0]*region[1]*region[2]), p.first, p.end-p.first)
}

// row returns where the block's i-th row starts, counting through its slices.
func (p placement) row(i int, region [3]int) int {
	return p.first + i/region[1]*p.slicePitch + i%region[1]*p.rowPitch
}

// rowsOverlap walks the rows of two blocks in step. They may interleave without touching.
func rowsOverlap(a, b placement, region [3]int) bool {
	rows := region[1] * region[2]
	for i, j := 0, 0; i < rows && j < rows && a.first < b.end && b.first < a.end; {
		switch gap := a.row(i, region) - b.row(j, region); {
		case gap <= -region[0]:
			i++
		case gap >= region[0]:
			j++
		default:
			return true
		}
	}
	return false
}

func (r *Rect) depth() int  { return cmp.Or(r.Depth, 1) }
func (r *Rect) empty() bool { return r.Width == 0 || r.Height == 0 }

// place checks that the block at c lies within length elements of the given size.
func (r *Rect) place(c Corner, side string, length, size int) (placement, error) {
	if min(r.Width, r.Height, r.Depth, c.X, c.Y, c.Z, c.RowPitch, c.SlicePitch) < 0 {
		return placement{}, invalidf("the rectangle has a negative number: %+v", *r)
	}
	if r.empty() {
		return placement{}, nil
	}
	row := cmp.Or(c.RowPitch, r.Width)
	slice := cmp.Or(c.SlicePitch, mulAdd(r.Height, row, 0))
	if row < r.Width || slice/row < r.Height || slice%row != 0 || mulAdd(slice, size, 0) == math.MaxInt {
		return placement{}, invalidf("the %s's pitches, %d and %d, must be at least the width, %d, and %d or more whole rows", side, row, slice, r.Width, r.Height)
	}
	first := mulAdd(c.Z, slice, mulAdd(c.Y, row, c.X))
	end := mulAdd(r.depth()-1, slice, mulAdd(r.Height-1, row, mulAdd(1, r.Width, first)))
	if end > length {
		return placement{}, invalidf("the rectangle goes past the end of the %s: it needs %d elements of %d", side, end, length)
	}
	return placement{row * size, slice * size, first * size, end * size}, nil
}

// mulAdd returns a*b + c for numbers that are not negative, or MaxInt if that is more.
func mulAdd(a, b, c int) int {
	if a != 0 && b > (math.MaxInt-c)/a {
		return math.MaxInt
	}
	return a*b + c
}

// placeBoth checks both ends of a copy, and returns them and the block's size for the driver.
func (r *Rect) placeBoth(srcLen, dstLen, size int) (from, to placement, region [3]int, err error) {
	if from, err = r.place(r.From, "source", srcLen, size); err == nil {
		to, err = r.place(r.To, "destination", dstLen, size)
	}
	return from, to, [3]int{r.Width * size, r.Height, r.depth()}, err
}

// ReadRect copies a block of the buffer, at r.From, to dst at r.To, and returns when it is there.
func (b *Buffer[T]) ReadRect(q *Queue, dst []T, r Rect) error {
	return noEvent(b.moveRect(q, plain, toHost, dst, r))
}

// WriteRect copies a block of src, at r.From, to the buffer at r.To. When it
// returns, src may be reused.
func (b *Buffer[T]) WriteRect(q *Queue, src []T, r Rect) error {
	return noEvent(b.moveRect(q, plain, toDevice, src, r))
}

// ReadRectAsync starts a [Buffer.ReadRect] that runs after the given events. The
// block of dst must not be touched until the event has completed.
func (b *Buffer[T]) ReadRectAsync(q *Queue, dst []T, r Rect, after ...*Event) (*Event, error) {
	return b.moveRect(q, async(after), toHost, dst, r)
}

// WriteRectAsync starts a [Buffer.WriteRect] that runs after the given events. The
// block of src must not be changed until the event has completed.
func (b *Buffer[T]) WriteRectAsync(q *Queue, src []T, r Rect, after ...*Event) (*Event, error) {
	return b.moveRect(q, async(after), toDevice, src, r)
}

func (b *Buffer[T]) moveRect(q *Queue, f form, d direction, slice []T, r Rect) (*Event, error) {
	from, to, region, err := r.placeBoth(pick(d, b.Len(), len(slice)), pick(d, len(slice), b.Len()), sizeOf[T]())
	if err := cmp.Or(q.usable(b.self(), "buffer"), err); err != nil {
		return nil, q.locate(err)
	}
	device, host := pick(d, from, to), pick(d, to, from)
	mem, whole := b.span.Memory.Mem, device.shifted(b.span.Offset)
	return q.transfer(f, &engine.Transfer{
		Call: pick(d, "clEnqueueReadBufferRect", "clEnqueueWriteBufferRect"),
		Host: staging.Block{Start: unsafe.Add(startOf(slice), host.first), Size: region, RowPitch: host.rowPitch, SlicePitch: host.slicePitch},
		Move: func(s *engine.Step, piece staging.Block) error {
			at := whole.shifted(piece.Origin[0] + piece.Origin[1]*whole.rowPitch + piece.Origin[2]*whole.slicePitch)
			s.Boxes = [3][3]int{at.origin(), {}, piece.Size}
			enqueue := pick(d, api.Driver.EnqueueReadBufferRect, api.Driver.EnqueueWriteBufferRect)
			return s.Done(enqueue(s.Driver, s.Queue, mem, s.Blocking, &s.Boxes[0], &s.Boxes[1], &s.Boxes[2],
				at.rowPitch, at.slicePitch, piece.RowPitch, piece.SlicePitch, piece.Start, s.Wait, s.Event()))
		},
	}, device.use(b.self(), d, region))
}

// CopyRect copies a block of src, at r.From, to b at r.To, on the device. The
// two must not overlap. Like a launch, it does not wait.
func (b *Buffer[T]) CopyRect(q *Queue, src *Buffer[T], r Rect) error {
	return noEvent(b.copyRect(q, plain, src, r))
}

// CopyRectAsync is a [Buffer.CopyRect] that runs after the given events, and has its own.
func (b *Buffer[T]) CopyRectAsync(q *Queue, src *Buffer[T], r Rect, after ...*Event) (*Event, error) {
	return b.copyRect(q, async(after), src, r)
}

func (b *Buffer[T]) copyRect(q *Queue, f form, src *Buffer[T], r Rect) (*Event, error) {
	inSrc, inDst, region, err := r.placeBoth(src.Len(), b.Len(), sizeOf[T]())
	if err := cmp.Or(q.usable(b.self(), "buffer"), q.usable(src.self(), "source buffer"), err); err != nil {
		return nil, q.locate(err)
	}
	srcMem, from, dstMem, to := src.span.Memory, inSrc.shifted(src.span.Offset), b.span.Memory, inDst.shifted(b.span.Offset)
	shared := !r.empty() && src.span.SameAllocation(&b.span)
	if shared && rowsOverlap(from, to, region) {
		return nil, q.locate(errOverlap)
	}
	op := func(s *engine.Step) (err error) {
		if shared && (from.rowPitch != to.rowPitch || from.slicePitch != to.slicePitch) { // which drivers refuse
			for i := 0; err == nil && i < region[1]*region[2]; i++ {
				err = s.Copy(dstMem, to.row(i, region), srcMem, from.row(i, region), region[0])
			}
			return err
		}
		s.Boxes = [3][3]int{from.origin(), to.origin(), region}
		return s.Done(s.Driver.EnqueueCopyBufferRect(s.Queue, srcMem.Mem, dstMem.Mem, &s.Boxes[0], &s.Boxes[1], &s.Boxes[2],
			from.rowPitch, from.slicePitch, to.rowPitch, to.slicePitch, s.Wait, s.Event()))
	}
	return q.submit(f, command("clEnqueueCopyBufferRect", region[0]*region[1]*region[2], op),
		inSrc.use(src.self(), toHost, region), inDst.use(b.self(), toDevice, region))
}
