package algo

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/opencl/opencl/cl"
)

// keysFor returns the next of several kinds of keys, each hard for a radix sort in its own way.
func keysFor[K cl.Number](r *rig, n, kind int) []K {
	keys := noise[K](r, n)
	switch raw, size := bytesOf(keys), len(bytesOf(make([]K, 1))); kind % 5 {
	case 1: // some bytes are the same in all, so their passes are skipped
		same := r.random.Uint32()
		for i := range raw {
			if same>>(i%size)&1 != 0 {
				raw[i] = byte(same >> 8)
			}
		}
	case 2: // few values, with the ends of the range among them
		few := append(noise[K](r, 4), 0, 1)
		if K(1)/2 != 0 {
			few = append(few, K(math.Copysign(0, -1)), K(math.Inf(1)), K(math.Inf(-1)), K(math.NaN()), -K(math.NaN()))
		}
		for i := range size {
			bytesOf(few)[i] = 0xff
		}
		keys = generate(n, func(int) K { return few[r.random.IntN(len(few))] })
	case 3: // one differs
		if keys = slices.Repeat(noise[K](r, 1), n); n > 0 && r.random.IntN(3) > 0 {
			keys[n-1] = noise[K](r, 1)[0]
		}
	case 4:
		// In order, or nearly: two keys change places where a span may end.
		if slices.Sort(keys); r.random.IntN(2) == 0 {
			slices.Reverse(keys)
		}
		if at := []int{1, r.shape.tile(), r.shape.least, n - 1, n}[r.random.IntN(5)]; 0 < at && at < n {
			keys[at-1], keys[at] = keys[at], keys[at-1]
		}
	}
	return keys
}

// stably returns keys and values in the order of a stable sort.
func stably[K cl.Number, V any](keys []K, values []V, descending bool) ([]K, []V) {
	order := generate(len(keys), func(i int) int { return i })
	slices.SortFunc(order, func(a, b int) int {
		if descending {
			return cmp.Or(cmp.Compare(keys[b], keys[a]), a-b)
		}
		return cmp.Or(cmp.Compare(keys[a], keys[b]), a-b)
	})
	return generate(len(keys), func(i int) K { return keys[order[i]] }), generate(len(keys), func(i int) V { return values[order[i]] })
}

// sortCases calls test with keys of each length, and in turns of each kind and direction.
func sortCases[K cl.Number](r *rig, test func(keys []K, descending bool, direction Option)) {
	if r.most = min(r.most, 1<<17); r.slow && !full {
		r.most = 600
	}
	turn := 0
	r.sizes(func(n int) {
		for i := 0; i == 0 || full && !r.slow && n < 1<<14 && i < 10; i++ {
			turn++
			test(keysFor[K](r, n, turn), turn%2 == 1, []Option{{}, Descending()}[turn%2])
		}
	})
}

func sorts[K cl.Number](r *rig) {
	sortCases(r, func(keys []K, descending bool, direction Option) {
		b := upload(r, keys)
		r.check(Sort(r.q, b, direction, r.form))
		want, _ := stably(keys, keys, descending)
		expect(r, b, want)
	})
}

func sortsPairs[K cl.Number, V any](r *rig) {
	sortCases(r, func(keys []K, descending bool, direction Option) {
		values := noise[V](r, len(keys))
		k, v := upload(r, keys), upload(r, values)
		r.check(SortPairs(r.q, k, v, direction, r.form))
		wantKeys, want := stably(keys, values, descending)
		expect(r, k, wantKeys)
		expect(r, v, want)
	})
}

func TestSort(t *testing.T) {
	inForms(t, "float32", sorts[float32], small)
	inForms(t, "int8", sorts[int8])
	inForms(t, "uint16", sorts[uint16])
	inForms(t, "uint32", sorts[uint32])
	inForms(t, "int64", sorts[int64])
	inForms(t, "float64", sorts[float64])
	inForms(t, "half", func(r *rig) {
		b := upload(r, []cl.Half{cl.NewHalf(1), cl.NewHalf(-2), cl.NewHalf(math.NaN()), cl.NewHalf(-1)})
		r.check(Sort(r.q, b, r.form))
		expect(r, b, []cl.Half{cl.NewHalf(math.NaN()), cl.NewHalf(-2), cl.NewHalf(-1), cl.NewHalf(1)})
	})
}

func TestSortPairs(t *testing.T) {
	inForms(t, "int16 and uint32", sortsPairs[int16, uint32], portableSmall)
	inForms(t, "uint8 and uint8", sortsPairs[uint8, uint8])
	inForms(t, "uint32 and float32", sortsPairs[uint32, float32])
	inForms(t, "float64 and a struct", sortsPairs[float64, affine])
	inForms(t, "int32 and 3 bytes", sortsPairs[int32, [3]uint8])
	inForms(t, "uint64 and a vector", sortsPairs[uint64, cl.Vec4[float32]])
}

func TestSortBy(t *testing.T) {
	type order struct{ ID, Price, Count int32 }
	inForms(t, "orders", func(r *rig) {
		if r.most = min(r.most, 1<<14); r.slow && !full {
			r.most = 300
		}
		r.sizes(func(n int) {
			orders := generate(n, func(i int) order { return order{int32(i), r.random.Int32N(30) - 9, r.random.Int32N(9)} })
			b := upload(r, orders)
			r.check(SortBy[int8](r.q, b, "x.Price * x.Count / a", Val("a", 2), Descending(), r.form))
			_, want := stably(generate(n, func(i int) int32 { return orders[i].Price * orders[i].Count / 2 }), orders, true)
			expect(r, b, want)
		})
	}, small)
}
