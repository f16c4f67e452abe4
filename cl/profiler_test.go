package cl_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
)

type traceEvent struct {
	Ph, Cat, Name string
	Pid, Tid      int
	Ts, Dur       float64
}

func traceSpans(t *testing.T, text []byte) (spans []traceEvent) {
	t.Helper()
	var trace struct{ TraceEvents []traceEvent }
	check(t, json.Unmarshal(text, &trace))
	for _, e := range trace.TraceEvents {
		if e.Ph == "X" {
			spans = append(spans, e)
		}
	}
	return spans
}

// deviceWork returns the count and the bytes of each kernel and transfer.
func deviceWork(c *cl.Context) map[string]string {
	work := map[string]string{}
	for _, row := range c.Timings() {
		if row.Kind == "kernel" || row.Kind == "transfer" {
			work[row.Name] = fmt.Sprint(row.Count, " ", row.Bytes)
		}
	}
	return work
}

func wantWork(t *testing.T, c *cl.Context, want map[string]string) {
	t.Helper()
	if got := deviceWork(c); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v in\n%v", got, want, c.Timings())
	}
}

func TestProfilerRecordsEveryCommand(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		const n = 4099 // so that the launch is cut in two
		q, other, values := c.Queue(), must(c.NewQueue())(t), make([]int32, n)
		add := must(must(c.Build(suiteSource))(t).Kernel("add"))(t)
		x, y := must(cl.Upload(q, values))(t), must(cl.NewBuffer[int32](c, n))(t)
		gate := must(c.NewUserEvent())(t)
		check(t, errors.Join(x.Fill(q, 1), q.Launch(add, cl.Range(n), x, 1), q.Launch(add, cl.Range(n).After(gate.Event()), x, 1), gate.Complete()))
		must(q.Barrier())(t)
		check(t, errors.Join(y.CopyAt(other, 0, x, 0, 10), y.Read(other, values), q.Finish()))
		wantWork(t, c, map[string]string{"write": "1 16396", "fill": "1 16396", "add": "2 0", "zero": "1 16396", "copy": "1 40", "read": "1 16396"})
		if values[9] != 3 || q.Profiling() {
			t.Errorf("the profiler changes what a program sees: %d, %v", values[9], q.Profiling())
		}

		var text bytes.Buffer
		check(t, c.WriteTrace(&text))
		last := map[string]traceEvent{}
		for _, e := range traceSpans(t, text.Bytes()) {
			if last[e.Name] = e; e.Cat == "build" {
				last["build"] = e
			}
		}
		// All is on one clock. Clocks may be coarse, and a driver may stamp a command late.
		const slack = 20_000 // µs
		build, launch, wait := last["build"], last["add"], last["wait: Finish"]
		if launch.Ts < build.Ts+build.Dur-slack || launch.Ts+launch.Dur > wait.Ts+wait.Dur+slack || build.Name == "" ||
			launch.Tid == wait.Tid || launch.Tid == last["read"].Tid {
			t.Errorf("the trace is\n%s", &text)
		}
	}, cl.WithProfiler(""))
}

func TestProfilerUnderLoad(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		const workers, rounds = 4, 100
		q, add := c.Queue(), must(must(c.Build(suiteSource))(t).Kernel("add"))(t)
		var all sync.WaitGroup
		for range workers {
			x := must(cl.Upload(q, []int32{0}))(t)
			all.Go(func() {
				for i := range rounds {
					if err := q.Launch(add, cl.Range(1), x, 1); err != nil {
						t.Error(err)
					}
					if i%25 == 0 {
						c.Timings()
					}
				}
			})
		}
		all.Wait()
		// The table catches up although nobody waits.
		check(t, q.Flush())
		eventually(t, "every launch is counted", func() bool { return deviceWork(c)["add"] == fmt.Sprint(workers*rounds, " 0") })
	}, cl.WithProfiler(""))
}

func TestProfilerCountsAStagedTransferOnce(t *testing.T) {
	fake := newFake(t, cltest.TwinNVIDIA())
	c := open(t, cl.WithDriver(fake), cl.WithStaging(cl.StagingAlways), cl.WithProfiler(""))
	data, writes := make([]byte, 5<<20), 0
	b := must(cl.NewBuffer[byte](c, len(data), cl.NoZero()))(t)
	eventually(t, "a write goes in pieces", func() bool {
		before := fake.Count("clEnqueueWriteBuffer")
		check(t, b.Write(c.Queue(), data))
		writes++
		return fake.Count("clEnqueueWriteBuffer") > before+1
	})
	check(t, must(b.ReadAsync(c.Queue(), data))(t).Wait(t.Context()))
	wantWork(t, c, map[string]string{"write": fmt.Sprint(writes, " ", writes*len(data)), "read": fmt.Sprint("1 ", len(data))})
}

