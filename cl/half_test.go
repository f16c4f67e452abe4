package cl_test

import (
	"math"
	"testing"

	"github.com/opencl/opencl/cl"
)

func TestHalfRoundsToNearestEven(t *testing.T) {
	const infinity = 0x7c00
	for h := cl.Half(0); h < infinity; h++ {
		f, next := float64(h.Float32()), math.Min(float64((h+1).Float32()), 65536)
		middle := (f + next) / 2
		got := []cl.Half{cl.NewHalf(f), cl.NewHalf(-f), cl.NewHalf(math.Nextafter(middle, 0)), cl.NewHalf(middle), cl.NewHalf(math.Nextafter(middle, next))}
		wantSlice(t, got, []cl.Half{h, h | 0x8000, h, h + h%2, h + 1})
	}
	if nan := cl.NewHalf(math.NaN()); nan.String() != "NaN" || cl.NewHalf(math.Inf(-1)).String() != "-Inf" || cl.NewHalf(1) != 0x3c00 {
		t.Error("a special value is wrong")
	}
}

func TestHalfAgreesWithTheDevice(t *testing.T) {
	c := open(t)
	if on(c, "Clover") {
		t.Skip("Clover's compiler aborts on vload_half")
	}
	q := c.Queue()
	k := must(must(c.Build(`kernel void widen(global float *out, global const half *in) {
		out[get_global_id(0)] = vload_half(get_global_id(0), in);
	}`))(t).Kernel("widen"))(t)
	var in []cl.Half
	var want []float32
	for h := cl.Half(0x400); h <= 0x7c00; h += 32 {
		in, want = append(in, h), append(want, h.Float32())
	}
	out := must(cl.NewBuffer[float32](c, len(in)))(t)
	check(t, q.Launch(k, cl.Range(len(in)), out, must(cl.Upload(q, in))(t)))
	wantContents(t, q, out, want)
	wantError(t, q.Launch(k, cl.Range(1), out, must(cl.NewBuffer[uint16](c, 1))(t)), cl.ErrInvalid, "cl.Half")
}
