package api_test

import (
	"errors"
	"fmt"
	"log"
	"unsafe"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

// This lists the machine's platforms.
func ExampleOpen() {
	root, err := api.Open("")
	if errors.Is(err, clerrors.ErrUnavailable) {
		fmt.Println("no OpenCL here")
		return
	} else if err != nil {
		log.Fatal(err)
	}
	platforms, err := api.List(root.GetPlatformIDs)
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range platforms {
		name, err := api.InfoString(func(b []byte) (int, error) { return root.GetPlatformInfo(p, api.PlatformName, b) })
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(name)
	}
}

// Constants print as their C names.
func Example() {
	fmt.Println(api.MemReadOnly | api.MemCopyHostPtr)
	fmt.Println(api.DeviceTypeInfo, api.DeviceTypeGPU)
	// Output:
	// CL_MEM_READ_ONLY|CL_MEM_COPY_HOST_PTR
	// CL_DEVICE_TYPE CL_DEVICE_TYPE_GPU
}

// namer is a Driver that implements one call.
type namer struct{ api.Unsupported }

func (namer) GetDeviceInfo(_ api.DeviceID, _ api.DeviceInfo, value []byte) (int, error) {
	const padded = "  Iris Pro \x00"
	copy(value, padded)
	return len(padded), nil
}

func ExampleUnsupported() {
	var drv api.Driver = namer{}
	name, err := api.InfoString(func(b []byte) (int, error) { return drv.GetDeviceInfo(1, api.DeviceName, b) })
	fmt.Printf("%q %v\n", name, err)

	err = drv.Finish(1)
	fmt.Println(errors.Is(err, errors.ErrUnsupported), err)
	// Output:
	// "Iris Pro" <nil>
	// true clFinish: unsupported operation: the driver does not implement it
}

func ExampleMakeVersion() {
	v := api.MakeVersion(3, 0, 12)
	fmt.Println(v, v.Major(), v >= api.MakeVersion(1, 2, 0))
	// Output: 3.0.12 3 true
}

// logger is a Driver that prints the calls of a launch.
type logger struct{ api.Unsupported }

func (logger) SetKernelArg(_ api.Kernel, index uint32, size int, _ unsafe.Pointer) error {
	fmt.Println("argument", index, "has", size, "bytes")
	return nil
}

func (logger) EnqueueNDRangeKernel(_ api.CommandQueue, _ api.Kernel, _ uint32, _, global, _ *[3]int, _ []api.Event, _ *api.Event) error {
	fmt.Println("launch of", global[0], "work-items")
	return nil
}

func ExampleBatch() {
	const queue, kernel, event = 1, 2, 3
	factor := float32(2)
	b := api.NewBatch(logger{})
	b.SetKernelArg(kernel, 0, 4, unsafe.Pointer(&factor))
	b.EnqueueNDRangeKernel(queue, kernel, 1, nil, &[3]int{1024}, nil, nil, nil)
	b.ReleaseEvent(event)
	fmt.Println(b.Run())
	// Output:
	// argument 0 has 4 bytes
	// launch of 1024 work-items
	// 2 clReleaseEvent: unsupported operation: the driver does not implement it
}
