package main

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/opencl/opencl/loader"
)

// A finding is one thing that doctor tried, and what came of it.
type finding struct {
	Kind    string `json:"kind"` // library, driver, device file, cache folder, servers or result
	Subject string `json:"subject"`
	Status  string `json:"status"`
	Detail  string `json:"detail"`
	Fix     string `json:"fix,omitzero"`
}

const (
	findingOK      = "OK"
	findingNote    = "NOTE" // normal on many machines
	findingProblem = "FAIL"
)

// A doctor examines one machine.
type doctor struct {
	host
	limit   time.Duration // for each probe
	library string        // the only one to try, or ""
}

func doctorCommand(flags *flag.FlagSet) action {
	limit := flags.Duration("timeout", 15*time.Second, "give up on a driver after this `time`")
	here := flags.Bool("probe", false, "only list the devices, in this process; with -library, for one driver under a debugger")
	return func(a *app, _ []string) error {
		switch {
		case *here:
			return probeHere(a.library).write(a.stdout)
		case *limit <= 0:
			return usagef("-timeout must be positive, but is %v", *limit)
		}
		return doctor{thisHost(), *limit, cmp.Or(a.library, os.Getenv("OPENCL_LIBRARY"))}.report(a)
	}
}

func (d doctor) report(a *app) error {
	findings := d.examine()
	result := &findings[len(findings)-1]
	if result.Status == findingOK {
		d.checkPreference(a, result)
	}
	usable := result.Status == findingOK
	var err error
	if a.json {
		err = a.printJSON(struct {
			Usable   bool      `json:"usable"`
			Findings []finding `json:"findings"`
		}{usable, findings})
	} else {
		_, err = a.stdout.Write(findingsText(findings))
	}
	if err == nil && !usable {
		return exitError(exitUnavailable)
	}
	return err
}

// checkPreference turns a good result bad if the flags or the environment rule
// out every device.
func (d doctor) checkPreference(a *app, result *finding) {
	if cmp.Or(a.device, a.platform, os.Getenv("OPENCL_DEVICE"), os.Getenv("OPENCL_PLATFORM")) == "" && a.deviceType == 0 {
		return
	}
	c, err := runChild(context.Background(), d.limit, append(a.args(), "list")...)
	note := childNote.FindIndex(c.stderr)
	if err != nil || c.exitCode == exitPass || note == nil {
		return
	}
	reason, _, _ := strings.Cut(strings.TrimPrefix(string(c.stderr[note[0]:]), "cldemo: "), "\nRun ")
	result.Status, result.Detail = findingProblem, "the drivers work, but the preference accepts no device: "+strings.TrimSpace(reason)
	result.Fix = `correct or drop OPENCL_DEVICE, OPENCL_PLATFORM, -device, -platform and -type; "cldemo list" shows the devices`
}

// examine returns the findings, with the overall result last. The probes run
// side by side, so that a driver that hangs them all costs one time limit.
func (d doctor) examine() []finding {
	names, drivers := loader.Libraries(), loader.Drivers()
	if d.library != "" {
		names, drivers = []string{d.library}, nil
	}
	var probes sync.WaitGroup
	var overall probe
	var libraries []probe
	driverProbes := make([]probe, len(drivers))
	probes.Go(func() { overall = d.probe(d.library) })
	probes.Go(func() {
		for _, name := range names {
			p := d.probe(name)
			if libraries = append(libraries, p); p.Outcome != probeNotLoaded {
				break
			}
		}
	})
	for i, driver := range drivers {
		if driver.Err == nil {
			probes.Go(func() { driverProbes[i] = d.probe(driver.Library) })
		}
	}
	probes.Wait()

	if overall.Outcome == probeUnsupported {
		return []finding{{"result", "OpenCL", findingProblem, overall.Error,
			"run a build of this program that can load libraries, on a system with a C library and an OpenCL driver"}}
	}
	var findings []finding
	for i, p := range libraries {
		findings = append(findings, d.libraryFinding(names[i], p, i == len(libraries)-1, overall))
	}
	for i, driver := range drivers {
		// NVIDIA's driver is only a guess: not worth a line if absent, or if named as well.
		named := func(other loader.Driver) bool { return other.Source != "" && other.Library == driver.Library }
		if driver.Source == "" && (d.isAbsent(driver.Library, driverProbes[i]) || slices.ContainsFunc(drivers, named)) {
			continue
		}
		findings = append(findings, d.driverFinding(driver, driverProbes[i]))
	}
	findings = append(findings, d.deviceFileFindings()...)
	all := slices.Concat(driverProbes, []probe{overall})
	findings = slices.Concat(findings, cacheFindings(all), serverFindings(all))
	return append(findings, d.result(overall, findings))
}

