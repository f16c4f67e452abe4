package algo

import (
	"math"
	"slices"
	"testing"

	"github.com/opencl/opencl/cl"
)

func TestFor(t *testing.T) {
	inForms(t, "axpy", func(r *rig) {
		r.sizes(func(n int) {
			x, y, a := noise[uint16](r, n), noise[uint32](r, n+1), r.random.Uint32()
			b := upload(r, y)
			r.check(For(r.q, "y[i] += a * x[i] + i", Out("y", b), In("x", upload(r, x)), Val("a", a), Len(n), r.form))
			for i := range x {
				y[i] += a*uint32(x[i]) + uint32(i)
			}
			expect(r, b, y)
		})
	}, native)
	inForms(t, "everything at once", func(r *rig) {
		b, squares := upload(r, []int32{0, 1, 2}), upload(r, []uint8{0, 1, 4, 9})
		alias := must(cl.View[uint32](b))(r)
		defer alias.Release()
		r.check(For(r.q, "y[i]++; // a comment; return\r\n y[i] = apply(f, squares[x[i]]) + GROUP;",
			Out("y", b), In("x", alias), Table("squares", squares), Val[any]("f", affine{10, 1}), Struct[affine]("affine"),
			Source("#define GROUP 100\nuint apply(affine f, uint x) { return f.Scale * x + f.Shift; }"), r.form))
		expect(r, b, []int32{111, 141, 191})
	}, native)
}

func TestMap(t *testing.T) {
	inForms(t, "in place", func(r *rig) {
		r.sizes(func(n int) {
			data := noise[uint64](r, n)
			b := upload(r, data)
			r.check(Map(r.q, b, b, "x / 3 + i", r.form))
			expect(r, b, generate(n, func(i int) uint64 { return data[i]/3 + uint64(i) }))
		})
	})
}

func histograms[C Count](r *rig) {
	r.sizes(func(n int) {
		for _, bins := range []int{7, 5000, 0} {
			if bins > 7 && !r.slow && n%2 == 0 {
				bins = 2 << 20 // more than local memory holds
			}
			data := generate(n, func(int) float32 { return float32(r.random.IntN(4*bins+16)-8) / 2 })
			want := make([]C, bins)
			for i, x := range data {
				if i%2 == 0 { // one bin is far commoner than the rest
					x, data[i] = data[0], data[0]
				}
				if i%11 == 3 {
					data[i] = []float32{float32(math.NaN()), float32(math.Inf(1)), 1e30}[i%3]
				} else if x >= 0 && int(x/2) < bins {
					want[int(x/2)]++
				}
			}
			counts := upload(r, slices.Repeat([]C{9}, bins))
			r.check(Histogram(r.q, counts, upload(r, data), "x * scale", Val("scale", float32(0.5)), r.form))
			expect(r, counts, want)
			counts.Release()
		}
	})
}

func TestHistogram(t *testing.T) {
	inForms(t, "int64", histograms[int64], small)
	inForms(t, "uint32", histograms[uint32])
}
