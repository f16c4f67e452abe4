// Package cltest is a fake OpenCL driver, for testing host code where there is
// no OpenCL, on hardware that is not at hand, and under faults.
//
// [New] makes a [Driver] from platforms and devices that are plain data. Pass
// it to cl.Open with cl.WithDriver, or call it as an [api.Driver]. Buffers hold
// real bytes. A build reads the kernels' signatures from the source, and a
// launch runs the Go function given to [Driver.Kernel] under the kernel's name.
//
// The fake takes every liberty that the specification allows, so that code
// which works by luck on one driver fails here:
//
//   - No command runs until its queue is flushed, finished or waited on, and
//     host memory is read and written only then.
//   - An out-of-order queue runs the newest command that is ready first.
//   - New memory holds garbage.
//   - A mapping, coarse-grained SVM and the host memory behind a buffer are
//     copies, which agree with the device only at a map or an unmap.
//   - A released handle is the next one to be given out, and a kernel does not
//     keep its arguments alive.
//   - Callbacks run inside the call that caused them, or on a queue's goroutine.
//
// Where a real driver would crash, hang or leak, the fake carries on and
// [Driver.Check] reports it. [Driver.Fail] and [Driver.FailNth] make calls fail.
package cltest
