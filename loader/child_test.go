//go:build !noopencl && !android && !ios && (darwin || (linux && (386 || amd64 || arm || arm64)))

package loader_test

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/opencl/opencl/internal/testenv"
	"github.com/opencl/opencl/loader"
)

// Libraries and signal handlers last as long as a process, so most tests here
// run their own binary again.

func inChild() bool { return os.Getenv("LOADER_TEST_CHILD") != "" }

// runChild runs one test in a new process, in dir and with env added, and returns its output.
func runChild(t *testing.T, test, dir string, env ...string) string {
	t.Helper()
	self, err := os.Executable()
	if err != nil || os.Getenv("OPENCL_TEST_EXEC") != "" {
		self = os.Args[0]
	}
	args := []string{self, "-test.run=^" + test + "$", "-test.timeout=5m"}
	if wrapper := os.Getenv("OPENCL_TEST_EXEC"); wrapper != "" {
		args = append([]string{wrapper}, args...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(append(os.Environ(), "LOADER_TEST_CHILD=1", "GORACE=atexit_sleep_ms=0"), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("child: %v\n%s", err, out)
	}
	return string(out)
}

// compile builds a library from a file in testdata/drivers.
func compile(t *testing.T, file string, flags ...string) string {
	t.Helper()
	source, err := os.ReadFile("../testdata/drivers/" + file + ".c")
	if err != nil {
		t.Fatal(err)
	}
	return testenv.SharedLibrary(t, file, string(source), flags...)
}

// call calls one of the platform's entry points. Arguments are words, 64-bit
// bitfields, or pointers.
func call(p *loader.Platform, name string, slot int, args ...any) uintptr {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	var words []uintptr
	for _, arg := range args {
		switch v := arg.(type) {
		case int:
			words = append(words, uintptr(v))
		case uintptr:
			words = append(words, v)
		case unsafe.Pointer:
			pinner.Pin(v)
			words = append(words, uintptr(v))
		case uint64:
			if runtime.GOARCH == "arm" && len(words)%2 == 1 {
				words = append(words, 0)
			}
			if words = append(words, uintptr(v)); unsafe.Sizeof(words[0]) == 4 {
				words = append(words, uintptr(v>>32))
			}
		}
	}
	return loader.Call(p.Symbol(name, slot), words...)
}

func nameOf(p *loader.Platform) string {
	const platformName = 0x0902
	name := make([]byte, 256)
	call(p, "clGetPlatformInfo", 1, p.ID, platformName, len(name), unsafe.Pointer(&name[0]), 0)
	return strings.TrimRight(string(name), "\x00")
}

func platformsOf(path string) ([]*loader.Platform, error) {
	system, err := loader.Open(path)
	if err != nil {
		return nil, err
	}
	return system.Platforms()
}
