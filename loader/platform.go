package loader

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"unsafe"
)

// A Platform is one OpenCL platform and the way to its entry points.
// It is safe for concurrent use.
type Platform struct {
	// ID is the cl_platform_id.
	ID uintptr

	name, version string
	front         *front    // what listed the platform, unless that is a driver
	table         []uintptr // the cl_khr_icd dispatch table, if it has one
	lookup        uintptr   // a cl_khr_icd 2.0 driver's replacement for the table
	bypass        bool      // whether the table's functions may be called directly
}

// Dispatch slots, as ordered in cl_icd.h.
const (
	slotGetPlatformIDs              = 0
	slotGetPlatformInfo             = 1
	slotGetDeviceIDs                = 2
	slotUnloadCompiler              = 31
	slotGetExtensionFunctionAddress = 65
)

// Queries of clGetPlatformInfo.
const (
	platformVersion    = 0x0901
	platformName       = 0x0902
	platformExtensions = 0x0904
)

const wordSize = unsafe.Sizeof(uintptr(0))

// icd2Tag is CL_ICD2_TAG_KHR: "OPENCL31", or "CL31" in a 32-bit word.
const icd2Tag = uintptr(0x4F50454E434C3331 & (1<<(8*wordSize) - 1))

// Symbol returns the address of the core entry point with the given C name, or
// 0 if the platform lacks it. slot is the entry point's index in the dispatch
// table of cl_icd.h, or -1 if it has none.
func (p *Platform) Symbol(name string, slot int) uintptr {
	// These take no object to dispatch on, so an ICD loader answers them itself.
	ownedByLoader := slot == slotGetPlatformIDs || slot == slotUnloadCompiler || slot == slotGetExtensionFunctionAddress
	switch {
	case p.front != nil && (p.table == nil || slot < 0 || ownedByLoader):
		return p.front.symbol(name)
	case slot < 0 || slot >= len(p.table):
		return 0
	case p.lookup != 0:
		return callWithPointers(p.lookup, p.ID, uintptr(cString(name)))
	case p.table[slot] == 0:
		return 0 // ocl-icd's export would jump to it all the same
	case p.front == nil, p.bypass && p.front.interposed(name) == 0:
		return p.table[slot]
	}
	return p.front.symbol(name)
}

// platforms returns the platforms that clGetPlatformIDs lists.
func (f *front) platforms() ([]*Platform, error) {
	disarmDriversOf(f.library)
	ids, err := listPlatforms(f.symbol("clGetPlatformIDs"))
	if err != nil {
		return nil, err
	}
	// A library that the user named or preloaded may be a tracer, so its calls
	// are not bypassed. Windows keeps layers in the registry, and under Wine the
	// table holds functions with another calling convention.
	bypass := !f.named && f.interposed("clGetPlatformIDs") == 0 && runtime.GOOS != "windows" && os.Getenv("OPENCL_LAYERS") == ""
	var platforms []*Platform
	for _, id := range ids {
		if id == 0 {
			continue
		}
		p := &Platform{ID: id, front: f, bypass: bypass}
		p.describe()
		// Without this extension, as on macOS, a handle need not be a pointer.
		if slices.Contains(strings.Fields(p.info(platformExtensions)), "cl_khr_icd") {
			p.table = dispatchTable(id, tableLength(p.version))
			if p.table != nil && p.table[slotGetPlatformIDs] == icd2Tag {
				// Dispatch is the loader's. The driver may still fill the table for older loaders.
				p.bypass = false
				if p.table[slotGetPlatformInfo] == 0 {
					p.table = nil
				}
			}
		}
		platforms = append(platforms, p)
	}
	return platforms, nil
}

// driverPlatforms does an ICD loader's work for one driver.
func driverPlatforms(lib library) ([]*Platform, error) {
	list := lib.driverFunction("clIcdGetPlatformIDsKHR")
	if list == 0 {
		return nil, errors.New("not an installable driver: it lacks clIcdGetPlatformIDsKHR")
	}
	ids, err := listPlatforms(list)
	if err != nil {
		return nil, err
	}
	var platforms []*Platform
	for _, id := range ids {
		p := &Platform{ID: id, table: dispatchTable(id, tableLength(""))}
		if p.table != nil && p.table[slotGetPlatformIDs] == icd2Tag {
			if p.lookup = lib.driverFunction("clIcdGetFunctionAddressForPlatformKHR"); p.lookup == 0 {
				continue
			}
		}
		if p.describe(); p.version != "" {
			p.table = dispatchTable(id, tableLength(p.version))
			platforms = append(platforms, p)
		}
	}
	if len(platforms) == 0 {
		return nil, errors.New("its platforms do not answer clGetPlatformInfo")
	}
	return platforms, nil
}

// dispatchTable returns the table that an ICD platform's first word points to.
func dispatchTable(id uintptr, length int) []uintptr {
	if id == 0 || *at[uintptr](id) == 0 {
		return nil
	}
	return unsafe.Slice(*at[*uintptr](id), length)
}

// tableLength returns how many slots a driver of this CL_PLATFORM_VERSION is
// sure to have. Tables carry no length, and an old driver's ends early.
func tableLength(version string) int {
	var major, minor int
	_, _ = fmt.Sscanf(version, "OpenCL %d.%d", &major, &minor) // nonsense counts as 1.0
	switch v := 10*major + minor; {
	case v >= 31:
		return 150
	case v >= 30:
		return 149
	case v >= 22:
		return 146
	case v >= 21:
		return 144
	case v >= 20:
		return 137
	case v >= 12:
		return 109
	case v >= 11:
		return 89
	}
	return 75
}

func (p *Platform) describe() {
	p.name, p.version = p.info(platformName), p.info(platformVersion)
}

// info returns a string from clGetPlatformInfo, or "" on any failure.
func (p *Platform) info(query uintptr) string {
	const maxSize = 1 << 20
	get := p.Symbol("clGetPlatformInfo", slotGetPlatformInfo)
	var size uintptr
	if get == 0 || status(get, p.ID, query, 0, 0, uintptr(unsafe.Pointer(&size))) != 0 || size == 0 || size > maxSize {
		return ""
	}
	value := make([]byte, size)
	if status(get, p.ID, query, size, uintptr(unsafe.Pointer(&value[0])), 0) != 0 {
		return ""
	}
	return strings.Trim(string(value), "\x00 ")
}

// start makes the platform's first clGetDeviceIDs call. PoCL sets its devices
// up in that call, and meanwhile tells other threads that it has none.
func (p *Platform) start() {
	const allTypes = 0xFFFFFFFF
	get := p.Symbol("clGetDeviceIDs", slotGetDeviceIDs)
	var count uint32
	switch {
	case get == 0:
	case wordSize == 8:
		callWithPointers(get, p.ID, allTypes, 0, 0, uintptr(unsafe.Pointer(&count)))
	case runtime.GOARCH == "arm": // a 64-bit argument starts at an even register
		callWithPointers(get, p.ID, 0, allTypes, 0, 0, 0, uintptr(unsafe.Pointer(&count)))
	default:
		callWithPointers(get, p.ID, allTypes, 0, 0, 0, uintptr(unsafe.Pointer(&count)))
	}
}
