package api_test

import (
	"fmt"
	"log"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cltest"
)

func orExit[T any](v T, err error) T {
	exitOn(err)
	return v
}

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// firstDevice uses the fake driver, so that the examples run anywhere. A real program starts with api.Open("").
func firstDevice(root api.Driver) (api.Driver, api.DeviceID) {
	platform := orExit(api.List(root.GetPlatformIDs))[0]
	drv := orExit(root.ForPlatform(platform))
	devices := orExit(api.List(func(ids []api.DeviceID) (int, error) { return drv.GetDeviceIDs(platform, api.DeviceTypeAll, ids) }))
	return drv, devices[0]
}

// This is a whole job, call for call as in C.
func ExampleDriver() {
	fake := cltest.New()
	fake.Kernel("twice", func(l *cltest.Launch) {
		for i := range l.IDs(0) {
			cltest.Buffer[int32](l, 0)[i] *= 2
		}
	})
	drv, device := firstDevice(fake)
	context := orExit(drv.CreateContext(nil, []api.DeviceID{device}, nil))
	queue := orExit(drv.CreateCommandQueue(context, device, 0))
	program := orExit(drv.CreateProgramWithSource(context, []string{"kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }"}))
	exitOn(drv.BuildProgram(program, nil, "", nil))
	kernel := orExit(drv.CreateKernel(program, "twice"))

	x := []int32{1, 2, 3}
	buffer := orExit(drv.CreateBuffer(context, api.MemCopyHostPtr, 4*len(x), unsafe.Pointer(&x[0])))
	exitOn(drv.SetKernelArg(kernel, 0, int(unsafe.Sizeof(buffer)), unsafe.Pointer(&buffer)))
	exitOn(drv.EnqueueNDRangeKernel(queue, kernel, 1, nil, &[3]int{len(x)}, nil, nil, nil))
	exitOn(drv.EnqueueReadBuffer(queue, buffer, true, 0, 4*len(x), unsafe.Pointer(&x[0]), nil, nil))
	fmt.Println(x)

	exitOn(drv.ReleaseMemObject(buffer))
	exitOn(drv.ReleaseKernel(kernel))
	exitOn(drv.ReleaseProgram(program))
	exitOn(drv.ReleaseCommandQueue(queue))
	exitOn(drv.ReleaseContext(context))
	// Output: [2 4 6]
}

func ExampleInfo() {
	drv, device := firstDevice(cltest.New(cltest.TwinNVIDIA()))
	query := func(name api.DeviceInfo) func([]byte) (int, error) {
		return func(b []byte) (int, error) { return drv.GetDeviceInfo(device, name, b) }
	}
	fmt.Println(api.InfoString(query(api.DeviceName)))
	fmt.Println(api.Info[api.DeviceType](query(api.DeviceTypeInfo)))
	fmt.Println(api.InfoSlice[int](query(api.DeviceMaxWorkItemSizes)))
	// Output:
	// NVIDIA GeForce GTX 1080 <nil>
	// CL_DEVICE_TYPE_GPU <nil>
	// [1024 1024 64] <nil>
}
