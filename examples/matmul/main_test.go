package main

import (
	"errors"
	"slices"
	"testing"

	"github.com/opencl/opencl/internal/testcl"
	"github.com/opencl/opencl/tuner"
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
	defaults, err := tuning.New(declared...)
	if err != nil {
		t.Fatal(err)
	}
	// The search builds the defaults, and these sizes, and checks that they agree.
	best, err := tune(c, defaults, a, b, tuner.Values("tile", 3), tuner.Values("each", 2))
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(best.Set("tile=3"), best.Set("each=2")); err != nil {
		t.Fatal(err)
	}
	for _, sizes := range []*tuning.Config{defaults, best} {
		m, err := newMultiplier(c, sizes)
		if err != nil {
			t.Fatal(err)
		}
		if sizes == best && (m.tile != 3 || m.each != 2) {
			t.Errorf("built with tile=%d each=%d", m.tile, m.each)
		}
		if got, err := m.multiply(a, b); err != nil || !slices.Equal(got.data, want) {
			t.Errorf("got %v, %v\nwant %v", got.data, err, want)
		}
	}
}
