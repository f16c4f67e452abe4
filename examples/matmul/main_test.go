package main

import (
	"slices"
	"testing"

	"github.com/opencl/opencl/internal/testcl"
	"github.com/opencl/opencl/tuning"
)

func TestProductMatchesTheHost(t *testing.T) {
	// No side is a multiple of a tile. The elements are small whole numbers, so sums are exact.
	a, b := random(11, 37), random(37, 7)
	want := make([]float32, a.rows*b.cols)
	for i := range want {
		for k := range a.cols {
			want[i] += a.data[i/b.cols*a.cols+k] * b.data[k*b.cols+i%b.cols]
		}
	}

	c := testcl.Open(t)
	for setting, tile := range map[string]int{"tile=0": 0, "tile=3": 3} { // 0 asks for the default
		t.Run(setting, func(t *testing.T) {
			sizes, err := tuning.New(tileSize)
			if err != nil {
				t.Fatal(err)
			}
			if err := sizes.Set(setting); err != nil {
				t.Fatal(err)
			}
			m, err := newMultiplier(c, sizes)
			if err != nil {
				t.Fatal(err)
			}
			if tile != 0 && m.tile != tile {
				t.Errorf("built for tiles of %d", m.tile)
			}
			if got, err := m.multiply(a, b); err != nil || !slices.Equal(got.data, want) {
				t.Errorf("got %v, %v\nwant %v", got.data, err, want)
			}
		})
	}
}
