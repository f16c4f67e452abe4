package algo

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/opencl/opencl/cl"
)

// scans checks a scan into a longer buffer, and in place. With a start it is exclusive.
func scans[T any](r *rig, data func(n int) []T, op Op, combine func(a, b T) T, start ...T) {
	r.sizes(func(n int) {
		values, before := data(n), data(n+3)
		want := append(slices.Clone(start), values...)
		for i := 1; i < len(want); i++ {
			want[i] = combine(want[i-1], want[i])
		}
		src, dst := upload(r, values), upload(r, before)
		for _, to := range []*cl.Buffer[T]{dst, src} {
			if len(start) > 0 {
				r.check(ExclusiveScan(r.q, to, src, start[0], op, r.form))
			} else {
				r.check(Scan(r.q, to, src, op, r.form))
			}
		}
		expect(r, src, want[:n])
		expect(r, dst, append(want[:n], before[n:]...))
	})
}

func scanOfIntegers[T cl.Number](start ...T) func(*rig) {
	return func(r *rig) {
		scans(r, func(n int) []T { return noise[T](r, n) }, Add, func(a, b T) T { return a + b }, start...)
	}
}

func TestScan(t *testing.T) {
	inForms(t, "int32", scanOfIntegers[int32](), native)
	inForms(t, "exclusive, in order", func(r *rig) {
		scans(r, func(n int) []affine { return affines(r, n) }, compose, affine.then, affine{3, 5})
	}, portableWorst)
	inForms(t, "int8", scanOfIntegers[int8](-7))
	inForms(t, "uint16", scanOfIntegers[uint16]())
	inForms(t, "uint64", scanOfIntegers[uint64](1<<40))
	inForms(t, "three bytes", func(r *rig) {
		type rgb struct{ R, G, B uint8 }
		if r.c.Device().Platform().Name() == "rusticl" { // which garbles such a struct
			b, _ := cl.NewBuffer[rgb](r.c, 1)
			if err := Scan(r.c.Queue(), b, b, Op("b")); !errors.Is(err, errors.ErrUnsupported) {
				r.Errorf("got the error %v", err)
			}
			return
		}
		scans(r, func(n int) []rgb { return noise[rgb](r, n) }, "(T){a.R + b.R, a.G ^ b.G, b.B}", func(a, b rgb) rgb { return rgb{a.R + b.R, a.G ^ b.G, b.B} })
	})
	inForms(t, "bulky", func(r *rig) {
		r.most /= 128
		data := func(n int) []bulky {
			return generate(n, func(i int) bulky { return bulky{affines(r, 1)[0], [73]uint32{72: uint32(i)}} })
		}
		const op = "b.F.Shift += a.F.Shift * b.F.Scale; b.F.Scale *= a.F.Scale; return b;"
		scans(r, data, op, func(a, b bulky) bulky { return bulky{a.F.then(b.F), b.Rest} })
	})
	inForms(t, "float32", func(r *rig) {
		r.sizes(func(n int) {
			data := generate(n, func(int) float32 { return r.random.Float32() })
			src, dst := upload(r, data), upload(r, data)
			r.check(Scan(r.q, dst, src, Add, r.form))
			got, want := download(r, dst), 0.0
			for i, x := range data {
				if want += float64(x); math.Abs(float64(got[i])-want) > 1e-5*want {
					r.Fatalf("element %d of %d is %v, and should be %v", i, n, got[i], want)
				}
			}
			r.check(Scan(r.q, src, src, Add, r.form))
			expect(r, src, got)
		})
	})
}

