package cl_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
)

// soakSize picks a count by OPENCL_SOAK, and a third of the usual one with -short.
func soakSize(usual, full int) int {
	switch {
	case os.Getenv("OPENCL_SOAK") == "full":
		return full
	case testing.Short():
		return max(usual/3, 2)
	}
	return usual
}

// A footprint is what the process holds. resident and threads are known on Linux only.
type footprint struct{ heap, resident, threads, goroutines, handles int64 }

func measureFootprint(drv api.Driver) (f footprint) {
	runtime.GC() // the second collection frees what cleanups and pools let go of
	debug.FreeOSMemory()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	f.heap, f.goroutines = int64(m.HeapAlloc), int64(runtime.NumGoroutine())
	status, _ := os.ReadFile("/proc/self/status")
	for line := range strings.Lines(string(status)) {
		_, _ = fmt.Sscanf(line, "VmRSS: %d", &f.resident)
		_, _ = fmt.Sscanf(line, "Threads: %d", &f.threads)
	}
	f.resident <<= 10
	if fake, ok := drv.(*cltest.Driver); ok {
		f.handles = int64(len(fake.Handles()))
	}
	return f
}

// growthOver returns what a load adds to the footprint.
func growthOver(drv api.Driver, count int, load func(count int)) footprint {
	a := measureFootprint(drv)
	load(count)
	b := measureFootprint(drv)
	return footprint{b.heap - a.heap, b.resident - a.resident, b.threads - a.threads, b.goroutines - a.goroutines, b.handles - a.handles}
}

// wantFlat checks that a load stops adding to the footprint, beyond the driver's own growth.
// A leak shows in every round, but C's allocator keeps freed memory only until it has enough.
func wantFlat(t *testing.T, drv api.Driver, driver footprint, count int, load func(count int)) {
	t.Helper()
	// Go starts threads on demand, up to about one for each processor, and never ends them.
	threads := int64(4 + runtime.GOMAXPROCS(0))
	load(count/10 + 1)
	for range 3 {
		got := growthOver(drv, count, load)
		t.Logf("growth %+v; of the driver alone %+v", got, driver)
		if got.heap <= 1<<20 && got.resident <= 32<<20+max(driver.resident, 0)*5/4 && got.threads <= threads+max(driver.threads, 0) &&
			got.goroutines <= 2 && got.handles <= 0 {
			return
		}
	}
	t.Error("the footprint is not flat")
}

func TestSoak(t *testing.T) {
	t.Run("real", func(t *testing.T) { soak(t) })
	t.Run("nvidia", func(t *testing.T) { soak(t, cl.WithDriver(newFake(t, cltest.TwinNVIDIA()))) })
}

func soak(t *testing.T, opts ...cl.Option) {
	c := open(t, opts...)
	q, drv := c.Queue(), c.Driver()

	t.Run("launches", func(t *testing.T) {
		add, v, q2 := suiteKernel(t, c, "add"), must(cl.NewBuffer[int32](c, 1))(t), must(c.NewQueue())(t)
		var total int32
		wantFlat(t, drv, footprint{}, soakSize(3000, 1_000_000), func(count int) {
			for i := range count {
				switch total++; {
				case i%1000 == 999:
					check(t, q2.Launch(add, cl.Range(1), v, int32(1)))
					check(t, q2.Finish())
				case i%10 == 0:
					must(q.LaunchAsync(add, cl.Range(1), v, int32(1)))(t)
				default:
					check(t, q.Launch(add, cl.Range(1), v, int32(1)))
				}
			}
			wantContents(t, q, v, []int32{total})
			check(t, q.Finish())
		})
		runtime.KeepAlive([]any{add, v, q2})
	})

	t.Run("allocations", func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 1))
		wantFlat(t, drv, footprint{}, soakSize(1000, 100_000), func(count int) {
			var live [32]*cl.Buffer[byte]
			for i := range count {
				slot := &live[random.IntN(len(live))]
				(*slot).Release()
				*slot = must(cl.NewBuffer[byte](c, 1+random.IntN(1<<random.IntN(21)), cl.NoZero()))(t)
				check(t, (*slot).FillAt(q, 1, 0, 1))
				if i%100 == 0 {
					check(t, q.Finish())
				}
			}
			for _, b := range live {
				b.Release()
			}
			check(t, q.Finish())
			if s := c.PoolStats(); s.Cached > 256<<20 {
				t.Errorf("for 32 buffers of up to 1 MiB the pool has come to %+v", s)
			}
			c.TrimPool(0)
		})
	})

	t.Run("contexts", func(t *testing.T) {
		rounds, data := soakSize(10, 1000), ramp[int32](0, 64)
		bare := func(count int) {
			for range count {
				bareRound(t, drv, c.Device().Handle())
			}
		}
		bare(rounds/10 + 1)
		wantFlat(t, drv, growthOver(drv, rounds, bare), rounds, func(count int) {
			for range count {
				c := must(cl.Open(opts...))(t)
				wantContents(t, c.Queue(), must(cl.Upload(c.Queue(), data))(t), data)
				check(t, c.Close())
			}
		})
	})
}

