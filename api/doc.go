// Package api is OpenCL one to one: every entry point, constant and struct of
// the Khronos registry, callable without cgo. It is as unsafe as the C API; most
// programs want package cl, which is built on it.
//
// [Open] loads the library and returns a [Driver] that lists the platforms.
// Its ForPlatform method returns the Driver for all else. A call that the
// platform lacks returns an error that matches [errors.ErrUnsupported], and a
// call that fails returns a *clerrors.CallError.
//
// Names lose their prefix: clCreateBuffer is CreateBuffer, cl_mem_flags is
// [MemFlags] and CL_MEM_READ_WRITE is [MemReadWrite]. A constant whose name a
// type has taken ends in Info: CL_DEVICE_TYPE is [DeviceTypeInfo]. docs/api.md
// gives the rules for parameters.
//
// Go memory is kept alive for the length of a call. Where the driver uses it
// for longer, as in a non-blocking transfer, pin it with a [runtime.Pinner].
//
// Handles, constants and structs are plain values, with no state to share.
package api

//go:generate go run ../internal/gen -root ..
