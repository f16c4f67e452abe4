package cl_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
	clerrors "github.com/opencl/opencl/errors"
)

// A job is a realistic run, in steps that may fail.
type job struct {
	options []cl.Option
	c       *cl.Context
	q, q2   *cl.Queue
	saxpy   *cl.Kernel
	x, y    *cl.Buffer[float32]
	result  []float32
	event   *cl.Event
	lent    []weak.Pointer[float32]
}

const jobSize = 512

var errWrongResult = errors.New("a wrong result came with no error")

// lend returns a slice that must be collectable once the context is closed.
func (j *job) lend(s []float32) []float32 {
	j.lent = append(j.lent, weak.Make(&s[0]))
	return s
}

func (j *job) launch(q *cl.Queue) error {
	return q.Launch(j.saxpy, cl.Range(jobSize), j.y, j.x, float32(2), int32(jobSize))
}

func (j *job) expect(got []float32, want float32) error {
	if !slices.Equal(got, repeat(want, len(got))) {
		return fmt.Errorf("%w: got %v..., want all %v", errWrongResult, got[:4], want)
	}
	return nil
}

func (j *job) open() (err error) {
	j.c, err = cl.Open(j.options...)
	j.q = j.c.Queue()
	return err
}

func (j *job) build() error {
	prog, err := j.c.Build("kernel void saxpy(global float *y, global const float *x, float a, int n) {}")
	if err != nil {
		return err
	}
	defer prog.Release()
	j.saxpy, err = prog.Kernel("saxpy")
	return err
}

var jobSteps = []func(j *job) error{
	(*job).open, (*job).build, func(j *job) error { return j.c.Close() }, // fills the cache
	(*job).open, (*job).build,
	func(j *job) (err error) { j.q2, err = j.c.NewQueue(cl.Profiling()); return err },
	func(j *job) (err error) { j.x, err = cl.Upload(j.q, j.lend(repeat[float32](1, jobSize))); return err },
	func(j *job) (err error) { j.y, err = cl.NewBuffer[float32](j.c, jobSize); return err },
	func(j *job) error { return j.launch(j.q) },
	func(j *job) (err error) {
		j.result = j.lend(make([]float32, jobSize))
		j.event, err = j.y.ReadAsync(j.q2, j.result)
		return err
	},
	func(j *job) error { return j.event.Wait(context.Background()) },
	func(j *job) error { return j.expect(j.result, 2) },
	func(j *job) error {
		gate, err := j.c.NewUserEvent()
		if err != nil {
			return err
		}
		if _, err := j.x.WriteAsync(j.q2, j.lend(repeat[float32](10, jobSize)), gate.Event()); err != nil {
			return err
		}
		if err := j.launch(j.q); err != nil {
			return err
		}
		return gate.Complete()
	},
	func(j *job) (err error) {
		j.x.Release()
		j.x, err = cl.WrapSlice(j.c, j.lend(make([]float32, jobSize)))
		return err
	},
	func(j *job) error { return j.x.Copy(j.q2, j.y) },
	func(j *job) error {
		part, err := j.x.Sub(jobSize/2, 8)
		if err != nil {
			return err
		}
		m, err := part.Map(j.q, cl.MapRead)
		if err != nil {
			return err
		}
		if err := errors.Join(j.expect(m.Data(), 22), m.Unmap()); err != nil {
			return err
		}
		return j.q.Launch(j.saxpy, cl.Range(8), part, j.y, float32(1), int32(8))
	},
	func(j *job) error { return j.y.Fill(j.q, 7) },
	func(j *job) error { return j.y.Read(j.q, j.result) },
	func(j *job) error { return j.expect(j.result, 7) },
	func(j *job) error { return j.q.Finish() },
	func(j *job) error { return errOf(j.y.WriteAsync(j.q2, j.result)) }, // in flight at Close
}

func (j *job) run(before func(step int)) (err error) {
	for i := 0; i < len(jobSteps) && err == nil; i++ {
		before(i)
		err = jobSteps[i](j)
	}
	j.result = nil
	return errors.Join(err, j.c.Close())
}

func (j *job) stillLends() bool {
	return slices.ContainsFunc(j.lent, func(p weak.Pointer[float32]) bool { return p.Value() != nil })
}

// A jobRunner runs the job on a fake until a step fails, and then closes the
// context. before is called ahead of each step.
type jobRunner func(fake *cltest.Driver, before func(step int)) error