func filters[T any](expression string, keep func(x T, i int) bool) func(*rig) {
	return func(r *rig) {
		r.sizes(func(n int) {
			data := noise[T](r, n)
			src := upload(r, data)
			for _, limit := range []int{n, n / 3} {
				var want []T
				for i, x := range data {
					if i < limit && keep(x, i) {
						want = append(want, x)
					}
				}
				before := noise[T](r, n)
				if limit < n { // just enough room
					before = before[:len(want)]
				}
				filter := func(dst *cl.Buffer[T]) (int, error) {
					return Filter(r.q, dst, src, "i < limit && ("+expression+")", Val("limit", limit), r.form)
				}
				dst := upload(r, before)
				if kept := must(filter(dst))(r); kept != len(want) {
					r.Fatalf("kept %d of %d, and should keep %d", kept, n, len(want))
				}
				expect(r, dst, append(want, before[len(want):]...))
				if limit < n && len(want) > 0 {
					dst = upload(r, before[1:])
					if _, err := filter(dst); !errors.Is(err, cl.ErrInvalid) {
						r.Fatalf("a short destination gives %v", err)
					}
					expect(r, dst, before[1:])
				}
			}
		})
	}
}

func TestFilter(t *testing.T) {
	// What is in a comment or in quotes does not make the text a function's body.
	inForms(t, "uint32", filters("x % 3 == ';' - ':' /* return; */", func(x uint32, _ int) bool { return x%3 == 1 }), small)
	inForms(t, "all of int8", filters("x + i > -200", func(int8, int) bool { return true }))
	inForms(t, "few of int64", filters("!(x & 1023)", func(x int64, _ int) bool { return x&1023 == 0 }))
	inForms(t, "array", filters("x[2] > x[0]", func(x [3]uint8, _ int) bool { return x[2] > x[0] }))
	inForms(t, "array of one word", filters("x[i % 4] > 99", func(x [4]uint8, i int) bool { return x[i%4] > 99 }))
	inForms(t, "bulky", func(r *rig) {
		r.most /= 128
		filters("x.Rest[i % 73] & 256", func(x bulky, i int) bool { return x.Rest[i%73]&256 != 0 })(r)
	})
}

func reducesByKey[K cl.Number, V any](r *rig, someKeys []K, data func(n int) []V, op Op, combine func(a, b V) V) {
	r.sizes(func(n int) {
		for _, runLength := range []int{2, n/3 + 1} {
			key, values := someKeys[0], data(n)
			keys := generate(n, func(int) K {
				if r.random.IntN(runLength) == 0 {
					key = someKeys[r.random.IntN(len(someKeys))]
				}
				return key
			})
			var wantKeys []K
			var want []V
			for i, k := range keys {
				if i > 0 && cmp.Compare(k, keys[i-1]) == 0 {
					want[len(want)-1] = combine(want[len(want)-1], values[i])
				} else {
					wantKeys, want = append(wantKeys, k), append(want, values[i])
				}
			}
			dstKeys, dst := upload(r, noise[K](r, len(want))), upload(r, data(len(want)))
			if runs := must(ReduceByKey(r.q, dstKeys, dst, upload(r, keys), upload(r, values), op, r.form))(r); runs != len(want) {
				r.Fatalf("found %d runs in %d keys, and there are %d", runs, n, len(want))
			}
			expect(r, dstKeys, wantKeys)
			expect(r, dst, want)
		}
	})
}

func TestReduceByKey(t *testing.T) {
	inForms(t, "in order", func(r *rig) {
		keys := []float32{0, float32(math.Copysign(0, -1)), 1, -1, float32(math.NaN()), -float32(math.NaN())}
		reducesByKey(r, keys, func(n int) []affine { return affines(r, n) }, compose, affine.then)
	}, small)
	inForms(t, "bytes", func(r *rig) {
		reducesByKey(r, []int64{-1, 1 << 40, 0}, func(n int) []uint8 { return noise[uint8](r, n) }, Add, func(a, b uint8) uint8 { return a + b })
	})
	inForms(t, "vectors", func(r *rig) {
		type vec = cl.Vec4[uint32]
		reducesByKey(r, []uint8{1, 2, 3}, func(n int) []vec { return noise[vec](r, n) }, "a ^ b", func(a, b vec) vec {
			return vec{a[0] ^ b[0], a[1] ^ b[1], a[2] ^ b[2], a[3] ^ b[3]}
		})
	})
}
