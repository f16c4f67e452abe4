package api

import (
	"unsafe"

	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/loader"
)

// native is the Driver that calls a real platform. The one that Open returns
// has no platform.
type native struct {
	*drivers
	platform  *loader.Platform
	serial    *serializer // nil where the driver is thread-safe
	functions [numEntryPoints]function
	support
}

// direct makes a call that returns only a status. The caller keeps alive the
// memory that args point to. BenchmarkCall shows what a frame would add.
func (n *native) direct(e entryPoint, args ...uintptr) error {
	fn := n.function(e)
	if fn.err != nil {
		return fn.err
	}
	if status := int32(n.call(e, fn.address, args)); status != 0 {
		return e.failure(status)
	}
	return nil
}

func (n *native) call(e entryPoint, address uintptr, args []uintptr) uintptr {
	if n.serial != nil {
		return n.serial.call(e, address, noescape(args))
	}
	return loader.Call(address, noescape(args)...)
}

func (e entryPoint) failure(status int32) error {
	return &clerrors.CallError{Call: entryPoints[e].name, Code: clerrors.Code(status)}
}

// noescape lets args stay on the stack. The native call copies its arguments and
// keeps no reference, but a compiler directive on it would move them to the heap.
// The stack must not move while the address is hidden, and checkptr's calls could move it.
//
//go:nocheckptr
func noescape(args []uintptr) []uintptr {
	hidden := uintptr(unsafe.Pointer(unsafe.SliceData(args)))
	return unsafe.Slice(*(**uintptr)(unsafe.Pointer(&hidden)), len(args))
}

// escape is never enabled. It makes the compiler keep what address is given off
// the stack, which may move while the driver holds the address.
var escape struct {
	enabled bool
	sink    unsafe.Pointer
}

func address(p unsafe.Pointer) uintptr {
	if escape.enabled {
		escape.sink = p
	}
	return uintptr(p)
}

func addressOf[T any](p *T) uintptr { return address(unsafe.Pointer(p)) }

func first[T any](s []T) uintptr { return addressOf(dataOf(s)) }

// dataOf gives nil for an empty slice: OpenCL refuses an array whose count is 0.
func dataOf[T any](s []T) *T {
	if len(s) == 0 {
		return nil
	}
	return &s[0]
}

func boolean(b bool) uintptr {
	if b {
		return 1
	}
	return 0
}

// foreign converts an address that the driver returned.
func foreign(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

// allocationStatus gives a status to clSVMAlloc, which returns only NULL when it fails.
func allocationStatus(address uintptr) int32 {
	if address == 0 {
		return int32(clerrors.MemObjectAllocationFailure)
	}
	return 0
}
