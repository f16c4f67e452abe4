package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"strings"

	"github.com/opencl/opencl/cl"
)

// printSetting says what the figures were measured on.
func printSetting(w io.Writer, d *cl.Device) {
	processor := runtime.GOARCH
	cpuinfo, _ := os.ReadFile("/proc/cpuinfo")
	if m := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(cpuinfo); m != nil {
		processor = string(m[1])
	}
	fmt.Fprintf(w, "Device: %s (%s, driver %s). Host: %s, %d cores, %s. Command: `%s`.\n",
		d.Name(), d.Platform().Name(), d.Info().DriverVersion, processor, runtime.NumCPU(), runtime.Version(),
		strings.Join(append([]string{"bench"}, os.Args[1:]...), " "))
}

func printTables(w io.Writer, rows []row) {
	var main, details []row
	verdicts := map[string]int{}
	for _, r := range rows {
		if r.Detail {
			details = append(details, r)
		} else {
			main = append(main, r)
			verdicts[r.Verdict]++
		}
	}
	printTable(w, "work", main)
	fmt.Fprintf(w, "\nTargets: %d met, %d missed.\n", verdicts[met], verdicts[missed])
	if len(details) > 0 {
		printTable(w, "transfer", details)
	}
}

func printTable(w io.Writer, subject string, rows []row) {
	line := func(cells ...string) {
		for _, cell := range cells {
			fmt.Fprintf(w, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
		}
		fmt.Fprintln(w, "|")
	}
	fmt.Fprintln(w)
	line(subject, "`cl`", "baseline", "speed ratio", "target", "result")
	line("---", "---", "---", "---", "---", "---")
	for _, r := range rows {
		line(r.Work, r.Measured, r.Baseline, r.Ratio, r.Target, r.Verdict)
	}
}
