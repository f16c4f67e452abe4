package loader_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/testenv"
	"github.com/opencl/opencl/loader"
)

func TestOpenOfAMissingLibrary(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gone")
	_, err := loader.Open(path)
	if !errors.Is(err, clerrors.ErrUnavailable) {
		t.Fatalf("got %v, want ErrUnavailable", err)
	}
	if errors.Is(err, clerrors.ErrNoLibrary) != strings.Contains(err.Error(), path) {
		t.Errorf("only a build that can load libraries names the file, but got: %v", err)
	}
}

// Like Apple's, this library is no ICD loader and its handle is no pointer.
const plainLibrary = `
#include <stdint.h>
#ifdef _WIN32
#define EXPORT __declspec(dllexport) __stdcall
#else
#define EXPORT
#endif
int EXPORT clGetPlatformIDs(unsigned n, uintptr_t *out, unsigned *count) {
	if (out) *out = 0x7fff0000;
	if (count) *count = 1;
	return 0;
}
intptr_t EXPORT clFlush(intptr_t a, intptr_t b) { return a - b; }
intptr_t EXPORT clFinish(intptr_t (*callback)(intptr_t)) { return callback(20) + 1; }
`

func TestCallAndCallback(t *testing.T) {
	system, err := loader.Open(testenv.SharedLibrary(t, "plain", plainLibrary))
	if errors.Is(err, clerrors.ErrUnavailable) && !errors.Is(err, clerrors.ErrNoLibrary) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	platforms, err := system.Platforms()
	if err != nil || len(platforms) != 1 || platforms[0].ID != 0x7fff0000 {
		t.Fatalf("got %v, %v", platforms, err)
	}
	p := platforms[0]
	if p.Symbol("clCreateSubDevices", 93) != 0 {
		t.Error("found a function that the library lacks")
	}
	subtract, args := p.Symbol("clFlush", 46), []uintptr{50, 8}
	if got := loader.Call(subtract, args...); got != 42 {
		t.Errorf("50 - 8 = %d", got)
	}
	if n := testing.AllocsPerRun(100, func() { loader.Call(subtract, args...) }); n != 0 {
		t.Errorf("Call allocates %v times", n)
	}
	double := loader.NewCallback(func(n uintptr) uintptr { return 2 * n })
	if got := loader.Call(p.Symbol("clFinish", 47), double); got != 41 {
		t.Errorf("2*20 + 1 = %d", got)
	}
}
