package cl_test

import (
	"errors"
	"fmt"
	"image"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
	clerrors "github.com/opencl/opencl/errors"
)

func TestContextOnSeveralDevices(t *testing.T) {
	fake := newFake(t, cltest.Default(), cltest.TwinNVIDIA())
	c := open(t, cl.WithDriver(fake), cl.PreferPlatform("NV*"), cl.OfType(cl.GPU), cl.AllDevices(), cl.WithQueues(cl.Profiling()))
	if len(c.Devices()) != 2 {
		t.Fatalf("got the devices %v", c.Devices())
	}
	add, b := suiteKernel(t, c, "add"), must(cl.NewBuffer[int32](c, 2))(t)
	for i, d := range c.Devices() {
		q := must(c.QueueAt(i))(t)
		if q != c.Queues()[i] || q.Device() != d || !q.Profiling() {
			t.Errorf("queue %d misreports itself", i)
		}
		check(t, q.Launch(add, cl.Range(2), b, 1))
	}
	wantContents(t, c.Queue(), b, []int32{2, 2})
	wantError(t, errOf(c.QueueAt(2)), cl.ErrInvalid, "index 2", "has 2")

	stranger := must(cl.Devices(cl.WithDriver(fake), cl.PlatformIndex(0)))(t)[0]
	wantError(t, errOf(c.NewQueue(cl.OnDevice(stranger))), cl.ErrInvalid, "not one of the context's")
	wantError(t, errOf(cl.Open(cl.WithDevices(stranger, c.Device()))), cl.ErrInvalid, "different platforms")
	wantError(t, errOf(cl.Open(cl.WithDevices(stranger, stranger))), cl.ErrInvalid, "twice")
	wantError(t, errOf(cl.Open(cl.WithDevices())), cl.ErrInvalid, "at least one")
}

func TestOpenTriesTheNextDeviceUnlessNamed(t *testing.T) {
	fake := newFake(t, cltest.TwinNVIDIA(), cltest.Default())
	fake.FailNth("clCreateContext", 1, clerrors.DeviceNotAvailable)
	c := open(t, cl.WithDriver(fake), cl.AllDevices())
	if got := c.Device().Platform().Info().Index; got != 1 {
		t.Errorf("the context is on platform %d", got)
	}
	fake.FailNth("clCreateContext", 1, clerrors.DeviceNotAvailable)
	_, err := cl.Open(cl.WithDriver(fake), cl.Prefer("NVIDIA"))
	wantError(t, err, clerrors.DeviceNotAvailable, "NVIDIA")
	wantError(t, err, cl.ErrUnavailable)
}

func TestQueueCallFollowsThePlatformVersion(t *testing.T) {
	for call, p := range map[string]cltest.Platform{"clCreateCommandQueue": cltest.Apple(), "clCreateCommandQueueWithProperties": cltest.Default()} {
		fake := newFake(t, p)
		if open(t, cl.WithDriver(fake)); fake.Count(call) != 1 {
			t.Errorf("%s did not get %s", p.Name, call)
		}
	}
}

// notifier is a driver that keeps a context's error callback.
type notifier struct {
	*cltest.Driver
	notify func(string, []byte)
}

func (n *notifier) ForPlatform(api.PlatformID) (api.Driver, error) { return n, nil }

func (n *notifier) CreateContext(p []api.ContextProperties, d []api.DeviceID, notify func(string, []byte)) (api.Context, error) {
	if n.notify = notify; len(p) != 3 || p[0] != api.ContextPlatform {
		return 0, fmt.Errorf("the properties are %v", p)
	}
	return n.Driver.CreateContext(p, d, notify)
}

type lineWriter chan string

func (w lineWriter) Write(p []byte) (int, error) {
	w <- string(p)
	return len(p), nil
}

