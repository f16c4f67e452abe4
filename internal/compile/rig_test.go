package compile_test

import (
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
	"github.com/opencl/opencl/internal/compile"
	"github.com/opencl/opencl/internal/testcl"
)

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return v
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

func errOf[T any](_ T, err error) error { return err }

func wantError(t testing.TB, err, target error, parts ...string) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Errorf("got the error %v, want one that matches %v", err, target)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the error %q lacks %q", err, part)
		}
	}
}

// openFake opens a fake that must have seen no leak when the test ends.
func openFake(t testing.TB, platform cltest.Platform, opts ...cl.Option) (*cl.Context, *cltest.Driver) {
	fake := cltest.New(platform)
	t.Cleanup(func() { check(t, fake.Check()) })
	return testcl.Open(t, append(opts, cl.WithDriver(fake))...), fake
}

// targetOf is for the tests that go below package cl.
func targetOf(c *cl.Context) compile.Target {
	d := c.Device()
	return compile.Target{
		Driver: c.Driver(), Context: c.Handle(), Platform: d.Platform().Name(), Logger: slog.New(slog.DiscardHandler),
		Devices: []compile.Device{{Handle: d.Handle(), Name: d.Name()}}, ArgInfo: d.Info().Version.AtLeast(1, 2),
	}
}

func writeFiles(t testing.TB, dir string, files map[string]string) {
	for name, text := range files {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, []byte(text), 0o600))
	}
}

// inChild runs the test again in a process of its own, with more variables, and
// returns what that printed to standard error. In the child it reports true.
func inChild(t *testing.T, variables ...string) (stderr string, isChild bool) {
	const marker = "OPENCL_TEST_CHILD"
	if os.Getenv(marker) != "" {
		return "", true
	}
	if testing.Short() {
		t.Skip("starts a process")
	}
	testcl.Open(t)
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	var errs strings.Builder
	cmd.Env, cmd.Stderr = append(append(os.Environ(), marker+"=1"), variables...), &errs
	if out, err := cmd.Output(); err != nil {
		t.Fatalf("%v\n%s%s", err, out, &errs)
	}
	return errs.String(), false
}

// binaryOf returns the binary of a program that has one device.
func binaryOf(t testing.TB, drv api.Driver, p api.Program) []byte {
	binary := make([]byte, must(api.Info[int](func(out []byte) (int, error) { return drv.GetProgramInfo(p, api.ProgramBinarySizes, out) }))(t))
	start := &binary[0]
	check(t, errOf(drv.GetProgramInfo(p, api.ProgramBinaries, unsafe.Slice((*byte)(unsafe.Pointer(&start)), unsafe.Sizeof(start)))))
	return binary
}
