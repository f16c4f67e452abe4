package cl_test

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
)

// Each test here fails without the workaround for one driver's fault.

func TestFillsOnAMac(t *testing.T) {
	c := open(t, cl.WithDriver(newFake(t, cltest.Apple())))
	q, b := c.Queue(), must(cl.NewBuffer[int32](c, 4))(t)
	wantContents(t, q, b, make([]int32, 4))
	check(t, b.FillAt(q, 7, 1, 2))
	wantContents(t, q, b, []int32{0, 7, 7, 0})
}

func TestProfileOnAppleSilicon(t *testing.T) {
	fake := newFake(t, cltest.Apple())
	const nap = 20 * time.Millisecond
	fake.Kernel("add", func(*cltest.Launch) { time.Sleep(nap) })
	c := open(t, cl.WithDriver(fake), cl.WithQueues(cl.Profiling()))
	add, b, start := suiteKernel(t, c, "add"), must(cl.NewBuffer[int32](c, 1))(t), time.Now()
	e := must(c.Queue().LaunchAsync(add, cl.Range(1), b, 1))(t)
	check(t, e.Wait(t.Context()))
	if d := must(e.Profile())(t).Duration(); d < nap-time.Microsecond || d > time.Since(start) {
		t.Errorf("a kernel of %v took %v", nap, d)
	}
}

func TestOtherQueuesSeeABlockingWrite(t *testing.T) {
	eachFake(t, func(t *testing.T, c *cl.Context) {
		queues, b := someQueues(t, c), must(cl.NewBuffer[int32](c, 2))(t)
		for i := range int32(9) {
			check(t, b.Write(queues[int(i)%len(queues)], []int32{i, i}))
			wantContents(t, queues[int(i/3)%len(queues)], b, []int32{i, i})
		}
	})
}

func TestDeviceOlderThanItsPlatform(t *testing.T) {
	c := open(t, cl.WithDriver(newFake(t, cltest.Platform{Version: "1.2", Devices: []cltest.Device{{Version: "1.1"}}})))
	q, b := c.Queue(), must(cl.NewBuffer[int32](c, 2))(t)
	check(t, must(q.Marker())(t).Wait(t.Context()))
	wantContents(t, q, b, []int32{0, 0})
}

func TestRequiredGroupSizeBeatsTheKernelsLimit(t *testing.T) {
	c := open(t)
	if c.Device().Info().MaxWorkGroupSize < 64 {
		t.Skip("the device itself has a lower limit")
	}
	k := must(c.BuildKernel(`__attribute__((reqd_work_group_size(64, 1, 1)))
		kernel void size(global int *x) { x[get_global_id(0)] = get_local_size(0); }`, "size"))(t)
	b := must(cl.NewBuffer[int32](c, 128))(t)
	check(t, c.Queue().Launch(k, cl.Range(128), b))
	wantContents(t, c.Queue(), b, repeat[int32](64, 128))
}

func TestTooManyGroupsForPoCL(t *testing.T) {
	c := open(t)
	if !on(c, "Portable") || math.MaxInt == math.MaxInt32 {
		t.Skip("other drivers would run them all")
	}
	k := must(c.BuildKernel(`kernel void nothing() {}`, "nothing"))(t)
	for _, r := range []cl.NDRange{cl.Range(min(1<<32, math.MaxInt)).Local(1), cl.Range(1<<16, 1<<16).Local(1, 1)} {
		if err := c.Queue().Launch(k, r); !errors.Is(err, cl.ErrInvalid) && !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("got the error %v", err)
		}
	}
}

func TestMapLayersOfAnArray(t *testing.T) {
	c := open(t)
	needImages(t, c)
	q := c.Queue()
	for _, test := range []struct {
		spec cl.ImageSpec
		box  cl.Box
	}{
		{cl.ImageSpec{Width: 2, Layers: 3}, cl.Box{Y: 1, Width: 2, Height: 2}},
		{cl.ImageSpec{Width: 2, Height: 1, Layers: 3}, cl.Box{Z: 1, Width: 2, Height: 1, Depth: 2}},
	} {
		test.spec.Format = cl.FormatRGBA8
		img := must(c.NewImage(test.spec))(t)
		check(t, cl.WriteImage(q, img, img.Bounds(), ramp[byte](0, 24)))
		m := must(cl.MapImage[byte](q, img, test.box, cl.MapRead))(t)
		next, slice := m.Pitch()
		if test.box.Depth > 0 {
			next = slice
		}
		wantSlice(t, m.Data()[:8], ramp[byte](8, 8))
		wantSlice(t, m.Data()[next:][:8], ramp[byte](16, 8))
		check(t, m.Unmap())
	}
}

// Oclgrind adds up the sizes of a launch's constant buffers.
func TestRecycledBlocksFitConstantMemory(t *testing.T) {
	c := open(t)
	q, half := c.Queue(), int(min(c.Device().Info().ConstantMemory, 2<<20))/2
	k := must(c.BuildKernel(`kernel void sum(global int *out, constant uchar *a, constant uchar *b) { *out = a[0] + b[0] + 1; }`, "sum"))(t)
	out := must(cl.NewBuffer[int32](c, 1))(t)
	must(cl.NewBuffer[byte](c, half*3/2))(t).Release()
	check(t, q.Launch(k, cl.Range(1), out, must(cl.NewBuffer[byte](c, half))(t), must(cl.NewBuffer[byte](c, half))(t)))
	wantContents(t, q, out, []int32{1})
}

func TestFakeKernelGetsTheWholeRange(t *testing.T) {
	fake, calls := newFake(t), []int{}
	fake.Kernel("add", func(l *cltest.Launch) { calls = append(calls, l.Global[0]) })
	c := open(t, cl.WithDriver(fake))
	check(t, c.Queue().Launch(suiteKernel(t, c, "add"), cl.Range(10_007), must(cl.NewBuffer[int32](c, 10_007))(t), 1))
	check(t, c.Queue().Finish())
	wantSlice(t, calls, []int{10_007})
}

// On Intel's CPU runtime these waits could deadlock. Only the full soak is long enough to show it.
func TestWaitsOnBothKindsOfQueue(t *testing.T) {
	c := open(t)
	queues, add := someQueues(t, c), suiteKernel(t, c, "add")
	check(t, promptly(t, func() error {
		var users sync.WaitGroup
		errs := make([]error, 2*len(queues))
		for i := range errs {
			q, b, got := queues[i%len(queues)], must(cl.NewBuffer[int32](c, 256))(t), make([]int32, 256)
			users.Go(func() {
				for round := int32(1); round <= int32(soakSize(100, 20_000)) && errs[i] == nil; round++ {
					errs[i] = errors.Join(q.Launch(add, cl.Range(256), b, int32(1)), b.Read(q, got))
					if errs[i] == nil && got[255] != round {
						errs[i] = fmt.Errorf("round %d gave %d", round, got[255])
					}
				}
			})
		}
		users.Wait()
		return errors.Join(errs...)
	}))
}
