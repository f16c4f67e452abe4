package api

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unsafe"

	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/testenv"
	"github.com/opencl/opencl/loader"
)

// A prototype is an entry point's C declaration, as the registry writes it.
type prototype struct {
	result string
	params []string
}

var declaredName = regexp.MustCompile(`CL_CALLBACK\* (\w+)|(\w+)(?:\[\])?$`)

func nameOf(declaration string) string {
	m := declaredName.FindStringSubmatch(declaration)
	return m[1] + m[2]
}

// An argument is what a C function found in one of its parameters.
type argument struct {
	value   uint64
	size    uint64 // of the parameter
	pointee uint64 // the size of what it points to: 0 for no pointer, 1 for void and structs
}

func (a argument) pointer() unsafe.Pointer { return foreign(uintptr(a.value)) }
func (a argument) bytes(n int) []byte      { return unsafe.Slice((*byte)(a.pointer()), n) }

// store writes as much of v as the parameter points to.
func (a argument) store(v uint64) {
	switch {
	case a.value == 0:
	case a.pointee == 4:
		*(*uint32)(a.pointer()) = uint32(v)
	default:
		*(*uint64)(a.pointer()) = v
	}
}

// A recorder is a C library that hands the arguments of each call to a Go
// function, in the middle of the call. It has one platform, whose handles are
// no pointers.
type recorder struct {
	Driver
	description
	root Driver

	handle func(e entryPoint, args []argument) uintptr
}

// A description is what a recorder's platform offers.
type description struct {
	name, version string
	extensions    string               // the platform's
	devices       []map[string]Version // each one's extensions
	has           func(entryPointInfo) bool
	exportsAll    bool // or else extensions are found by name
}

const thePlatform PlatformID = 0x7fff0000

// everything offers each entry point.
func everything() description {
	extensions := map[string]Version{}
	for _, info := range entryPoints {
		if info.extension != "" {
			extensions[info.extension] = MakeVersion(1, 0, 0)
		}
	}
	return description{name: "Recorder", version: "3.1", devices: []map[string]Version{extensions}}
}

const recorderPreamble = `
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#ifdef _WIN32
#define CL_CALLBACK __stdcall
#define EXPORT __declspec(dllexport)
#else
#define CL_CALLBACK
#define EXPORT
#endif
typedef void cl_image_format, cl_image_desc, VAImageFormat, IDirect3DSurface9, *HANDLE;
typedef void ID3D10Buffer, ID3D10Texture2D, ID3D10Texture3D, ID3D11Buffer, ID3D11Texture2D, ID3D11Texture3D;
typedef unsigned UINT, VASurfaceID, D3DFORMAT, DXGI_FORMAT;
static void *functions[];
#define VALUE(x) sizeof(x) == 8 ? (uint64_t)(x) : (uint32_t)(x), sizeof(x), 0,
#define POINTER(x) (uintptr_t)(x), sizeof(x), sizeof(*(x)),
#define RECORD(entry, success, ...) (*(volatile char *)QUIET ? success : \
	((uintptr_t(CL_CALLBACK *)(uintptr_t, uint64_t *, void **))HOOK)(entry, (uint64_t[]){__VA_ARGS__ 0}, functions))
`

func (d description) source() string {
	var c, table strings.Builder
	c.WriteString(recorderPreamble + strings.Replace(typedefs, "struct _cl_icd_dispatch", "void", 1))
	for e, p := range prototypes {
		info := entryPoints[e]
		if d.has != nil && !d.has(info) {
			table.WriteString("0,")
			continue
		}
		table.WriteString(info.name + ",")
		var args string
		for _, param := range p.params {
			if strings.Contains(param, "*") {
				args += "POINTER(" + nameOf(param) + ")"
			} else {
				args += "VALUE(" + nameOf(param) + ")"
			}
		}
		linkage, success := "EXPORT", 0x10000 // Go takes a small pointer for corruption
		if info.extension != "" && !d.exportsAll {
			linkage = "static"
		}
		if p.result == "cl_int" {
			success = 0
		}
		fmt.Fprintf(&c, "%s %s CL_CALLBACK %s(%s) { return (%[2]s)RECORD(%[5]d, %d, %s); }\n",
			linkage, p.result, info.name, strings.Join(p.params, ", "), e, success, args)
	}
	return c.String() + "static void *functions[] = {" + table.String() + "};\n"
}

