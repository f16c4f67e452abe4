package cl_test

import (
	"errors"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
	"github.com/opencl/opencl/internal/testenv"
	"github.com/opencl/opencl/testdata"
)

var suiteSource = testdata.Suite

// TestMain keeps the tests out of the user's program cache, where the entries of
// an earlier run would also hide a change in what a build does.
func TestMain(m *testing.M) {
	if os.Getenv("OPENCL_CACHE_DIR") != "" { // as in a test's child process
		m.Run()
		return
	}
	dir, err := os.MkdirTemp("", "opencl-cache")
	if err == nil {
		err = os.Setenv("OPENCL_CACHE_DIR", dir)
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // a temporary folder
	m.Run()
}

// newFake returns a fake driver that can run the suite's kernels. When the test
// ends it must have seen no leak, no misuse and no user event.
func newFake(t testing.TB, platforms ...cltest.Platform) *cltest.Driver {
	needFake(t)
	if len(platforms) == 0 {
		platforms = append(platforms, cltest.Default())
	}
	platforms = slices.Clone(platforms)
	for i := range platforms {
		platforms[i].RejectsUserEvents = true
	}
	fake := cltest.New(platforms...)
	t.Cleanup(func() {
		if err := fake.Check(); err != nil {
			t.Error(err)
		}
	})
	for name, run := range suiteKernels {
		fake.Kernel(name, run)
	}
	return fake
}

// needFake lets CI run the tests on the fake once, and not again beside each real driver.
func needFake(t testing.TB) {
	if os.Getenv("OPENCL_TEST_FAKE") == "off" {
		t.Skip("OPENCL_TEST_FAKE is off")
	}
}

var suiteKernels = map[string]func(*cltest.Launch){
	"saxpy": func(l *cltest.Launch) {
		y, x := cltest.Buffer[float32](l, 0), cltest.Buffer[float32](l, 1)
		for i := range min(l.Global[0], int(cltest.Scalar[int32](l, 3))) {
			y[i] += cltest.Scalar[float32](l, 2) * x[i]
		}
	},
	"add": func(l *cltest.Launch) {
		v, amount := cltest.Buffer[int32](l, 0), cltest.Scalar[int32](l, 1)
		for i := range l.IDs(0) {
			v[i] += amount
		}
	},
	"coordinates": func(l *cltest.Launch) { copy(cltest.Buffer[int32](l, 0), coordinates(l.Global, l.Offset)) },
	"group_sums": func(l *cltest.Launch) {
		sums := cltest.Buffer[int32](l, 0)
		clear(sums[:l.Global[0]/l.Local[0]])
		for i, v := range cltest.Buffer[int32](l, 1)[:l.Global[0]] {
			sums[i/l.Local[0]] += v
		}
	},
	"numbers": func(l *cltest.Launch) {
		copy(cltest.Buffer[int64](l, 0), []int64{
			int64(cltest.Scalar[int8](l, 1)), int64(cltest.Scalar[uint8](l, 2)), int64(cltest.Scalar[int16](l, 3)),
			int64(cltest.Scalar[uint16](l, 4)), int64(cltest.Scalar[int32](l, 5)), int64(cltest.Scalar[uint32](l, 6)),
			cltest.Scalar[int64](l, 7), cltest.Scalar[int64](l, 8), int64(cltest.Scalar[float32](l, 9) * 4),
		})
	},
	"shift": func(l *cltest.Launch) {
		points, by, scale := cltest.Buffer[[4]float32](l, 0), cltest.Scalar[[4]float32](l, 1), cltest.Scalar[[2]int32](l, 2)
		for i := range l.IDs(0) {
			for axis := range 3 {
				points[i][axis] += by[axis] * float32(scale[0]+scale[1])
			}
		}
	},
	"is_null": func(l *cltest.Launch) {
		cltest.Buffer[int32](l, 0)[0] = 1 + int32(min(len(cltest.Buffer[int32](l, 1)), 1))
	},
	"in_fours": func(l *cltest.Launch) {
		for i := range l.IDs(0) {
			cltest.Buffer[int32](l, 0)[i] = int32(l.Local[0])
		}
	},
}

func coordinates(size, first [3]int) (all []int32) {
	for z := range max(size[2], 1) {
		for y := range max(size[1], 1) {
			for x := range size[0] {
				all = append(all, int32(1+first[0]+x+100*(first[1]+y)+10000*(first[2]+z)))
			}
		}
	}
	return all
}

// open returns a context that is closed when the test ends: on this machine's
// driver, unless an option gives another.
func open(t testing.TB, opts ...cl.Option) *cl.Context {
	t.Helper()
	c, err := cl.Open(opts...)
	if errors.Is(err, cl.ErrUnavailable) {
		testenv.Missing(t, err.Error())
	}
	check(t, err)
	t.Cleanup(func() { check(t, c.Close()) })
	return c
}

// eachDriver runs a test on this machine's driver and on the fake's profiles.
func eachDriver(t *testing.T, test func(t *testing.T, c *cl.Context), opts ...cl.Option) {
	t.Run("real", func(t *testing.T) { test(t, open(t, opts...)) })
	eachFake(t, test, opts...)
}

func eachFake(t *testing.T, test func(t *testing.T, c *cl.Context), opts ...cl.Option) {
	for name, profile := range map[string]func() cltest.Platform{
		"fake": cltest.Default, "apple": cltest.Apple, "nvidia": cltest.TwinNVIDIA, "opencl11": cltest.OpenCL11,
	} {
		t.Run(name, func(t *testing.T) {
			test(t, open(t, append([]cl.Option{cl.WithDriver(newFake(t, profile()))}, opts...)...))
		})
	}
}

func isFake(c *cl.Context) bool {
	_, fake := c.Driver().(*cltest.Driver)
	return fake
}

// on reports whether c is on the real platform whose name contains text.
func on(c *cl.Context, text string) bool {
	return !isFake(c) && strings.Contains(c.Device().Platform().Name(), text)
}

// suiteKernel builds the suite's source and returns one of its kernels.
func suiteKernel(t testing.TB, c *cl.Context, name string) *cl.Kernel {
	t.Helper()
	return must(must(c.Build(suiteSource))(t).Kernel(name))(t)
}

// needSignatures ends a test of argument checks for a kernel whose parameters are unknown.
func needSignatures(t *testing.T, k *cl.Kernel) {
	if k.Signature().Params[0].Kind == cl.ParamUnknown {
		t.Skip("the driver gives no signatures")
	}
}

// supported reports whether a feature is there. If not, the error must say so in the agreed way.
func supported(t *testing.T, c *cl.Context, has bool, err error) bool {
	t.Helper()
	if has {
		check(t, err)
	} else {
		wantError(t, err, errors.ErrUnsupported, c.Device().Name())
	}
	return has
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must unwraps a result: must(f())(t).
func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return v
	}
}

func errOf[T any](_ T, err error) error { return err }

// wantError checks that err matches target, and that its text has all the words.
func wantError(t testing.TB, err, target error, words ...string) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Fatalf("got the error %v, want one that matches %v", err, target)
	}
	for _, w := range words {
		if !strings.Contains(err.Error(), w) {
			t.Errorf("the error %q does not mention %q", err, w)
		}
	}
}

func wantSlice[T comparable](t testing.TB, got, want []T) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d elements, want %d", len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			t.Fatalf("from element %d: got %v, want %v", i, got[i:min(i+8, len(got))], want[i:min(i+8, len(got))])
		}
	}
}

func wantContents[T comparable](t testing.TB, q *cl.Queue, b *cl.Buffer[T], want []T) {
	t.Helper()
	got := make([]T, b.Len())
	check(t, b.Read(q, got))
	wantSlice(t, got, want)
}

// ramp returns n numbers that count up from first.
func ramp[T cl.Number](first T, n int) []T {
	s := make([]T, n)
	for i := range s {
		s[i] = first + T(i)
	}
	return s
}

func repeat[T any](v T, n int) []T { return slices.Repeat([]T{v}, n) }

// eventually collects garbage until done reports true.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
		runtime.GC()
	}
}
