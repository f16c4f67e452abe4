package cltest

import "github.com/opencl/opencl/api"

// RetainDevice implements clRetainDevice.
func (d *Driver) RetainDevice(h api.DeviceID) error {
	return d.retain("clRetainDevice", deviceKind, uintptr(h))
}

// ReleaseDevice implements clReleaseDevice.
func (d *Driver) ReleaseDevice(h api.DeviceID) error {
	return d.release("clReleaseDevice", deviceKind, uintptr(h))
}

// RetainContext implements clRetainContext.
func (d *Driver) RetainContext(h api.Context) error {
	return d.retain("clRetainContext", contextKind, uintptr(h))
}

// ReleaseContext implements clReleaseContext.
func (d *Driver) ReleaseContext(h api.Context) error {
	return d.release("clReleaseContext", contextKind, uintptr(h))
}

// RetainCommandQueue implements clRetainCommandQueue.
func (d *Driver) RetainCommandQueue(h api.CommandQueue) error {
	return d.retain("clRetainCommandQueue", queueKind, uintptr(h))
}

// ReleaseCommandQueue implements clReleaseCommandQueue.
func (d *Driver) ReleaseCommandQueue(h api.CommandQueue) error {
	return d.release("clReleaseCommandQueue", queueKind, uintptr(h))
}

// RetainMemObject implements clRetainMemObject.
func (d *Driver) RetainMemObject(h api.Mem) error {
	return d.retain("clRetainMemObject", memKind, uintptr(h))
}

// ReleaseMemObject implements clReleaseMemObject.
func (d *Driver) ReleaseMemObject(h api.Mem) error {
	return d.release("clReleaseMemObject", memKind, uintptr(h))
}

// RetainSampler implements clRetainSampler.
func (d *Driver) RetainSampler(h api.Sampler) error {
	return d.retain("clRetainSampler", samplerKind, uintptr(h))
}

// ReleaseSampler implements clReleaseSampler.
func (d *Driver) ReleaseSampler(h api.Sampler) error {
	return d.release("clReleaseSampler", samplerKind, uintptr(h))
}

// RetainProgram implements clRetainProgram.
func (d *Driver) RetainProgram(h api.Program) error {
	return d.retain("clRetainProgram", programKind, uintptr(h))
}

// ReleaseProgram implements clReleaseProgram.
func (d *Driver) ReleaseProgram(h api.Program) error {
	return d.release("clReleaseProgram", programKind, uintptr(h))
}

// RetainKernel implements clRetainKernel.
func (d *Driver) RetainKernel(h api.Kernel) error {
	return d.retain("clRetainKernel", kernelKind, uintptr(h))
}

// ReleaseKernel implements clReleaseKernel.
func (d *Driver) ReleaseKernel(h api.Kernel) error {
	return d.release("clReleaseKernel", kernelKind, uintptr(h))
}

// RetainEvent implements clRetainEvent.
func (d *Driver) RetainEvent(h api.Event) error {
	return d.retain("clRetainEvent", eventKind, uintptr(h))
}

// ReleaseEvent implements clReleaseEvent.
func (d *Driver) ReleaseEvent(h api.Event) error {
	return d.release("clReleaseEvent", eventKind, uintptr(h))
}
