package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/tuner"
	"github.com/opencl/opencl/tuning"
)

// tune searches for the sizes that multiply a by b fastest, prints the ranking,
// and returns the best. It tries the given sizes first, to show what it gains.
func tune(c *cl.Context, sizes *tuning.Config, a, b matrix, axes ...tuner.Axis) (*tuning.Config, error) {
	candidates, err := tuner.Grid(axes...)
	if err != nil {
		return nil, err
	}
	// The reference is the product with the given sizes.
	m, err := newMultiplier(c, sizes)
	if err != nil {
		return nil, err
	}
	want, err := m.multiply(a, b)
	if err != nil {
		return nil, err
	}
	given := tuner.Candidate{{Name: "tile", Value: int64(m.tile)}, {Name: "each", Value: int64(m.each)}}
	isGiven := func(c tuner.Candidate) bool { return slices.Equal(c, given) }

	q, got := c.Queue(), make([]float32, len(want.data))
	left, err1 := cl.Upload(q, a.data)
	right, err2 := cl.Upload(q, b.data)
	out, err3 := cl.NewBuffer[float32](c, len(got))
	defer left.Release()
	defer right.Release()
	defer out.Release()
	if err := cmp.Or(err1, err2, err3); err != nil {
		return nil, err
	}
	ranking, err := tuner.Tune(context.Background(), q, tuner.Job{
		Sizes:      sizes,
		Candidates: append([]tuner.Candidate{given}, slices.DeleteFunc(candidates, isGiven)...),
		Budget:     2 * time.Minute,
		Build:      func(opts ...cl.BuildOption) (*cl.Program, error) { return c.Build(source, opts...) },
		Reset:      func() error { return out.Fill(q, 0) },
		Run: func(t *tuner.Trial) error {
			kernel, err := t.Kernel("matmul")
			if err != nil {
				return err
			}
			m := multiplier{q, kernel, t.Size("tile"), t.Size("each")}
			return m.launch(out, left, right, a.rows, a.cols, b.cols)
		},
		Check: func() error {
			if err := out.Read(q, got); err != nil {
				return err
			}
			return tuner.Compare(got, want.data, 1e-4)
		},
	})
	fmt.Print(ranking)
	if err != nil {
		return nil, err
	}
	best := ranking.Results[0]
	if before := ranking.Results[slices.IndexFunc(ranking.Results, func(r tuner.Result) bool { return isGiven(r.Candidate) })]; before.Status == tuner.Passed {
		fmt.Printf("%v is %.2f times as fast as %v\n", best.Candidate, before.Time.Seconds()/best.Time.Seconds(), given)
	}
	return ranking.Best, nil
}
