package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"github.com/opencl/opencl/api"
)

// onAPI is onCL with nothing between it and the driver, so pinning the host's
// memory and releasing each object are its own job.
func onAPI(path string, host hostMemory, result []int32) (err error) {
	keep := func(e error) { err = cmp.Or(err, e) }
	var pin runtime.Pinner
	defer pin.Unpin()

	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	drv, platform, device, err := findDevice()
	if err != nil {
		return err
	}
	devices := []api.DeviceID{device}
	context, err := drv.CreateContext([]api.ContextProperties{api.ContextPlatform, api.ContextProperties(platform), 0}, devices, nil)
	if err != nil {
		return err
	}
	defer func() { keep(drv.ReleaseContext(context)) }()
	queue, err := drv.CreateCommandQueue(context, device, 0)
	if err != nil {
		return err
	}
	defer func() { keep(drv.ReleaseCommandQueue(queue)) }()

	program, err := drv.CreateProgramWithSource(context, []string{string(source)})
	if err != nil {
		return err
	}
	defer func() { keep(drv.ReleaseProgram(program)) }()
	if err := drv.BuildProgram(program, devices, "", nil); err != nil {
		log, logErr := api.InfoString(func(out []byte) (int, error) {
			return drv.GetProgramBuildInfo(program, device, api.ProgramBuildLog, out)
		})
		return errors.Join(fmt.Errorf("%w\n%s", err, log), logErr)
	}
	kernel, err := drv.CreateKernel(program, kernelName)
	if err != nil {
		return err
	}
	defer func() { keep(drv.ReleaseKernel(kernel)) }()

	for i, n := range []int32{numPoints, numBins} {
		if err := drv.SetKernelArg(kernel, uint32(i), 4, unsafe.Pointer(&n)); err != nil {
			return err
		}
	}
	var buffers [3]api.Mem
	for i, start := range []unsafe.Pointer{unsafe.Pointer(&host.points[0]), unsafe.Pointer(&host.bounds[0]), unsafe.Pointer(&host.counts[0])} {
		pin.Pin(start)
		if buffers[i], err = drv.CreateBuffer(context, api.MemReadWrite|api.MemUseHostPtr, bufferSize, start); err != nil {
			return err
		}
		defer func() { keep(drv.ReleaseMemObject(buffers[i])) }()
		if err := drv.SetKernelArg(kernel, uint32(2+i), int(unsafe.Sizeof(buffers[i])), unsafe.Pointer(&buffers[i])); err != nil {
			return err
		}
	}

	items := &[3]int{groupSize}
	if err := drv.EnqueueNDRangeKernel(queue, kernel, 1, nil, items, items, nil, nil); err != nil {
		return err
	}
	if err := drv.Finish(queue); err != nil {
		return err
	}
	return drv.EnqueueReadBuffer(queue, buffers[2], true, 0, 4*len(result), unsafe.Pointer(&result[0]), nil, nil)
}

// findDevice returns the first GPU of any platform, or else the first device.
func findDevice() (api.Driver, api.PlatformID, api.DeviceID, error) {
	root, err := api.Open("")
	if err != nil {
		return nil, 0, 0, err
	}
	platforms, err := api.List(root.GetPlatformIDs)
	if err != nil {
		return nil, 0, 0, err
	}
	for _, kind := range []api.DeviceType{api.DeviceTypeGPU, api.DeviceTypeAll} {
		for _, platform := range platforms {
			drv, err := root.ForPlatform(platform)
			if err != nil {
				continue
			}
			var device [1]api.DeviceID
			if n, err := drv.GetDeviceIDs(platform, kind, device[:]); err == nil && n > 0 {
				return drv, platform, device[0], nil
			}
		}
	}
	return nil, 0, 0, errors.New("no OpenCL platform has a device")
}