// eachJobProfile runs a test on several kinds of driver, and then checks that
// its jobs have left no goroutine and no pinned slice.
func eachJobProfile(t *testing.T, test func(*testing.T, cltest.Platform, jobRunner)) {
	needFake(t)
	cache := filepath.Join(t.TempDir(), "cache")
	card := cltest.TwinNVIDIA()
	card.Devices = card.Devices[:1]  // or Open would move on to the second
	card.Devices[0].Memory = 3 << 20 // room for one staging lane, which is quick to make
	for name, p := range map[string]cltest.Platform{"fake": cltest.Default(), "staged": card, "opencl11": cltest.OpenCL11()} {
		t.Run(name, func(t *testing.T) {
			var jobs []*job
			goroutines := runtime.NumGoroutine()
			test(t, p, func(fake *cltest.Driver, before func(int)) error {
				check(t, os.RemoveAll(cache))
				fake.Kernel("saxpy", suiteKernels["saxpy"])
				j := &job{options: []cl.Option{cl.WithDriver(fake), cl.WithCache(cl.Cache{Dir: cache})}}
				if name == "staged" {
					j.options = append(j.options, cl.WithStaging(cl.StagingAlways))
				}
				jobs = append(jobs, j)
				err := promptly(t, func() error { return j.run(before) })
				if errors.Is(err, errWrongResult) {
					t.Error(err)
				}
				return err
			})
			eventually(t, "the goroutines have ended", func() bool { return runtime.NumGoroutine() <= goroutines })
			eventually(t, "the lent slices are unpinned", func() bool { return !slices.ContainsFunc(jobs, (*job).stillLends) })
		})
	}
}

// promptly fails the test, with all stacks, if do hangs.
func promptly(t *testing.T, do func() error) error {
	t.Helper()
	done := make(chan error, 1)
	go func() { done <- do() }()
	select {
	case err := <-done:
		return err
	case <-time.After(time.Minute):
		stacks := make([]byte, 1<<20)
		t.Fatalf("it hangs:\n%s", stacks[:runtime.Stack(stacks, true)])
		return nil
	}
}

func TestEachCallFailsInTurn(t *testing.T) {
	// The job cannot do without these, and a failure that is not for lack of memory is not retried.
	essential := []string{"clCreateContext", "clSetKernelArg", "clCreateSubBuffer",
		"clEnqueueNDRangeKernel", "clEnqueueReadBuffer", "clEnqueueWriteBuffer", "clEnqueueCopyBuffer", "clEnqueueFillBuffer", "clFinish"}
	eachJobProfile(t, func(t *testing.T, p cltest.Platform, run jobRunner) {
		clean := newFake(t, p)
		check(t, run(clean, func(int) {}))
		t.Logf("the job makes %d calls", clean.Count(""))
		if clean.Count("clCreateProgramWithBinary") == 0 {
			t.Error("the job's second build did not come from the cache")
		}
		seen := map[string]int{}
		for _, call := range clean.Calls() {
			seen[call]++
			// Polls are countless, and one profile can stand for all in the device report.
			sample := testing.Short() || raceDetector || call == "clGetEventInfo" || call == "clGetDeviceInfo" && p.Name != "cltest"
			if sample && seen[call] > 6 {
				continue
			}
			codes := []clerrors.Code{clerrors.InvalidOperation, clerrors.OutOfResources}
			if strings.HasSuffix(call, "Info") {
				codes = codes[seen[call]%2:][:1] // there are many, and much alike
			}
			for _, code := range codes {
				fake := cltest.New(p)
				fake.FailNth(call, seen[call], code)
				name := fmt.Sprintf("%s number %d gave %v", call, seen[call], code.String())
				err := run(fake, func(int) {})
				if left := fake.Check(); left != nil {
					t.Errorf("%s: %v", name, left)
				}
				reached := fake.Count(call) >= seen[call]
				if reached && slices.Contains(essential, call) && !cl.IsOutOfMemory(code) && !errors.Is(err, code) {
					t.Errorf("%s: the job gave %v", name, err)
				}
				if t.Failed() {
					t.Fatalf("that was when %s", name)
				}
			}
		}
	})
}

// A lost device fails every call from some moment on.
func TestLostDevice(t *testing.T) {
	eachJobProfile(t, func(t *testing.T, p cltest.Platform, run jobRunner) {
		for lostAt := range jobSteps {
			fake := cltest.New(p)
			err := run(fake, func(step int) {
				if step == lostAt {
					fake.Fail("", clerrors.OutOfResources)
				}
			})
			if left := fake.Check(); err == nil || left != nil {
				t.Errorf("lost before step %d: the job gave %v, and left %v", lostAt, err, left)
			}
		}
	})
}

// The first command on a new buffer is two for the driver, of which the first zeroes it.
func TestFailedGateStopsEveryStep(t *testing.T) {
	eachFake(t, func(t *testing.T, c *cl.Context) {
		fresh, gate := must(cl.NewBuffer[int32](c, 8))(t), must(c.NewUserEvent())(t)
		read := must(fresh.ReadAsync(c.Queue(), make([]int32, 8), gate.Event()))(t)
		check(t, gate.Fail(nil))
		wantError(t, read.Wait(context.Background()), clerrors.ExecStatusErrorForEventsInWaitList)
		_ = c.Queue().Finish()
	})
}

