package cl

import (
	"cmp"
	"math"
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
	from, to, region, err := r.placeBoth(b.Len(), len(dst), sizeOf[T]())
	if err := cmp.Or(q.usable(b.self(), "buffer"), err); err != nil {
		return q.locate(err)
	}
	return q.moveRect(b.self(), &transfer{host: startOf(dst), size: to.end}, from, to, region)
}

// WriteRect copies a block of src, at r.From, to the buffer at r.To. When it
// returns, src may be reused.
func (b *Buffer[T]) WriteRect(q *Queue, src []T, r Rect) error {
	from, to, region, err := r.placeBoth(len(src), b.Len(), sizeOf[T]())
	if err := cmp.Or(q.usable(b.self(), "buffer"), err); err != nil {
		return q.locate(err)
	}
	return q.moveRect(b.self(), &transfer{toDevice: true, host: startOf(src), size: from.end}, to, from, region)
}

func (q *Queue) moveRect(r *resource, t *transfer, device, host placement, region [3]int) error {
	_, err := q.transfer(r, t, func(cmd *command, blocking bool) error {
		call, enqueue := "clEnqueueReadBufferRect", cmd.q.drv.EnqueueReadBufferRect
		if t.toDevice {
			call, enqueue = "clEnqueueWriteBufferRect", cmd.q.drv.EnqueueWriteBufferRect
		}
		cmd.boxes = [3][3]int{device.shifted(r.obj.mem.offset).origin(), host.origin(), region}
		return cmd.step(call, enqueue(cmd.q.handle, r.obj.mem.handle, blocking, &cmd.boxes[0], &cmd.boxes[1], &cmd.boxes[2],
			device.rowPitch, device.slicePitch, host.rowPitch, host.slicePitch, t.host, cmd.wait, cmd.event()))
	})
	return err
}

// CopyRect copies a block of src, at r.From, to b at r.To, on the device. The
// two must not overlap. Like a launch, it does not wait.
func (b *Buffer[T]) CopyRect(q *Queue, src *Buffer[T], r Rect) error {
	from, to, region, err := r.placeBoth(src.Len(), b.Len(), sizeOf[T]())
	if err := cmp.Or(q.usable(b.self(), "buffer"), q.usable(src.self(), "source buffer"), err); err != nil {
		return q.locate(err)
	}
	s, d := src.obj.mem, b.obj.mem
	from, to = from.shifted(s.offset), to.shifted(d.offset)
	shared := !r.empty() && sameAllocation(&src.resource, &b.resource)
	if shared && rowsOverlap(from, to, region) {
		return q.locate(errOverlap)
	}
	return q.enqueue([]access{src.access(false), b.access(true)}, func(cmd *command) (err error) {
		if r.empty() {
			return nil
		}
		if shared && (from.rowPitch != to.rowPitch || from.slicePitch != to.slicePitch) { // which drivers refuse
			for i := 0; err == nil && i < region[1]*region[2]; i++ {
				err = cmd.copy(d.handle, to.row(i, region), s.handle, from.row(i, region), region[0])
			}
			return err
		}
		cmd.boxes = [3][3]int{from.origin(), to.origin(), region}
		return cmd.step("clEnqueueCopyBufferRect", cmd.q.drv.EnqueueCopyBufferRect(cmd.q.handle, s.handle, d.handle,
			&cmd.boxes[0], &cmd.boxes[1], &cmd.boxes[2], from.rowPitch, from.slicePitch, to.rowPitch, to.slicePitch, cmd.wait, cmd.event()))
	})
}
