// Command bench measures package cl against plain C, a thin cgo binding, a
// purego.RegisterFunc binding and PyOpenCL, and package algo against Boost.Compute,
// PyOpenCL and CUB. It prints a Markdown table, and can draw a chart.
// docs/performance.md has the method.
//
// Building it takes cgo and the OpenCL headers. The binary then needs only a C
// compiler and libOpenCL.so.1, so it can be copied to the machine to measure.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/opencl/opencl/cl"
)

// A group is a few rows that share a process. Each group gets a new one, since
// drivers remember: after one user event, NVIDIA's keeps a core busy for good.
type group struct {
	name string
	run  func()
}

var groups = []group{
	{"launch/null", launchOnNull},
	{"launch/device", launchOnDevice},
	{"launch/own-context", launchAgainstOwnContext},
	{"launch/parallel", launchInParallel},
	{"launch/lengths", anyLength},
	{"profiler", profilerCost},
	{"server", server},
	{"transfer/large", largeTransfers},
	{"transfer/first", firstTransfer},
	{"transfer/first-jobs", firstJobs},
	{"transfer/images", imagesAndRects},
	{"transfer/async", asyncTransfers},
	{"transfer/sizes", everySize},
	{"transfer/sizes-2procs", everySizeOnTwoProcs},
	{"pool/reuse", poolReuse},
	{"pool/cycle", poolCycle},
	{"wait", longWaits},
	{"build", warmBuild},
	{"build/cold", coldBuilds},
	{"start", processStart},
	{"stream", stream},
	{"rest/memory", otherMemory},
	{"rest/events", events},
	{"rest/cldemo", reports},
	{"command-buffer", commandBuffers},
	{"algo/streaming", algoSizes("sum", "scan", "filter", "axpy")},
	{"algo/sort", algoSizes("sort")},
	{"algo/sort-pairs", algoSizes("sort_pairs")},
	{"algo/inputs", algoInputs},
	{"algo/whole-job", algoWholeJobs},
}

var (
	rowsFlag    = flag.String("rows", "", "run the groups of rows whose names match this `regexp`")
	listFlag    = flag.Bool("list", false, "print the names of the groups")
	deviceFlag  = flag.String("device", "", "measure the device that matches `\"[#k] [text]\"` (default $OPENCL_DEVICE, or the best)")
	timeFlag    = flag.Duration("time", 150*time.Millisecond, "how long to go on with the rounds of each comparison")
	limitFlag   = flag.Duration("timeout", 2*time.Minute, "how long one group may take")
	largestFlag = flag.Int("largest", 1024, "leave out transfers of more than this many `MiB`")
	cldemoFlag  = flag.String("cldemo", "", "the `path` of a built cldemo (default: build one with go)")
	pythonFlag  = flag.String("python", "/usr/bin/python3", "the `path` of a Python that has PyOpenCL")
	profileFlag = flag.String("cpuprofile", "", "write a CPU profile of each group to this `folder`")

	saveFlag    = flag.String("save", "", "save the results to this `file`, as JSON")
	loadFlag    = flag.String("load", "", "measure nothing, and merge these saved `files`, with commas between them")
	chartFlag   = flag.String("chart", "", "draw the main results in this SVG `file`")
	targetsFlag = flag.Bool("targets", true, "print each row's target, and whether it is met")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	if role := os.Getenv(roleVariable); role != "" {
		return play(role)
	}
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected operand %q; choose rows with -rows", flag.Arg(0))
	}
	pattern, err := regexp.Compile(*rowsFlag)
	if err != nil {
		return fmt.Errorf("-rows: %w", err)
	}
	chosen := slices.DeleteFunc(slices.Clone(groups), func(g group) bool { return !pattern.MatchString(g.name) })
	if len(chosen) == 0 {
		return errors.New("-rows matches no group; -list prints their names")
	}
	if *listFlag {
		for _, g := range chosen {
			fmt.Println(g.name)
		}
		return nil
	}

	var r *results
	if *loadFlag != "" {
		r, err = loadResults(strings.Split(*loadFlag, ","))
	} else {
		r, err = measure(chosen)
	}
	if err != nil {
		return err
	}
	rows := r.rows(chosen)
	printTables(os.Stdout, r, rows, *targetsFlag)
	if *saveFlag != "" {
		if err := r.save(*saveFlag); err != nil {
			return err
		}
	}
	if *chartFlag == "" {
		return nil
	}
	svg, err := chart(r, rows)
	if err != nil {
		return fmt.Errorf("-chart: %w", err)
	}
	return os.WriteFile(*chartFlag, []byte(svg), 0o666)
}

// measure runs the groups. It saves as it goes, so that a run which is cut short keeps what it has measured.
func measure(chosen []group) (*results, error) {
	devices, err := cl.Devices(cl.Prefer(*deviceFlag))
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "opencl-bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // a temporary folder
	if err := errors.Join(os.Setenv(scratchVariable, scratch), os.Setenv("OPENCL_CACHE_DIR", scratch+"/cache")); err != nil {
		return nil, err
	}
	r := newResults(devices[0])
	for _, g := range chosen {
		start := time.Now()
		r.Groups[g.name] = g.inChild()
		fmt.Fprintf(os.Stderr, "%-24s%.1f s\n", g.name, time.Since(start).Seconds())
		if *saveFlag != "" {
			if err := r.save(*saveFlag); err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}
