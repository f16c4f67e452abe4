// Package cl runs OpenCL kernels from Go, with no cgo.
//
// [Open] picks a device and returns a [Context], which owns all that is made on
// it. [Context.Build] compiles a [Program], whose [Kernel] functions a [Queue]
// launches over a [Range], with [Buffer] values and numbers as arguments.
//
// # Safety
//
// A program that does not use unsafe cannot crash, or read stale data, through a
// mistake on the host:
//
//   - Kernel arguments are checked against the kernel's signature, and ranges and
//     transfers against their limits. A mistake is an error that matches [ErrInvalid].
//   - Release may be called at any time, again, on nil, or never. Use after it is
//     an error that matches [ErrReleased].
//   - New memory reads as zeros.
//   - Commands that share memory take effect in the order of the calls, on any queues.
//   - If a command fails, so does whatever reads the memory that it would have written.
//
// Three things are left to the caller: a kernel must stay within its buffers; a
// slice that is given to an async transfer must be left alone until that has
// ended; and a slice of the driver's memory, from a [Mapping], [Pinned] or
// fine-grained [SVM], must not be used after its Unmap or Release.
//
// # Environment
//
// Options override these variables:
//
//	OPENCL_DEVICE     as [Prefer]
//	OPENCL_PLATFORM   as [PreferPlatform]
//	OPENCL_LIBRARY    as [WithLibrary]
//	OPENCL_CACHE_DIR  the folder of the program cache, or "off"
//
// # Beyond this package
//
// Package algo has sums, scans, filters and sorts that need no kernel. [Queue.Native]
// makes a call of a C library a command like any other. Each object also gives its
// Handle and its Driver, through which every OpenCL call can be reached, unchecked.
package cl
