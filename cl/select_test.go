package cl_test

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
	clerrors "github.com/opencl/opencl/errors"
)

// mixedMachine lists its slowest devices first, and ignores the user's variables.
func mixedMachine(t *testing.T) *cltest.Driver {
	t.Setenv("OPENCL_DEVICE", "")
	t.Setenv("OPENCL_PLATFORM", "")
	twins := cltest.TwinNVIDIA()
	twins.Devices[0].Name, twins.Devices[1].Name = "GTX A", "GTX B"
	intel := cltest.Platform{Name: "Intel(R) OpenCL", Vendor: "Intel", Version: "2.1", Devices: []cltest.Device{
		{Name: "Xeon", Type: api.DeviceTypeCPU | api.DeviceTypeDefault, UnifiedMemory: true},
		{Name: "  Iris \x00\x00", UnifiedMemory: true, Extensions: []string{"cl_khr_fp16"}},
	}}
	return cltest.New(cltest.Apple(), cltest.Platform{Name: "Empty"}, intel, twins)
}

func expectDevices(t *testing.T, want string, opts ...cl.Option) {
	t.Helper()
	devices, err := cl.Devices(opts...)
	var names []string
	for _, d := range devices {
		names = append(names, d.Name())
	}
	if got := strings.Join(names, ", "); got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestSelectOptions(t *testing.T) {
	fake := cl.WithDriver(mixedMachine(t))
	for want, option := range map[string]cl.Option{
		"GTX A, GTX B, Apple M1, Iris, Xeon":           nil,
		"GTX A, GTX B, Apple M1, Iris, Apple M1, Xeon": cl.AllowBlacklisted(),
		"Iris, Xeon, GTX A, GTX B, Apple M1":           cl.PreferVendor("intel"),
		"GTX A, GTX B, Iris, Xeon":                     cl.HavingVersion(2, 0),
		"GTX A, GTX B":                                 cl.HavingFP64(),
		"GTX B":                                        cl.Prefer("#1 gtx"),
		"Xeon":                                         cl.Prefer("#1"),
		"Iris":                                         cl.HavingExtensions("cl_khr_fp16"),
		"Iris, Xeon":                                   cl.PreferPlatform("intel*cl"),
		"Apple M1":                                     cl.PlatformIndex(0),
		"Apple M1, Xeon":                               cl.OfType(cl.CPU),
	} {
		expectDevices(t, want, fake, option)
	}
}

func TestSelectByEnvironment(t *testing.T) {
	fake := cl.WithDriver(mixedMachine(t))
	t.Setenv("OPENCL_PLATFORM", "nvidia")
	t.Setenv("OPENCL_DEVICE", "#1\r\n")
	expectDevices(t, "GTX B", fake)
	expectDevices(t, "GTX B", fake, cl.Prefer(""), cl.PreferPlatform(""))
	expectDevices(t, "GTX A", fake, cl.Prefer("#0"))
	expectDevices(t, "Iris", fake, cl.PreferPlatform("intel"))
	expectDevices(t, "Iris", fake, cl.PlatformIndex(2))

	t.Setenv("OPENCL_DEVICE", "#-1")
	_, err := cl.Open(fake)
	if !errors.Is(err, cl.ErrInvalid) || errors.Is(err, cl.ErrUnavailable) || !strings.Contains(err.Error(), "OPENCL_DEVICE") {
		t.Errorf("a malformed variable gave %v", err)
	}
}

func TestSelectNoMatchListsEverything(t *testing.T) {
	_, err := cl.Open(cl.WithDriver(mixedMachine(t)), cl.Prefer("radeon"))
	if !errors.Is(err, cl.ErrNoDevice) || !errors.Is(err, cl.ErrUnavailable) {
		t.Fatalf("got %v", err)
	}
	for _, want := range []string{"Apple M1 (CPU", "Apple M1 (GPU", "Xeon (CPU,", "Iris", "GTX A", "GTX B", `"radeon"`, "Empty has no device"} {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("the error lacks %q: %v", want, err)
		}
	}
}

func TestSelectPastAFailingPlatform(t *testing.T) {
	fake := mixedMachine(t)
	fake.FailNth("clGetDeviceIDs", 1, clerrors.OutOfHostMemory)
	expectDevices(t, "GTX A, GTX B, Iris, Xeon", cl.WithDriver(fake))

	fake.FailNth("clGetDeviceIDs", 1, clerrors.OutOfHostMemory)
	platforms, err := cl.Platforms(cl.WithDriver(fake))
	if len(platforms) != 4 {
		t.Fatalf("got %v, %v", platforms, err)
	}
	if _, err := platforms[0].Devices(); !errors.Is(err, cl.ErrOutOfHostMemory) || !strings.Contains(err.Error(), "Apple") {
		t.Errorf("the failing platform gave %v", err)
	}
	if devices, err := platforms[1].Devices(); devices != nil || err != nil {
		t.Errorf("the empty platform gave %v, %v", devices, err)
	}
}

func TestSelectThreeKindsOfUnavailable(t *testing.T) {
	noDriver := mixedMachine(t)
	noDriver.Fail("clGetPlatformIDs", clerrors.PlatformNotFoundKHR)
	causes := []error{cl.ErrNoDriver, cl.ErrNoDevice, cl.ErrNoLibrary}
	for i, option := range []cl.Option{
		cl.WithDriver(noDriver),
		cl.WithDriver(cltest.New(cltest.Platform{Name: "Empty"})),
		cl.WithLibrary(filepath.Join(t.TempDir(), "absent")),
	} {
		_, err := cl.Devices(option)
		if got := slices.IndexFunc(causes, func(cause error) bool { return errors.Is(err, cause) }); got != i || !errors.Is(err, cl.ErrUnavailable) {
			t.Errorf("got %v, want %v", err, causes[i])
		}
	}
}

func TestPlatformsFilter(t *testing.T) {
	fake := cl.WithDriver(mixedMachine(t))
	platforms, err := cl.Platforms(fake, cl.PreferPlatform("corporation"), cl.Prefer("ignored"))
	if len(platforms) != 1 {
		t.Fatalf("got %v, %v", platforms, err)
	}
	if i := platforms[0].Info(); i.Index != 3 || i.Name != "NVIDIA CUDA" || i.Version != (cl.Version{Major: 3}) || i.Profile != "FULL_PROFILE" {
		t.Errorf("got %+v", i)
	}
	if _, err := cl.Platforms(fake, cl.PlatformIndex(4)); !errors.Is(err, cl.ErrNoDevice) || !strings.Contains(err.Error(), "index is 3, not 4") {
		t.Errorf("an index out of range gave %v", err)
	}
}
