package pixel

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"math/rand/v2"
	"testing"
)

type subImager interface {
	image.Image
	SubImage(image.Rectangle) image.Image
}

// samples returns an image of random pixels for each type that a decoder gives.
func samples(frame image.Rectangle) map[string]subImager {
	random := rand.NewChaCha8([32]byte{})
	fill := func(planes ...[]byte) {
		for _, p := range planes {
			_, _ = random.Read(p)
		}
	}
	paletted, cmyk, alpha := image.NewPaletted(frame, append(palette.Plan9[:255:255], color.NRGBA{200, 100, 50, 77})), image.NewCMYK(frame), image.NewAlpha(frame)
	deep, straight, webp := image.NewRGBA64(frame), image.NewNRGBA64(frame), image.NewNYCbCrA(frame, image.YCbCrSubsampleRatio420)
	fill(paletted.Pix, cmyk.Pix, alpha.Pix, deep.Pix, straight.Pix, webp.Y, webp.Cb, webp.Cr, webp.A)
	straight.Pix[6], straight.Pix[7] = 255, 255
	all := map[string]subImager{"Paletted": paletted, "CMYK": cmyk, "Alpha": alpha, "RGBA64": deep, "NRGBA64": straight, "NYCbCrA": webp}
	for ratio := image.YCbCrSubsampleRatio444; ratio <= image.YCbCrSubsampleRatio410; ratio++ {
		m := image.NewYCbCr(frame, ratio)
		fill(m.Y, m.Cb, m.Cr)
		all[ratio.String()] = m
	}
	return all
}

func wantAsDrawn(t *testing.T, name string, src image.Image) {
	t.Helper()
	got, want := image.NewRGBA(src.Bounds()), image.NewRGBA(src.Bounds())
	for i := range got.Pix {
		got.Pix[i] = 0x55 // the memory is reused
	}
	draw.Draw(want, want.Rect, src, want.Rect.Min, draw.Src)
	if err := ToRGBA(got, src); err != nil || !bytes.Equal(got.Pix, want.Pix) {
		t.Errorf("%s in %v differs from what image/draw gives: %v", name, src.Bounds(), err)
	}
}

func TestEveryTypeAndPartIsAsDrawn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, frame := range []image.Rectangle{image.Rect(0, 0, 37, 9), image.Rect(-11, -5, 22, 6), image.Rect(3, 1, 30, 8), image.Rect(-40, -9, -3, -2)} {
		for name, m := range samples(frame) {
			wantAsDrawn(t, name, m)
			for range 30 {
				corner := frame.Min.Add(image.Pt(random.IntN(frame.Dx()), random.IntN(frame.Dy())))
				wantAsDrawn(t, name, m.SubImage(image.Rectangle{corner, corner.Add(image.Pt(1+random.IntN(30), 1+random.IntN(6)))}))
			}
		}
	}
	for name, m := range samples(image.Rect(0, 0, 515, 301)) { // several bands
		wantAsDrawn(t, name, m)
	}
	wantAsDrawn(t, "no palette", image.NewPaletted(image.Rect(0, 0, 3, 3), nil))
	wantAsDrawn(t, "another type", image.Rect(1, 2, 5, 7))
}

func TestEveryColour(t *testing.T) {
	step := 1
	if testing.Short() {
		step = 17
	}
	for chroma := range 1 << 16 {
		cb, cr := byte(chroma), byte(chroma>>8)
		for y := 0; y < 256; y += step {
			r, g, b := color.YCbCrToRGB(byte(y), cb, cr)
			if got, want := chromaOf(cb, cr).with(byte(y)), uint32(r)|uint32(g)<<8|uint32(b)<<16|0xff<<24; got != want {
				t.Fatalf("%d, %d, %d gives %#x, want %#x", y, cb, cr, got, want)
			}
		}
	}
}

func TestBrokenImagesAreErrors(t *testing.T) {
	frame := image.Rect(0, 0, 600, 600)
	short, pastPalette := image.NewYCbCr(frame, image.YCbCrSubsampleRatio420), image.NewPaletted(frame, color.Palette{color.Black})
	short.Cr, pastPalette.Pix[5000] = short.Cr[:len(short.Cr)-1], 1
	for i, m := range []image.Image{short, pastPalette, &image.CMYK{Rect: frame}, &image.RGBA64{Rect: frame}, image.NewPaletted(frame, color.Palette{nil})} {
		if ToRGBA(image.NewRGBA(frame), m) == nil {
			t.Errorf("image %d, a %T, gave no error", i, m)
		}
	}
}

func Benchmark4K(b *testing.B) {
	frame := image.Rect(0, 0, 3840, 2160)
	dst := image.NewRGBA(frame)
	for name, m := range samples(frame) {
		b.Run(fmt.Sprint(name, "/draw"), func(b *testing.B) {
			for b.Loop() {
				draw.Draw(dst, frame, m, image.Point{}, draw.Src)
			}
		})
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := ToRGBA(dst, m); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
