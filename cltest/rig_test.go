package cltest_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cltest"
)

const source = `kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }`

// A rig is a context on a driver's first device. All that it makes is released
// when the test ends, and then a fake must have nothing to report.
type rig struct {
	api.Driver
	t        *testing.T
	fake     *cltest.Driver
	platform api.PlatformID
	device   api.DeviceID
	context  api.Context
	queue    api.CommandQueue
	messages chan string
	misuse   string // what the fake is expected to report
}

func newRig(t *testing.T, platforms ...cltest.Platform) *rig {
	fake := cltest.New(platforms...)
	fake.Kernel("add", func(l *cltest.Launch) {
		x := cltest.Buffer[int32](l, 0)
		for i := range l.IDs(0) {
			x[i] += cltest.Scalar[int32](l, 1)
		}
	})
	r := &rig{t: t, fake: fake}
	t.Cleanup(func() {
		if err := fake.Check(); (err != nil) != (r.misuse != "") || err != nil && !strings.Contains(err.Error(), r.misuse) {
			t.Errorf("Check: %v; want %q", err, r.misuse)
		}
	})
	r.open(fake)
	return r
}

func (r *rig) open(d api.Driver) {
	r.platform = must(api.List(d.GetPlatformIDs))[0]
	r.Driver = must(d.ForPlatform(r.platform))
	r.device = r.devices()[0]
	r.messages = make(chan string, 100)
	r.context = keep(r, r.ReleaseContext)(r.CreateContext(nil, []api.DeviceID{r.device}, func(m string, _ []byte) { r.messages <- m }))
	r.queue = r.newQueue(0)
}

// must panics on an error in a test's set-up.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func failure[T any](_ T, err error) error { return err }

// keep releases a new object when the test ends.
func keep[H any](r *rig, release func(H) error) func(H, error) H {
	return func(h H, err error) H {
		r.t.Helper()
		r.ok(err)
		r.t.Cleanup(func() { r.ok(release(h)) })
		return h
	}
}

func (r *rig) ok(err error) {
	r.t.Helper()
	r.is(err, nil)
}

func (r *rig) is(err, want error) {
	r.t.Helper()
	if !errors.Is(err, want) {
		r.t.Fatalf("error %v, want %v", err, want)
	}
}

func equal[T comparable](r *rig, got []T, want ...T) {
	r.t.Helper()
	if !slices.Equal(got, want) {
		r.t.Fatalf("got %v, want %v", got, want)
	}
}

func same[T comparable](r *rig, got, want T) {
	r.t.Helper()
	equal(r, []T{got}, want)
}

func ptr[T any](s []T) unsafe.Pointer { return unsafe.Pointer(&s[0]) }

// ask makes an info query on one handle.
func ask[T, H, N any](get func(H, N, []byte) (int, error), h H, name N) T {
	return must(api.Info[T](func(b []byte) (int, error) { return get(h, name, b) }))
}

func (r *rig) devices() []api.DeviceID {
	return must(api.List(func(ids []api.DeviceID) (int, error) { return r.GetDeviceIDs(r.platform, api.DeviceTypeAll, ids) }))
}

func (r *rig) newQueue(properties api.CommandQueueProperties) api.CommandQueue {
	return keep(r, r.ReleaseCommandQueue)(r.CreateCommandQueue(r.context, r.device, properties))
}

func (r *rig) mem(m api.Mem, err error) api.Mem {
	r.t.Helper()
	return keep(r, r.ReleaseMemObject)(m, err)
}

func (r *rig) buffer(values ...int32) api.Mem {
	return r.mem(r.CreateBuffer(r.context, api.MemCopyHostPtr, 4*len(values), ptr(values)))
}

func (r *rig) read(m api.Mem) []int32 {
	values := make([]int32, ask[int](r.GetMemObjectInfo, m, api.MemSize)/4)
	r.ok(r.EnqueueReadBuffer(r.queue, m, true, 0, 4*len(values), ptr(values), nil, nil))
	return values
}

func (r *rig) write(q api.CommandQueue, m api.Mem, values []int32, wait ...api.Event) api.Event {
	var e api.Event
	err := r.EnqueueWriteBuffer(q, m, false, 0, 4*len(values), ptr(values), wait, &e)
	return keep(r, r.ReleaseEvent)(e, err)
}

func (r *rig) gate() api.Event { return keep(r, r.ReleaseEvent)(r.CreateUserEvent(r.context)) }

func (r *rig) status(e api.Event) int32 {
	return ask[int32](r.GetEventInfo, e, api.EventCommandExecutionStatus)
}

func (r *rig) program(source string) api.Program {
	return keep(r, r.ReleaseProgram)(r.CreateProgramWithSource(r.context, []string{source}))
}

func (r *rig) kernelOf(p api.Program, options, name string) api.Kernel {
	r.ok(r.BuildProgram(p, nil, options, nil))
	return keep(r, r.ReleaseKernel)(r.CreateKernel(p, name))
}

func (r *rig) add() api.Kernel { return r.kernelOf(r.program(source), "", "add") }

func setArg[T any](r *rig, k api.Kernel, index uint32, v T) error {
	return r.SetKernelArg(k, index, int(unsafe.Sizeof(v)), unsafe.Pointer(&v))
}

// adder returns the add kernel with its arguments set.
func (r *rig) adder(m api.Mem, n int32) api.Kernel {
	k := r.add()
	r.ok(setArg(r, k, 0, m))
	r.ok(setArg(r, k, 1, n))
	return k
}

func (r *rig) launch(k api.Kernel, items int) error {
	return r.EnqueueNDRangeKernel(r.queue, k, 1, nil, &[3]int{items}, nil, nil, nil)
}
