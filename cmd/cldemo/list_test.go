package main

import (
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cltest"
	clerrors "github.com/opencl/opencl/errors"
)

func threePlatforms() *cltest.Driver {
	return cltest.New(cltest.Apple(), cltest.Platform{Name: "Empty", Vendor: "Nobody"}, cltest.TwinNVIDIA())
}

func TestList(t *testing.T) {
	const want = `Platform 0: Apple (Apple, OpenCL 1.2)
  -   Apple M1  CPU, OpenCL 1.2, 8 compute units, 1 GiB  (blacklisted: Apple's CPU driver is unreliable)
  #0  Apple M1  GPU, OpenCL 1.2, 8 compute units, 1 GiB
Platform 1: Empty (Nobody, OpenCL 3.0)
  no devices
Platform 2: NVIDIA CUDA (NVIDIA Corporation, OpenCL 3.0)
  #1  NVIDIA GeForce GTX 1080  GPU, OpenCL 3.0, 20 compute units, 1 GiB  (default)
  #2  NVIDIA GeForce GTX 1080  GPU, OpenCL 3.0, 20 compute units, 1 GiB
`
	if o := cldemo(t, threePlatforms(), "list").expect(t, exitPass); o.stdout != want || o.stderr != "" {
		t.Errorf("got:\n%s%s", o.stdout, o.stderr)
	}
}

func TestListFollowsTheFlags(t *testing.T) {
	for args, want := range map[string]string{
		"-json list":                  "- #0 #1* #2",
		"list -json -device #2":       "- #0 #1 #2*",
		"-device apple list -json":    "- #0* #1 #2",
		"-type cpu list -json":        "#0* - - -",
		"-platform nv*da list --json": "#0* #1",
	} {
		var inv inventory
		cldemo(t, threePlatforms(), strings.Fields(args)...).expect(t, exitPass).decode(t, &inv)
		var got []string
		for _, p := range inv.Platforms {
			for _, d := range p.Devices {
				got = append(got, d.number()+map[bool]string{true: "*"}[d.Default])
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", args, got, want)
		}
	}
}

func TestListShowsAFailingPlatform(t *testing.T) {
	fake := threePlatforms()
	fake.FailNth("clGetDeviceIDs", 1, clerrors.OutOfHostMemory)
	cldemo(t, fake, "list").expect(t, exitPass, "CL_OUT_OF_HOST_MEMORY", "GTX 1080")
}

func TestUnavailable(t *testing.T) {
	for _, command := range [][]string{nil, {"list"}, {"info"}} {
		with := func(args ...string) []string { return append(args, command...) }
		cldemo(t, nil, with("-library", filepath.Join(t.TempDir(), "absent"))...).expect(t, exitUnavailable, "absent", "cldemo doctor")
		cldemo(t, cltest.New(cltest.Platform{Name: "Empty"}), with()...).expect(t, exitUnavailable, "Empty has no device")
		cldemo(t, threePlatforms(), with("-device", "radeon")...).expect(t, exitUnavailable, `does not contain "radeon"`)
	}
}

func reportedCard() *cltest.Driver {
	p := cltest.TwinNVIDIA()
	p.Devices[1].Name = `GTX "<twin>"`
	p.Devices[1].Memory = 3 << 29
	p.Devices[1].Info[api.DeviceMaxSamplers] = nil
	return cltest.New(cltest.Apple(), p)
}

func TestInfoText(t *testing.T) {
	o := cldemo(t, reportedCard(), "info", "-device", "twin").expect(t, exitPass, "Platform 1\n", "Device #2\n")
	for label, value := range map[string]string{
		"Global memory": "1.5 GiB", "Clock": "1000 MHz", "OpenCL C version": "1.2", "Max work item sizes": "1024 x 1024 x 64",
		"Queue properties": "out of order, profiling", "SVM": "coarse grain buffer", "Local memory type": "local", "ECC": "no",
		"Max image 2D width": "16384 pixels", "Max samplers": "-", "IL": "none", "CUDA cores": "2560", "PCI address": "0000:02:00.0",
		"Extensions": "cl_khr_fp64 cl_khr_pci_bus_info cl_nv_device_attribute_query",
	} {
		if !regexp.MustCompile(fmt.Sprintf(`(?m)^ +%s +%s$`, label, value)).MatchString(o.stdout) {
			t.Errorf("no line has %s and %s:\n%s", label, value, o.stdout)
		}
	}
}

func TestInfoJSON(t *testing.T) {
	var report struct {
		Platforms []struct{ Devices []map[string]any }
	}
	cldemo(t, reportedCard(), "info", "-json").expect(t, exitPass).decode(t, &report)
	if len(report.Platforms) != 2 || len(report.Platforms[0].Devices) != 1 || len(report.Platforms[1].Devices) != 2 {
		t.Fatalf("got %+v", report)
	}
	card := report.Platforms[1].Devices[1]
	for key, want := range map[string]any{
		"index": 2.0, "name": `GTX "<twin>"`, "type": "GPU", "version": "3.0", "global_memory": float64(3 << 29), "ecc": false,
		"svm": []any{"CL_DEVICE_SVM_COARSE_GRAIN_BUFFER"}, "max_samplers": nil,
	} {
		if got, present := card[key]; !reflect.DeepEqual(got, want) || present != (want != nil) {
			t.Errorf("%s is %v, want %v", key, got, want)
		}
	}
	if nvidia, _ := card["nvidia"].(map[string]any); nvidia["compute_capability"] != "6.1" {
		t.Errorf("nvidia is %v", card["nvidia"])
	}
}

func TestByteSize(t *testing.T) {
	for n, want := range map[int64]string{0: "0 B", 1023: "1023 B", 48 << 10: "48 KiB", 150_109_880_320: "139.8 GiB", 1 << 62: "4 EiB"} {
		if got := byteSize(n); got != want {
			t.Errorf("%d is %q, want %q", n, got, want)
		}
	}
}
