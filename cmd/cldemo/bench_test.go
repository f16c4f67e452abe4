package main

import (
	"bytes"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/opencl/opencl/cltest"
	clerrors "github.com/opencl/opencl/errors"
)

var quickBench = []string{"bench", "-time", "1ms", "-mib", "1"}

func TestBenchOnTheRealDevice(t *testing.T) {
	if testing.Short() {
		t.Skip("builds eight programs")
	}
	needRealDevice(t)
	var result benchResult
	cldemo(t, nil, append(quickBench, "-json")...).expect(t, exitPass).decode(t, &result)
	if len(result.Figures) != len(gauges) || result.TransferSize != 1<<20 {
		t.Fatalf("got %+v", result)
	}
	for _, f := range result.Figures {
		if optional := slices.Contains([]string{"fp64", "launch to start"}, f.Name); f.Value <= 0 && (!optional || f.Skipped == "") {
			t.Errorf("no value in %+v", f)
		}
	}
}

func TestBenchGoesOnAfterAFailure(t *testing.T) {
	fake := cltest.New(cltest.OpenCL11())
	fake.Fail("clBuildProgram", clerrors.OutOfResources)
	o := cldemo(t, fake, quickBench...).expect(t, exitFail, "GB/s", "fp32                 failed", "CL_OUT_OF_RESOURCES", "no double precision")
	if lines := strings.Count(o.stdout, "\n"); lines != 1+len(gauges) || o.stderr != "" {
		t.Errorf("%d lines of results:\n%s%s", lines, o.stdout, o.stderr)
	}
	if err := fake.Check(); err != nil {
		t.Error(err)
	}
}

func TestBenchChecksResults(t *testing.T) {
	fake := cltest.New()
	for _, name := range []string{"gather", "multiply_add", "idle", "increment"} {
		fake.Kernel(name, func(*cltest.Launch) {})
	}
	fakeSort[int32](fake)
	cldemo(t, fake, quickBench...).expect(t, exitFail, "the keys are not in order", "kernel increment gave 0, not 1\n", "kernel gather on float gave 0, not 16", "on double gave 0, not 2048")
}

func TestBenchUsage(t *testing.T) {
	cldemo(t, nil, "bench", "-mib", "0").expect(t, exitUsage, "from 1 to 1024")
	cldemo(t, nil, "bench", "-time", "-1s").expect(t, exitUsage, "must be positive")
}

// A stream is a buffer that claims to be a file of some kind.
type stream struct {
	bytes.Buffer
	mode fs.FileMode
}

func (s *stream) Stat() (os.FileInfo, error) { return fstest.MapFS{"f": {Mode: s.mode}}.Stat("f") }

func TestProgressShowsOnlyOnATerminal(t *testing.T) {
	for mode, want := range map[fs.FileMode]string{fs.ModeCharDevice: "abc\r   \r", fs.ModeNamedPipe: "", 0: ""} {
		s := &stream{mode: mode}
		showProgress(s, "abc")()
		if s.String() != want {
			t.Errorf("a file of mode %v got %q, want %q", mode, s, want)
		}
	}
}
