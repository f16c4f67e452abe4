package errors_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	clerrors "github.com/opencl/opencl/errors"
)

func TestTexts(t *testing.T) {
	for err, want := range map[error]string{
		&clerrors.CallError{Call: "clCreateBuffer", Code: clerrors.InvalidBufferSize}:             "clCreateBuffer: CL_INVALID_BUFFER_SIZE (-61): invalid buffer size",
		&clerrors.CallError{Call: "clFinish", Code: -9999}:                                        "clFinish: unknown OpenCL error (-9999)",
		&clerrors.CallError{Call: "clFlush", Code: clerrors.InvalidDevice, File: "a.go", Line: 7}: "a.go:7: clFlush: CL_INVALID_DEVICE (-33): invalid device",
		clerrors.BuildProgramFailure:                                                              "CL_BUILD_PROGRAM_FAILURE (-11): the program did not build; the build log says why",
	} {
		if got := fmt.Sprint(err); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	for code, want := range map[clerrors.Code]string{-1001: "CL_PLATFORM_NOT_FOUND_KHR", -1002: "CL_INVALID_D3D10_DEVICE_KHR", -9999: "Code(-9999)"} {
		if got := code.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestMatching(t *testing.T) {
	targets := []error{
		clerrors.ErrUnavailable, clerrors.ErrNoLibrary, clerrors.ErrNoDriver, clerrors.ErrNoDevice, clerrors.ErrReleased,
		clerrors.PlatformNotFoundKHR, clerrors.DeviceNotFound, clerrors.InvalidValue, clerrors.Code(-9999),
	}
	alsoMatches := map[error][]error{
		clerrors.ErrNoLibrary:        {clerrors.ErrUnavailable},
		clerrors.ErrNoDriver:         {clerrors.ErrUnavailable},
		clerrors.ErrNoDevice:         {clerrors.ErrUnavailable},
		clerrors.PlatformNotFoundKHR: {clerrors.ErrUnavailable, clerrors.ErrNoDriver},
		clerrors.DeviceNotFound:      {clerrors.ErrUnavailable, clerrors.ErrNoDevice},
	}
	for i, cause := range targets {
		err := cause
		var code clerrors.Code
		if errors.As(cause, &code) {
			err = &clerrors.BuildError{Err: &clerrors.CallError{Call: "clFoo", Code: code}}
		}
		for j, target := range targets {
			if want := i == j || slices.Contains(alsoMatches[cause], target); errors.Is(fmt.Errorf("context: %w", err), target) != want {
				t.Errorf("Is(%v, %v) is not %v", err, target, want)
			}
		}
	}
}

func TestIsOutOfMemory(t *testing.T) {
	for code := clerrors.Code(-72); code < 0; code++ {
		if got := clerrors.IsOutOfMemory(&clerrors.CallError{Code: code}); got != (-6 <= code && code <= -4) {
			t.Errorf("got %v for %v", got, code)
		}
	}
	if clerrors.IsOutOfMemory(nil) {
		t.Error("nil is out of memory")
	}
}

func TestBuildError(t *testing.T) {
	cause := errors.New("the cause")
	for _, c := range []struct{ name, log, want string }{
		{"no log", " \n", ": the cause"},
		{"no error line", "out of registers\n", ": the cause:\n\tout of registers"},
		{"CRLF", "a.cl:1:1: warning: w\r\na.cl:2:1: error: e\r\n", ":\n\ta.cl:2:1: error: e"},
		{"quoted source", "a.cl:2:1: error: e\n  error = x;\n  ^\n1 error generated.\n", ":\n\ta.cl:2:1: error: e"},
		{"linker", "Error(s) while linking:\n", ":\n\tError(s) while linking:"},
		{"ptxas", "info\nptxas error : too much shared data\n", ":\n\tptxas error : too much shared data"},
		{"ptxas, aligned", "info\nptxas error   : too much shared data\n", ":\n\tptxas error   : too much shared data"},
		{"many", strings.Repeat("error: e\n", 5), ":" + strings.Repeat("\n\terror: e", 3) + "\n\tand 2 more; %+v prints the whole log"},
		{"long", "error: " + strings.Repeat("é", 1000), ":\n\terror: " + strings.Repeat("é", 393)},
	} {
		err := &clerrors.BuildError{Device: "gpu", Log: c.log, Err: cause}
		want := "build failed on gpu" + c.want
		if got := fmt.Sprintf("%v|%s|%q", err, err, err); got != fmt.Sprintf("%s|%[1]s|%[1]q", want) {
			t.Errorf("%s: got %q, want %q", c.name, err, want)
		}
		if got := fmt.Sprintf("%+v", err); got != strings.TrimSpace("build failed on gpu: the cause\n"+c.log) {
			t.Errorf("%s: %%+v gives %q", c.name, got)
		}
	}
	if got := new(clerrors.BuildError).Error(); got != "build failed" {
		t.Errorf("the zero value reads %q", got)
	}
}
