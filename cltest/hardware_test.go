package cltest_test

import (
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cltest"
	clerrors "github.com/opencl/opencl/errors"
)

func TestFillNeedsEvent(t *testing.T) {
	r := newRig(t, cltest.Platform{FillNeedsEvent: true, Devices: []cltest.Device{{}}})
	m, zero := r.buffer(7), []byte{0}
	r.ok(r.EnqueueFillBuffer(r.queue, m, zero, 0, 4, nil, nil))
	same(r, r.read(m)[0] != 0, true)
	var e api.Event
	r.ok(r.EnqueueFillBuffer(r.queue, m, zero, 0, 4, nil, &e))
	r.ok(r.ReleaseEvent(e))
	equal(r, r.read(m), 0)
}

func TestDefersWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, cltest.Platform{DefersWrites: true, Devices: []cltest.Device{{}}})
		m, other := r.buffer(0), r.newQueue(0)
		write := func(q api.CommandQueue, v int32) {
			values := []int32{v}
			r.ok(r.EnqueueWriteBuffer(q, m, true, 0, 4, ptr(values), nil, nil))
			values[0] = -1
		}
		write(other, 1)
		equal(r, r.read(m), 0)
		r.ok(r.Finish(other))
		equal(r, r.read(m), 1)

		write(r.queue, 2)
		equal(r, r.read(m), 2)

		write(other, 3)
		time.Sleep(time.Second)
		equal(r, r.read(m), 3)
	})
}

func TestProfilesInTicks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, cltest.Platform{ProfilesInTicks: true, Devices: []cltest.Device{{}}})
		time.Sleep(time.Second)
		e := r.write(r.newQueue(api.QueueProfilingEnable), r.buffer(0), []int32{1})
		r.ok(r.WaitForEvents([]api.Event{e}))
		same(r, ask[uint64](r.GetEventProfilingInfo, e, api.ProfilingCommandQueued), 24_000_000)
	})
}

func TestBrokenKernels(t *testing.T) {
	p := cltest.Apple()
	p.BrokenKernels = []string{"huge"}
	r := newRig(t, p)
	program := r.program(source + "kernel void huge() {}")
	r.kernelOf(program, "", "add")
	r.is(failure(r.CreateKernel(program, "huge")), clerrors.InvalidKernel)
	r.is(failure(r.CreateKernelsInProgram(program, make([]api.Kernel, 2))), clerrors.InvalidKernel)
}

func TestOpaqueBinaryArgInfo(t *testing.T) {
	r := newRig(t, cltest.IntelGPU())
	typeOf := func(k api.Kernel, i uint32) string {
		return must(api.InfoString(func(b []byte) (int, error) { return r.GetKernelArgInfo(k, i, api.KernelArgTypeName, b) }))
	}
	program := r.program(source)
	same(r, typeOf(r.kernelOf(program, "-cl-kernel-arg-info", "add"), 0), "int*")

	binary := make([]byte, ask[int](r.GetProgramInfo, program, api.ProgramBinarySizes))
	room := ptr(binary)
	must(r.GetProgramInfo(program, api.ProgramBinaries, unsafe.Slice((*byte)(unsafe.Pointer(&room)), unsafe.Sizeof(room))))
	k := r.kernelOf(keep(r, r.ReleaseProgram)(r.CreateProgramWithBinary(r.context, r.devices(), [][]byte{binary}, nil)), "", "add")
	equal(r, []string{typeOf(k, 0), typeOf(k, 1)}, "__opaque_ptr;8", "__opaque;4")
	same(r, must(api.Info[api.KernelArgAccessQualifier](func(b []byte) (int, error) {
		return r.GetKernelArgInfo(k, 0, api.KernelArgAccessQualifierInfo, b)
	})), api.KernelArgAccessReadWrite)
}

func TestRejectsUserEvents(t *testing.T) {
	r := newRig(t, cltest.Platform{RejectsUserEvents: true, Devices: []cltest.Device{{}}})
	r.misuse = "rejects user events"
	r.is(failure(r.CreateUserEvent(r.context)), clerrors.InvalidOperation)
}

func TestEmptyArgInfo(t *testing.T) {
	r := newRig(t, cltest.TwinAMD())
	k := r.add()
	same(r, must(api.InfoString(func(b []byte) (int, error) { return r.GetKernelArgInfo(k, 0, api.KernelArgTypeName, b) })), "")
	same(r, must(api.Info[api.KernelArgAddressQualifier](func(b []byte) (int, error) {
		return r.GetKernelArgInfo(k, 0, api.KernelArgAddressQualifierInfo, b)
	})), api.KernelArgAddressGlobal)
}

func TestStrictOptionSpaces(t *testing.T) {
	r := newRig(t, cltest.Platform{StrictOptionSpaces: true, Devices: []cltest.Device{{}}})
	r.ok(r.BuildProgram(r.program(source), nil, "-D A -w", nil))
	for _, options := range []string{"-D A  -w", "-D A\n-w", "  -w"} {
		r.is(r.BuildProgram(r.program(source), nil, options, nil), clerrors.InvalidBuildOptions)
	}
}

func TestBuildFailure(t *testing.T) {
	r := newRig(t, cltest.TwinAMD())
	p := r.program("#error no")
	r.is(r.BuildProgram(p, nil, "", nil), clerrors.InvalidOperation)
	same(r, must(api.Info[api.BuildStatus](func(b []byte) (int, error) {
		return r.GetProgramBuildInfo(p, r.device, api.ProgramBuildStatus, b)
	})), api.BuildError)
}

func TestDeviceOlderThanPlatform(t *testing.T) {
	r := newRig(t, cltest.Platform{Version: "1.2", Devices: []cltest.Device{{Version: "1.1"}}})
	same(r, must(api.InfoString(func(b []byte) (int, error) { return r.GetDeviceInfo(r.device, api.DeviceVersion, b) })), "OpenCL 1.1 cltest")
	r.is(failure(r.GetDeviceInfo(r.device, api.DeviceLinkerAvailable, nil)), clerrors.InvalidValue)
	r.is(r.EnqueueFillBuffer(r.queue, r.buffer(0), []byte{0}, 0, 4, nil, nil), clerrors.InvalidOperation)
}
