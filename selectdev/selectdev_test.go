package selectdev_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/selectdev"
)

type (
	criteria = selectdev.Criteria
	version  = selectdev.Version
)

const cpu, gpu = selectdev.CPU, selectdev.GPU

var (
	apple  = selectdev.Platform{Index: 0, Name: "Apple", Vendor: "Apple"}
	intel  = selectdev.Platform{Index: 1, Name: "Intel(R) OpenCL Graphics", Vendor: "Intel(R) Corporation"}
	nvidia = selectdev.Platform{Index: 2, Name: "NVIDIA CUDA", Vendor: "NVIDIA Corporation"}
	amd    = selectdev.Platform{Index: 3, Name: "AMD Accelerated Parallel Processing", Vendor: "Advanced Micro Devices, Inc."}
	other  = selectdev.Platform{Index: 4, Name: "Oclgrind"}

	machine = []selectdev.Device{
		0: {Name: "Apple M1", Platform: apple, Type: cpu},
		1: {Name: "Apple M1", Platform: apple, Type: gpu, Version: version{Major: 1, Minor: 2}},
		2: {Name: "Core(TM) i7 CPU      920", Platform: intel, Type: cpu, FP64: true, Version: version{Major: 2, Minor: 1}},
		3: {Name: "  Intel(R) Iris(R) Xe \x00\x00", Platform: intel, Type: gpu, Extensions: []string{"cl_khr_fp16"}},
		4: {Name: "FPGA", Platform: intel, Type: selectdev.Accelerator},
		5: {Name: "GeForce GTX 1080", Platform: nvidia, Type: gpu, Discrete: true, FP64: true, Version: version{Major: 3}},
		6: {Name: "GeForce GTX 1080", Platform: nvidia, Type: gpu, Discrete: true, FP64: true, Version: version{Major: 3}},
		7: {Name: "gfx90a", Platform: amd, Type: gpu, Discrete: true, Version: version{Major: 2}},
		8: {Name: "Simulator", Platform: other, Type: cpu | gpu | selectdev.Accelerator},
	}
)

func choose(t *testing.T, preference string, c criteria) ([]int, error) {
	t.Helper()
	var err error
	if c.Device, err = selectdev.Parse(preference); err != nil {
		t.Fatal(err)
	}
	return c.Choose(machine)
}

func TestChoose(t *testing.T) {
	for _, tc := range []struct {
		preference string
		criteria   criteria
		want       []int
	}{
		{"", criteria{}, []int{5, 6, 7, 1, 3, 4, 2, 8}},
		{"GTX", criteria{}, []int{5, 6}},
		{"#1 GTX", criteria{}, []int{6}},
		{"\ufeff #1\tgtx \r\n", criteria{}, []int{6}},
		{"#1GTX", criteria{}, []int{6}},
		{"#1", criteria{}, []int{2}},
		{"90", criteria{}, []int{7}},
		{"iris", criteria{}, []int{3}},
		{"cpu 920", criteria{}, []int{2}},
		{"#0 apple m1", criteria{}, []int{1}},
		{"apple m1", criteria{Type: cpu}, []int{0}},
		{"apple m1", criteria{AllowBlacklisted: true}, []int{1, 0}},
		{"#0", criteria{AllowBlacklisted: true}, []int{0}},
		{"#1", criteria{Type: gpu}, []int{3}},
		{"", criteria{Type: selectdev.Accelerator}, []int{4, 8}},
		{"", criteria{Platform: "cuda"}, []int{5, 6}},
		{"", criteria{Platform: "micro devices"}, []int{7}},
		{"", criteria{Platform: "a*"}, []int{7, 1}},
		{"", criteria{Platform: "*intel*graphics"}, []int{3, 4, 2}},
		{"", criteria{Platform: "*", PlatformIndex: &apple.Index}, []int{1}},
		{"", criteria{FP64: true}, []int{5, 6, 2}},
		{"", criteria{Extensions: []string{"cl_khr_fp16"}}, []int{3}},
		{"", criteria{Version: version{Major: 2, Minor: 1}}, []int{5, 6, 2}},
		{"", criteria{Vendor: "AMD"}, []int{7, 5, 6, 1, 3, 4, 2, 8}},
		{"", criteria{Vendor: "nobody"}, []int{5, 6, 7, 1, 3, 4, 2, 8}},
		{"#0", criteria{Vendor: "AMD"}, []int{1}},
	} {
		if got, err := choose(t, tc.preference, tc.criteria); !slices.Equal(got, tc.want) {
			t.Errorf("%q with %+v: got %v, %v; want %v", tc.preference, tc.criteria, got, err, tc.want)
		}
	}
}

