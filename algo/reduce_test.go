package algo

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/opencl/opencl/cl"
)

func sumOfIntegers[T cl.Number](r *rig) {
	r.sizes(func(n int) {
		data := noise[T](r, n)
		var want T
		for _, x := range data {
			want += x
		}
		if got := must(Sum(r.q, upload(r, data), r.form))(r); got != want {
			r.Errorf("the sum of %d elements is %v, and should be %v", n, got, want)
		}
	})
}

func sumOfFloats[T float32 | float64](r *rig) {
	if !has[T](r) {
		return
	}
	check := func(data []T) {
		var want, lost float64 // Kahan's sum
		for _, x := range data {
			y := float64(x) - lost
			want, lost = want+y, (want+y-want)-y
		}
		b := upload(r, data)
		got, epsilon := must(Sum(r.q, b, r.form))(r), float64(T(1)+0x1p-52)-1
		if epsilon == 0 {
			epsilon = 0x1p-23
		}
		if math.Abs(float64(got)-want) > 3*epsilon*want {
			r.Errorf("the sum of %d elements is %v, and should be %v", len(data), got, want)
		}
		if again := must(Sum(r.q, b, r.form))(r); again != got {
			r.Errorf("the sum of %d elements was %v and then %v", len(data), got, again)
		}
	}
	r.sizes(func(n int) { check(generate(n, func(int) T { return T(r.random.Float64()) })) })
	if !r.slow { // added one by one, these would be off in the second digit
		check(slices.Repeat([]T{0.1}, 5_000_001))
	}
}

func TestSum(t *testing.T) {
	inForms(t, "int8", sumOfIntegers[int8])
	inForms(t, "float32", sumOfFloats[float32], native)
	inForms(t, "uint16", sumOfIntegers[uint16])
	inForms(t, "int32", sumOfIntegers[int32])
	inForms(t, "int64", sumOfIntegers[int64])
	inForms(t, "float64", sumOfFloats[float64])
}

func TestReduce(t *testing.T) {
	inForms(t, "in order", func(r *rig) {
		r.sizes(func(n int) {
			data, want := affines(r, n), affine{1, 0}
			for _, f := range data {
				want = want.then(f)
			}
			got, err := Reduce(r.q, upload(r, data), compose, r.form)
			if n == 0 && !errors.Is(err, ErrEmpty) || n > 0 && (err != nil || got != want) {
				r.Errorf("%d elements give %v and %v, and should give %v", n, got, err, want)
			}
		})
	}, portableSmall)
	inForms(t, "operators", func(r *rig) {
		nan := float32(math.NaN())
		if got := must(Reduce(r.q, upload(r, []complex64{1i, 2i, 1 + 1i}), Mul, r.form))(r); got != -2-2i {
			r.Errorf("the product is %v", got)
		}
		if got := must(Reduce(r.q, upload(r, []cl.Vec2[float32]{{2, 1}, {-1, nan}, {0, 0}}), Minimum, r.form))(r); got[0] != -1 || got[1] == got[1] {
			r.Errorf("the minimum is %v", got)
		}
		if got := must(Reduce(r.q, upload(r, []int16{-3, 7, 2}), Maximum, r.form))(r); got != 7 {
			r.Errorf("the maximum is %v", got)
		}
	})
}

func TestMapReduce(t *testing.T) {
	inForms(t, "dot", func(r *rig) {
		r.sizes(func(n int) {
			x, y, want := noise[int32](r, n), noise[uint8](r, n), int64(0)
			for i := range x {
				want += int64(x[i])*int64(y[i]) + int64(i*n)
			}
			// The names are those of the template's own variables.
			got := must(MapReduce[int64](r.q, "(long)src[i] * chunk[i] + i * n", Add, In("src", upload(r, x)), In("chunk", upload(r, y)), Val("n", n), r.form))(r)
			if got != want {
				r.Errorf("%d elements give %d, and should give %d", n, got, want)
			}
		})
	}, small)
}

func extremes[T cl.Number](r *rig) {
	r.sizes(func(n int) {
		for _, data := range [][]T{noise[T](r, n), generate(n, func(int) T { return T(r.random.IntN(n/4+2) - n/8) })} {
			b := upload(r, data)
			least, leastAt, err1 := Min(r.q, b, r.form)
			most, mostAt, err2 := Max(r.q, b, r.form)
			if n == 0 {
				if !errors.Is(err1, ErrEmpty) || !errors.Is(err2, ErrEmpty) {
					r.Errorf("no elements give %v and %v", err1, err2)
				}
				return
			}
			r.check(errors.Join(err1, err2))
			check := func(got T, at int, want T) {
				if wantAt := slices.IndexFunc(data, func(x T) bool { return cmp.Compare(x, want) == 0 }); cmp.Compare(got, want) != 0 || at != wantAt {
					r.Errorf("of %d elements, got %v at %d, and want %v at %d", n, got, at, want, wantAt)
				}
			}
			check(least, leastAt, slices.Min(data))
			check(most, mostAt, slices.Max(data))
		}
	})
}

func TestMinAndMax(t *testing.T) {
	inForms(t, "float32", extremes[float32], small)
	inForms(t, "int8", extremes[int8])
	inForms(t, "uint32", extremes[uint32])
	inForms(t, "int64", extremes[int64])
	inForms(t, "float64", extremes[float64])
}
