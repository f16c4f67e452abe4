package api

import (
	"encoding/binary"
	"errors"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	clerrors "github.com/opencl/opencl/errors"
)

const patience = 10 * time.Second

func receive[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(patience):
		t.Fatal("the callback did not fire")
		panic("unreachable")
	}
}

func registrations() int {
	registry.Lock()
	defer registry.Unlock()
	watched.Lock()
	defer watched.Unlock()
	return len(registry.byKey) + len(watched.contexts)
}

func wantNoRegistrations(t *testing.T) {
	t.Helper()
	for start := time.Now(); registrations() > 0; time.Sleep(time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("%d callbacks are still registered", registrations())
		}
	}
}

// Each entry point that takes a callback with user_data gets one, and the
// library fires it during the call, or fails and does not.
func TestEveryCallback(t *testing.T) {
	r := newRecorder(t, everything())
	text, pointers := []byte("oops\x00"), []unsafe.Pointer{unsafe.Pointer(&returned), nil}
	tried := 0
	for _, c := range trials(r.Driver) {
		at := slices.IndexFunc(c.in, func(v reflect.Value) bool { return v.Kind() == reflect.Func })
		if at < 0 || c.entry == clEnqueueNativeKernel {
			continue
		}
		tried++
		var fired [][]any
		c.in[at] = reflect.MakeFunc(c.in[at].Type(), func(args []reflect.Value) []reflect.Value {
			var values []any
			for _, v := range args {
				values = append(values, v.Interface())
			}
			fired = append(fired, values)
			return nil
		})
		cArgs := []uintptr{42}
		var want []any
		switch c.in[at].Interface().(type) {
		case func(string, []byte):
			cArgs, want = []uintptr{first(text), first(text), 2}, []any{"oops", []byte("oo")}
		case func(Event, int32):
			cArgs, want = []uintptr{42, status(clerrors.OutOfResources)}, []any{Event(42), int32(clerrors.OutOfResources)}
		case func(CommandQueue, []unsafe.Pointer):
			cArgs, want = []uintptr{42, 2, first(pointers)}, []any{CommandQueue(42), pointers}
		default:
			want = []any{reflect.ValueOf(42).Convert(c.in[at].Type().In(0)).Interface()}
		}

		for _, code := range []clerrors.Code{clerrors.InvalidOperation, clerrors.Success} {
			r.handle = func(e entryPoint, args []argument) uintptr {
				if e != c.entry {
					return status(clerrors.InvalidOperation)
				}
				if i := slices.Index(c.goAt, at); code == 0 {
					args[i].callback(append(cArgs, uintptr(args[i+1].value))...)
				}
				if prototypes[e].result == "cl_int" {
					return status(code)
				}
				args[len(args)-1].store(uint64(code))
				return map[bool]uintptr{true: 42}[code == 0]
			}
			if made, ok := c.method.Call(c.in)[0].Interface().(Context); ok && made != 0 {
				_ = r.ReleaseContext(made)
			}
			wantNoRegistrations(t)
		}
		if !reflect.DeepEqual(fired, [][]any{want}) {
			t.Errorf("%s: the callback got %v, want %v once", entryPoints[c.entry].name, fired, want)
		}
	}
	runtime.KeepAlive(text)
	if tried != 12 {
		t.Errorf("tried %d entry points", tried)
	}
}

// Queues and buffers keep a context alive past its last release, and its errors matter until it is gone.
func TestAContextsCallbackLastsAsLongAsTheContext(t *testing.T) {
	r := newRecorder(t, everything())
	var report, destroy func()
	text := []byte("oops\x00")
	r.handle = func(e entryPoint, args []argument) uintptr {
		args = slices.Clone(args)
		switch e {
		case clCreateContext:
			report = func() { args[3].callback(first(text), 0, 0, uintptr(args[4].value)) }
			return 42
		case clSetContextDestructorCallback:
			destroy = func() { args[1].callback(42, uintptr(args[2].value)) }
		}
		return 0
	}
	heard := 0
	c := must(r.CreateContext(nil, nil, func(string, []byte) { heard++ }))(t)
	for _, step := range []func(Context) error{r.RetainContext, r.ReleaseContext, r.ReleaseContext} {
		if destroy != nil {
			t.Fatal("a reference was not counted")
		}
		check(t, step(c))
		report()
	}
	destroy()
	report()
	if heard != 3 {
		t.Errorf("heard %d messages, want the 3 before the context's end", heard)
	}
	wantNoRegistrations(t)
}