func TestNoMatchExplainsEveryDevice(t *testing.T) {
	for _, tc := range []struct {
		preference string
		criteria   criteria
		want       string
	}{
		{"#2 GTX", criteria{}, "GeForce GTX 1080 (GPU, NVIDIA CUDA): it is match #1, not #2"},
		{"radeon", criteria{}, `Intel(R) Iris(R) Xe (GPU, Intel(R) OpenCL Graphics): its name does not contain "radeon"`},
		{"#1 apple", criteria{}, "Apple M1 (CPU, Apple): blacklisted"},
		{"gfx", criteria{Type: cpu}, "its type is not CPU"},
		{"gfx", criteria{FP64: true}, "lacks fp64"},
		{"", criteria{Extensions: []string{"cl_khr_fp1"}}, "lacks cl_khr_fp1"},
		{"", criteria{Version: version{Major: 3, Minor: 1}}, "has OpenCL 3.0, and 3.1 is required"},
		{"", criteria{Platform: "apple*e"}, `does not match "apple*e"`},
		{"gfx", criteria{PlatformIndex: &nvidia.Index}, "index is 3, not 2"},
	} {
		_, err := choose(t, tc.preference, tc.criteria)
		if !errors.Is(err, clerrors.ErrNoDevice) || !strings.Contains(err.Error(), tc.want) ||
			strings.Count(err.Error(), "\n") != len(machine) {
			t.Errorf("want a line a device and %q, got %v", tc.want, err)
		}
	}
	if _, err := (criteria{}).Choose(nil); !errors.Is(err, clerrors.ErrNoDevice) {
		t.Errorf("with no devices: %v", err)
	}
}

func TestBadPreferences(t *testing.T) {
	for text, want := range map[string]string{
		"#": "number from 0", "#-1": "number from 0", "#+1": "number from 0", "# 1": "number from 0",
		"#GTX": "number from 0", "#99999999999999999999": "too large",
	} {
		if _, err := selectdev.Parse(text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), text) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestTypeAndVersionAsText(t *testing.T) {
	for text, want := range map[string]selectdev.Type{"gpu": gpu, "CPU | gpu": cpu | gpu, "any": 0, "custom": selectdev.Custom} {
		var got, again selectdev.Type
		if err := errors.Join(got.UnmarshalText([]byte(text)), again.UnmarshalText([]byte(got.String()))); err != nil || got != want || again != want {
			t.Errorf("%q: got %v, then %v, and %v", text, got, again, err)
		}
	}
	if err := new(selectdev.Type).UnmarshalText([]byte("tpu")); err == nil || !strings.Contains(err.Error(), "tpu") {
		t.Errorf("an unknown type gave %v", err)
	}
	var v version
	if err := v.UnmarshalText([]byte("2.1")); err != nil || v.String() != "2.1" || v.UnmarshalText([]byte("new")) == nil {
		t.Errorf("got %v, %v", v, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"", "#1 GTX", "#", "#-1", "#99999999999999999999", "90", " \x00#007#1", "\xff*"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := selectdev.Parse(text)
		if err != nil {
			if !strings.Contains(text, "#") {
				t.Fatalf("plain text was refused: %v", err)
			}
			return
		}
		if again, err := selectdev.Parse(p.String()); again != p || p.Index < 0 {
			t.Fatalf("%q gave %+v, whose text gave %+v, %v", text, p, again, err)
		}
		chosen, err := criteria{Device: p, Vendor: text}.Choose(machine)
		if (err == nil) != (len(chosen) > 0) || p.Indexed && len(chosen) > 1 || slices.Contains(chosen, 0) {
			t.Fatalf("%q chose %v, %v", text, chosen, err)
		}
	})
}

func TestVendorsDriversBeatWindowsLayer(t *testing.T) {
	layer := selectdev.Platform{Name: "OpenCLOn12", Vendor: "Microsoft"}
	got, err := criteria{}.Choose([]selectdev.Device{
		{Name: "GeForce GTX 1080", Platform: layer, Type: gpu, Discrete: true},
		machine[2], machine[3], machine[5],
	})
	if want := []int{3, 2, 0, 1}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
