package cl

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/internal/engine"
)

// An Image is pixels in device memory, in one to three dimensions, which
// kernels read through a sampler. It is safe for concurrent use.
type Image struct{ resource }

// An ImageFormat gives a pixel's channels and the type of each.
type ImageFormat struct {
	Order api.ChannelOrder
	Type  api.ChannelType
}

func (f ImageFormat) String() string { return fmt.Sprintf("%v/%v", f.Order, f.Type) }

// Common formats. Kernels see the integer ones as floats from 0 to 1.
var (
	FormatRGBA8     = ImageFormat{api.RGBA, api.UnormInt8} // as image.RGBA and image.NRGBA
	FormatGray8     = ImageFormat{api.R, api.UnormInt8}    // as image.Gray
	FormatGray16    = ImageFormat{api.R, api.UnormInt16}   // as image.Gray16
	FormatRGBAFloat = ImageFormat{api.RGBA, api.Float}
	FormatGrayFloat = ImageFormat{api.R, api.Float}
)

// An ImageSpec describes an image. The sizes that are 0 say what kind it is.
type ImageSpec struct {
	Format ImageFormat
	Width  int
	Height int // 0 for a 1D image
	Depth  int // 0 unless it is a 3D image
	Layers int // 0 unless it is an array of 1D or 2D images
}

// imageLayout is all that is known of an image once it exists.
type imageLayout struct {
	ImageSpec
	kind      imageKind
	pixelSize int
}

type imageKind struct {
	object api.MemObjectType
	name   string // in OpenCL C
}

func (s *ImageSpec) kind() (imageKind, error) {
	switch {
	case min(s.Width, s.Height, s.Depth, s.Layers) < 0 || s.Depth > 0 && (s.Height == 0 || s.Layers > 0):
		return imageKind{}, invalidf("no kind of image has width %d, height %d, depth %d and %d layers", s.Width, s.Height, s.Depth, s.Layers)
	case s.Depth > 0:
		return imageKind{api.MemObjectImage3D, "image3d_t"}, nil
	case s.Height > 0 && s.Layers > 0:
		return imageKind{api.MemObjectImage2DArray, "image2d_array_t"}, nil
	case s.Height > 0:
		return imageKind{api.MemObjectImage2D, "image2d_t"}, nil
	case s.Layers > 0:
		return imageKind{api.MemObjectImage1DArray, "image1d_array_t"}, nil
	}
	return imageKind{api.MemObjectImage1D, "image1d_t"}, nil
}

// bounds counts layers as the dimension after the image's last.
func (s *ImageSpec) bounds() Box {
	if s.Height == 0 {
		return Box{Width: s.Width, Height: max(s.Layers, 1), Depth: 1}
	}
	return Box{Width: s.Width, Height: s.Height, Depth: max(s.Depth, s.Layers, 1)}
}

// leastSize returns the image's bytes, or fewer for an uncommon format.
func (s *ImageSpec) leastSize() int {
	pixel := max(channelScalars[s.Format.Type].Size(), 1)
	switch s.Format.Order {
	case api.RG, api.RA:
		pixel *= 2
	case api.RGBA, api.BGRA, api.ARGB, api.ABGR, api.SRGBA, api.SBGRA:
		pixel *= 4
	}
	return mulAdd(s.bounds().pixels(), pixel, 0)
}

func (s *ImageSpec) checkLimits(d *Device) error {
	i := d.info()
	limit := ImageSpec{Width: i.MaxImage2DWidth, Height: i.MaxImage2DHeight, Layers: i.MaxImageArraySize}
	if s.Depth > 0 {
		limit = ImageSpec{Width: i.MaxImage3DWidth, Height: i.MaxImage3DHeight, Depth: i.MaxImage3DDepth}
	}
	for _, size := range []struct {
		name         string
		value, limit int
	}{{"width", s.Width, limit.Width}, {"height", s.Height, limit.Height}, {"depth", s.Depth, limit.Depth}, {"number of layers", s.Layers, limit.Layers}} {
		if size.limit > 0 && size.value > size.limit {
			return invalidf("the image's %s, %d, is over the limit of %d on %s", size.name, size.value, size.limit, d.Name())
		}
	}
	return nil
}

func (c *Context) requireImages() error {
	return c.require("images", func(d *Device) bool { return d.info().ImageSupport })
}

// ImageFormats returns the formats that the context supports for images of the
// same kind as like, whose own format does not matter.
func (c *Context) ImageFormats(like ImageSpec) ([]ImageFormat, error) {
	if err := c.requireImages(); err != nil {
		return nil, err
	}
	kind, err := like.kind()
	if err != nil {
		return nil, c.locate(err)
	}
	if !c.version.AtLeast(1, 2) && (like.Height == 0 || like.Layers > 0) {
		return nil, c.locate(c.devices[0].unsupported(kind.name))
	}
	if err := c.enter(); err != nil {
		return nil, err
	}
	defer c.engine.Leave()
	listed, err := api.List(func(out []api.ImageFormat) (int, error) {
		return c.drv.GetSupportedImageFormats(c.handle, api.MemReadWrite, kind.object, out)
	})
	var formats []ImageFormat
	for _, f := range listed {
		formats = append(formats, ImageFormat{f.ImageChannelOrder, f.ImageChannelDataType})
	}
	return formats, c.locate(err)
}

