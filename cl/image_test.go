package cl_test

import (
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
)

// needImages ends the test on a device that has none.
func needImages(t *testing.T, c *cl.Context) {
	if on(c, "Clover") {
		t.Skip("Clover aborts on images")
	}
	formats, err := c.ImageFormats(cl.ImageSpec{Height: 1})
	if !supported(t, c, c.Device().Info().ImageSupport, err) {
		t.SkipNow()
	}
	if !slices.Contains(formats, cl.FormatRGBA8) {
		t.Fatalf("the formats are %v", formats)
	}
}

func TestImageKinds(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		needImages(t, c)
		q, modern := c.Queue(), c.Device().Platform().Info().Version.AtLeast(1, 2)
		for _, spec := range []cl.ImageSpec{{Width: 8}, {Width: 8, Layers: 3}, {Width: 8, Height: 3}, {Width: 8, Height: 3, Layers: 2}, {Width: 8, Height: 3, Depth: 2}} {
			spec.Format = cl.FormatRGBAFloat
			img, err := c.NewImage(spec)
			if !supported(t, c, modern || spec.Height > 0 && spec.Layers == 0, err) {
				continue
			}
			all := img.Bounds()
			got := make([]cl.Vec4[float32], all.Width*all.Height*all.Depth)
			corner := cl.Box{X: 6, Y: all.Height - 1, Z: all.Depth - 1, Width: 2, Height: 1}
			must(cl.WriteImageAsync(q, img, corner, ramp[float32](1, 8)))(t)
			check(t, cl.ReadImage(q, img, all, got))
			wantSlice(t, got, append(make([]cl.Vec4[float32], len(got)-2), cl.Vec4[float32]{1, 2, 3, 4}, cl.Vec4[float32]{5, 6, 7, 8}))
			if img.Spec() != spec {
				t.Errorf("the spec is %+v, want %+v", img.Spec(), spec)
			}
		}
	})
}

func TestImageCommands(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		needImages(t, c)
		q, spec := c.Queue(), cl.ImageSpec{Format: cl.FormatRGBA8, Width: 3, Height: 2}
		a, b := must(c.NewImage(spec))(t), must(c.NewImage(spec))(t)
		type pixel = cl.Vec4[uint8]
		red, blue := pixel{255, 0, 0, 255}, pixel{0, 0, 255, 255}
		column := cl.Box{X: 1, Width: 1, Height: 2}
		check(t, must(cl.Upload(q, []pixel{{}, red, blue}))(t).CopyToImage(q, 1, a, column))
		check(t, b.Copy(q, 2, 0, 0, a, column))
		m := must(cl.MapImage[pixel](q, b, b.Bounds(), cl.MapReadWrite))(t)
		row, _ := m.Pitch()
		m.Data()[row] = m.Data()[2]
		check(t, m.Unmap())
		out := must(cl.NewBuffer[pixel](c, 6))(t)
		check(t, out.CopyFromImage(q, 0, b, b.Bounds()))
		wantContents(t, q, out, []pixel{{}, {}, red, red, {}, blue})

		if supported(t, c, c.Device().Platform().Info().Version.AtLeast(1, 2), cl.FillImage(q, a, column, [4]float32{0, 0, 1, 1})) {
			got := make([]pixel, 6)
			check(t, must(cl.ReadImageAsync(q, a, a.Bounds(), got))(t).Wait(t.Context()))
			wantSlice(t, got, []pixel{{}, blue, {}, {}, blue, {}})
		}
		wantError(t, cl.FillImage(q, a, column, [4]int32{}), cl.ErrInvalid, "float32")
		wantError(t, cl.ReadImage(q, a, column, make([]byte, 7)), cl.ErrInvalid, "8 elements")
		wantError(t, cl.ReadImage(q, a, column, make([]float32, 2)), cl.ErrInvalid, "float32")
		wantError(t, a.Copy(q, 0, 0, 0, a, cl.Box{X: 1, Width: 2, Height: 1}), cl.ErrInvalid, "overlap")
		wantError(t, b.Copy(q, 0, 1, 0, a, column), cl.ErrInvalid, "not within")
		wantError(t, errOf(c.NewImage(cl.ImageSpec{Format: cl.FormatRGBA8, Width: 1 << 30, Height: 1})), cl.ErrInvalid, "width", "limit")
		wantError(t, errOf(c.NewImage(cl.ImageSpec{Format: cl.FormatRGBA8, Width: 1, Depth: 1})), cl.ErrInvalid, "no kind")
		supported(t, c, false, errOf(c.NewImage(cl.ImageSpec{Format: cl.ImageFormat{Order: api.RGBA, Type: api.UnormShort565}, Width: 1, Height: 1})))
	})
}

