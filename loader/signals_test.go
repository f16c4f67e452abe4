//go:build !noopencl && !android && !ios && (darwin || (linux && (386 || amd64 || arm || arm64)))

package loader_test

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/opencl/opencl/internal/testenv"
	"github.com/opencl/opencl/loader"
)

var (
	nowhere *int
	zero    int
)

func panics(f func()) (panicked bool) {
	defer func() { panicked = recover() != nil }()
	f()
	return false
}

// keepFaulting recovers nil dereferences on two goroutines until stop is called.
func keepFaulting(t *testing.T) (stop func()) {
	var done atomic.Bool
	var started, running sync.WaitGroup
	for range 2 {
		started.Add(1)
		running.Go(func() {
			started.Done()
			for i := 0; i < 1000 || !done.Load(); i++ {
				if !panics(func() { *nowhere = 1 }) {
					t.Error("a nil dereference did not panic")
				}
				if i%100 == 0 {
					time.Sleep(10 * time.Microsecond) // leave the compiler some CPU
				}
			}
		})
	}
	started.Wait()
	return func() { done.Store(true); running.Wait() }
}

func notify(sig syscall.Signal) <-chan os.Signal {
	c := make(chan os.Signal, 1)
	signal.Notify(c, sig)
	return c
}

func expectDelivery(t *testing.T, c <-chan os.Signal, sig syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(os.Getpid(), sig); err != nil {
		t.Fatal(err)
	}
	select {
	case <-c:
	case <-time.After(20 * time.Second):
		t.Errorf("%v never reached signal.Notify", sig)
	}
}

// TestSignalsSurviveTheDriver runs on whatever drivers the environment selects.
func TestSignalsSurviveTheDriver(t *testing.T) {
	if !inChild() {
		if out := runChild(t, t.Name(), ""); !strings.Contains(out, "ran a kernel") {
			testenv.Missing(t, "no OpenCL device: "+out)
		}
		return
	}
	user := notify(syscall.SIGUSR1)
	stop := func() {}
	if runtime.GOOS == "linux" { // elsewhere a fault during the call is still fatal
		stop = keepFaulting(t)
	}
	platforms, err := platformsOf("")
	if err != nil {
		fmt.Println(err)
	}
	for _, p := range platforms {
		// Of our drivers only PoCL traps on a zero divisor, and it recovers only on amd64.
		divisor := int32(1)
		if nameOf(p) == "Portable Computing Language" && runtime.GOARCH == "amd64" {
			divisor = 0
		}
		runOnDevice(t, p, "a[0] /= a[1];", divisor)
	}
	stop()
	keepFaulting(t)()
	if !panics(func() { zero = 1 / zero }) {
		t.Error("Go's division by zero did not panic")
	}
	expectDelivery(t, user, syscall.SIGUSR1)
}

// runOnDevice runs a kernel with this body on the array a, whose second element is given.
func runOnDevice(t *testing.T, p *loader.Platform, body string, second int32) {
	const allTypes, copyHostPtr = uint64(0xFFFFFFFF), uint64(1 << 5)
	var device, context uintptr
	if int32(call(p, "clGetDeviceIDs", 2, p.ID, allTypes, 1, unsafe.Pointer(&device), 0)) != 0 {
		return
	}
	check := func(name string, slot int, args ...any) {
		if code := int32(call(p, name, slot, args...)); code != 0 {
			t.Fatalf("%s on %s: %d", name, nameOf(p), code)
		}
	}
	loader.Guard(func() { context = call(p, "clCreateContext", 4, 0, 1, unsafe.Pointer(&device), 0, 0, 0) })
	queue := call(p, "clCreateCommandQueue", 9, context, device, uint64(0), 0)
	source, name := []byte("kernel void k(global int *a) { "+body+" a[2] = 7; }\x00"), []byte("k\x00")
	text := &source[0]
	program := call(p, "clCreateProgramWithSource", 26, context, 1, unsafe.Pointer(&text), 0, 0)
	loader.Guard(func() { check("clBuildProgram", 30, program, 0, 0, 0, 0, 0) })
	var kernel uintptr
	loader.Guard(func() { kernel = call(p, "clCreateKernel", 34, program, unsafe.Pointer(&name[0]), 0) }) // rusticl compiles here
	data, one := [3]int32{6, second}, uintptr(1)
	buffer := call(p, "clCreateBuffer", 14, context, copyHostPtr, 12, unsafe.Pointer(&data), 0)
	check("clSetKernelArg", 38, kernel, 0, unsafe.Sizeof(buffer), unsafe.Pointer(&buffer))
	check("clEnqueueNDRangeKernel", 59, queue, kernel, 1, 0, unsafe.Pointer(&one), 0, 0, 0, 0)
	check("clEnqueueReadBuffer", 48, queue, buffer, 1, 0, 12, unsafe.Pointer(&data), 0, 0, 0)
	if data[2] != 7 {
		t.Errorf("the kernel on %s left %v", nameOf(p), data)
	}
	fmt.Println("ran a kernel on", nameOf(p))
}
