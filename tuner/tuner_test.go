package tuner_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
	"github.com/opencl/opencl/internal/testcl"
	"github.com/opencl/opencl/tuner"
	"github.com/opencl/opencl/tuning"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func statuses(r tuner.Ranking) (all []string) {
	for _, c := range r.Results {
		all = append(all, fmt.Sprint(c.Candidate, " ", c.Status))
	}
	return all
}

func wantStatuses(t *testing.T, r tuner.Ranking, want ...string) {
	t.Helper()
	if !slices.Equal(statuses(r), want) {
		t.Errorf("got %q, want %q:\n%v", statuses(r), want, r)
	}
}

// The kernel is right only for a group of 4. With 2 it writes nothing, so it would be the fastest.
const trap = `
#if GROUP == 3
#error three will not do
#endif
kernel void twice(global int *x) { if (GROUP != 2) x[get_global_id(0)] *= 2; }`

func TestOnlyARightCandidateWins(t *testing.T) {
	c := testcl.Open(t)
	q, got := c.Queue(), make([]int32, 8)
	x := must(cl.NewBuffer[int32](c, len(got)))
	sizes := must(tuning.New(tuning.Size{Name: "group", Macro: "GROUP", Class: tuning.GroupSize}))
	ranking, err := tuner.Tune(t.Context(), q, tuner.Job{
		Sizes: sizes, Candidates: must(tuner.Grid(tuner.Values("group", 3, 4, 2, 5, 1<<40))),
		Build: func(opts ...cl.BuildOption) (*cl.Program, error) { return c.Build(trap, opts...) },
		Reset: func() error { return x.Fill(q, 21) },
		Run: func(t *tuner.Trial) error {
			return q.Launch(must(t.Kernel("twice")), cl.Range(len(got)).Local(t.Size("group")), x)
		},
		Check: func() error {
			if err := x.Read(q, got); err != nil || slices.Min(got) != 42 || slices.Max(got) != 42 {
				return errors.Join(fmt.Errorf("got %v", got), err)
			}
			return nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	wantStatuses(t, ranking, "group=4 passed", "group=3 does not build", "group=2 gives a wrong result",
		"group=5 fails to run", "group=1099511627776 exceeds the device")
	if best := fmt.Sprint(ranking.Best.Settings()); best != "[group=4]" || len(sizes.Settings()) != 0 {
		t.Errorf("the best is %s, and the job's sizes are now %v", best, sizes.Settings())
	}
}

// onFake returns a job on the fake driver whose Run tells run the candidate's value.
func onFake(t *testing.T, run func(n int), values ...int64) (*cl.Queue, tuner.Job) {
	t.Setenv("OPENCL_DEVICE", "")
	t.Setenv("OPENCL_PLATFORM", "")
	c := testcl.Open(t, cl.WithDriver(cltest.New(cltest.TwinNVIDIA())))
	return c.Queue(), tuner.Job{
		Sizes:      must(tuning.New(tuning.Size{Name: "n"}, tuning.Size{Name: "tile", Class: tuning.TileSize})),
		Candidates: must(tuner.Grid(tuner.Values("n", values...))),
		Build:      func(opts ...cl.BuildOption) (*cl.Program, error) { return c.Build("kernel void k() {}", opts...) },
		Reset:      func() error { return nil },
		Run:        func(t *tuner.Trial) error { run(t.Size("n")); return nil },
		Check:      func() error { return nil },
	}
}

func TestSmallDifferencesRiseAboveNoiseAndDrift(t *testing.T) {
	pass, random := tuner.FakeClock(t), rand.New(rand.NewPCG(1, 2))
	pace, warm := 1.0, map[int]bool{}
	q, job := onFake(t, func(n int) {
		took := float64(n) * pace * (1 + 0.1*random.Float64())
		if !warm[n] || random.IntN(10) == 0 { // a first launch compiles, and other programs interrupt
			took *= 50
		}
		warm[n] = true
		pass(time.Duration(took * 1000))
	}, 110, 300, 105, 100)
	job.Progress = func(int, tuner.Candidate) { pace *= 1.1 }
	ranking := must(tuner.Tune(t.Context(), q, job))
	wantStatuses(t, ranking, "n=100 passed", "n=105 passed", "n=110 passed", "n=300 passed")
}

func TestABusySpellDoesNotRuleOutTheBest(t *testing.T) {
	pass, busy, runs := tuner.FakeClock(t), true, 0
	q, job := onFake(t, func(n int) {
		if runs++; busy && runs != 3 { // the first candidate gets one quiet run
			n *= 4
		}
		pass(time.Duration(n))
	}, 110, 100)
	job.Progress = func(tried int, _ tuner.Candidate) { busy = tried < 2 }
	wantStatuses(t, must(tuner.Tune(t.Context(), q, job)), "n=100 passed", "n=110 passed")
}

func TestAResultThatIsWrongOnlyAtTimes(t *testing.T) {
	pass, last, checks := tuner.FakeClock(t), 0, 0
	q, job := onFake(t, func(n int) { last = n; pass(time.Duration(n)) }, 100, 110)
	job.Check = func() error {
		if last == 100 {
			if checks++; checks == 4 {
				return errors.New("a race")
			}
		}
		return nil
	}
	wantStatuses(t, must(tuner.Tune(t.Context(), q, job)), "n=110 passed", "n=100 gives a wrong result")
}

func TestEndingEarlyGivesTheBestSoFar(t *testing.T) {
	pass := tuner.FakeClock(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	q, job := onFake(t, func(n int) {
		if pass(time.Duration(n)); n == 20 {
			cancel()
		}
	}, 30, 20, 10)
	ranking, err := tuner.Tune(ctx, q, job)
	wantStatuses(t, ranking, "n=20 passed", "n=30 passed", "n=10 not tried")
	if !errors.Is(err, context.Canceled) || ranking.Best == nil || !strings.Contains(ranking.String(), "1 of 3 candidates were not tried") {
		t.Errorf("got %v and\n%v", err, ranking)
	}
	if ranking, err = tuner.Tune(ctx, q, job); !errors.Is(err, context.Canceled) || ranking.Best != nil {
		t.Errorf("got %v and\n%v", err, ranking)
	}

	job.Budget = time.Nanosecond
	job.Check = func() error { // Windows' clock may not have moved otherwise
		for start := time.Now(); time.Since(start) == 0; {
			continue
		}
		return nil
	}
	wantStatuses(t, must(tuner.Tune(t.Context(), q, job)), "n=30 passed", "n=20 not tried", "n=10 not tried")
}

func TestJobsThatCannotBeTuned(t *testing.T) {
	failure := errors.New("broken")
	for _, c := range []struct {
		change func(*cl.Queue, *tuner.Job)
		want   error
		text   string
	}{
		{func(_ *cl.Queue, j *tuner.Job) { j.Reset = nil }, cl.ErrInvalid, "Reset"},
		{func(_ *cl.Queue, j *tuner.Job) { j.Candidates = nil }, cl.ErrInvalid, "no candidates"},
		{func(_ *cl.Queue, j *tuner.Job) { j.Candidates = make([]tuner.Candidate, 5000) }, cl.ErrInvalid, "4096"},
		{func(_ *cl.Queue, j *tuner.Job) { j.Candidates[1][0].Name = "m" }, cl.ErrInvalid, `unknown size "m"`},
		{func(_ *cl.Queue, j *tuner.Job) { j.Budget = -1 }, cl.ErrInvalid, "negative"},
		{func(q *cl.Queue, j *tuner.Job) {
			j.Build = func(...cl.BuildOption) (*cl.Program, error) { return q.Context().Build("kernel void k() {}") }
		}, cl.ErrInvalid, "pass its options"},
		{func(_ *cl.Queue, j *tuner.Job) { j.Reset = func() error { return failure } }, failure, "reset before n=1"},
		{func(_ *cl.Queue, j *tuner.Job) { j.Check = func() error { return failure } }, tuner.ErrNoWinner, "n=1, gives a wrong result: broken"},
		{func(_ *cl.Queue, j *tuner.Job) {
			j.Candidates = must(tuner.Grid(tuner.Values("default_tile_size", 33)))
		}, tuner.ErrNoWinner, "exceeds the device: tile is 33"},
	} {
		q, job := onFake(t, func(int) {}, 1, 2)
		c.change(q, &job)
		if r, err := tuner.Tune(t.Context(), q, job); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.text) || r.Best != nil {
			t.Errorf("got %v, want %v with %q", err, c.want, c.text)
		}
	}
	if _, err := tuner.Tune(t.Context(), nil, tuner.Job{}); !errors.Is(err, cl.ErrInvalid) {
		t.Errorf("a nil queue gave %v", err)
	}
	var none context.Context
	q, job := onFake(t, func(int) {}, 1)
	if r, err := tuner.Tune(none, q, job); !errors.Is(err, cl.ErrInvalid) || r.String() != "" || r.Best.Save(t.TempDir()+"/best") == nil {
		t.Errorf("a nil context gave %v and %v", err, r)
	}
}

func TestGridRefusals(t *testing.T) {
	var many []tuner.Axis
	for i := range 100 {
		many = append(many, tuner.Values(fmt.Sprint("n", i), 1, 2))
	}
	for text, axes := range map[string][]tuner.Axis{
		"no value": {tuner.Values("n")}, "a value twice": {tuner.Values("n", 1, 2, 1)},
		"given twice": {tuner.Values("n", 1), tuner.Values("n", 2)}, "limit of 4096": many,
	} {
		if _, err := tuner.Grid(axes...); !errors.Is(err, cl.ErrInvalid) || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
	if grid := must(tuner.Grid(many[:12]...)); len(grid) != tuner.MaxCandidates {
		t.Errorf("got %d candidates", len(grid))
	}
}

func TestCompare(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, c := range []struct {
		got, want []float64
		same      bool
	}{
		{nil, nil, true},
		{[]float64{100.005, 100, 0.001, nan, inf, 100, 100}, []float64{100, 100, 0, nan, inf, 100, 100}, true},
		{[]float64{100.02}, []float64{100}, false},
		{[]float64{1e30, 1, 2}, []float64{1e30, 1, 1}, false},
		{[]float64{1e-20}, []float64{2e-20}, false},
		{[]float64{nan}, []float64{1}, false},
		{[]float64{1}, []float64{nan}, false},
		{[]float64{1}, []float64{inf}, false},
		{[]float64{-inf}, []float64{inf}, false},
		{[]float64{1}, []float64{1, 1}, false},
	} {
		if err := tuner.Compare(c.got, c.want, 1e-4); (err == nil) != c.same {
			t.Errorf("%v against %v gave %v", c.got, c.want, err)
		}
	}
}
