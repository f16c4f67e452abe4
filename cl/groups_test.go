package cl_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
)

const visitSource = `
kernel void visit(global int *out, int w, int h) {
    out[get_global_id(0) + w * (get_global_id(1) + h * get_global_id(2))] += 1;
}

#define ASK(what) get_##what(0)
size_t whole(void) { return ASK(global_size); }
kernel void tells(global int *out) { out[get_global_id(0)] = whole(); }`

// launchLog is a driver that notes the work-group size of each launch.
type launchLog struct {
	api.Driver
	groups *[][3]int
}

func (d launchLog) ForPlatform(p api.PlatformID) (api.Driver, error) {
	inner, err := d.Driver.ForPlatform(p)
	return launchLog{inner, d.groups}, err
}

// GetPlatformInfo makes the fake pass for a real driver, since its own launches are never cut.
func (d launchLog) GetPlatformInfo(p api.PlatformID, name api.PlatformInfo, value []byte) (int, error) {
	n, err := d.Driver.GetPlatformInfo(p, name, value)
	copy(value, bytes.ReplaceAll(value, []byte(" cltest"), []byte(" logged")))
	return n, err
}

func (d launchLog) EnqueueNDRangeKernel(q api.CommandQueue, k api.Kernel, dims uint32, offset, global, local *[3]int, wait []api.Event, e *api.Event) error {
	var group [3]int
	if local != nil {
		group = *local
	}
	*d.groups = append(*d.groups, group)
	return d.Driver.EnqueueNDRangeKernel(q, k, dims, offset, global, local, wait, e)
}

func visitOnFake(l *cltest.Launch) {
	out, w, h := cltest.Buffer[int32](l, 0), int(cltest.Scalar[int32](l, 1)), int(cltest.Scalar[int32](l, 2))
	for z := range l.IDs(2) {
		for y := range l.IDs(1) {
			for x := range l.IDs(0) {
				out[x+w*(y+h*z)]++
			}
		}
	}
}

func TestEachWorkItemOfAnyRangeRunsOnce(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		if fake, ok := c.Driver().(*cltest.Driver); ok {
			fake.Kernel("visit", visitOnFake)
		}
		k, q := must(c.BuildKernel(visitSource, "visit"))(t), must(c.NewQueue(cl.Profiling()))(t)
		if loose, err := c.NewQueue(cl.Profiling(), cl.OutOfOrder()); err == nil {
			q = loose
		}
		for _, size := range [][]int{{10_007}, {4099}, {70_001}, {4099, 3}, {3, 4099}, {5, 7, 211}} {
			first, padded := []int{2, 1, 1}[:len(size)], [3]int{1, 1, 1}
			for i, n := range size {
				padded[i] = first[i] + n + 1
			}
			want := make([]int32, padded[0]*padded[1]*padded[2])
			for i := range want {
				want[i] = 1
				for dim, at := range []int{i % padded[0], i / padded[0] % padded[1], i / padded[0] / padded[1]}[:len(size)] {
					if at < first[dim] || at >= first[dim]+size[dim] {
						want[i] = 0
					}
				}
			}
			out := must(cl.NewBuffer[int32](c, len(want)))(t)
			e := must(q.LaunchAsync(k, cl.Range(size...).Offset(first...), out, padded[0], padded[1]))(t)
			if p, err := e.Profile(); !on(c, "rusticl") && (err != nil || p.Duration() <= 0) {
				t.Errorf("%v: the profile is %+v, with the error %v", size, p, err)
			}
			wantContents(t, c.Queue(), out, want)
		}
	})
}

func TestAnyLengthGetsGoodGroups(t *testing.T) {
	var groups [][3]int
	fake := newFake(t, cltest.TwinNVIDIA())
	fake.Kernel("visit", func(*cltest.Launch) {})
	c := open(t, cl.WithDriver(launchLog{fake, &groups}))
	k, out := must(c.BuildKernel(visitSource, "visit"))(t), must(cl.NewBuffer[int32](c, 1))(t)
	for _, test := range []struct {
		r    cl.NDRange
		want [][3]int
	}{
		{cl.Range(1_000_003), [][3]int{{256, 1, 1}, {67, 1, 1}}},
		{cl.Range(4093, 3067), [][3]int{{256, 1, 1}, {253, 1, 1}}},
		{cl.Range(3, 100_003), [][3]int{{3, 85, 1}, {3, 43, 1}}},
		{cl.Range(101, 1009), [][3]int{{101, 1, 1}}},
		{cl.Range(1 << 20), [][3]int{{}}},
		{cl.Range(1009), [][3]int{{}}},
		{cl.Range(1_000_003).Local(1), [][3]int{{1, 1, 1}}},
	} {
		groups = nil
		check(t, c.Queue().Launch(k, test.r, out, 0, 0))
		wantSlice(t, groups, test.want)
	}
}

// PoCL compiles a kernel again for each size of work-group.
func TestFewGroupSizesServeAllLengths(t *testing.T) {
	if c := open(t); !on(c, "Portable") || c.Device().Type() != cl.CPU {
		t.Skip("needs PoCL's CPU device")
	}
	var groups [][3]int
	c := open(t, cl.WithDriver(launchLog{must(api.Open(""))(t), &groups}))
	k, out := must(c.BuildKernel(visitSource, "visit"))(t), must(cl.NewBuffer[int32](c, 1<<20))(t)
	want, random := make([]int32, out.Len()), rand.New(rand.NewPCG(1, 2))
	for range 30 {
		n := 1<<19 + 1 + 2*random.IntN(1<<18)
		check(t, c.Queue().Launch(k, cl.Range(n), out, 0, 0))
		for i := range n {
			want[i]++
		}
	}
	wantContents(t, c.Queue(), out, want)
	slices.SortFunc(groups, func(a, b [3]int) int { return a[0] - b[0] })
	if groups = slices.Compact(groups); len(groups) > 2 || groups[0][0] < 16 {
		t.Errorf("the launches had groups of %v", groups)
	}
}

func TestKernelThatCouldTellIsLeftWhole(t *testing.T) {
	const prime = 10_007
	var log strings.Builder
	c := must(cl.Open(cl.WithDevices(open(t).Device()), cl.Debug(), cl.WithLogger(slog.New(slog.NewTextHandler(&log, nil)))))(t)
	defer c.Close()
	k, out := must(c.BuildKernel(visitSource, "tells"))(t), must(cl.NewBuffer[int32](c, prime))(t)
	check(t, c.Queue().Launch(k, cl.Range(prime), out))
	wantContents(t, c.Queue(), out, repeat[int32](prime, prime))
	poor := c.Device().Info().MaxWorkGroupSize < prime && 32*c.Device().Info().ComputeUnits < prime
	for _, word := range []string{"work-group size", "tells", fmt.Sprint(prime), "groups_test.go"} {
		if poor && !strings.Contains(log.String(), word) {
			t.Errorf("the log does not mention %q:\n%s", word, &log)
		}
	}
}
