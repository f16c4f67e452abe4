package cl

import (
	"cmp"
	"reflect"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/internal/ctype"
)

// A Box is part of an image, in pixels. The layers of an array count as the
// dimension after the image's last. [Image.Bounds] gives the whole.
type Box struct {
	X, Y, Z       int
	Width, Height int
	Depth         int // 0 means 1
}

func (b Box) origin() [3]int { return [3]int{b.X, b.Y, b.Z} }
func (b Box) region() [3]int { return [3]int{b.Width, b.Height, cmp.Or(b.Depth, 1)} }
func (b Box) pixels() int    { return mulAdd(mulAdd(b.Width, b.Height, 0), b.region()[2], 0) }

// overlaps compares two boxes of one size.
func (b Box) overlaps(other Box) bool {
	for i, n := range b.region() {
		if gap := b.origin()[i] - other.origin()[i]; max(gap, -gap) >= n {
			return false
		}
	}
	return true
}

// usableBox checks that q may be given img, and that b lies within it.
func (q *Queue) usableBox(img *Image, b Box) error {
	if err := q.usable(img.self(), "image"); err != nil {
		return err
	}
	whole := img.Bounds().region()
	for i, n := range b.region() {
		if at := b.origin()[i]; at < 0 || n < 0 || n > whole[i]-at {
			return q.locate(invalidf("the box %+v is not within the image, which is %d×%d×%d", b, whole[0], whole[1], whole[2]))
		}
	}
	return nil
}

// channelScalars has the number type of a channel. Packed formats have none.
var channelScalars = map[api.ChannelType]ctype.Scalar{
	api.SnormInt8: ctype.Char, api.SignedInt8: ctype.Char, api.UnormInt8: ctype.Uchar, api.UnsignedInt8: ctype.Uchar,
	api.SnormInt16: ctype.Short, api.SignedInt16: ctype.Short, api.UnormInt16: ctype.Ushort, api.UnsignedInt16: ctype.Ushort,
	api.SignedInt32: ctype.Int, api.UnsignedInt32: ctype.Uint, api.HalfFloat: ctype.Half, api.Float: ctype.Float,
}

// elementsIn returns how many T the box holds. T is a byte, a channel or a pixel.
func elementsIn[T any](q *Queue, img *Image, b Box) (int, error) {
	if err := q.usableBox(img, b); err != nil {
		return 0, err
	}
	t, l := reflect.TypeFor[T](), img.obj.mem.image
	e, err := ctype.ElementOf(t)
	if err != nil {
		return 0, q.locate(err)
	}
	if want := channelScalars[l.Format.Type]; l.pixelSize%e.Size != 0 || want != 0 && e.Scalar != want && t.Kind() != reflect.Uint8 {
		return 0, q.locate(invalidf("%v is neither a byte, a channel nor a pixel of the format %v", t, l.Format))
	}
	return mulAdd(b.pixels(), l.pixelSize/e.Size, 0), nil
}

// ReadImage copies the pixels in box to dst, row after row, and returns when they
// are there. T is a channel's type, a vector that is one pixel, or byte.
func ReadImage[T any](q *Queue, img *Image, box Box, dst []T) error {
	_, err := movePixels(q, img, box, dst, &transfer{})
	return err
}

// WriteImage is the reverse of [ReadImage]. When it returns, src may be reused.
func WriteImage[T any](q *Queue, img *Image, box Box, src []T) error {
	_, err := movePixels(q, img, box, src, &transfer{toDevice: true})
	return err
}

// ReadImageAsync starts a [ReadImage] that runs after the given events. dst must
// not be touched until the event has completed.
func ReadImageAsync[T any](q *Queue, img *Image, box Box, dst []T, after ...*Event) (*Event, error) {
	return movePixels(q, img, box, dst, &transfer{async: true, after: after})
}

// WriteImageAsync starts a [WriteImage] that runs after the given events. src
// must not be changed until the event has completed.
func WriteImageAsync[T any](q *Queue, img *Image, box Box, src []T, after ...*Event) (*Event, error) {
	return movePixels(q, img, box, src, &transfer{toDevice: true, async: true, after: after})
}

