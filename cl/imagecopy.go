package cl

import (
	"cmp"
	"reflect"
	"unsafe"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/ctype"
	"github.com/opencl/opencl/internal/engine"
	"github.com/opencl/opencl/internal/staging"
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
	t, l := reflect.TypeFor[T](), img.image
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
	return noEvent(movePixels(q, plain, toHost, img, box, dst))
}

// WriteImage is the reverse of [ReadImage]. When it returns, src may be reused.
func WriteImage[T any](q *Queue, img *Image, box Box, src []T) error {
	return noEvent(movePixels(q, plain, toDevice, img, box, src))
}

// ReadImageAsync starts a [ReadImage] that runs after the given events. dst must
// not be touched until the event has completed.
func ReadImageAsync[T any](q *Queue, img *Image, box Box, dst []T, after ...*Event) (*Event, error) {
	return movePixels(q, async(after), toHost, img, box, dst)
}

// WriteImageAsync starts a [WriteImage] that runs after the given events. src
// must not be changed until the event has completed.
func WriteImageAsync[T any](q *Queue, img *Image, box Box, src []T, after ...*Event) (*Event, error) {
	return movePixels(q, async(after), toDevice, img, box, src)
}

func movePixels[T any](q *Queue, f form, d direction, img *Image, box Box, host []T) (*Event, error) {
	n, err := elementsIn[T](q, img, box)
	if err != nil {
		return nil, err
	}
	if len(host) != n {
		return nil, q.locate(invalidf("%s of %d pixels needs a slice of %d elements, not %d", pick(d, "read", "write"), box.pixels(), n, len(host)))
	}
	return q.moveBox(f, d, img, box, startOf(host), box.Width*img.image.pixelSize)
}

// moveBox needs box checked. Only a box of one slice may have gaps between its rows.
func (q *Queue) moveBox(f form, d direction, img *Image, box Box, host unsafe.Pointer, rowPitch int) (*Event, error) {
	mem, layout, size := img.span.Memory.Mem, img.image, box.region()
	size[0] *= layout.pixelSize
	return q.transfer(f, &engine.Transfer{
		Call: pick(d, "clEnqueueReadImage", "clEnqueueWriteImage"),
		Host: staging.Block{Start: host, Size: size, RowPitch: rowPitch, SlicePitch: rowPitch * size[1]},
		Move: func(s *engine.Step, piece staging.Block) error { return layout.move(s, mem, d, box, piece) },
	}, img.useBox(d.access(img.isAll(box)), box))
}

func (img *Image) isAll(b Box) bool { return b.region() == img.Bounds().region() }

// useBox returns an access to a box. To the engine an image is a single byte.
func (img *Image) useBox(access engine.Access, b Box) use {
	return img.useAt(access, 0, min(b.pixels(), 1))
}

// move transfers a piece of a box.
func (l *imageLayout) move(s *engine.Step, mem api.Mem, d direction, box Box, piece staging.Block) error {
	origin, region := placeBox(s, Box{
		box.X + piece.Origin[0]/l.pixelSize, box.Y + piece.Origin[1], box.Z + piece.Origin[2],
		piece.Size[0] / l.pixelSize, piece.Size[1], piece.Size[2],
	})
	rowPitch := piece.RowPitch
	if rowPitch == piece.Size[0] {
		rowPitch = 0 // which every kind of image takes for "no gaps"
	}
	enqueue := pick(d, api.Driver.EnqueueReadImage, api.Driver.EnqueueWriteImage)
	return s.Done(enqueue(s.Driver, s.Queue, mem, s.Blocking, origin, region, rowPitch, 0, piece.Start, s.Wait, s.Event()))
}

// placeBox puts a box where the driver can be pointed to it.
func placeBox(s *engine.Step, b Box) (origin, region *[3]int) {
	s.Boxes[0], s.Boxes[1] = b.origin(), b.region()
	return &s.Boxes[0], &s.Boxes[1]
}

