package conformance

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/internal/testcl"
	"github.com/opencl/opencl/internal/testenv"
)

const programs = "tests/cl/program/execute"

// sample covers every kind of argument and range at little cost in compiling.
var sample = []string{
	"vector-load-int4.cl",
	"attributes.cl",
	"calls-struct.cl",
	"gegl-gamma-2-2-to-linear.cl",
	"global-offset.cl",
	"get-work-dim.cl",
	"image-attributes.cl",
	"image-write-2d.cl",
	"kernel_exec.cl",
	"program-tester-check-local-size-test-should-skip.cl",
	"sampler.cl",
	"scalar-arithmetic-double.cl",
	"scalar-bitwise-int.cl",
	"scalar-comparison-char.cl",
	"scalar-comparison-ulong.cl",
	"scalar-logical-float.cl",
	"sha256-Ch.cl",
	"v3i32-stack.cl",
}

func TestPiglit(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("piglit's files are read from Debian's package")
	}
	installed, _ := filepath.Glob("/usr/lib/*/piglit")
	if len(installed) == 0 {
		testenv.Missing(t, "piglit is not installed: apt install piglit")
	}
	r := &runner{c: testcl.Open(t), piglit: installed[0], tally: map[string]map[string]int{}}

	var files []string
	switch mode := os.Getenv("OPENCL_CONFORMANCE"); {
	case mode == "all":
		files, _ = fs.Glob(os.DirFS(filepath.Join(r.piglit, programs)), "*.cl")
	case mode != "":
		t.Fatalf("OPENCL_CONFORMANCE is %q: set it to all, or leave it out for a sample", mode)
	case testing.Short():
		files = sample[:1]
	default:
		files = sample
	}
	for _, file := range files {
		t.Run(file, func(t *testing.T) { r.runFile(t, filepath.Join(r.piglit, programs, file)) })
	}
	t.Log(r.report())
	if len(r.tally["passed"]) == 0 {
		t.Error("no case passed")
	}
}

type runner struct {
	c      *cl.Context
	piglit string
	tally  map[string]map[string]int // cases by outcome and reason
}

func (r *runner) runFile(t *testing.T, path string) {
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	s, err := parseSuite(string(source))
	if err != nil {
		t.Fatal(err)
	}
	program, buildErr := s.build(r.c)
	defer program.Release()
	reference := sync.OnceValues(func() (map[string]bool, error) { return r.passedByPiglit(t, path) })

	for _, c := range s.cases {
		name, retyped, err := c.settings["name"], []string(nil), buildErr
		if name == "fdiv 4.0, y" {
			// It expects NaN of 4/0, unnoticed since piglit takes any result where it expects NaN.
			c.out[0] = strings.Replace(c.out[0], "nan", "inf", 1)
		}
		if err == nil {
			retyped, err = runCase(r.c.Queue(), program, c)
		}
		var why skip
		switch {
		case err == nil && len(retyped) == 0:
			r.count("passed", "with the file's own types")
			continue
		case err == nil:
			r.count("passed", "with the kernel's types, where the file gives "+strings.Join(retyped, ", "))
			continue
		case errors.As(err, &why):
			r.count("skipped", string(why))
			if why == groupTooLarge && r.c.Device().Platform().Name() == "rusticl" {
				continue // piglit passes there only since the driver does not enforce the limit that it reports
			}
		default:
			r.count("failed", fmt.Sprintf("%s, %s: %v", filepath.Base(path), name, err))
		}
		if passed, refErr := reference(); refErr != nil {
			t.Errorf("%s: %v; and cl-program-tester cannot say whether it should pass: %v", name, err, refErr)
		} else if passed[name] {
			t.Errorf("%s passes in cl-program-tester, and not here: %+v", name, err)
		}
	}
}

var passLine = regexp.MustCompile(`"subtest": \{"(.*)" : "pass"`)

// passedByPiglit returns the names of the cases that piglit's own runner passes on our device.
func (r *runner) passedByPiglit(t *testing.T, path string) (map[string]bool, error) {
	d := r.c.Device()
	cmd := exec.CommandContext(t.Context(), filepath.Join(r.piglit, "bin/cl-program-tester"), path,
		"-platform", d.Platform().Name(), "-device", d.Name())
	out, err := cmd.Output()
	if !strings.Contains(string(out), "Device: "+d.Name()) && !strings.Contains(string(out), "device "+d.Name()) {
		return nil, fmt.Errorf("it did not reach %v: %w\n%s", d, err, out)
	}
	passed := map[string]bool{}
	for _, m := range passLine.FindAllStringSubmatch(string(out), -1) {
		passed[m[1]] = true
	}
	return passed, nil
}

func (r *runner) count(outcome, reason string) {
	if r.tally[outcome] == nil {
		r.tally[outcome] = map[string]int{}
	}
	r.tally[outcome][reason]++
}

func (r *runner) report() string {
	report := fmt.Sprintf("on %v (%v)\n", r.c.Device(), r.c.Device().Platform())
	for _, outcome := range []string{"passed", "failed", "skipped"} {
		total, reasons := 0, ""
		for _, reason := range slices.Sorted(maps.Keys(r.tally[outcome])) {
			total += r.tally[outcome][reason]
			reasons += fmt.Sprintf("%6d %s\n", r.tally[outcome][reason], reason)
		}
		report += fmt.Sprintf("%s: %d\n%s", outcome, total, reasons)
	}
	return report
}
