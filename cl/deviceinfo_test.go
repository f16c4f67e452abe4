package cl_test

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
	clerrors "github.com/opencl/opencl/errors"
)

func firstDeviceOf(t *testing.T, fake *cltest.Driver) *cl.Device {
	t.Helper()
	devices, err := cl.Devices(cl.WithDriver(fake), cl.PlatformIndex(0), cl.Prefer("#0"))
	if err != nil {
		t.Fatal(err)
	}
	return devices[0]
}

func TestDeviceInfoNVIDIA(t *testing.T) {
	profile := cltest.TwinNVIDIA()
	info := firstDeviceOf(t, cltest.New(profile)).Info()
	want := &cl.NVIDIAInfo{
		ComputeCapability: cl.Version{Major: 6, Minor: 1}, Multiprocessors: 20, CUDACores: 2560,
		RegistersPerBlock: 65536, WarpSize: 32, Overlap: true,
	}
	if diff := cmp.Diff(want, info.NVIDIA); diff != "" || info.PCIAddress != "0000:01:00.0" {
		t.Errorf("at %q: %s", info.PCIAddress, diff)
	}

	profile.Devices[0].Info[api.DeviceComputeCapabilityMajorNV] = uint32(99)
	info = firstDeviceOf(t, cltest.New(profile)).Info()
	if info.NVIDIA.CUDACores != 0 || !slices.Contains(info.Gaps, "NVIDIA.CUDACores") {
		t.Errorf("an unknown architecture has %d cores, and the gaps are %v", info.NVIDIA.CUDACores, info.Gaps)
	}
}

func TestDeviceInfoGaps(t *testing.T) {
	profile := cltest.Default()
	profile.Devices[0].Info = map[api.DeviceInfo]any{
		api.DeviceMaxClockFrequency:         nil,
		api.DevicePreferredVectorWidthChar:  nil,
		api.DeviceMaxWorkItemSizes:          "odd size",
		api.DeviceMaxSamplers:               uint32(0), // an answer, not a gap
		api.DeviceErrorCorrectionSupport:    false,
		api.DeviceHalfFPConfig:              uint64(0),
		api.DevicePreferredVectorWidthShort: uint32(4),
	}
	info := firstDeviceOf(t, cltest.New(profile)).Info()
	want := []string{"UUID", "PCIAddress", "Clock", "MaxWorkItemSizes", "VectorWidths.Char"}
	if !slices.Equal(info.Gaps, want) || info.Clock != 0 || info.VectorWidths.Short != 4 || info.NVIDIA != nil {
		t.Errorf("want the gaps %v in %+v", want, info)
	}
}

func TestDeviceInfoByVersion(t *testing.T) {
	for _, version := range []string{"1.0", "1.2", "2.0", "3.0"} {
		info := firstDeviceOf(t, cltest.New(cltest.Platform{Version: version, Devices: []cltest.Device{{}}})).Info()
		if info.Version.String() != version || info.Pipes != (version == "2.0") ||
			slices.Contains(info.Gaps, "CVersion") != (version == "1.0") || slices.Contains(info.Gaps, "SVM") != (version < "2") {
			t.Errorf("OpenCL %s: %+v", version, info)
		}
	}
}

func TestDeviceInfoIsReadOnceAndCopied(t *testing.T) {
	fake := cltest.New(cltest.TwinNVIDIA())
	d := firstDeviceOf(t, fake)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			_ = d.Name()
			info := d.Info()
			info.Extensions[0], info.Gaps[0], info.MaxWorkItemSizes[0], info.NVIDIA.WarpSize = "", "", 0, 0
		})
	}
	wg.Wait()
	calls := fake.Count("")
	got := d.Info()
	if n := fake.Count("") - calls; n != 0 {
		t.Errorf("a second report made %d calls", n)
	}
	if diff := cmp.Diff(firstDeviceOf(t, fake).Info(), got); diff != "" {
		t.Error(diff)
	}
}

func expectQuery[T cl.QueryResult](t *testing.T, d *cl.Device, name api.DeviceInfo, want T) {
	t.Helper()
	if got, err := cl.Query[T](d, name); err != nil || !cmp.Equal(got, want) {
		t.Errorf("%v: got %v, %v; want %v", name, got, err, want)
	}
}

func TestQuery(t *testing.T) {
	profile := cltest.TwinNVIDIA()
	profile.Devices[0].Memory = 8 << 30
	fp64 := api.NameVersion{Version: api.MakeVersion(1, 0, 0)}
	copy(fp64.Name[:], "cl_khr_fp64")
	profile.Devices[0].Info[api.DeviceExtensionsWithVersion] = []api.NameVersion{fp64, fp64}
	d := firstDeviceOf(t, cltest.New(profile))

	expectQuery(t, d, api.DeviceVendorID, uint32(0x10de))
	expectQuery(t, d, api.DeviceVendorID, 0x10de)
	expectQuery(t, d, api.DeviceGlobalMemSize, int64(8<<30))
	expectQuery(t, d, api.DeviceAvailable, true)
	expectQuery(t, d, api.DeviceProfile, "FULL_PROFILE")
	expectQuery(t, d, api.DeviceProfile, []byte("FULL_PROFILE\x00"))
	expectQuery(t, d, api.DeviceExtensions, profile.Devices[0].Extensions)
	expectQuery(t, d, api.DeviceMaxWorkItemSizes, []int{1024, 1024, 64})
	expectQuery(t, d, api.DeviceTypeInfo, api.DeviceTypeGPU)
	expectQuery(t, d, api.DevicePlatform, d.Platform().Handle())
	expectQuery(t, d, api.DeviceExtensionsWithVersion, []api.NameVersion{fp64, fp64})
	if got, err := cl.Query[string](d.Platform(), api.PlatformVendor); got != profile.Vendor {
		t.Errorf("the platform's vendor: %q, %v", got, err)
	}

	_, narrow := cl.Query[uint32](d, api.DeviceGlobalMemSize)
	_, text := cl.Query[int](d, api.DeviceName)
	for err, want := range map[error]string{narrow: "does not fit uint32", text: "CL_DEVICE_NAME"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := cl.Query[int](d, 0x7777); !errors.Is(err, clerrors.InvalidValue) {
		t.Errorf("an unknown query gave %v", err)
	}
}

func TestNilDeviceAndPlatform(t *testing.T) {
	for _, d := range []*cl.Device{nil, {}} {
		p := d.Platform()
		devices, _ := p.Devices()
		if d.Name()+d.Info().Name+d.Blacklisted()+p.Name()+p.Info().Name != "" || d.Type() != 0 || d.HasExtension("") ||
			d.Handle() != 0 || d.Driver() != nil || p.Handle() != 0 || devices != nil {
			t.Errorf("%#v has properties", d)
		}
		if _, err := cl.Query[int](d, api.DeviceVendorID); !errors.Is(err, cl.ErrInvalid) {
			t.Errorf("a query gave %v", err)
		}
	}
}
