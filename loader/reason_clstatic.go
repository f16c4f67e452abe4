//go:build noopencl && clstatic

package loader

// clstatic runs this build only where the one with OpenCL cannot start.
const noLibraries = "this machine has no C library (no dynamic loader of glibc or musl), which OpenCL drivers need"
