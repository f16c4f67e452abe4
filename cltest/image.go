package cltest

import (
	"unsafe"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

// An image's pixels are tightly packed. The index of an array is its last
// dimension, as it is in an origin or a region.
type image struct {
	format    api.ImageFormat
	desc      api.ImageDesc
	size      [3]int
	pixelSize int
	host      box // from CL_MEM_USE_HOST_PTR
}

func (d *Driver) image(h api.Mem) *mem {
	m := d.mem(h)
	require(m.image != nil, clerrors.InvalidMemObject)
	return m
}

func (c *context) requireImages() {
	require(c.any(func(dev *device) bool { return dev.Images }), clerrors.InvalidOperation)
}

// CreateImage implements clCreateImage.
func (d *Driver) CreateImage(h api.Context, flags api.MemFlags, format *api.ImageFormat, desc *api.ImageDesc, host unsafe.Pointer) (_ api.Mem, err error) {
	defer d.leave(&err)
	d.enter("clCreateImage")
	c := d.context(h)
	c.platform.since("1.2")
	require(desc != nil, clerrors.InvalidImageDescriptor)
	return api.Mem(d.newImage(c, flags, format, *desc, host).handle), nil
}

// CreateImage2D implements clCreateImage2D.
func (d *Driver) CreateImage2D(h api.Context, flags api.MemFlags, format *api.ImageFormat, width, height, rowPitch int, host unsafe.Pointer) (_ api.Mem, err error) {
	defer d.leave(&err)
	d.enter("clCreateImage2D")
	desc := api.ImageDesc{ImageType: api.MemObjectImage2D, ImageWidth: width, ImageHeight: height, ImageRowPitch: rowPitch}
	return api.Mem(d.newImage(d.context(h), flags, format, desc, host).handle), nil
}

// CreateImage3D implements clCreateImage3D.
func (d *Driver) CreateImage3D(h api.Context, flags api.MemFlags, format *api.ImageFormat, width, height, depth, rowPitch, slicePitch int, host unsafe.Pointer) (_ api.Mem, err error) {
	defer d.leave(&err)
	d.enter("clCreateImage3D")
	require(depth > 1, clerrors.InvalidImageSize)
	desc := api.ImageDesc{ImageType: api.MemObjectImage3D, ImageWidth: width, ImageHeight: height, ImageDepth: depth, ImageRowPitch: rowPitch, ImageSlicePitch: slicePitch}
	return api.Mem(d.newImage(d.context(h), flags, format, desc, host).handle), nil
}

func (d *Driver) newImage(c *context, flags api.MemFlags, format *api.ImageFormat, desc api.ImageDesc, host unsafe.Pointer) *mem {
	c.requireImages()
	c.checkFlags(flags, host)
	require(format != nil, clerrors.InvalidImageFormatDescriptor)
	im := &image{format: *format, desc: desc, size: dimensions(desc), pixelSize: pixelSize(*format)}
	require(host != nil || desc.ImageRowPitch == 0 && desc.ImageSlicePitch == 0, clerrors.InvalidImageDescriptor)
	require((desc.MemObject != 0) == (desc.ImageType == api.MemObjectImage1DBuffer), clerrors.InvalidImageDescriptor)
	size := int(min(int64(im.pixelSize)*int64(im.size[0])*int64(im.size[1])*int64(im.size[2]), 1<<31-1))
	require(c.fits(size), clerrors.InvalidImageSize)

	var m *mem
	if desc.MemObject != 0 {
		m = d.newView(d.buffer(desc.MemObject), desc.ImageType, flags, 0, size)
		im.host = line(m.host)
	} else {
		var initial box
		if host != nil {
			initial = im.hostBox(host, &im.size, desc.ImageRowPitch, desc.ImageSlicePitch)
		}
		m = d.newMem(c, desc.ImageType, flags, size)
		if host != nil {
			im.packed(m.bytes()).copyFrom(initial)
			im.host = when(flags&api.MemUseHostPtr != 0, initial)
			m.host = im.host.data
		}
	}
	m.image = im
	return m
}

// dimensions returns an image's size in pixels, or refuses the call.
func dimensions(desc api.ImageDesc) [3]int {
	size, limit := [3]int{desc.ImageWidth, 1, 1}, [3]int{maxImage2D, maxImage2D, maxImageArray}
	switch desc.ImageType {
	case api.MemObjectImage1D:
	case api.MemObjectImage1DBuffer:
		limit[0] = size[0]
	case api.MemObjectImage1DArray:
		size[1], limit[1] = desc.ImageArraySize, maxImageArray
	case api.MemObjectImage2D:
		size[1] = desc.ImageHeight
	case api.MemObjectImage2DArray:
		size[1], size[2] = desc.ImageHeight, desc.ImageArraySize
	case api.MemObjectImage3D:
		size[1], size[2], limit = desc.ImageHeight, desc.ImageDepth, [3]int{maxImage3D, maxImage3D, maxImage3D}
	default:
		require(false, clerrors.InvalidImageDescriptor)
	}
	for i := range size {
		require(0 < size[i] && size[i] <= limit[i], clerrors.InvalidImageSize)
	}
	return size
}

func (im *image) is(t api.MemObjectType) bool { return im.desc.ImageType == t }

func (im *image) hasSlices() bool {
	return im.is(api.MemObjectImage3D) || im.is(api.MemObjectImage2DArray) || im.is(api.MemObjectImage1DArray)
}

func (im *image) inBytes(v *[3]int) *[3]int {
	require(v != nil, clerrors.InvalidValue)
	return &[3]int{v[0] * im.pixelSize, v[1], v[2]}
}

// packed lays the whole image over its storage.
func (im *image) packed(data []byte) box {
	return shape(im.inBytes(&im.size), 0, 0).in(data, &[3]int{})
}

// window returns a region of the whole image.
func (im *image) window(whole box, origin, region *[3]int) box {
	b := shape(im.inBytes(region), whole.row, whole.slice).in(whole.data, im.inBytes(origin))
	for i, size := range im.size {
		require(region[i] <= size-origin[i], clerrors.InvalidValue)
	}
	return b
}

// hostBox describes a region of pixels in the caller's memory.
func (im *image) hostBox(p unsafe.Pointer, region *[3]int, row, slice int) box {
	require(slice == 0 || im.hasSlices(), clerrors.InvalidValue)
	if im.is(api.MemObjectImage1DArray) && slice != 0 {
		row, slice = slice, 0
	}
	return shape(im.inBytes(region), row, slice).at(p, &[3]int{})
}

// pitches is the inverse of hostBox.
func (im *image) pitches(b box) (row, slice int) {
	if im.is(api.MemObjectImage1DArray) {
		return b.row, b.row
	}
	return b.row, when(im.hasSlices(), b.slice)
}

// pixels is use for a region of an image.
func (d *Driver) pixels(e *event, m *mem, origin, region *[3]int) box {
	require(e.queue.device.Images, clerrors.InvalidOperation)
	return m.image.window(m.image.packed(d.use(e, m)), origin, region)
}

// GetImageInfo implements clGetImageInfo.
func (d *Driver) GetImageInfo(h api.Mem, name api.ImageInfo, value []byte) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clGetImageInfo")
	m := d.image(h)
	im, since12 := m.image, m.context.platform.has("1.2")
	row, slice := im.pitches(shape(im.inBytes(&im.size), 0, 0))
	flat := im.is(api.MemObjectImage1D) || im.is(api.MemObjectImage1DBuffer) || im.is(api.MemObjectImage1DArray)
	array := im.is(api.MemObjectImage1DArray) || im.is(api.MemObjectImage2DArray)
	return answer(value, map[api.ImageInfo]any{
		api.ImageFormatInfo:  im.format,
		api.ImageElementSize: im.pixelSize,
		api.ImageRowPitch:    row,
		api.ImageSlicePitch:  slice,
		api.ImageWidth:       im.size[0],
		api.ImageHeight:      when(!flat, im.size[1]),
		api.ImageDepth:       when(im.is(api.MemObjectImage3D), im.size[2]),
		api.ImageArraySize:   when[any](since12, when(array, im.desc.ImageArraySize)),
		api.ImageBuffer:      when[any](since12, im.desc.MemObject),
	}[name])
}
