package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
)

// TestMain lets the test binary stand in for cldemo in child processes.
func TestMain(m *testing.M) {
	const asChild = "CLDEMO_TEST_CHILD"
	if os.Getenv(asChild) != "" {
		main()
	}
	os.Exit(func() int {
		cache, err := os.MkdirTemp("", "cldemo-test")
		if err != nil {
			panic(err)
		}
		defer func() { _ = os.RemoveAll(cache) }()
		if err := errors.Join(os.Setenv(asChild, "1"), os.Setenv("OPENCL_CACHE_DIR", cache)); err != nil {
			panic(err)
		}
		return m.Run()
	}())
}

// An outcome is what a run of the program left behind.
type outcome struct {
	status         int
	stdout, stderr string
}

// cldemo runs the program in this process, on driver or, if that is nil, on the
// machine's own OpenCL.
func cldemo(t *testing.T, driver api.Driver, args ...string) outcome {
	t.Helper()
	if driver != nil { // the variables are meant for real devices
		t.Setenv("OPENCL_DEVICE", "")
		t.Setenv("OPENCL_PLATFORM", "")
	}
	var stdout, stderr bytes.Buffer
	a := &app{stdout: &stdout, stderr: &stderr, base: []cl.Option{cl.WithDriver(driver)}}
	return outcome{a.main(args), stdout.String(), stderr.String()}
}

// expect checks the exit status, and that each text is on one of the streams.
func (o outcome) expect(t *testing.T, status int, texts ...string) outcome {
	t.Helper()
	if o.status != status {
		t.Fatalf("exit status %d, want %d:\n%s%s", o.status, status, o.stdout, o.stderr)
	}
	for _, text := range texts {
		if !strings.Contains(o.stdout+o.stderr, text) {
			t.Errorf("the output lacks %q:\n%s%s", text, o.stdout, o.stderr)
		}
	}
	return o
}

// decode reads standard output as one JSON value.
func (o outcome) decode(t *testing.T, v any) {
	t.Helper()
	if err := json.Unmarshal([]byte(o.stdout), v); err != nil {
		t.Fatalf("%v in:\n%s", err, o.stdout)
	}
}

func TestUsage(t *testing.T) {
	for want, args := range map[string][]string{
		`unknown command "lst"`:     {"lst"},
		"not defined: -x":           {"list", "-x"},
		"takes no operands":         {"info", "gpu"},
		"must be followed by":       {"-device", "#"},
		`unknown device type "tpu"`: {"list", "-type", "tpu"},
		"-all before":               {"-all", "list"},
	} {
		if o := cldemo(t, nil, args...).expect(t, exitUsage, want); o.stdout != "" {
			t.Errorf("%q printed a result: %s", args, o.stdout)
		}
	}
}

func TestHelp(t *testing.T) {
	for _, c := range commands {
		cldemo(t, nil, "help").expect(t, exitPass, c.summary, "-all")
		cldemo(t, nil, c.name, "-h").expect(t, exitPass, "cldemo "+c.name, "-device")
	}
}

func TestVersion(t *testing.T) {
	defer func(old string) { version = old }(version)
	version = "v1.2.3"
	cldemo(t, nil, "-version").expect(t, exitPass, "cldemo v1.2.3 go")
	cldemo(t, nil, "-json", "-version").expect(t, exitPass, `"version": "v1.2.3"`)
}
