package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const root = "../.."

func TestCommittedFilesAreUpToDate(t *testing.T) {
	registry := os.Getenv("OPENCL_REGISTRY")
	if registry == "" {
		t.Skip("set OPENCL_REGISTRY to the path of cl.xml")
	}
	if !filepath.IsAbs(registry) {
		registry = filepath.Join(root, registry) // as .ci/run reads it
	}
	files, err := generate(registry)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(root, name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is missing or out of date: run go generate ./api", name)
		}
	}
	api, _ := filepath.Glob(root + "/api/z*.go")
	codes, _ := filepath.Glob(root + "/errors/z*.go")
	if len(api)+len(codes) != len(files) {
		t.Errorf("the generator writes %d files, and these are there: %v %v", len(files), api, codes)
	}
}

func TestTheRegistryIsPinned(t *testing.T) {
	other := filepath.Join(t.TempDir(), "cl.xml")
	if err := os.WriteFile(other, []byte("<registry/>"), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{other: "not the pinned " + registrySHA256, "": "-xml or OPENCL_REGISTRY"} {
		if _, err := generate(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", path, err, want)
		}
	}
	if page, err := os.ReadFile(root + "/docs/api.md"); err != nil || !bytes.Contains(page, []byte(registrySHA256)) {
		t.Errorf("docs/api.md does not give the hash (%v)", err)
	}
}

func TestCallsThatApplesArm64PacksAreRefused(t *testing.T) {
	for stack, refused := range map[string]bool{
		"cl_uint a":                       false,
		"cl_uint a, void* b, cl_uint c":   false,
		"cl_uint* a, cl_uint b":           false,
		"cl_uint a, size_t b":             false,
		"cl_uint a, cl_ulong b":           false,
		"cl_uint a, cl_int b":             true,
		"size_t a, cl_bool b, cl_uint c":  true,
		"cl_uint a, cl_bool b, cl_uint c": true,
	} {
		params := strings.ReplaceAll(strings.Repeat("cl_uint r, ", 8)+stack, ", ", "</param><param>")
		r, err := parseRegistry([]byte(`<registry><types><type>typedef cl_uint cl_bool;</type></types>
			<commands><command><proto>cl_int clFoo</proto><param>` + params + `</param></command></commands></registry>`))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := r.methods(); (err != nil) != refused || refused && !strings.Contains(err.Error(), "clFoo: on Apple's arm64") {
			t.Errorf("%s after eight registers: got %v", stack, err)
		}
	}
}

func TestNames(t *testing.T) {
	for c, want := range map[string]string{
		"cl_mem_flags":                "MemFlags",
		"CL_DEVICE_TYPE_GPU":          "DeviceTypeGPU",
		"CL_MEM_OBJECT_IMAGE2D":       "MemObjectImage2D",
		"CL_UNORM_INT_101010_2":       "UnormInt101010_2",
		"CL_MEM_EXT_HOST_PTR_QCOM":    "MemExtHostPtrQCOM",
		"CL_DEVICE_PARENT_DEVICE_EXT": "DeviceParentDeviceEXT",
		"CL_M_PI":                     "MathPi",
	} {
		if got := exported(c); got != want {
			t.Errorf("%s is %s, want %s", c, got, want)
		}
	}
}