// boxCommand describes a command on the pixels in a box of img.
func (img *Image) boxCommand(call string, box Box, op engine.OpFunc) *engine.Command {
	return command(call, box.pixels()*img.image.pixelSize, op)
}

// FillImage sets the pixels in box to a colour given as red, green, blue and
// alpha: int32 or uint32 for the formats that kernels read as such, and
// otherwise float32. Like a launch, it does not wait.
func FillImage[T float32 | int32 | uint32](q *Queue, img *Image, box Box, color [4]T) error {
	return noEvent(fillImage(q, plain, img, box, color))
}

// FillImageAsync is a [FillImage] that runs after the given events, and has its own.
func FillImageAsync[T float32 | int32 | uint32](q *Queue, img *Image, box Box, color [4]T, after ...*Event) (*Event, error) {
	return fillImage(q, async(after), img, box, color)
}

func fillImage[T float32 | int32 | uint32](q *Queue, f form, img *Image, box Box, color [4]T) (*Event, error) {
	if err := q.usableBox(img, box); err != nil {
		return nil, err
	}
	want := ctype.Float
	switch img.Spec().Format.Type {
	case api.SignedInt8, api.SignedInt16, api.SignedInt32:
		want = ctype.Int
	case api.UnsignedInt8, api.UnsignedInt16, api.UnsignedInt32:
		want = ctype.Uint
	}
	if ctype.ScalarOf(reflect.TypeFor[T]()) != want {
		return nil, q.locate(invalidf("the format %v takes a colour of %s", img.Spec().Format, want.GoName()))
	}
	if !q.ctx.version.AtLeast(1, 2) && box.pixels() > 0 {
		return nil, q.locate(q.device.unsupported("filling an image"))
	}
	mem, bits := img.span.Memory.Mem, [16]byte(bytesOf(&color))
	op := func(s *engine.Step) error { return fillBox(s, mem, box, bits) }
	return q.submit(f, img.boxCommand("clEnqueueFillImage", box, op), img.useBox(writing(img.isAll(box)), box))
}

func fillBox(s *engine.Step, mem api.Mem, box Box, color [16]byte) error {
	copy(s.Pattern[:], color[:])
	origin, region := placeBox(s, box)
	return s.Done(s.Driver.EnqueueFillImage(s.Queue, mem, startOf(s.Pattern[:]), origin, region, s.Wait, s.Event()))
}

// zero makes a new image read as zeros.
func (l *imageLayout) zero(s *engine.Step, mem api.Mem, v Version) error {
	box := l.bounds()
	if v.AtLeast(1, 2) {
		return fillBox(s, mem, box, [16]byte{})
	}
	zeros := startOf(make([]byte, box.pixels()*l.pixelSize))
	s.Lend(zeros)
	return l.move(s, mem, toDevice, box, staging.Packed(zeros, [3]int{box.Width * l.pixelSize, box.Height, box.Depth}))
}

// Copy copies the pixels in box of src, which has the same format, so that the
// first lands at (x, y, z). The two must not overlap.
// Like a launch, it does not wait.
func (img *Image) Copy(q *Queue, x, y, z int, src *Image, box Box) error {
	to := Box{x, y, z, box.Width, box.Height, box.Depth}
	if err := cmp.Or(q.usableBox(src, box), q.usableBox(img, to)); err != nil {
		return err
	}
	if img.span.SameAllocation(&src.span) && box.overlaps(to) {
		return q.locate(errOverlap)
	}
	if from, into := src.Spec().Format, img.Spec().Format; from != into {
		return q.locate(invalidf("cannot copy pixels of %v to an image of %v: %w", from, into, clerrors.ImageFormatMismatch))
	}
	from, into := src.span.Memory.Mem, img.span.Memory.Mem
	return noEvent(q.submit(plain, img.boxCommand("clEnqueueCopyImage", box, func(s *engine.Step) error {
		origin, region := placeBox(s, box)
		s.Boxes[2] = to.origin()
		return s.Done(s.Driver.EnqueueCopyImage(s.Queue, from, into, origin, &s.Boxes[2], region, s.Wait, s.Event()))
	}), src.useBox(engine.Reads, box), img.useBox(writing(img.isAll(to)), to)))
}

