package main

import (
	"bytes"
	"image/png"
	"math"
	"math/cmplx"
	"os"
	"path/filepath"
	"testing"

	"github.com/opencl/opencl/internal/testcl"
)

// shade is the kernel in Go: a pixel's red, green and blue, from 0 to 1.
func shade(v view, x, y int) (rgb [3]float64) {
	step := v.span / float64(v.width)
	c := complex(v.x+(float64(x)+0.5-float64(v.width)/2)*step, v.y-(float64(y)+0.5-float64(v.height)/2)*step)
	z, n := 0i, 0
	for ; n < v.limit && cmplx.Abs(z) < 16; n++ {
		z = z*z + c
	}
	if n < v.limit {
		smooth := max(float64(n)+3-math.Log2(2*math.Log2(cmplx.Abs(z))), 0)
		for i, phase := range []float64{1.2, 0.8, 0.2} {
			rgb[i] = 0.5 - 0.5*math.Cos(0.7*math.Sqrt(smooth)-phase)
		}
	}
	return rgb
}

func TestPictureMatchesTheHost(t *testing.T) {
	if d := testcl.Open(t).Device(); !d.Info().ImageSupport {
		t.Skipf("%v has no images", d)
	}
	v := view{width: 45, height: 32, x: -0.6, y: 0.3, span: 3, limit: 30} // off the axis, so that a flip shows
	path := filepath.Join(t.TempDir(), "set.png")
	if err := run(v, path); err != nil {
		t.Fatal(err)
	}
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}

	wrong := 0
	for y := range v.height {
		for x := range v.width {
			r, g, b, a := picture.At(x, y).RGBA()
			want := shade(v, x, y)
			off := func(got uint32, want float64) bool { return math.Abs(float64(got)/0xffff-want) > 0.01 }
			if off(r, want[0]) || off(g, want[1]) || off(b, want[2]) || off(a, 1) {
				wrong++
			}
		}
	}
	// At the set's edge, the rounding of a float decides when a point escapes.
	if all := v.width * v.height; wrong > all/200 {
		t.Errorf("%d of %d pixels differ from the host's", wrong, all)
	}
}