func TestTheFunctionOfAFailedCommandIsForgotten(t *testing.T) {
	r := newRecorder(t, everything())
	var calls []entryPoint
	var fail func()
	r.handle = func(e entryPoint, args []argument) uintptr {
		calls, args = append(calls, e), slices.Clone(args)
		switch e {
		case clEnqueueNativeKernel:
			args[9].store(42)
		case clSetEventCallback:
			fail = func() { args[2].callback(42, status(clerrors.OutOfResources), uintptr(args[3].value)) }
		}
		return 0
	}
	check(t, r.EnqueueNativeKernel(1, func([]byte) { t.Error("ran") }, nil, nil, nil, nil, nil))
	if want := []entryPoint{clEnqueueNativeKernel, clSetEventCallback, clReleaseEvent}; !slices.Equal(calls, want) {
		t.Fatalf("made the calls %v, want %v", calls, want)
	}
	fail()
	wantNoRegistrations(t)
}

func TestOclgrindIsEnteredByOneCallAtATime(t *testing.T) {
	r := newRecorder(t, description{name: "Oclgrind", version: "1.2"})
	var inside atomic.Int32
	r.handle = func(e entryPoint, args []argument) uintptr {
		if inside.Add(1) > 1 {
			t.Error("two calls are inside")
		}
		defer inside.Add(-1)
		runtime.Gosched()
		if e == clSetEventCallback {
			args[2].callback(42, 0, uintptr(args[3].value))
		}
		return 0
	}
	const calls = 200
	done := make(chan error, 2*calls)
	for range calls {
		go func() { done <- r.SetEventCallback(42, Complete, func(e Event, _ int32) { done <- r.ReleaseEvent(e) }) }()
	}
	for range 2 * calls {
		check(t, receive(t, done))
	}
}

// skipUnderWine skips a test whose first callback is refused there.
func skipUnderWine(t *testing.T, err error) {
	if runtime.GOOS == "windows" && err != nil {
		t.Skip("Wine refuses this callback: ", err)
	}
}

// A process has about 2,000 native callbacks.
func TestManyEventCallbacks(t *testing.T) {
	r := newRig(t)
	const batch = 100
	total := 100_000
	if testing.Short() {
		total = 3000
	}
	m, value, fired := r.buffer(t, []int32{0}), new(int32), make(chan [2]int, batch)
	for range total / batch {
		var e Event
		check(t, r.EnqueueReadBuffer(r.queue, m, false, 0, 4, unsafe.Pointer(value), nil, &e))
		for i := range batch {
			err := r.SetEventCallback(e, Complete, func(got Event, status int32) { fired <- [2]int{i, int(got-e) | int(status)} })
			skipUnderWine(t, err)
			check(t, err)
		}
		check(t, r.Finish(r.queue))
		var seen [batch]bool
		for range batch {
			if got := receive(t, fired); seen[got[0]] || got[1] != 0 {
				t.Fatalf("callback %d fired twice, or with another event or status", got[0])
			} else {
				seen[got[0]] = true
			}
		}
		check(t, r.ReleaseEvent(e))
	}
	runtime.KeepAlive(value)
	wantNoRegistrations(t)
}

