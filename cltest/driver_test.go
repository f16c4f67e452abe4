package cltest_test

import (
	"errors"
	"testing"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cltest"
	clerrors "github.com/opencl/opencl/errors"
)

func TestFailures(t *testing.T) {
	r := newRig(t)
	before := r.fake.Count("")
	stop := r.fake.Fail("clFlush", clerrors.OutOfHostMemory)
	r.fake.FailNth("", 3, clerrors.OutOfResources)
	r.is(r.Flush(r.queue), clerrors.OutOfHostMemory)
	r.is(r.Flush(r.queue), clerrors.OutOfHostMemory)
	var call *clerrors.CallError
	if err := r.Finish(r.queue); !errors.As(err, &call) || call.Call != "clFinish" || call.Code != clerrors.OutOfResources {
		t.Errorf("the third call gave %v", err)
	}
	stop()
	r.ok(r.Flush(r.queue))
	equal(r, r.fake.Calls()[before:], "clFlush", "clFlush", "clFinish", "clFlush")
	same(r, r.fake.Count("clFlush"), 3)

	r.fake.FailNth("clReleaseMemObject", 1, clerrors.OutOfResources)
	r.is(r.ReleaseMemObject(must(r.CreateBuffer(r.context, 0, 4, nil))), clerrors.OutOfResources)
}

func TestLeak(t *testing.T) {
	r := newRig(t)
	r.ok(r.RetainMemObject(r.buffer(0)))
	r.misuse = "from clCreateBuffer"
}

func TestStaleHandle(t *testing.T) {
	r := newRig(t)
	m := must(r.CreateBuffer(r.context, 0, 4, nil))
	r.ok(r.ReleaseMemObject(m))
	r.is(r.ReleaseMemObject(m), clerrors.InvalidMemObject)
	r.misuse = "no live memory object"
}

func TestKernelsDoNotRetainArguments(t *testing.T) {
	r := newRig(t)
	m := must(r.CreateBuffer(r.context, 0, 4, nil))
	k := r.adder(m, 1)
	r.ok(r.ReleaseMemObject(m))
	same(r, r.buffer(0), m) // recycled
	r.is(r.launch(k, 1), clerrors.InvalidKernelArgs)
	r.misuse = "released after it was set"
}

func TestNotify(t *testing.T) {
	r := newRig(t)
	r.fake.Notify("too hot")
	same(r, <-r.messages, "too hot")
}

func TestVersionRules(t *testing.T) {
	r := newRig(t, cltest.Apple())
	r.is(failure(r.CloneKernel(r.add())), errors.ErrUnsupported)
	r.is(failure(r.CreateCommandQueueWithProperties(r.context, r.device, nil)), errors.ErrUnsupported)
	r.is(failure(r.SVMAlloc(r.context, 0, 4, 0)), errors.ErrUnsupported)
	r.is(failure(r.GetDeviceInfo(r.device, api.DeviceSVMCapabilitiesInfo, nil)), clerrors.InvalidValue)
	r.is(failure(r.CreateCommandQueue(r.context, r.device, api.QueueOutOfOrderExecModeEnable)), clerrors.InvalidQueueProperties)

	r = newRig(t, cltest.OpenCL11())
	r.is(r.EnqueueFillBuffer(r.queue, r.buffer(0), []byte{0}, 0, 4, nil, nil), errors.ErrUnsupported)
	r.is(r.EnqueueMarkerWithWaitList(r.queue, nil, nil), errors.ErrUnsupported)
	r.is(r.EnqueueBarrierWithWaitList(r.queue, nil, nil), errors.ErrUnsupported)
	r.is(failure(r.GetKernelArgInfo(r.add(), 0, api.KernelArgName, nil)), errors.ErrUnsupported)
	r.is(failure(r.CreateImage(r.context, 0, rgba8, &api.ImageDesc{}, nil)), errors.ErrUnsupported)
	r.is(r.launch(r.adder(r.buffer(0), 1), 0), clerrors.InvalidGlobalWorkSize)
	r.mem(r.CreateImage3D(r.context, 0, rgba8, 2, 2, 2, 0, 0, nil))
}

func TestDevicesAreData(t *testing.T) {
	p := cltest.Apple()
	p.Devices[0].Info = map[api.DeviceInfo]any{api.DeviceMaxClockFrequency: uint32(7), api.DeviceVendor: nil}
	r := newRig(t, p, cltest.TwinNVIDIA())
	same(r, must(r.GetPlatformIDs(nil)), 2)
	same(r, ask[api.DeviceType](r.GetDeviceInfo, r.devices()[0], api.DeviceTypeInfo), api.DeviceTypeCPU)
	same(r, ask[api.DeviceType](r.GetDeviceInfo, r.devices()[1], api.DeviceTypeInfo), api.DeviceTypeGPU)
	same(r, ask[uint32](r.GetDeviceInfo, r.device, api.DeviceMaxClockFrequency), 7)
	r.is(failure(r.GetDeviceInfo(r.device, api.DeviceVendor, nil)), clerrors.InvalidValue)
}

func TestSubDevices(t *testing.T) {
	r := newRig(t)
	subs := must(api.List(func(ids []api.DeviceID) (int, error) {
		return r.CreateSubDevices(r.device, []api.DevicePartitionProperty{api.DevicePartitionByCounts, 5, 2, 0, 0}, ids)
	}))
	var units []uint32
	for _, sub := range subs {
		units = append(units, ask[uint32](r.GetDeviceInfo, keep(r, r.ReleaseDevice)(sub, nil), api.DeviceMaxComputeUnits))
	}
	equal(r, units, 5, 2)
	r.is(failure(r.CreateSubDevices(r.device, []api.DevicePartitionProperty{api.DevicePartitionEqually, 9, 0}, nil)), clerrors.DevicePartitionFailed)
}

func TestContextFromType(t *testing.T) {
	r := newRig(t, cltest.TwinNVIDIA())
	c := must(r.CreateContextFromType([]api.ContextProperties{api.ContextPlatform, api.ContextProperties(r.platform), 0}, api.DeviceTypeGPU, nil))
	equal(r, must(api.InfoSlice[api.DeviceID](func(b []byte) (int, error) { return r.GetContextInfo(c, api.ContextDevices, b) })), r.devices()...)

	destroyed := false
	r.ok(r.SetContextDestructorCallback(c, func(api.Context) { destroyed = true }))
	s := must(r.CreateSamplerWithProperties(c, nil))
	r.ok(r.ReleaseContext(c))
	same(r, destroyed, false) // the sampler keeps it
	r.ok(r.ReleaseSampler(s))
	same(r, destroyed, true)
}
