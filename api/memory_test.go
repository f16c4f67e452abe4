package api

import (
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	clerrors "github.com/opencl/opencl/errors"
)

// allocationsByMethod runs f and counts what each method of the native driver
// allocates. Unlike testing.AllocsPerRun, it leaves out reflection's share.
func allocationsByMethod(f func()) map[string]int64 {
	counts := map[string]int64{}
	add := func(sign int64) {
		runtime.GC() // the profile is as of the last collection
		n, _ := runtime.MemProfile(nil, true)
		records := make([]runtime.MemProfileRecord, n+100)
		n, _ = runtime.MemProfile(records, true)
		for _, record := range records[:n] {
			var method string
			for frames, more := runtime.CallersFrames(record.Stack()), true; more; {
				var frame runtime.Frame
				frame, more = frames.Next()
				if _, name, ok := strings.Cut(frame.Function, "api.(*native)."); ok {
					method = name
				}
			}
			counts[method] += sign * record.AllocObjects
		}
	}
	// With one processor and no collection, the pools stay as a first run leaves them.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	defer func(rate int) { runtime.MemProfileRate = rate }(runtime.MemProfileRate)
	runtime.MemProfileRate = 0
	add(-1)
	f()
	runtime.MemProfileRate = 1
	f()
	runtime.MemProfileRate = 0
	add(1)
	delete(counts, "")
	return counts
}

func TestCallsAllocateNothing(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector sync.Pool drops what it is given")
	}
	r := newRecorder(t, everything())
	quiet = true
	const runs = 5
	all := trials(r.Driver)
	counts := allocationsByMethod(func() {
		for range runs {
			for _, c := range all {
				if results := c.method.Call(c.in); !results[len(results)-1].IsNil() {
					t.Fatal(results[len(results)-1])
				}
			}
			_, _ = r.CreateKernel(1, "\x00")
		}
	})
	// The refused call makes an error, and so shows that allocations are seen.
	if counts["CreateKernel"] < runs {
		t.Errorf("saw %d allocations in %d refused calls", counts["CreateKernel"], runs)
	}
	delete(counts, "CreateKernel")
	for method, n := range counts {
		if n > 0 {
			t.Errorf("%s allocated %d times in %d calls", method, n, runs)
		}
	}
	if n := testing.AllocsPerRun(runs, func() { _, _ = r.CreateKernel(1, "saxpy") }); n != 0 {
		t.Errorf("CreateKernel allocates %v times", n)
	}
}

// atDepth calls f with about n words more on the stack.
//
//go:noinline
func atDepth(n int, f func()) {
	if n <= 0 {
		f()
		return
	}
	atDepth(n-4, f)
}

// The library's callback grows the caller's stack, which moves it, before it
// reads the arguments and writes the results.
func TestArgumentsSurviveStackGrowth(t *testing.T) {
	r := newRecorder(t, everything())
	for _, c := range trials(r.Driver) {
		var wg sync.WaitGroup
		wg.Go(func() { c.run(t, r, clerrors.Success, func() { atDepth(1<<13, func() {}) }) })
		wg.Wait()
	}

	// Called directly, a method could leave the caller's variable on the stack.
	r.handle = func(_ entryPoint, args []argument) uintptr {
		atDepth(1<<17, func() {})
		args[1].store(42)
		return 0
	}
	var event Event
	if err := r.Driver.(*native).EnqueueMarker(1, &event); event != 42 || err != nil {
		t.Errorf("got the event %d, %v", event, err)
	}
}

// Each call starts at another depth of a new stack, so that every function on
// the way to the library is at some time the one that outgrows it. Nothing but
// the call refers to the arguments, and the collector runs meanwhile.
func TestArgumentsSurviveTheCollector(t *testing.T) {
	r := newRecorder(t, everything())
	var calls, freedEarly atomic.Int32
	r.handle = func(e entryPoint, args []argument) uintptr {
		if calls.Add(1)%256 == 0 {
			runtime.GC()
			for range 1000 { // reuse whatever was freed
				addressOf(&[3]int{-1, -1, -1})
			}
		}
		if *(*[3]int)(args[map[entryPoint]int{clSetKernelArg: 3, clEnqueueMapImage: 4}[e]].pointer()) != [3]int{1, 2, 3} {
			freedEarly.Add(1)
		}
		if e == clEnqueueMapImage {
			args[6].store(args[0].value)
		}
		return uintptr(args[0].value - 7)
	}
	var wg sync.WaitGroup
	for depth := range 2000 {
		wg.Go(func() {
			atDepth(depth, func() {
				n := r.Driver.(*native) // called directly, so that the compiler may keep arguments on the stack
				if err := n.SetKernelArg(7, 0, 0, unsafe.Pointer(&[3]int{1, 2, 3})); err != nil {
					t.Error(err)
				}
				if _, pitch, _, err := n.EnqueueMapImage(7, 1, true, MapRead, &[3]int{1, 2, 3}, nil, nil, nil); pitch != 7 || err != nil {
					t.Errorf("pitch %d, error %v", pitch, err)
				}
			})
		})
		if depth%4 == 0 {
			wg.Wait()
		}
	}
	wg.Wait()
	if n := freedEarly.Load(); n > 0 {
		t.Errorf("%d of %d calls found their arguments overwritten", n, calls.Load())
	}
}

// BenchmarkCall times calls into a library that returns at once. Bare is the
// least that a native call costs; the last two compare the two ways to make one.
func BenchmarkCall(b *testing.B) {
	r := newRecorder(b, everything())
	quiet = true
	n, size, answer := r.Driver.(*native), &[3]int{1}, make([]byte, 4)
	bare, args := n.function(clSetKernelArg).address, make([]uintptr, 4)
	for _, call := range []struct {
		name string
		run  func()
	}{
		{"Bare", func() { n.call(clSetKernelArg, bare, args) }},
		{"EnqueueNDRangeKernel", func() { _ = r.EnqueueNDRangeKernel(1, 2, 1, nil, size, nil, nil, nil) }},
		{"EnqueueReadBuffer", func() { _ = r.EnqueueReadBuffer(1, 2, true, 0, 4, unsafe.Pointer(size), nil, nil) }},
		{"GetEventInfo", func() { _, _ = r.GetEventInfo(1, EventCommandExecutionStatus, answer) }},
		{"CreateKernel", func() { _, _ = r.CreateKernel(1, "saxpy") }},
		{"BuildProgram", func() { _ = r.BuildProgram(1, nil, "-w", nil) }},
		{"SetKernelArg", func() { _ = r.SetKernelArg(1, 0, 4, unsafe.Pointer(size)) }},
		{"SetKernelArgInFrame", func() {
			f := n.begin(clSetKernelArg)
			defer f.end()
			_ = f.check(int32(f.call(1, 0, 4, ref(f, size))))
		}},
	} {
		b.Run(call.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				call.run()
			}
		})
	}
}