func movePixels[T any](q *Queue, img *Image, box Box, host []T, t *transfer) (*Event, error) {
	n, err := elementsIn[T](q, img, box)
	if err != nil {
		return nil, err
	}
	if len(host) != n {
		return nil, q.locate(invalidf("%s of %d pixels needs a slice of %d elements, not %d", t.verb(), box.pixels(), n, len(host)))
	}
	t.host, t.size = startOf(host), n*sizeOf[T]()
	return q.moveBox(img, box, 0, t)
}

// moveBox needs box checked. A row pitch of 0 means no gap between rows.
func (q *Queue) moveBox(img *Image, box Box, rowPitch int, t *transfer) (*Event, error) {
	t.whole = box.region() == img.Bounds().region()
	return q.transfer(img.self(), t, func(cmd *command, blocking bool) error {
		return cmd.moveBox(img.obj.mem, box, rowPitch, t.host, t.toDevice, blocking)
	})
}

func (cmd *command) moveBox(s *storage, box Box, rowPitch int, host unsafe.Pointer, toDevice, blocking bool) error {
	call, enqueue := "clEnqueueReadImage", cmd.q.drv.EnqueueReadImage
	if toDevice {
		call, enqueue = "clEnqueueWriteImage", cmd.q.drv.EnqueueWriteImage
	}
	origin, region := cmd.box(box)
	return cmd.step(call, enqueue(cmd.q.handle, s.handle, blocking, origin, region, rowPitch, 0, host, cmd.wait, cmd.event()))
}

func (cmd *command) box(b Box) (origin, region *[3]int) {
	cmd.boxes[0], cmd.boxes[1] = b.origin(), b.region()
	return &cmd.boxes[0], &cmd.boxes[1]
}

// enqueueBox is enqueue for a command that does nothing to an empty box.
func (q *Queue) enqueueBox(box Box, uses []access, steps func(*command) error) error {
	if box.pixels() == 0 {
		steps = noSteps
	}
	return q.enqueue(uses, steps)
}

// FillImage sets the pixels in box to a colour given as red, green, blue and
// alpha: int32 or uint32 for the formats that kernels read as such, and
// otherwise float32. Like a launch, it does not wait.
func FillImage[T float32 | int32 | uint32](q *Queue, img *Image, box Box, color [4]T) error {
	if err := q.usableBox(img, box); err != nil {
		return err
	}
	want := ctype.Float
	switch img.Spec().Format.Type {
	case api.SignedInt8, api.SignedInt16, api.SignedInt32:
		want = ctype.Int
	case api.UnsignedInt8, api.UnsignedInt16, api.UnsignedInt32:
		want = ctype.Uint
	}
	if ctype.ScalarOf(reflect.TypeFor[T]()) != want {
		return q.locate(invalidf("the format %v takes a colour of %s", img.Spec().Format, want.GoName()))
	}
	return q.enqueueBox(box, []access{img.access(true)}, func(cmd *command) error {
		return cmd.fillBox(img.obj.mem, box, [16]byte(bytesOf(&color)))
	})
}

func (cmd *command) fillBox(s *storage, box Box, color [16]byte) error {
	q := cmd.q
	if !q.ctx.version.AtLeast(1, 2) {
		return q.device.unsupported("filling an image")
	}
	copy(cmd.pattern[:], color[:])
	origin, region := cmd.box(box)
	return cmd.step("clEnqueueFillImage", q.drv.EnqueueFillImage(q.handle, s.handle, startOf(cmd.pattern[:]), origin, region, cmd.wait, cmd.event()))
}

func (cmd *command) zeroImage(s *storage) error {
	box := s.image.bounds()
	if cmd.q.ctx.version.AtLeast(1, 2) {
		return cmd.fillBox(s, box, [16]byte{})
	}
	zeros := startOf(make([]byte, box.pixels()*s.image.pixelSize))
	cmd.lend(zeros)
	return cmd.moveBox(s, box, 0, zeros, true, false)
}