func TestProfilerTimesKernelsAndNativeCommands(t *testing.T) {
	for name, platform := range map[string]cltest.Platform{"nanoseconds": cltest.Default(), "ticks": cltest.Apple()} {
		const takes = 20 * time.Millisecond
		fake := newFake(t, platform)
		fake.Kernel("slow", func(*cltest.Launch) { time.Sleep(takes) })
		c := open(t, cl.WithDriver(fake), cl.WithProfiler(""))
		q, slow := c.Queue(), must(c.BuildKernel("kernel void slow() {}", "slow"))(t)
		check(t, q.Launch(slow, cl.Range(1)))
		must(q.Native(cl.Uses{}, func(n *cl.Native) error {
			return q.Driver().EnqueueNDRangeKernel(n.Queue(), slow.Handle(), 1, nil, &[3]int{1}, nil, nil, nil)
		}))(t)
		check(t, q.Finish())
		if rows := c.Timings(); len(deviceWork(c)) != 2 || min(rows[0].Median, rows[1].Median) < takes*9/10 || rows[0].Share+rows[1].Share < 0.999 {
			t.Errorf("in %s, the table is\n%v", name, rows)
		}
	}
}

func TestProfilerFromTheEnvironment(t *testing.T) {
	fake, path := newFake(t), filepath.Join(t.TempDir(), "a \"trace\".json")
	if filepath.Separator != '/' {
		path = strings.ReplaceAll(path, `"`, "")
	}
	t.Setenv("OPENCL_PROFILE", path)
	first, second := open(t, cl.WithDriver(fake)), open(t, cl.WithDriver(fake))
	for _, c := range []*cl.Context{first, second} {
		add := must(c.BuildKernel(suiteSource, "add"))(t)
		check(t, errors.Join(c.Queue().Launch(add, cl.Range(1), must(cl.Upload(c.Queue(), []int32{0}))(t), 1), c.Close()))
		wantWork(t, c, map[string]string{"write": "1 4", "add": "1 0"})
	}
	contexts := map[int]bool{}
	for _, e := range traceSpans(t, must(os.ReadFile(path))(t)) {
		if e.Name == "add" {
			contexts[e.Pid] = true
		}
	}
	if len(contexts) != 2 {
		t.Errorf("the trace has the contexts %v", contexts)
	}

	t.Setenv("OPENCL_PROFILE", filepath.Join(path, "trace.json"))
	_, err := cl.Open(cl.WithDriver(fake))
	if wantError(t, err, cl.ErrInvalid, "OPENCL_PROFILE"); errors.Is(err, cl.ErrUnavailable) {
		t.Errorf("a bad path sends the program to its CPU fallback: %v", err)
	}
	gone := filepath.Join(t.TempDir(), "gone")
	check(t, os.Mkdir(gone, 0o700))
	c := open(t, cl.WithDriver(fake), cl.WithProfiler(filepath.Join(gone, "trace.json")))
	check(t, os.Remove(gone))
	wantError(t, c.Close(), os.ErrNotExist, "saving the trace")
}

func TestProfilerIsOffByDefault(t *testing.T) {
	t.Setenv("OPENCL_PROFILE", "")
	for _, c := range []*cl.Context{open(t, cl.WithDriver(newFake(t))), nil} {
		if wantError(t, c.WriteTrace(new(bytes.Buffer)), cl.ErrInvalid, ""); c.Timings() != nil {
			t.Errorf("got %v", c.Timings())
		}
	}
}

func ExampleWithProfiler() {
	c := openExample(cl.WithProfiler("")) // or a path, for a trace that Close writes
	defer c.Close()
	q := c.Queue()

	scale, x := orExit(c.BuildKernel(scaleSource, "scale")), orExit(cl.Upload(q, []float32{1, 2, 3}))
	for range 10 {
		exitOn(q.Launch(scale, cl.Range(3), x, 2, 3))
	}
	exitOn(q.Finish())

	for _, row := range c.Timings() { // fmt.Print(c.Timings()) prints them all as a table
		if row.Kind == "kernel" {
			fmt.Println(row.Name, "ran", row.Count, "times")
		}
	}
	// Output: scale ran 10 times
}
