package api

import (
	"errors"
	"slices"
	"strings"
	"testing"

	clerrors "github.com/opencl/opencl/errors"
)

// try calls every entry point and returns each one's error.
func try(d Driver) map[entryPoint]error {
	errs := map[entryPoint]error{}
	for _, c := range trials(d) {
		results := c.method.Call(c.in)
		errs[c.entry], _ = results[len(results)-1].Interface().(error)
	}
	return errs
}

// wantOnly checks that the entry points that offered accepts work, and that all others are unsupported.
func wantOnly(t *testing.T, r *recorder, offered func(entryPointInfo) bool) map[entryPoint]error {
	t.Helper()
	quiet = true
	errs := try(r.Driver)
	for e, err := range errs {
		if info := entryPoints[e]; !offered(info) {
			wantError(t, err, errors.ErrUnsupported, info.name+": ")
		} else if err != nil {
			t.Error(err)
		}
	}
	return errs
}

func coreUpTo(major, minor int) func(entryPointInfo) bool {
	return func(info entryPointInfo) bool {
		return info.extension == "" && info.since.version() <= MakeVersion(major, minor, 0)
	}
}

// The library exports everything, as an ICD loader does whatever its drivers have.
func TestCallsNewerThanThePlatform(t *testing.T) {
	r := newRecorder(t, description{name: "Old", version: "1.1", extensions: "cl_khr_il_program"})
	errs := wantOnly(t, r, func(info entryPointInfo) bool {
		return coreUpTo(1, 1)(info) || info.extension == "cl_khr_il_program" || info.extension == "cl_loader_info"
	})
	wantError(t, errs[clCreateImage], errors.ErrUnsupported, `needs OpenCL 1.2, and the platform "Old" has 1.1`)
	wantError(t, errs[clTerminateContextKHR], errors.ErrUnsupported, "lacks the extension cl_khr_terminate_context")
}

// Apple's framework has no ICD tables. It exports all of OpenCL 1.2 and, less
// one, the functions of the extensions here, which only its devices list.
func TestALibraryLikeApples(t *testing.T) {
	exported := func(info entryPointInfo) bool {
		return coreUpTo(1, 2)(info) || strings.HasPrefix(info.extension, "cl_APPLE_") ||
			strings.HasPrefix(info.extension, "cl_khr_gl_") && info.name != "clGetGLContextInfoKHR"
	}
	r := newRecorder(t, description{name: "Apple", version: "1.2", has: exported, exportsAll: true, devices: []map[string]Version{
		{"cl_APPLE_SetMemObjectDestructor": 0, "cl_APPLE_ContextLoggingFunctions": 0},
		{"cl_APPLE_gl_sharing": 0, "cl_khr_gl_event": 0},
	}})
	errs := wantOnly(t, r, exported)
	wantError(t, errs[clGetGLContextInfoKHR], errors.ErrUnsupported, "does not implement it")
}

func TestMissingSymbolsAndOldRevisions(t *testing.T) {
	const buffers = "cl_khr_command_buffer"
	missing := []string{"clCreatePipe", "clRetainCommandBufferKHR", "clGetICDLoaderInfoOCLICD"}
	r := newRecorder(t, description{
		name: "Partial", version: "3.1",
		has:     func(info entryPointInfo) bool { return !slices.Contains(missing, info.name) },
		devices: []map[string]Version{{buffers: MakeVersion(1, 0, 0)}, {buffers: MakeVersion(0, 9, 4)}},
	})
	errs := wantOnly(t, r, func(info entryPointInfo) bool {
		// Revision 0.9.5 gave properties to the commands. A launch always had them.
		changed := strings.HasPrefix(info.name, "clCommand") && info.name != "clCommandNDRangeKernelKHR"
		return r.has(info) && (info.extension == "" || info.extension == buffers && !changed)
	})
	wantError(t, errs[clCreatePipe], errors.ErrUnsupported, `"Partial" does not implement it`)
	wantError(t, errs[clCommandCopyBufferKHR], errors.ErrUnsupported, "0.9.4, and the call has other parameters before 0.9.5")
}

func TestTheRootDriver(t *testing.T) {
	r := newRecorder(t, everything())
	if got := must(List(r.root.GetPlatformIDs))(t); !slices.Equal(got, []PlatformID{thePlatform}) {
		t.Errorf("the platforms are %#x", got)
	}
	if again := must(r.root.ForPlatform(thePlatform))(t); again != r.Driver {
		t.Error("a platform has two Drivers")
	}
	_, err := r.root.ForPlatform(1)
	wantError(t, err, clerrors.InvalidPlatform, "0x1")
	_, err = r.GetPlatformInfo(1, PlatformName, nil)
	wantError(t, err, clerrors.InvalidPlatform, "clGetPlatformInfo")

	quiet = true
	for e, err := range try(r.root) {
		if !slices.Contains(prototypes[e].params, "cl_platform_id platform") {
			wantError(t, err, errors.ErrUnsupported, "call ForPlatform")
		} else if err != nil {
			t.Error(err)
		}
	}
}

func TestOpenOfAMissingLibrary(t *testing.T) {
	if d, err := Open("no-such-library"); d != nil || !errors.Is(err, clerrors.ErrUnavailable) {
		t.Errorf("got %v, %v", d, err)
	}
}

func TestUnsupported(t *testing.T) {
	for e, err := range try(Unsupported{}) {
		wantError(t, err, errors.ErrUnsupported, entryPoints[e].name+": ")
	}
	_, err := Unsupported{}.ForPlatform(1)
	wantError(t, err, errors.ErrUnsupported, "ForPlatform")
}