// Copy copies the pixels in box of src, which has the same format, so that the
// first lands at (x, y, z). The two must not overlap.
// Like a launch, it does not wait.
func (img *Image) Copy(q *Queue, x, y, z int, src *Image, box Box) error {
	to := Box{x, y, z, box.Width, box.Height, box.Depth}
	if err := cmp.Or(q.usableBox(src, box), q.usableBox(img, to)); err != nil {
		return err
	}
	if img.obj == src.obj && box.overlaps(to) {
		return q.locate(errOverlap)
	}
	return q.enqueueBox(box, []access{src.access(false), img.access(true)}, func(cmd *command) error {
		origin, region := cmd.box(box)
		cmd.boxes[2] = to.origin()
		return cmd.step("clEnqueueCopyImage", cmd.q.drv.EnqueueCopyImage(cmd.q.handle, src.obj.mem.handle, img.obj.mem.handle,
			origin, &cmd.boxes[2], region, cmd.wait, cmd.event()))
	})
}

// CopyToImage is [WriteImage] from the buffer's elements at offset, on the
// device. Like a launch, it does not wait.
func (b *Buffer[T]) CopyToImage(q *Queue, offset int, dst *Image, box Box) error {
	if err := b.checkPixels(q, offset, dst, box); err != nil {
		return err
	}
	return q.enqueueBox(box, []access{b.access(false), dst.access(true)}, func(cmd *command) error {
		origin, region := cmd.box(box)
		return cmd.step("clEnqueueCopyBufferToImage", cmd.q.drv.EnqueueCopyBufferToImage(cmd.q.handle, b.obj.mem.handle, dst.obj.mem.handle,
			b.obj.mem.offset+offset*sizeOf[T](), origin, region, cmd.wait, cmd.event()))
	})
}

// CopyFromImage is [ReadImage] to the buffer's elements at offset, on the
// device. Like a launch, it does not wait.
func (b *Buffer[T]) CopyFromImage(q *Queue, offset int, src *Image, box Box) error {
	if err := b.checkPixels(q, offset, src, box); err != nil {
		return err
	}
	return q.enqueueBox(box, []access{src.access(false), b.access(true)}, func(cmd *command) error {
		origin, region := cmd.box(box)
		return cmd.step("clEnqueueCopyImageToBuffer", cmd.q.drv.EnqueueCopyImageToBuffer(cmd.q.handle, src.obj.mem.handle, b.obj.mem.handle,
			origin, region, b.obj.mem.offset+offset*sizeOf[T](), cmd.wait, cmd.event()))
	})
}

func (b *Buffer[T]) checkPixels(q *Queue, offset int, img *Image, box Box) error {
	n, err := elementsIn[T](q, img, box)
	return q.locate(cmp.Or(err, q.usable(b.self(), "buffer"), checkSpan("copy", offset, n, b.Len())))
}

// MapImage waits for the commands that use the image, and maps the pixels in
// box. T is as for [ReadImage]; [Mapping.Pitch] says where each row starts.
func MapImage[T any](q *Queue, img *Image, box Box, mode MapMode) (*Mapping[T], error) {
	if _, err := elementsIn[T](q, img, box); err != nil {
		return nil, err
	}
	s := img.obj.mem
	return newMapping[T](q, img.self(), mode, func(cmd *command, blocking bool, flags api.MapFlags, v *view) (err error) {
		if box.pixels() == 0 {
			return cmd.marker()
		}
		origin, region := cmd.box(box)
		v.start, v.rowPitch, v.slicePitch, err = cmd.q.drv.EnqueueMapImage(cmd.q.handle, s.handle, blocking, flags, origin, region, cmd.wait, cmd.event())
		if s.image.kind.object == api.MemObjectImage1DArray { // whose layers the box counts as rows
			v.rowPitch = v.slicePitch
		}
		v.size = (region[2]-1)*v.slicePitch + (region[1]-1)*v.rowPitch + region[0]*s.image.pixelSize
		return cmd.step("clEnqueueMapImage", err)
	})
}