// Zeros that a failed command should have written must not be taken as written.
func TestFailedGateLeavesNoStaleData(t *testing.T) {
	eachFake(t, func(t *testing.T, c *cl.Context) {
		q := c.Queue()
		must(cl.Upload(q, ramp[int32](1, 8)))(t).Release()
		fresh, gate := must(cl.NewBuffer[int32](c, 8))(t), must(c.NewUserEvent())(t)
		must(fresh.ReadAsync(q, make([]int32, 8), gate.Event()))(t)
		check(t, gate.Fail(nil))
		_ = q.Finish()
		wantContents(t, q, fresh, make([]int32, 8))
	})
}

// A command that fails must not take the next user of its pooled block with it.
func TestFailureStaysWithItsBuffer(t *testing.T) {
	eachFake(t, func(t *testing.T, c *cl.Context) {
		q, q2 := c.Queue(), must(c.NewQueue())(t)
		doomed, gate := must(cl.NewBuffer[int32](c, 8, cl.NoZero()))(t), must(c.NewUserEvent())(t)
		must(doomed.WriteAsync(q, ramp[int32](0, 8), gate.Event()))(t)
		check(t, gate.Fail(nil))
		doomed.Release()

		wantContents(t, q2, must(cl.Upload(q2, ramp[int32](5, 8)))(t), ramp[int32](5, 8))
		wantError(t, q.Finish(), clerrors.ExecStatusErrorForEventsInWaitList)
	})
}

func TestRealOutOfMemory(t *testing.T) {
	c := open(t)
	if !on(c, "Oclgrind") {
		t.Skip("only Oclgrind runs out without harm to the machine, at 65,534 buffers")
	}
	var held []*cl.Buffer[int32]
	b, err := cl.NewBuffer[int32](c, 1)
	for ; err == nil && len(held) < 1<<17; b, err = cl.NewBuffer[int32](c, 1) {
		held = append(held, b)
	}
	if !cl.IsOutOfMemory(err) {
		t.Fatalf("after %d buffers: got the error %v, want out of memory", len(held), err)
	}

	// The released block is too small to reuse, so the pool has to give it back.
	held[0].Release()
	kept := must(cl.Upload(c.Queue(), ramp[int32](0, 100)))(t)
	wantContents(t, c.Queue(), kept, ramp[int32](0, 100))
	runtime.KeepAlive(held)

	// These are dropped and not released, so it has to collect them.
	wantContents(t, c.Queue(), must(cl.Upload(c.Queue(), ramp[int32](0, 1000)))(t), ramp[int32](0, 1000))
	runtime.KeepAlive(kept)
}

const wildSource = "kernel void wild(global int *v, long far) { v[far] = 1; }"

// survivesFault launches a kernel that writes far outside its buffer.
func survivesFault(t *testing.T, opts ...cl.Option) {
	c := must(cl.Open(opts...))(t)
	q, v := c.Queue(), must(cl.NewBuffer[int32](c, 1))(t)
	wild := must(must(c.Build(wildSource))(t).Kernel("wild"))(t)
	check(t, q.Launch(wild, cl.Range(1), v, int64(1)<<44))
	if promptly(t, q.Finish) == nil {
		t.Error("Finish gave no error")
	}
	for name, later := range map[string]func() error{
		"Read":   func() error { return v.Read(q, make([]int32, 1)) },
		"Upload": func() error { return errOf(cl.Upload(q, make([]int32, 1000))) },
		"LaunchAsync": func() error {
			e, err := q.LaunchAsync(wild, cl.Range(1), v, int64(0))
			if err != nil {
				return err
			}
			return e.Wait(context.Background())
		},
	} {
		if promptly(t, later) == nil {
			t.Errorf("%s gave no error after the fault", name)
		}
	}
	t.Logf("Close gave: %v", promptly(t, c.Close))
}

func TestKernelFault(t *testing.T) {
	t.Run("nvidia", func(t *testing.T) {
		fake := newFake(t, cltest.TwinNVIDIA())
		fake.Kernel("wild", func(l *cltest.Launch) {
			fake.Fail("", clerrors.OutOfResources)
			l.Fail(clerrors.OutOfResources)
		})
		survivesFault(t, cl.WithDriver(fake))
	})
	t.Run("real", func(t *testing.T) {
		// The fault can spoil the driver for the rest of its process.
		const childVariable = "OPENCL_TEST_FAULT"
		if os.Getenv(childVariable) != "" {
			survivesFault(t)
			return
		}
		if info := open(t).Device().Info(); info.Type&cl.GPU == 0 || info.Type&cl.CPU != 0 || info.UnifiedMemory || info.NVIDIA == nil {
			t.Skip("needs a discrete NVIDIA GPU: other drivers end the process, or reset the display")
		}
		child := exec.Command(must(os.Executable())(t), "-test.v", "-test.run=^TestKernelFault$/^real$")
		child.Env = append(os.Environ(), childVariable+"=1")
		out, err := child.CombinedOutput()
		t.Logf("the child says:\n%s", out)
		check(t, err)
	})
}
