package tuner

import (
	"fmt"
	"math"
	"slices"
)

// Compare returns an error that names the first element of got that is too far
// from want's. It is for a job's Check: other sizes often add numbers in another
// order, which rounds them differently.
//
// An element may differ by tolerance times its own magnitude, or times the median
// magnitude of want if that is more. So with a tolerance of 1e-4 among numbers near
// 100, 0.001 passes for 0, as it must for a sum whose terms cancel. A NaN matches
// only a NaN, and an infinity only itself.
func Compare[T ~float32 | ~float64](got, want []T, tolerance float64) error {
	if len(got) != len(want) {
		return fmt.Errorf("got %d elements, want %d", len(got), len(want))
	}
	typical := medianMagnitude(want)
	for i := range want {
		g, w := float64(got[i]), float64(want[i])
		if g == w || math.IsNaN(g) && math.IsNaN(w) {
			continue
		}
		if near := math.Abs(g-w) <= tolerance*max(math.Abs(w), typical); !near || math.IsInf(g, 0) || math.IsInf(w, 0) {
			return fmt.Errorf("element %d is %v, want %v", i, got[i], want[i])
		}
	}
	return nil
}

// medianMagnitude estimates it from about a thousand elements. It counts what is not finite as 0.
func medianMagnitude[T ~float32 | ~float64](values []T) float64 {
	sample := []float64{0}
	for i := 0; i < len(values); i += len(values)/1000 | 1 {
		v := math.Abs(float64(values[i]))
		if math.IsNaN(v) || math.IsInf(v, 0) {
			v = 0
		}
		sample = append(sample, v)
	}
	slices.Sort(sample)
	return sample[len(sample)/2]
}