func TestDriverErrorsReachTheLogger(t *testing.T) {
	lines, drv := make(lineWriter, 1), &notifier{Driver: newFake(t)}
	must(cl.Devices(cl.WithDriver(drv)))(t)
	open(t, cl.WithDriver(drv), cl.WithLogger(slog.New(slog.NewTextHandler(lines, nil))))
	drv.notify("the fan has stopped", nil)
	if line := <-lines; !strings.Contains(line, "the fan has stopped") {
		t.Errorf("logged %q", line)
	}
}

func TestSubDevices(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		d := c.Device()
		most, _ := cl.Query[uint32](d, api.DevicePartitionMaxSubDevices)
		parts, err := d.SplitEqually(1)
		if most == 1 && err == nil { // a machine with one core
			return
		}
		if !supported(t, c, most > 1, err) {
			return
		}
		wantError(t, errOf(d.SplitByCounts(d.Info().ComputeUnits, 1)), cl.ErrInvalid, "compute units")
		parts = append(parts, must(d.SplitByCounts(1))(t)...)
		if len(parts) != d.Info().ComputeUnits+1 || parts[0].Info().ComputeUnits != 1 {
			t.Fatalf("got %d parts of %d units", len(parts), parts[0].Info().ComputeUnits)
		}
		sub := open(t, cl.WithDevices(parts[0]))
		for _, p := range parts {
			p.Release()
			p.Release()
		}
		wantError(t, errOf(cl.Open(cl.WithDevices(parts[1]))), cl.ErrReleased, "sub-device")
		b := must(cl.NewBuffer[int32](sub, 2))(t)
		check(t, sub.Queue().Launch(suiteKernel(t, sub, "add"), cl.Range(2), b, 3))
		wantContents(t, sub.Queue(), b, []int32{3, 3})
	})
}

func TestCloseDrainsAndReleases(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, add, got := must(c.NewQueue())(t), suiteKernel(t, c, "add"), make([]int32, 4096)
		b := must(cl.NewBuffer[int32](c, len(got)))(t)
		check(t, q.Launch(add, cl.Range(len(got)), b, int32(2)))
		e := must(b.ReadAsync(q, got))(t)
		check(t, c.Close())
		wantSlice(t, got, repeat[int32](2, len(got)))
		check(t, e.Wait(t.Context()))
		for _, err := range []error{
			b.Read(q, got), q.Launch(add, cl.Range(1), b, int32(2)), q.Finish(), errOf(c.NewQueue()), errOf(c.Build(suiteSource)),
			errOf(cl.NewBuffer[int32](c, len(got))), errOf(add.Clone()), errOf(b.Sub(0, 1)), errOf(c.NewUserEvent()), errOf(b.Map(q, cl.MapRead)),
		} {
			wantError(t, err, cl.ErrReleased)
		}
		b.Release()
	})
}

func TestCloseWithAGateNeverSet(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, gate, add := c.Queue(), must(c.NewUserEvent())(t), suiteKernel(t, c, "add")
		b := must(cl.Upload(q, []int32{1}))(t)
		check(t, q.Launch(add, cl.Range(1).After(gate.Event()), b, 1))
		check(t, q.Launch(add, cl.Range(1), b, 1))
		e := must(b.ReadAsync(q, make([]int32, 1), gate.Event()))(t)
		check(t, b.Fill(q, 2))
		done := e.Done()
		check(t, c.Close())
		<-done
		wantError(t, gate.Event().Wait(t.Context()), cl.ErrReleased, "never set")
		wantError(t, gate.Complete(), cl.ErrReleased)
	})
}

func TestDroppedContextIsClosed(t *testing.T) {
	fake := newFake(t)
	c := must(cl.Open(cl.WithDriver(fake)))(t)
	q, b := c.Queue(), must(cl.Upload(c.Queue(), []int32{1}))(t)
	suiteKernel(t, c, "add")
	runtime.GC()
	runtime.GC()
	wantContents(t, q, b, []int32{1}) // children keep their context open
	eventually(t, "all handles are released", func() bool { return len(fake.Handles()) == 0 })
}

