package quirk

import "strings"

// UsesReleasedSubDevices reports that the driver's threads may read a sub-device
// after every queue and context on it is finished and released. PoCL 3.1 does
// not count a queue's reference, and crashes in its own clReleaseEvent.
func (d Driver) UsesReleasedSubDevices() bool { return d.family == pocl }

// OutOfOrderWaitsDeadlock reports that a wait on an out-of-order queue can deadlock
// with a wait on another queue. Seen in Intel's CPU runtime on two cores: a waiting
// thread runs the other's wait (TaskGroupWaiter) on top of the task that it waits for.
func (d Driver) OutOfOrderWaitsDeadlock() bool { return d.family == intelCPU && d.cpu }

// These two serve the choice of a device, which needs no more than its Identity.

// Unreliable returns why the device should not be used unless asked for, or "".
// OpenMM passes Apple's CPU device over too, and PyOpenCL has found that it
// misreads structs that are passed by value.
func (id Identity) Unreliable() string {
	// The device's name cannot tell: on Apple silicon the GPU has the same one.
	if id.CPU && strings.EqualFold(id.Platform, "Apple") {
		return "Apple's CPU driver is unreliable"
	}
	return ""
}

// Translated reports that the platform is Windows' layer over Direct3D 12. It
// lists each GPU a second time, and darktable's users have had many crashes in
// it (darktable-org/darktable#15044).
func (id Identity) Translated() bool { return id.Platform == "OpenCLOn12" }