// NewImage returns an image of zeros.
func (c *Context) NewImage(spec ImageSpec, opts ...MemoryOption) (*Image, error) {
	if err := c.checkImage(&spec); err != nil {
		return nil, c.locate(err)
	}
	o, described := mergeOptions(opts), engine.MemObject{}
	layout := new(imageLayout)
	if version := c.version; !o.noZero {
		described.Zero = func(s *engine.Step, mem api.Mem) error { return layout.zero(s, mem, version) }
	}
	return c.newImage(recipe{tag: o.tag, size: spec.leastSize()}, described, layout, &spec, func() (api.Mem, error) { return c.createImage(&spec) })
}

func (c *Context) checkImage(spec *ImageSpec) error {
	formats, err := c.ImageFormats(*spec)
	switch {
	case err != nil:
		return err
	case spec.Width == 0:
		return invalidf("an image's width cannot be 0")
	case !slices.Contains(formats, spec.Format):
		kind, _ := spec.kind()
		return c.devices[0].unsupported(fmt.Sprintf("the format %v for %s", spec.Format, kind.name))
	}
	for _, d := range c.devices {
		if err := spec.checkLimits(d); err != nil {
			return err
		}
	}
	if spec.leastSize() > c.largest {
		return c.errTooLarge(spec.leastSize())
	}
	return nil
}

func (c *core) createImage(s *ImageSpec) (api.Mem, error) {
	format := &api.ImageFormat{ImageChannelOrder: s.Format.Order, ImageChannelDataType: s.Format.Type}
	switch kind, _ := s.kind(); {
	case c.version.AtLeast(1, 2):
		desc := &api.ImageDesc{ImageType: kind.object, ImageWidth: s.Width, ImageHeight: s.Height, ImageDepth: s.Depth, ImageArraySize: s.Layers}
		return c.drv.CreateImage(c.handle, c.engine.AllocationFlags(), format, desc, nil)
	case s.Depth > 0:
		return c.drv.CreateImage3D(c.handle, api.MemReadWrite, format, s.Width, s.Height, s.Depth, 0, 0, nil)
	}
	return c.drv.CreateImage2D(c.handle, api.MemReadWrite, format, s.Width, s.Height, 0, nil)
}

// newImage makes an Image of what create returns, and fills in layout. With no spec
// it asks the driver for one.
func (c *Context) newImage(r recipe, o engine.MemObject, layout *imageLayout, spec *ImageSpec, create func() (api.Mem, error)) (*Image, error) {
	r.kind, o.Opaque = "image", true
	o.Create = func() (api.Mem, int, error) {
		mem, err := create()
		if err != nil {
			return 0, 0, err
		}
		if *layout, err = c.readLayout(mem, spec); err != nil {
			c.engine.LogFailure(c.drv.ReleaseMemObject(mem))
		}
		return mem, 0, err
	}
	made, err := c.newMemObject(r, o)
	if err != nil {
		return nil, err
	}
	made.image = layout
	return &Image{made}, nil
}

func (c *core) readLayout(mem api.Mem, spec *ImageSpec) (l imageLayout, failure error) {
	query := func(name api.ImageInfo) func([]byte) (int, error) {
		return func(out []byte) (int, error) { return c.drv.GetImageInfo(mem, name, out) }
	}
	size := func(name api.ImageInfo) int {
		n, err := api.Info[int](query(name))
		failure = cmp.Or(failure, err)
		return n
	}
	if spec == nil {
		f, err := api.Info[api.ImageFormat](query(api.ImageFormatInfo))
		failure = err
		spec = &ImageSpec{ImageFormat{f.ImageChannelOrder, f.ImageChannelDataType}, size(api.ImageWidth), size(api.ImageHeight), size(api.ImageDepth), 0}
		if c.version.AtLeast(1, 2) {
			spec.Layers = size(api.ImageArraySize)
		}
	}
	kind, err := spec.kind()
	l = imageLayout{*spec, kind, size(api.ImageElementSize)}
	return l, cmp.Or(failure, err)
}

func (img *Image) self() *resource {
	if img == nil {
		return &noResource
	}
	return &img.resource
}

func (*Image) argument() (ParamKind, reflect.Type) { return ParamImage, nil }

// Spec returns the image's format and sizes.
func (img *Image) Spec() ImageSpec {
	if img.self().image == nil {
		return ImageSpec{}
	}
	return img.image.ImageSpec
}

// Bounds returns the box of the whole image.
func (img *Image) Bounds() Box {
	spec := img.Spec()
	return spec.bounds()
}

// Release gives the image up without waiting: commands that use it still run.
// It may be called more than once, on nil, and during other calls.
func (img *Image) Release() { img.self().span.Release() }

// Driver returns the functions of the image's platform.
func (img *Image) Driver() api.Driver { return img.self().ctx.Driver() }

// Handle is like [Buffer.Handle].
func (img *Image) Handle() api.Mem { return img.self().expose().Mem }
