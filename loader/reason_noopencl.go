//go:build noopencl && !clstatic

package loader

const noLibraries = "this program was built with the noopencl tag"
