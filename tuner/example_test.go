package tuner_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/tuner"
	"github.com/opencl/opencl/tuning"
)

// This finds how many elements each work-item should take, and in groups of what size.
func ExampleTune() {
	const source = `kernel void twice(global float *x) {
		for (int i = 0; i < EACH; i++) x[get_global_id(0) * EACH + i] *= 2;
	}`
	const n = 1 << 20
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	c, err := cl.Open()
	check(err)
	defer c.Close()
	x, err := cl.NewBuffer[float32](c, n)
	check(err)
	sizes, err := tuning.New(tuning.Size{Name: "each", Macro: "EACH"}, tuning.Size{Name: "group", Macro: "GROUP", Class: tuning.GroupSize})
	check(err)
	candidates, err := tuner.Grid(tuner.Values("each", 1, 4, 16), tuner.Values("group", 64, 256))
	check(err)

	q, got, want := c.Queue(), make([]float32, n), slices.Repeat([]float32{3}, n)
	ranking, err := tuner.Tune(context.Background(), q, tuner.Job{
		Sizes: sizes, Candidates: candidates, Budget: time.Minute,
		Build: func(opts ...cl.BuildOption) (*cl.Program, error) { return c.Build(source, opts...) },
		Reset: func() error { return x.Fill(q, 1.5) },
		Run: func(t *tuner.Trial) error {
			k, err := t.Kernel("twice")
			if err != nil {
				return err
			}
			return q.Launch(k, cl.Range(n/t.Size("each")).Local(t.Size("group")), x)
		},
		Check: func() error {
			if err := x.Read(q, got); err != nil {
				return err
			}
			return tuner.Compare(got, want, 1e-6)
		},
	})
	fmt.Print(ranking)
	check(err)
	check(ranking.Best.Save("twice.tuning"))
}

func ExampleGrid() {
	fmt.Println(tuner.Grid(tuner.Values("tile", 8, 16), tuner.Values("unroll", 1, 4)))
	// Output: [tile=8 unroll=1 tile=8 unroll=4 tile=16 unroll=1 tile=16 unroll=4] <nil>
}

func ExampleCompare() {
	want := []float32{100, 200, 300}
	fmt.Println(tuner.Compare([]float32{100.001, 200, 300}, want, 1e-4))
	fmt.Println(tuner.Compare([]float32{100, 201, 300}, want, 1e-4))
	// Output:
	// <nil>
	// element 1 is 201, want 200
}