func (d doctor) libraryFinding(name string, p probe, last bool, overall probe) finding {
	f := finding{Kind: "library", Subject: name, Status: findingProblem}
	switch p.Outcome {
	case probeNotLoaded:
		f.Detail, f.Fix = d.diagnose(name, p.Error)
		switch {
		case d.library != "":
			f.Fix = cmp.Or(f.Fix, "correct the path in -library or OPENCL_LIBRARY")
		case overall.deviceCount() > 0: // by another name, or with no loader at all
			f.Status, f.Fix = findingNote, ""
		case last:
			f.Fix = cmp.Or(f.Fix, d.remedyNoLoader())
		}
	case probeDied:
		f.Detail = p.Error + ", while starting its drivers"
	case probeNoPlatform:
		f.Status, f.Detail = findingNote, "loads, but lists no platform"
	default:
		f.Status, f.Detail = findingOK, p.summary()
	}
	return f
}

func (d doctor) driverFinding(driver loader.Driver, p probe) finding {
	f := finding{Kind: "driver", Subject: cmp.Or(driver.Source, "(no .icd file)"), Status: findingProblem}
	if driver.Err != nil {
		f.Detail, f.Fix = driver.Err.Error(), d.remedyBadDriver(driver)
		return f
	}
	f.Subject += " -> " + driver.Library
	switch {
	case p.Outcome == probeNotLoaded:
		f.Detail, f.Fix = d.diagnose(driver.Library, p.Error)
		f.Fix = cmp.Or(f.Fix, d.remedyBadDriver(driver))
	case p.Outcome == probeDied:
		f.Detail, f.Fix = p.Error, d.remedyBadDriver(driver)
	case p.Outcome == probeNoPlatform:
		f.Status, f.Detail, f.Fix = findingNote, "loads, but "+p.Error, remedyNoDevice(driver.Library)
	case p.deviceCount() == 0:
		f.Status, f.Detail, f.Fix = findingNote, p.summary(), remedyNoDevice(driver.Library+" "+p.summary())
	default:
		f.Status, f.Detail = findingOK, p.summary()
	}
	return f
}

// result says what a program gets that opens OpenCL in the usual way.
func (d doctor) result(overall probe, findings []finding) finding {
	f := finding{Kind: "result", Subject: "OpenCL", Status: findingProblem}
	switch {
	case overall.deviceCount() == 1 && overall.hasPoCL(true) && slices.ContainsFunc(findings, isCacheFinding):
		f.Detail = "the only device is PoCL's, which cannot build programs"
	case overall.deviceCount() > 0:
		f.Status, f.Detail = findingOK, "works: "+overall.summary()
		return f
	case overall.Outcome == probeDied:
		f.Detail, f.Fix = "a driver takes down every program that opens OpenCL: "+overall.Error, "repair or disable the driver that fails"
		return f
	case overall.Outcome == probeListed:
		f.Detail = "no driver has a device"
	default:
		f.Detail = "no working driver"
	}
	f.Fix = d.remedyNoDriver()
	if i := slices.IndexFunc(findings, func(f finding) bool { return f.Kind == kindCache || f.Kind == kindServers }); i >= 0 {
		f.Fix = findings[i].Fix
		return f
	}
	if slices.ContainsFunc(findings, func(f finding) bool { return f.Kind != "library" && f.Fix != "" }) {
		f.Fix = "apply a fix above, or " + f.Fix
	}
	if d.library != "" {
		f.Fix = "no other library was tried: drop -library and unset OPENCL_LIBRARY"
	} else if vendors := os.Getenv("OCL_ICD_VENDORS"); vendors != "" {
		f.Fix = fmt.Sprintf("unset OCL_ICD_VENDORS, which allows only %s; or %s", vendors, f.Fix)
	}
	return f
}

func findingsText(findings []finding) []byte {
	var text bytes.Buffer
	for _, f := range findings {
		fmt.Fprintf(&text, "%-4s  %s %s\n      %s\n", f.Status, f.Kind, f.Subject, strings.ReplaceAll(f.Detail, "\n", "\n      "))
		if f.Fix != "" {
			fmt.Fprintf(&text, "      fix: %s\n", f.Fix)
		}
	}
	return text.Bytes()
}
