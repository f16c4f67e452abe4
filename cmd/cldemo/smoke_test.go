package main

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/testenv"
)

// smokeFake returns a fake that runs the smoke test's kernels correctly.
func smokeFake(p cltest.Platform) *cltest.Driver {
	fake := cltest.New(p)
	fake.Kernel("scramble", func(l *cltest.Launch) {
		out, in := cltest.Buffer[uint32](l, 0), cltest.Buffer[uint32](l, 1)
		for i := range l.IDs(0) {
			h := (in[i] ^ cltest.Scalar[uint32](l, 2)) * 2654435761
			out[i] = (h ^ h>>15) + in[i]%7
		}
	})
	fake.Kernel("saxpy", fakeAxpy[float32, float32])
	fake.Kernel("daxpy", fakeAxpy[float64, float64])
	fake.Kernel("reduce", func(l *cltest.Launch) {
		sums := cltest.Buffer[int32](l, 0)
		for i, v := range cltest.Buffer[int32](l, 1)[:cltest.Scalar[int32](l, 3)] {
			sums[i/l.Local[0]] += v
		}
	})
	fakeSort[int32](fake)
	return fake
}

// fakeSort stands in for the kernels of algo.Sort, whose first argument is the keys and last their number.
func fakeSort[T int32 | uint32](fake *cltest.Driver) {
	for _, step := range []string{"small", "count", "offsets", "scatter"} {
		fake.Kernel("algo_sort_"+step, func(l *cltest.Launch) {
			if step == "small" || step == "scatter" {
				slices.Sort(cltest.Buffer[T](l, 0)[:cltest.Scalar[uint64](l, 9)])
			}
		})
	}
}

// fakeAxpy computes with the precision of P.
func fakeAxpy[T, P float32 | float64](l *cltest.Launch) {
	y, x := cltest.Buffer[T](l, 0), cltest.Buffer[T](l, 1)
	for i := range l.IDs(0) {
		y[i] = T(P(y[i] + cltest.Scalar[T](l, 2)*x[i]))
	}
}

// initials gives a device's verdicts as in "PPF".
func initials(d deviceScores) string {
	var s string
	for _, v := range d.Checks {
		s += v.Status[:1]
	}
	return s
}

func TestSmokeVerdicts(t *testing.T) {
	narrow := cltest.Default()
	narrow.Devices[0].MaxWorkGroupSize = 3
	for name, tc := range map[string]struct {
		platform cltest.Platform
		spoil    func(*cltest.Driver)
		want     string
	}{
		"twin cards":      {platform: cltest.TwinNVIDIA(), want: "PPPPPPPPP"},
		"tiny groups":     {platform: narrow, want: "PPPPPPPPP"},
		"no doubles":      {platform: cltest.Apple(), want: "PPPPPPSPP"},
		"OpenCL 1.1":      {platform: cltest.OpenCL11(), want: "PPPPPSSPP"},
		"idle kernel":     {cltest.Default(), func(f *cltest.Driver) { f.Kernel("scramble", func(*cltest.Launch) {}) }, "PPFPPPPPP"},
		"unsigned sort":   {cltest.Default(), fakeSort[uint32], "PPPPPFPPP"},
		"doubles rounded": {cltest.Default(), func(f *cltest.Driver) { f.Kernel("daxpy", fakeAxpy[float64, float32]) }, "PPPPPPFPP"},
		"no compiler":     {cltest.Default(), func(f *cltest.Driver) { f.Fail("clBuildProgram", clerrors.CompilerNotAvailable) }, "FPSSSSFPP"},
	} {
		t.Run(name, func(t *testing.T) {
			fake := smokeFake(tc.platform)
			status := exitPass
			if tc.spoil != nil {
				tc.spoil(fake)
				status = exitFail
			}
			var card scorecard
			cldemo(t, fake, "-json").expect(t, status).decode(t, &card)
			if got := initials(card.Devices[0]); got != tc.want || card.Passed != (status == exitPass) {
				t.Errorf("got %s, want %s: %+v", got, tc.want, card)
			}
			if err := fake.Check(); err != nil {
				t.Error(err)
			}
		})
	}
}

func needRealDevice(t *testing.T) {
	t.Helper()
	if _, err := cl.Devices(); err != nil {
		testenv.Missing(t, err.Error())
	}
}

func TestSmokeOnTheRealDevice(t *testing.T) {
	needRealDevice(t)
	cldemo(t, nil).expect(t, exitPass, "PASS  build", "PASS  transfer", "PASS  integer", "PASS  float", "PASS  reduction", "PASS  sort", "PASS  pool")
}

func skipWithoutChildren(t *testing.T) {
	if testing.Short() || os.Getenv("OPENCL_TEST_EXEC") != "" {
		t.Skip("starts child processes")
	}
	t.Setenv("GORACE", "atexit_sleep_ms=0") // or each child lingers for a second
}

func TestAllOnRealDevices(t *testing.T) {
	skipWithoutChildren(t)
	needRealDevice(t)
	devices, _ := cl.Devices()
	var card scorecard
	cldemo(t, nil, "-all", "-json").expect(t, exitPass).decode(t, &card)
	if len(card.Devices) != len(devices) || len(card.Devices[0].Checks) != len(checks) {
		t.Errorf("for %v: %+v", devices, card)
	}
	cldemo(t, nil, "-all", "-device", "no such device").expect(t, exitUnavailable, "passed over")
}

func TestAllKeepsVerdictsFromBeforeACrash(t *testing.T) {
	var out strings.Builder
	card := &scorecard{app: &app{stdout: &out}}
	card.begin("GPU", "Vendor")
	card.absorb(child{stdout: []byte("GPU (Vendor)\nPASS  build      fine\na driver's noise\n")}, errors.New("crashed"))
	const want = "GPU (Vendor)\nPASS  build      fine\nFAIL  transfer   crashed\n"
	if err := card.finish(); !errors.Is(err, exitError(exitFail)) || out.String() != want {
		t.Errorf("got %v after:\n%s", err, &out)
	}
}