// CopyToImage is [WriteImage] from the buffer's elements at offset, on the
// device. Like a launch, it does not wait.
func (b *Buffer[T]) CopyToImage(q *Queue, offset int, dst *Image, box Box) error {
	return b.copyPixels(q, toDevice, offset, dst, box)
}

// CopyFromImage is [ReadImage] to the buffer's elements at offset, on the
// device. Like a launch, it does not wait.
func (b *Buffer[T]) CopyFromImage(q *Queue, offset int, src *Image, box Box) error {
	return b.copyPixels(q, toHost, offset, src, box)
}

// copyPixels is a transfer in which the buffer stands for the host.
func (b *Buffer[T]) copyPixels(q *Queue, d direction, offset int, img *Image, box Box) error {
	n, err := elementsIn[T](q, img, box)
	if err := cmp.Or(err, q.usable(b.self(), "buffer"), checkSpan("copy", offset, n, b.Len())); err != nil {
		return q.locate(err)
	}
	buffer, at, image := b.span.Memory.Mem, b.span.Offset+offset*sizeOf[T](), img.span.Memory.Mem
	c := img.boxCommand(pick(d, "clEnqueueCopyImageToBuffer", "clEnqueueCopyBufferToImage"), box, func(s *engine.Step) error {
		origin, region := placeBox(s, box)
		if d == toDevice {
			return s.Done(s.Driver.EnqueueCopyBufferToImage(s.Queue, buffer, image, at, origin, region, s.Wait, s.Event()))
		}
		return s.Done(s.Driver.EnqueueCopyImageToBuffer(s.Queue, image, buffer, origin, region, at, s.Wait, s.Event()))
	})
	return noEvent(q.submit(plain, c, b.useAt((!d).access(true), offset*sizeOf[T](), n*sizeOf[T]()), img.useBox(d.access(img.isAll(box)), box)))
}

// MapImage waits for the commands that use the image, and maps the pixels in
// box. T is as for [ReadImage]; [Mapping.Pitch] says where each row starts.
func MapImage[T any](q *Queue, img *Image, box Box, mode MapMode) (*Mapping[T], error) {
	if _, err := elementsIn[T](q, img, box); err != nil {
		return nil, err
	}
	flags, err := mode.flags(q.ctx.version)
	if err != nil {
		return nil, q.locate(err)
	}
	u := img.useBox(mode.access(img.isAll(box)), box)
	if box.pixels() == 0 {
		return newMapping[T](q, u, nil)
	}
	mem, layout, asked := img.span.Memory.Mem, img.image, box
	layered := layout.kind.object == api.MemObjectImage1DArray // whose layers the box counts as rows
	if layered && q.device.quirks().MisplacesMappedLayers() {
		if asked.Y, asked.Height = 0, box.Y+box.Height; mode == MapOverwrite {
			flags = api.MapRead | api.MapWrite // or the layers before would be lost
		}
	}
	return newMapping[T](q, u, func(s *engine.Step, m *engine.Mapping) (err error) {
		origin, region := placeBox(s, asked)
		m.Mapped, m.RowPitch, m.SlicePitch, err = s.Driver.EnqueueMapImage(s.Queue, mem, s.Blocking, flags, origin, region, s.Wait, s.Event())
		if err != nil {
			return err
		}
		if layered {
			m.RowPitch = m.SlicePitch
		}
		m.Start = unsafe.Add(m.Mapped, (box.Y-asked.Y)*m.RowPitch)
		m.Size = (region[2]-1)*m.SlicePitch + (box.Height-1)*m.RowPitch + box.Width*layout.pixelSize
		return s.Done(nil)
	})
}
