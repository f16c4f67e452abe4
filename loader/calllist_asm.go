//go:build !noopencl && ((linux && !android && (amd64 || arm64)) || (windows && amd64))

package loader

import (
	"runtime"
	"unsafe"
)

// runSteps is the address of a routine in assembly that has the C calling
// convention: size_t run(Step *steps, size_t count). It passes all nine
// arguments to every function, which ignores those that it does not declare.
var runSteps uintptr

func callList(steps []Step) int {
	if len(steps) < 2 {
		return callEach(steps)
	}
	// Arguments written in the call would be allocated each time.
	args := &steps[0].listArgs
	args[0], args[1] = uintptr(unsafe.Pointer(&steps[0])), uintptr(len(steps))
	done := Call(runSteps, args[:]...)
	runtime.KeepAlive(steps)
	return int(done)
}