func TestGoImages(t *testing.T) {
	type goImage interface {
		draw.Image
		SubImage(image.Rectangle) image.Image
	}
	frame := image.Rect(-2, 1, 9, 8)
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		needImages(t, c)
		q, random := c.Queue(), rand.New(rand.NewPCG(1, 2))
		formats := must(c.ImageFormats(cl.ImageSpec{Height: 1}))(t)
		for _, kind := range []struct {
			format cl.ImageFormat
			make   func() goImage
		}{
			{cl.FormatRGBA8, func() goImage { return image.NewRGBA(frame) }},
			{cl.FormatRGBA8, func() goImage { return image.NewNRGBA(frame) }},
			{cl.FormatGray8, func() goImage { return image.NewGray(frame) }},
			{cl.FormatGray16, func() goImage { return image.NewGray16(frame) }},
		} {
			src := kind.make()
			for i := range frame.Dx() * frame.Dy() {
				v := random.Uint64()
				src.Set(frame.Min.X+i%frame.Dx(), frame.Min.Y+i/frame.Dx(), color.NRGBA64{uint16(v), uint16(v >> 16), uint16(v >> 32), uint16(v >> 48)})
			}
			for _, part := range []image.Rectangle{frame, image.Rect(0, 2, 5, 5), image.Rect(4, 5, 9, 8)} {
				img, err := cl.UploadImage(q, src.SubImage(part))
				if !supported(t, c, slices.Contains(formats, kind.format), err) {
					continue
				}
				dst, blank := kind.make(), kind.make()
				check(t, img.Download(q, dst.SubImage(part)))
				for i := range frame.Dx() * frame.Dy() {
					at, want := frame.Min.Add(image.Pt(i%frame.Dx(), i/frame.Dx())), blank
					if at.In(part) {
						want = src
					}
					if dst.At(at.X, at.Y) != want.At(at.X, at.Y) {
						t.Fatalf("%T in %v: pixel %v is %v, want %v", src, part, at, dst.At(at.X, at.Y), want.At(at.X, at.Y))
					}
				}
			}
		}

		if slices.Contains(formats, cl.FormatGray16) { // the device must see values, not Go's byte order
			gray, got := image.NewGray16(image.Rect(0, 0, 1, 1)), make([]uint16, 1)
			gray.SetGray16(0, 0, color.Gray16{0x1234})
			img := must(cl.UploadImage(q, gray))(t)
			check(t, cl.ReadImage(q, img, img.Bounds(), got))
			wantSlice(t, got, []uint16{0x1234})
		}
		img, rgba := must(cl.UploadImage(q, image.NewPaletted(frame, color.Palette{color.White})))(t), image.NewRGBA(frame)
		check(t, img.Download(q, rgba))
		wantSlice(t, rgba.Pix, repeat[byte](255, len(rgba.Pix)))
		wantError(t, img.Download(q, image.NewGray(frame)), cl.ErrInvalid, "11×7")
		wantError(t, img.Download(q, image.NewCMYK(frame)), cl.ErrInvalid, "CMYK")
		wantError(t, img.Upload(q, &image.RGBA{Pix: make([]byte, 8), Stride: 44, Rect: frame}), cl.ErrInvalid, "do not hold")
	})
}

func TestKernelSamplesAnImage(t *testing.T) {
	c := open(t)
	needImages(t, c)
	q := c.Queue()
	k := must(must(c.Build(`kernel void shift(write_only image2d_t dst, read_only image2d_t src, sampler_t s) {
		int x = get_global_id(0);
		write_imagef(dst, (int2)(x, 0), read_imagef(src, s, (float2)(x + 1.5f, 0.5f)));
	}`))(t).Kernel("shift"))(t)
	spec := cl.ImageSpec{Format: cl.FormatRGBAFloat, Width: 2, Height: 1}
	src, dst, got := must(c.NewImage(spec))(t), must(c.NewImage(spec))(t), make([]float32, 8)
	check(t, cl.WriteImage(q, src, src.Bounds(), ramp[float32](1, 8)))
	for edge, want := range map[cl.Edge][]float32{cl.EdgeClamp: {5, 6, 7, 8, 5, 6, 7, 8}, cl.EdgeBorder: {5, 6, 7, 8, 0, 0, 0, 0}} {
		s := must(c.NewSampler(cl.SamplerSpec{Edge: edge}))(t)
		check(t, q.Launch(k, cl.Range(2), dst, src, s))
		s.Release()
		check(t, cl.ReadImage(q, dst, dst.Bounds(), got))
		wantSlice(t, got, want)
		wantError(t, q.Launch(k, cl.Range(2), dst, src, s), cl.ErrReleased, "sampler")
	}
	s := must(c.NewSampler(cl.SamplerSpec{}))(t)
	volume := must(c.NewImage(cl.ImageSpec{Format: spec.Format, Width: 2, Height: 2, Depth: 2}))(t)
	wantError(t, q.Launch(k, cl.Range(2), dst, volume, s), cl.ErrInvalid, "wants an image2d_t, and got an image3d_t")
	wantError(t, q.Launch(k, cl.Range(2), dst, must(cl.NewBuffer[byte](c, 1))(t), s), cl.ErrInvalid, "*cl.Image")
	wantError(t, errOf(c.NewSampler(cl.SamplerSpec{Edge: cl.EdgeRepeat})), cl.ErrInvalid, "normalized")
}