func TestDestructorCallbacks(t *testing.T) {
	r := newRig(t)
	c := must(r.CreateContext(nil, []DeviceID{r.device}, nil))(t)
	m := must(r.CreateBuffer(c, MemReadWrite, 4, nil))(t)
	gone := make(chan uintptr, 2)
	err := r.SetMemObjectDestructorCallback(m, func(m Mem) { gone <- uintptr(m) })
	skipUnderWine(t, err)
	check(t, errors.Join(err, r.ReleaseMemObject(m)))
	if got := receive(t, gone); got != uintptr(m) {
		t.Errorf("got %#x, want the buffer %#x", got, m)
	}

	err = r.SetContextDestructorCallback(c, func(c Context) { gone <- uintptr(c) })
	check(t, r.ReleaseContext(c))
	if r.version < MakeVersion(3, 0, 0) || runtime.GOOS == "windows" && err != nil {
		wantError(t, err, errors.ErrUnsupported, "clSetContextDestructorCallback")
	} else if check(t, err); receive(t, gone) != uintptr(c) {
		t.Error("the context's callback got another handle")
	}
	wantNoRegistrations(t)
}

func TestContextErrorCallback(t *testing.T) {
	r := newRig(t)
	messages := make(chan string, 10)
	c := must(r.CreateContext(nil, []DeviceID{r.device}, func(message string, _ []byte) { messages <- message }))(t)
	_, err := r.CreateBuffer(c, MemReadWrite, 0, nil)
	wantError(t, err, clerrors.InvalidBufferSize, "")
	// Other drivers need not report a mistake that they also return.
	if r.platform == "Oclgrind" {
		if message := receive(t, messages); !strings.Contains(message, "CL_INVALID_BUFFER_SIZE") {
			t.Errorf("the message is %q", message)
		}
	}
	check(t, r.ReleaseContext(c))
	wantNoRegistrations(t)
}

func TestNativeKernel(t *testing.T) {
	r := newRig(t)
	capabilities := must(Info[DeviceExecCapabilities](func(b []byte) (int, error) { return r.GetDeviceInfo(r.device, DeviceExecutionCapabilities, b) }))(t)
	if capabilities&ExecNativeKernel == 0 {
		if err := r.EnqueueNativeKernel(r.queue, func([]byte) {}, nil, nil, nil, nil, nil); err == nil {
			t.Error("a device without native kernels took one")
		}
		wantNoRegistrations(t)
		return
	}
	m := r.buffer(t, []int32{1, 2})
	args := append(binary.NativeEndian.AppendUint64(nil, 10), bytesOf([]Mem{m})...)
	check(t, r.EnqueueNativeKernel(r.queue, func(args []byte) {
		values := *(**[2]int32)(unsafe.Pointer(&args[8]))
		values[0] *= int32(binary.NativeEndian.Uint64(args))
		values[1] = int32(len(args))
	}, args, []Mem{m}, []int{8}, nil, nil))
	clear(args) // the driver has a copy
	r.wantContents(t, m, 10, int32(len(args)))
	wantNoRegistrations(t)
}

func TestSVMFreeCallback(t *testing.T) {
	r := newRig(t)
	if svm, _ := Info[DeviceSVMCapabilities](func(b []byte) (int, error) { return r.GetDeviceInfo(r.device, DeviceSVMCapabilitiesInfo, b) }); svm == 0 {
		t.Skip("the device has no shared virtual memory")
	}
	pointers := []unsafe.Pointer{must(r.SVMAlloc(r.context, MemReadWrite, 64, 0))(t), must(r.SVMAlloc(r.context, MemReadWrite, 64, 0))(t)}
	freed := make(chan []unsafe.Pointer, 1)
	check(t, r.EnqueueSVMFree(r.queue, pointers, func(_ CommandQueue, list []unsafe.Pointer) { freed <- slices.Clone(list) }, nil, nil))
	check(t, r.Finish(r.queue))
	if got := receive(t, freed); !slices.Equal(got, pointers) {
		t.Errorf("the callback got %v, want %v", got, pointers)
	}
	check(t, errors.Join(r.SVMFree(r.context, pointers[0]), r.SVMFree(r.context, pointers[1])))
	wantNoRegistrations(t)
}