func TestDebugModeLocatesErrors(t *testing.T) {
	fake := newFake(t)
	c := must(cl.Open(cl.WithDriver(fake), cl.Debug()))(t)
	q, b := c.Queue(), must(cl.NewBuffer[int32](c, 1, cl.Tag("weights")))(t)
	_, file, line, _ := runtime.Caller(0)
	wantError(t, b.Read(q, make([]int32, 2)), cl.ErrInvalid, fmt.Sprintf("%s:%d", file, line+1))
	fake.FailNth("clFinish", 1, cl.ErrOutOfResources)
	var call *cl.CallError
	if err := q.Finish(); !errors.As(err, &call) || call.File != file || call.Line != line+4 {
		t.Errorf("got %#v", err)
	}
	wantError(t, c.Close(), cl.ErrLeaked, fmt.Sprintf(`buffer "weights" made at %s:%d`, file, line-1))
	runtime.KeepAlive(b)
}

func TestNilValuesGiveErrors(t *testing.T) {
	var (
		c   *cl.Context
		q   *cl.Queue
		k   *cl.Kernel
		b   *cl.Buffer[int32]
		e   *cl.Event
		u   *cl.UserEvent
		img *cl.Image
		svm *cl.SVM[int32]
		d   *cl.Device
	)
	live := open(t, cl.WithDriver(newFake(t)))
	for i, err := range []error{
		errOf(c.NewQueue()), errOf(c.NewUserEvent()), errOf(c.QueueAt(0)), errOf(c.NewImage(cl.ImageSpec{})), errOf(c.NewSampler(cl.SamplerSpec{})),
		errOf(cl.NewBuffer[int32](c, 1)), errOf(cl.Upload(q, []int32{1})), errOf(cl.NewPinned[int32](c, 1)), errOf(cl.NewSVM[int32](c, 1)),
		errOf(cl.NewPipe[int32](c, 1)), errOf(cl.WrapSlice(c, []int32{1})), errOf(cl.BufferFromGL[int32](c, 1)), errOf(c.ImageFromGL(0, 0, 0)),
		q.Finish(), q.Flush(), q.Launch(k, cl.Range(1)), errOf(q.Marker()), q.Migrate(), q.AcquireGL(), live.Queue().Launch(k, cl.Range(1)),
		b.Read(q, nil), b.Read(live.Queue(), nil), b.Fill(q, 1), b.Copy(q, b), errOf(b.Sub(0, 0)), errOf(b.Map(q, cl.MapRead)),
		new(cl.Buffer[int32]).Read(live.Queue(), nil), new(cl.Queue).Finish(), errOf(new(cl.Context).NewQueue()),
		errOf(k.Clone()), errOf(k.WorkGroup(d)), e.Wait(t.Context()), errOf(e.Profile()), u.Complete(), u.Event().Wait(t.Context()),
		errOf(cl.UploadImage(live.Queue(), (*image.YCbCr)(nil))), errOf(cl.UploadImage(live.Queue(), image.White)), errOf(svm.Map(q, cl.MapRead)),
		img.Upload(q, nil), img.Download(q, nil), errOf(cl.UploadImage(q, nil)), cl.ReadImage[byte](q, img, cl.Box{}, nil), errOf(d.SplitEqually(1)),
	} {
		if !errors.Is(err, cl.ErrInvalid) {
			t.Errorf("call %d gave %v", i, err)
		}
	}
	for _, v := range []interface{ Release() }{q, k, b, img, svm, d, (*cl.Program)(nil), (*cl.Sampler)(nil), (*cl.Pipe[int32])(nil), (*cl.Pinned[int32])(nil)} {
		v.Release()
	}
	check(t, errors.Join(c.Close(), (*cl.Mapping[int32])(nil).Unmap()))
	if slices.Max([]uintptr{uintptr(c.Handle()), uintptr(q.Handle()), uintptr(k.Handle()), uintptr(b.Handle()), uintptr(e.Handle())}) != 0 {
		t.Error("a nil value has a handle")
	}
}
