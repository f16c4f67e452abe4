package tuning_test

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/opencl/opencl/tuning"
)

var gpu = tuning.Device{Name: "card", Platform: "NVIDIA CUDA", ComputeUnits: 10, MaxGroupSize: 1024}

// oneOfEach declares a size of each class, and applies the assignments.
func oneOfEach(t testing.TB, assignments ...string) *tuning.Config {
	t.Helper()
	c, err := tuning.New(
		tuning.Size{Name: "g", Class: tuning.GroupSize},
		tuning.Size{Name: "n", Class: tuning.NumGroups},
		tuning.Size{Name: "t", Class: tuning.TileSize},
		tuning.Size{Name: "r", Class: tuning.RegTileSize},
		tuning.Size{Name: "main.par_0", Class: tuning.Threshold},
		tuning.Size{Name: "b", Macro: "B", Value: 7},
	)
	if err != nil {
		t.Fatal(err)
	}
	for _, a := range assignments {
		if err := c.Set(a); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

func wantOptions(t *testing.T, c *tuning.Config, d tuning.Device, want string) {
	t.Helper()
	r, err := c.Resolve(d, nil)
	if got := strings.ReplaceAll(strings.Join(r.Options(), " "), "-D", ""); err != nil || got != want {
		t.Errorf("on %+v:\n got %s, %v\nwant %s", d, got, err, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func TestDefaultsFollowTheDevice(t *testing.T) {
	for platform, width := range map[string]string{
		"NVIDIA CUDA": "32", "AMD Accelerated Parallel Processing": "32", "rusticl": "32", "Apple": "1",
	} {
		d := gpu
		d.Platform = platform
		wantOptions(t, oneOfEach(t), d, "LOCKSTEP_WIDTH="+width+" g=256 n=40 t=32 r=2 main_par_0=32768 B=7")
		d.CPU = true
		wantOptions(t, oneOfEach(t), d, "LOCKSTEP_WIDTH=1 g=32 n=10 t=4 r=1 main_par_0=10 B=7")
	}
}

func TestSet(t *testing.T) {
	for in, want := range map[string]string{
		"default_group_size=64 default_num_groups=5 default_tile_size=8": "g=64 n=5 t=8 r=2 main_par_0=32768 B=7",
		"default_thread_block_size=128 default_grid_size=6":              "g=128 n=6 t=32 r=2 main_par_0=32768 B=7",
		"default_reg_tile_size=4 default_threshold=0":                    "g=256 n=40 t=32 r=4 main_par_0=0 B=7",
		"g=16 default_group_size=64 main.par_0=9223372036854775807":      "g=16 n=40 t=32 r=2 main_par_0=9223372036854775807 B=7",
		"g=16 g=0 default_tile_size=0 main.par_0=0 b=0":                  "g=256 n=40 t=32 r=2 main_par_0=0 B=0",
	} {
		wantOptions(t, oneOfEach(t, strings.Fields(in)...), gpu, "LOCKSTEP_WIDTH=32 "+want)
	}
}

func TestClampsAreToTheLimitAndLogged(t *testing.T) {
	var log bytes.Buffer
	small := gpu
	small.MaxGroupSize = 200
	r, err := oneOfEach(t, "n=5000", "r=5000").Resolve(small, slog.New(slog.NewTextHandler(&log, nil)))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]int64{"g": 200, "n": 200, "t": 14, "r": 5000} {
		if got, ok := r.Value(name); !ok || got != want {
			t.Errorf("%s = %d, want %d", name, got, want)
		}
	}
	if _, ok := r.Value("absent"); ok {
		t.Error("found a size that was never declared")
	}
	if r.Defaults.GroupSize != 200 || r.Defaults.TileSize != 14 {
		t.Errorf("defaults are not clamped: %+v", r.Defaults)
	}
	for _, want := range []string{"size=g from=256 to=200", "size=n from=5000 to=200", "size=t from=32 to=14"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the log lacks %q:\n%s", want, &log)
		}
	}
}

func TestAdjust(t *testing.T) {
	c := oneOfEach(t, "default_group_size=64", "t=2")
	c.Adjust = func(d tuning.Device, v *tuning.Defaults) {
		v.GroupSize *= 2
		v.NumGroups = d.ComputeUnits * 1000
		v.TileSize, v.LockstepWidth = 8, 64
	}
	wantOptions(t, c, gpu, "LOCKSTEP_WIDTH=64 g=128 n=1024 t=2 r=2 main_par_0=32768 B=7")

	c.Adjust = func(_ tuning.Device, v *tuning.Defaults) { v.TileSize = 0 }
	_, err := c.Resolve(gpu, nil)
	wantError(t, err, "tile_size", "card")
}

func TestSizesAreListedWithTheirClass(t *testing.T) {
	got := oneOfEach(t, "main.par_0=3").Sizes()[4:]
	want := []tuning.Size{{"main.par_0", "main_par_0", tuning.Threshold, 3}, {"b", "B", tuning.Bespoke, 7}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestBadDeclarations(t *testing.T) {
	for want, s := range map[string]tuning.Size{
		"empty":           {},
		"space":           {Name: "a b"},
		"twice":           {Name: "a", Macro: "OTHER"},
		"default":         {Name: "default_threshold"},
		"C identifier":    {Name: "b", Macro: "X -w"},
		"macro a is":      {Name: "b", Macro: "a"},
		"LOCKSTEP_WIDTH":  {Name: "b", Macro: "LOCKSTEP_WIDTH"},
		"Class(9) is not": {Name: "b", Class: 9},
		"negative":        {Name: "b", Value: -1},
	} {
		_, err := tuning.New(tuning.Size{Name: "a"}, s)
		wantError(t, err, want)
	}
}
