package algo

import (
	"errors"
	"strings"
	"testing"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
	clerrors "github.com/opencl/opencl/errors"
)

// openFake returns a queue on a fake whose For and Sort do nothing.
func openFake(t *testing.T, p cltest.Platform) (*cltest.Driver, *cl.Queue) {
	fake := cltest.New(p)
	for _, name := range []string{"for", "sort_small", "sort_count", "sort_offsets", "sort_scatter"} {
		fake.Kernel("algo_"+name, func(*cltest.Launch) {})
	}
	c := must(cl.Open(cl.WithDriver(fake), cl.WithCache(cl.Cache{})))(t)
	t.Cleanup(func() {
		if err := errors.Join(c.Close(), fake.Check()); err != nil {
			t.Error(err)
		}
	})
	return fake, c.Queue()
}

func TestNewNumbersAndLengthsBuildNothing(t *testing.T) {
	fake, q := openFake(t, cltest.Default())
	for n := 1; n < 1e6; n *= 30 {
		x := must(cl.NewBuffer[int32](q.Context(), n))(t)
		if err := errors.Join(For(q, "x[i] = a", Out("x", x), Val("a", n)), Sort(q, x), Sort(q, x, Descending())); err != nil {
			t.Fatalf("length %d: %v", n, err)
		}
		if x.Release(); n == 1 {
			fake.Fail("clBuildProgram", clerrors.OutOfResources)
		}
	}
	if stats := q.Context().PoolStats(); stats.Blocks != 0 {
		t.Errorf("temporary memory has not gone back to the pool: %+v", stats)
	}
}

func TestDevicesThatLackSomething(t *testing.T) {
	_, apple := openFake(t, cltest.Apple())
	_, old := openFake(t, cltest.OpenCL11())
	doubles := must(cl.NewBuffer[float64](apple.Context(), 1))(t)
	if err := Sort(apple, doubles); err != nil {
		t.Errorf("keys need no arithmetic, and give the error %v", err)
	}
	for want, err := range map[string]error{
		"float64":      errorOf(Sum(apple, doubles)),
		"OpenCL C 1.2": Sort(old, must(cl.NewBuffer[int32](old.Context(), 1))(t)),
	} {
		if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, and want one about %s", err, want)
		}
	}
}