// Compiling is slow, so tests share the libraries, and take turns.
var (
	libraries = map[string]*loader.System{} // by source
	current   *recorder

	// quiet makes the libraries return success without calling Go.
	quiet bool
)

var recorderHook = trampoline(func(entry uintptr, args *argument, functions *[numEntryPoints]uintptr) uintptr {
	e := entryPoint(entry)
	list := unsafe.Slice(args, len(prototypes[e].params))
	if current.handle != nil {
		return current.handle(e, list)
	}
	return current.describe(e, list, functions)
})

func newRecorder(t testing.TB, d description) *recorder {
	t.Helper()
	r, source := &recorder{description: d}, d.source()
	current, quiet = r, false
	if libraries[source] == nil {
		if recorderHook() == 0 {
			t.Skip("this build loads no libraries")
		}
		libraries[source] = must(loader.Open(testenv.SharedLibrary(t, "recorder", source, "-w",
			fmt.Sprintf("-DHOOK=%#x", recorderHook()), fmt.Sprintf("-DQUIET=%p", &quiet))))(t)
	}
	r.root = &native{drivers: &drivers{system: libraries[source]}}
	r.Driver = must(r.root.ForPlatform(thePlatform))(t)
	// Resolving makes calls of its own, which the tests' handlers do not expect.
	for e := range numEntryPoints {
		r.Driver.(*native).function(e)
	}
	return r
}

// describe answers the calls that discovery makes. All others succeed.
func (d description) describe(e entryPoint, args []argument, functions *[numEntryPoints]uintptr) uintptr {
	answer := func(value []byte, size int) uintptr {
		room, to, needed := args[len(args)-3], args[len(args)-2], args[len(args)-1]
		if to.value != 0 {
			copy(to.bytes(int(room.value)*size), value)
		}
		needed.store(uint64(len(value) / size))
		return 0
	}
	switch e {
	case clGetPlatformIDs:
		return answer(bytesOf([]PlatformID{thePlatform}), int(wordSize))
	case clGetDeviceIDs:
		return answer(bytesOf([]DeviceID{1, 2, 3}[:len(d.devices)]), int(wordSize))
	case clGetPlatformInfo:
		texts := map[PlatformInfo]string{PlatformName: d.name, PlatformVersion: "OpenCL " + d.version + " ", PlatformExtensions: d.extensions}
		return answer([]byte(texts[PlatformInfo(args[1].value)]+"\x00"), 1)
	case clGetDeviceInfo:
		var names string
		var versions []NameVersion
		for name, version := range d.devices[args[0].value-1] {
			names += name + " "
			versions = append(versions, NameVersion{Version: version})
			copy(versions[len(versions)-1].Name[:], name)
		}
		if DeviceInfo(args[1].value) == DeviceExtensions {
			return answer([]byte(names+"\x00"), 1)
		} else if d.version < "3.0" {
			return status(clerrors.InvalidValue)
		}
		return answer(bytesOf(versions), 1)
	case clGetExtensionFunctionAddress, clGetExtensionFunctionAddressForPlatform:
		name := goString(args[len(args)-1].pointer())
		if i := slices.IndexFunc(entryPoints[:], func(info entryPointInfo) bool { return info.name == name }); i >= 0 {
			return functions[i]
		}
	}
	return 0
}

// status returns a code as a C function would.
func status(code clerrors.Code) uintptr { return uintptr(code) }

// callback calls the function that an entry point was given.
func (a argument) callback(args ...uintptr) { loader.Call(uintptr(a.value), args...) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return v
	}
}

func wantError(t testing.TB, err, target error, text string) {
	t.Helper()
	if !errors.Is(err, target) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v\nwant %v, saying %q", err, target, text)
	}
}
