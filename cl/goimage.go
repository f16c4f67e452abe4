package cl

import (
	"encoding/binary"
	"image"
	"reflect"
	"sync"

	"github.com/opencl/opencl/internal/pixel"
)

// pixels is the memory of a Go image.
type pixels struct {
	format        ImageFormat
	bytes         []byte
	stride        int
	width, height int
	rowSize       int
	borrowed      *[]byte // from spareBytes, or nil
}

// spareBytes keeps the memory of converted images. Getting 32 MiB from the system
// takes longer than converting a photo of that size.
var spareBytes = sync.Pool{New: func() any { return new([]byte) }}

// pixelsOf reports false for a type of image that has no format on the device.
func pixelsOf(m image.Image) (p pixels, ok bool, err error) {
	var bounds image.Rectangle
	var pixelSize int
	if v := reflect.ValueOf(m); m == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return p, true, errNil("Go image")
	}
	switch m := m.(type) {
	case *image.RGBA:
		p, bounds, pixelSize = pixels{format: FormatRGBA8, bytes: m.Pix, stride: m.Stride}, m.Rect, 4
	case *image.NRGBA:
		p, bounds, pixelSize = pixels{format: FormatRGBA8, bytes: m.Pix, stride: m.Stride}, m.Rect, 4
	case *image.Gray:
		p, bounds, pixelSize = pixels{format: FormatGray8, bytes: m.Pix, stride: m.Stride}, m.Rect, 1
	case *image.Gray16:
		p, bounds, pixelSize = pixels{format: FormatGray16, bytes: m.Pix, stride: m.Stride}, m.Rect, 2
	default:
		return p, false, nil
	}
	if bounds.Empty() {
		return p, true, invalidf("the Go image is empty")
	}
	p.width, p.height = bounds.Dx(), bounds.Dy()
	p.rowSize = mulAdd(p.width, pixelSize, 0)
	if p.stride < p.rowSize || mulAdd(p.height-1, p.stride, p.rowSize) > len(p.bytes) {
		return p, true, invalidf("the Go image's %d bytes with a stride of %d do not hold its %d×%d pixels", len(p.bytes), p.stride, p.width, p.height)
	}
	return p, true, nil
}

func (p *pixels) row(y int) []byte { return p.bytes[y*p.stride:][:p.rowSize] }

// direct reports whether a driver can work on the bytes as they are. Go stores
// Gray16 big-endian, and drivers count the gap after the last row as theirs.
func (p *pixels) direct() bool {
	pixelSize := p.rowSize / p.width
	return p.format != FormatGray16 && p.stride%pixelSize == 0 && p.stride <= cap(p.bytes)/p.height
}

// packed returns room for the same pixels with no gaps, to be freed after use.
func (p pixels) packed() pixels {
	size := p.rowSize * p.height
	if p.borrowed = spareBytes.Get().(*[]byte); cap(*p.borrowed) < size {
		*p.borrowed = make([]byte, size)
	}
	p.bytes, p.stride = (*p.borrowed)[:size], p.rowSize
	return p
}

func (p *pixels) free() {
	if p.borrowed != nil {
		spareBytes.Put(p.borrowed)
	}
}

// convert copies src's rows. Between the two byte orders it is its own inverse.
func (p *pixels) convert(src *pixels) {
	pixel.InBands(p.height, p.rowSize, func(first, end int) {
		for y := first; y < end; y++ {
			to, from := p.row(y), src.row(y)
			if p.format != FormatGray16 {
				copy(to, from)
				continue
			}
			for x := 0; x+2 <= len(from); x += 2 {
				binary.NativeEndian.PutUint16(to[x:x+2], binary.BigEndian.Uint16(from[x:x+2]))
			}
		}
	})
}

// UploadImage returns a new 2D image that holds a copy of src. An image.RGBA,
// NRGBA, Gray or Gray16 keeps its values, premultiplied or not; any other type,
// such as a decoded JPEG, is converted to RGBA.
func UploadImage(q *Queue, src image.Image, opts ...MemoryOption) (*Image, error) {
	p, err := q.readablePixels(src)
	defer p.free()
	if err != nil {
		return nil, q.locate(err)
	}
	if q.Context() == nil {
		return nil, errNil("queue")
	}
	img, err := q.ctx.NewImage(ImageSpec{Format: p.format, Width: p.width, Height: p.height}, opts...)
	if err != nil {
		return nil, err
	}
	if err := img.write(q, p); err != nil {
		img.Release()
		return nil, err
	}
	return img, nil
}

func (q *Queue) readablePixels(src image.Image) (pixels, error) {
	p, ok, err := pixelsOf(src)
	if !ok {
		// Before converting it: an image.Uniform has no end.
		size := src.Bounds().Size()
		if err := q.Context().checkImage(&ImageSpec{Format: FormatRGBA8, Width: size.X, Height: size.Y}); err != nil {
			return p, err
		}
		if src.Bounds().Empty() {
			return p, invalidf("the Go image is empty")
		}
		p = pixels{format: FormatRGBA8, width: size.X, height: size.Y, rowSize: 4 * size.X}.packed()
		if err := pixel.ToRGBA(&image.RGBA{Pix: p.bytes, Stride: p.stride, Rect: src.Bounds()}, src); err != nil {
			return p, invalidf("%w", err)
		}
	}
	return p, err
}

// Upload is [UploadImage] over an image of src's size and format.
func (img *Image) Upload(q *Queue, src image.Image) error {
	p, err := q.readablePixels(src)
	defer p.free()
	if err != nil {
		return q.locate(err)
	}
	return img.write(q, p)
}

func (img *Image) write(q *Queue, p pixels) error {
	if !p.direct() {
		packed := p.packed()
		defer packed.free()
		packed.convert(&p)
		p = packed
	}
	return img.move(q, &p, toDevice)
}

// Download copies the image to dst: an image.RGBA, NRGBA, Gray or Gray16 of the
// same size and format, or a sub-image of one.
func (img *Image) Download(q *Queue, dst image.Image) error {
	p, ok, err := pixelsOf(dst)
	switch {
	case !ok:
		return q.locate(invalidf("cannot download to %T: use image.RGBA, NRGBA, Gray or Gray16", dst))
	case err != nil:
		return q.locate(err)
	case p.direct():
		return img.move(q, &p, toHost)
	}
	packed := p.packed()
	defer packed.free()
	if err := img.move(q, &packed, toHost); err != nil {
		return err
	}
	p.convert(&packed)
	return nil
}

func (img *Image) move(q *Queue, p *pixels, d direction) error {
	if err := q.usable(img.self(), "image"); err != nil {
		return err
	}
	if have := img.Spec(); have != (ImageSpec{Format: p.format, Width: p.width, Height: p.height}) {
		return q.locate(invalidf("the Go image is %d×%d of %v, and the device's is %+v", p.width, p.height, p.format, have))
	}
	return noEvent(q.moveBox(plain, d, img, img.Bounds(), startOf(p.bytes), p.stride))
}
