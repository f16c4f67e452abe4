package api

import (
	"errors"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/testenv"
)

// A rig is a context and a queue on a real driver.
type rig struct {
	Driver
	platform string
	version  Version
	device   DeviceID
	context  Context
	queue    CommandQueue
}

// newRig uses the first device of the first platform that has one.
func newRig(t *testing.T) *rig {
	t.Helper()
	root, err := Open("")
	var platforms []PlatformID
	if err == nil {
		platforms, err = List(root.GetPlatformIDs)
	}
	if errors.Is(err, clerrors.ErrUnavailable) {
		testenv.Missing(t, err.Error())
	}
	check(t, err)
	for _, p := range platforms {
		n := must(root.ForPlatform(p))(t).(*native)
		devices, _ := List(func(ids []DeviceID) (int, error) { return n.GetDeviceIDs(p, DeviceTypeAll, ids) })
		if len(devices) == 0 {
			continue
		}
		r := &rig{Driver: n, platform: n.name, version: n.version, device: devices[0]}
		r.context = must(r.CreateContext(nil, devices[:1], nil))(t)
		r.queue = must(r.CreateCommandQueue(r.context, r.device, 0))(t)
		t.Cleanup(func() {
			check(t, errors.Join(r.Finish(r.queue), r.ReleaseCommandQueue(r.queue), r.ReleaseContext(r.context)))
		})
		return r
	}
	testenv.Missing(t, "no OpenCL device")
	return nil
}

func (r *rig) buffer(t *testing.T, values []int32) Mem {
	m := must(r.CreateBuffer(r.context, MemCopyHostPtr, 4*len(values), unsafe.Pointer(&values[0])))(t)
	t.Cleanup(func() { check(t, r.ReleaseMemObject(m)) })
	return m
}

func (r *rig) wantContents(t *testing.T, m Mem, want ...int32) {
	t.Helper()
	got := make([]int32, len(want))
	check(t, r.EnqueueReadBuffer(r.queue, m, true, 0, 4*len(got), unsafe.Pointer(&got[0]), nil, nil))
	if !slices.Equal(got, want) {
		t.Errorf("the buffer holds %v, want %v", got, want)
	}
}

func (r *rig) program(t *testing.T) Program {
	p := must(r.CreateProgramWithSource(r.context, []string{"kernel void scale(global int *x) ", "", "{ x[get_global_id(0)] *= FACTOR; }"}))(t)
	t.Cleanup(func() { check(t, r.ReleaseProgram(p)) })
	return p
}

func TestAKernelRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles a kernel")
	}
	r := newRig(t)
	program, m := r.program(t), r.buffer(t, []int32{1, 2, 3, 4})
	built := make(chan Program, 1)
	check(t, r.BuildProgram(program, nil, "-DFACTOR=3", func(p Program) { built <- p }))
	if got := receive(t, built); got != program {
		t.Errorf("the build's callback got %#x, want %#x", got, program)
	}
	k := must(r.CreateKernel(program, "scale"))(t)
	defer func() { check(t, r.ReleaseKernel(k)) }()
	check(t, r.SetKernelArg(k, 0, int(unsafe.Sizeof(m)), unsafe.Pointer(&m)))
	check(t, r.EnqueueNDRangeKernel(r.queue, k, 1, &[3]int{1}, &[3]int{2}, nil, nil, nil))
	r.wantContents(t, m, 1, 6, 9, 4)
	wantNoRegistrations(t)

	// This is the last slot of the dispatch table. Intel's runtime leaves it
	// empty, though it claims OpenCL 3.1, and has the extension instead.
	var local [3]int
	err := r.GetKernelSuggestedLocalWorkSize(r.queue, k, 1, nil, &[3]int{1024}, &local)
	if r.version < MakeVersion(3, 1, 0) {
		wantError(t, err, errors.ErrUnsupported, "needs OpenCL 3.1")
		return
	}
	if errors.Is(err, errors.ErrUnsupported) {
		err = r.GetKernelSuggestedLocalWorkSizeKHR(r.queue, k, 1, nil, &[3]int{1024}, &local)
	}
	if err != nil || local[0] == 0 || 1024%local[0] != 0 {
		t.Errorf("the suggested size is %v, %v", local, err)
	}
}

func TestADriversError(t *testing.T) {
	r := newRig(t)
	_, err := r.CreateBuffer(r.context, MemReadWrite, 0, nil)
	if want := "clCreateBuffer: CL_INVALID_BUFFER_SIZE (-61): invalid buffer size"; !errors.Is(err, clerrors.InvalidBufferSize) || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

// ocl-icd exports the function, and would jump to rusticl's empty slot.
func TestSubDevicesOrAnError(t *testing.T) {
	r := newRig(t)
	n, err := r.CreateSubDevices(r.device, []DevicePartitionProperty{DevicePartitionEqually, 1, 0}, nil)
	var refusal *clerrors.CallError
	switch {
	case r.platform == "rusticl" && runtime.GOOS == "linux" && !errors.As(err, &refusal): // later versions fill the slot
		wantError(t, err, errors.ErrUnsupported, `clCreateSubDevices: unsupported operation: the platform "rusticl" does not implement it`)
	case err == nil && n == 0, err != nil && !errors.As(err, &refusal) && !errors.Is(err, errors.ErrUnsupported):
		t.Errorf("got %d, %v", n, err)
	}
}

func TestCommandBuffersFollowTheirRevision(t *testing.T) {
	r := newRig(t)
	revision, listed := r.Driver.(*native).extensions()["cl_khr_command_buffer"]
	commands, err := r.CreateCommandBufferKHR([]CommandQueue{r.queue}, nil)
	if !listed {
		wantError(t, err, errors.ErrUnsupported, "lacks the extension cl_khr_command_buffer")
		return
	}
	check(t, err)
	defer func() { check(t, r.ReleaseCommandBufferKHR(commands)) }()
	from, to := r.buffer(t, []int32{1, 2}), r.buffer(t, []int32{0, 0})
	err = r.CommandCopyBufferKHR(commands, 0, nil, from, to, 4, 0, 4, nil, nil, nil)
	if revision < MakeVersion(0, 9, 5) {
		wantError(t, err, errors.ErrUnsupported, "other parameters before 0.9.5")
		return
	}
	check(t, errors.Join(err, r.FinalizeCommandBufferKHR(commands), r.EnqueueCommandBufferKHR(nil, commands, nil, nil), r.Finish(r.queue)))
	r.wantContents(t, to, 2, 0)
}
