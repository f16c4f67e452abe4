//go:build !noopencl && (windows || (darwin && !ios) || (netbsd && (amd64 || arm64)) || (linux && !android && (386 || amd64 || arm || arm64 || loong64 || ppc64le || riscv64)) || (cgo && (android || ios || (freebsd && (amd64 || arm64)) || (linux && s390x))))

package loader

import "github.com/ebitengine/purego"

// unavailable says why this build cannot load libraries. This one can.
func unavailable() error { return nil }

// Call calls the C function at fn, which must not be 0, with integer and
// pointer arguments. Only the low bits of a result narrower than a word count.
//
// The caller keeps whatever the arguments point to alive and off the stack.
// Call allocates nothing when args is a slice that is already on the heap.
func Call(fn uintptr, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(fn, args...)
	return result
}

// NewCallback returns a C function pointer that calls fn, a function with
// word-sized parameters and one uintptr result. A process has about 2,000 of
// these and none is ever freed, so make one for each signature, not each use.
// NewCallback panics if fn has another form or none is left.
func NewCallback(fn any) uintptr { return purego.NewCallback(fn) }