// bareRound makes the calls that a C program would make for one context.
func bareRound(t *testing.T, drv api.Driver, device api.DeviceID) {
	context := must(drv.CreateContext(nil, []api.DeviceID{device}, nil))(t)
	buffer := must(drv.CreateBuffer(context, api.MemReadWrite, 256, nil))(t)
	queue := must(drv.CreateCommandQueue(context, device, 0))(t)
	check(t, drv.EnqueueCopyBuffer(queue, buffer, buffer, 0, 128, 128, nil, nil))
	check(t, drv.Finish(queue))
	check(t, drv.ReleaseCommandQueue(queue))
	check(t, drv.ReleaseMemObject(buffer))
	check(t, drv.ReleaseContext(context))
}

// With the collector off, only the library's own collections can free anything.
func TestNeverReleasing(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	drop := func(t *testing.T, c *cl.Context, count, size int) {
		for range count {
			check(t, must(cl.NewBuffer[byte](c, size, cl.NoZero()))(t).FillAt(c.Queue(), 1, 0, 4))
		}
	}
	t.Run("real", func(t *testing.T) {
		c := open(t)
		const size = 8 << 20
		drop(t, c, 50+soakSize(30, 2000), size)
		if peak := c.PoolStats().Peak; peak > 48*size {
			t.Errorf("dropped buffers came to %d MiB", peak>>20)
		}
	})
	for _, p := range []cltest.Platform{cltest.Default(), cltest.TwinNVIDIA()} {
		t.Run("small "+p.Devices[0].Name, func(t *testing.T) {
			p.Devices[0].Memory = 1 << 20
			c := open(t, cl.WithDriver(newFake(t, p)))
			for _, size := range []int{100 << 10, 10 << 10, 400 << 10} {
				drop(t, c, 200, size)
			}
		})
	}
	t.Run("kernels", func(t *testing.T) {
		fake := newFake(t)
		add := suiteKernel(t, open(t, cl.WithDriver(fake)), "add")
		const count = 40_000
		for range count {
			must(add.Clone())(t)
		}
		if live := len(fake.Handles()); live > count/2 {
			t.Errorf("%d of %d dropped kernels are alive", live, count)
		}
	})
	t.Run("context", func(t *testing.T) {
		fake := newFake(t)
		func() {
			c := must(cl.Open(cl.WithDriver(fake)))(t)
			v := must(cl.Upload(c.Queue(), ramp[int32](0, 4)))(t)
			must(c.Queue().LaunchAsync(suiteKernel(t, c, "add"), cl.Range(4), v, 1))(t)
			must(v.WriteAsync(c.Queue(), ramp[int32](0, 4), must(c.NewUserEvent())(t).Event()))(t)
		}()
		eventually(t, "the dropped context has released all", func() bool { return len(fake.Handles()) == 0 })
	})
}

func TestCloseReportsLeaks(t *testing.T) {
	c := must(cl.Open(cl.WithDriver(newFake(t)), cl.Debug()))(t)
	must(cl.NewBuffer[int32](c, 4, cl.Tag("tidy")))(t).Release()
	_, file, line, _ := runtime.Caller(0)
	kept := must(cl.NewBuffer[int32](c, 4, cl.Tag("kept")))(t)
	must(cl.Upload(c.Queue(), ramp[int32](0, 100), cl.Tag("collected")))(t)
	queue := must(c.NewQueue())(t)
	eventually(t, "the dropped buffer is collected", func() bool { return c.PoolStats().Blocks == 1 })

	err := c.Close()
	at := func(what string, offset int) string { return fmt.Sprintf("%s made at %s:%d", what, file, line+offset) }
	wantError(t, err, cl.ErrLeaked, at(`buffer "kept"`, 1), at(`buffer "collected"`, 2), at("queue", 3))
	if n := strings.Count(err.Error(), "made at"); n != 3 {
		t.Errorf("%d leaks are reported, want 3: %v", n, err)
	}
	runtime.KeepAlive([]any{kept, queue})
}
