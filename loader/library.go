package loader

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"unsafe"

	clerrors "github.com/opencl/opencl/errors"
)

// A library is the handle of a loaded shared library.
type library uintptr

// maxPlatforms bounds what a broken library can make us allocate.
const maxPlatforms = 1024

// Libraries returns the names under which [Open] looks for the system's OpenCL
// library, in order.
func Libraries() []string { return librariesOn(runtime.GOOS) }

func librariesOn(goos string) []string {
	switch goos {
	case "android":
		// Some Mali and PowerVR phones have OpenCL only under the driver's own name.
		return []string{"libOpenCL.so", "libGLES_mali.so", "libPVROCL.so"}
	case "windows":
		return []string{"OpenCL.dll"}
	case "darwin", "ios":
		return []string{"/System/Library/Frameworks/OpenCL.framework/OpenCL"}
	}
	return []string{"libOpenCL.so.1", "libOpenCL.so"}
}

// load opens an OpenCL library or a driver. Its error starts with name.
func load(name string, global bool) (library, error) {
	var lib library
	var err error
	Guard(func() { lib, err = openLibrary(name, global) })
	if err != nil {
		return 0, fmt.Errorf("%s: %s", name, strings.TrimPrefix(err.Error(), name+": "))
	}
	disarm(lib.file())
	if lib.isDriver() && lib.driverFunction("clIcdGetPlatformIDsKHR") == 0 {
		return 0, fmt.Errorf("%s: not an OpenCL library: it has neither clGetPlatformIDs nor clIcdGetPlatformIDsKHR", name)
	}
	return lib, nil
}

// isDriver tells a vendor's driver, whose entry points are in a dispatch
// table, from a library that exports the whole API.
func (l library) isDriver() bool {
	return l.symbol("clIcdGetPlatformIDsKHR") != 0 || l.symbol("clGetPlatformIDs") == 0
}

// driverFunction finds one of the functions that cl_khr_icd asks of a driver.
func (l library) driverFunction(name string) uintptr {
	if get := l.symbol("clGetExtensionFunctionAddress"); get != 0 {
		if fn := callWithPointers(get, uintptr(cString(name))); fn != 0 {
			return fn
		}
	}
	return l.symbol(name)
}

// listPlatforms calls clGetPlatformIDs or its twin in a driver, at list.
func listPlatforms(list uintptr) ([]uintptr, error) {
	var count uint32
	code := status(list, 0, 0, uintptr(unsafe.Pointer(&count)))
	switch {
	case code == clerrors.PlatformNotFoundKHR, code == 0 && count == 0:
		return nil, errors.New("it lists no platform")
	case code == 0:
		ids := make([]uintptr, min(count, maxPlatforms))
		if code = status(list, uintptr(len(ids)), uintptr(unsafe.Pointer(&ids[0])), 0); code == 0 {
			return ids, nil
		}
	}
	return nil, &clerrors.CallError{Call: "clGetPlatformIDs", Code: code}
}

// callWithPointers is Call for arguments that are converted from Go pointers
// in the call expression itself.
//
//go:uintptrescapes
func callWithPointers(fn uintptr, args ...uintptr) uintptr { return Call(fn, args...) }

// status is callWithPointers for a function that returns a cl_int.
//
//go:uintptrescapes
func status(fn uintptr, args ...uintptr) clerrors.Code { return clerrors.Code(Call(fn, args...)) }

func cString(s string) unsafe.Pointer { return unsafe.Pointer(&append([]byte(s), 0)[0]) }

// at points to the T at an address in C memory.
func at[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }
