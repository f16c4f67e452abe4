package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/opencl/opencl/loader"
)

// jsonDocument finds what printJSON wrote among whatever a driver prints.
var jsonDocument = regexp.MustCompile(`(?ms)\{\n.*^\}`)

// childNote finds the error with which a child gave up.
var childNote = regexp.MustCompile(`(?m)^cldemo: .*`)

// A target is a device as a child process finds it again.
type target struct {
	name, platform string
	args           []string
}

// testAll tests each device in a child. This process loads no driver, since a
// broken one can abort as early as when the platforms are listed.
func (s *scorecard) testAll(limit time.Duration) error {
	a := *s.app
	targets, c, err := a.targets(limit)
	switch {
	case errors.Is(err, errNoChild):
		return err
	case err != nil:
		targets = s.targetsByDriver(limit, err)
	case c.exitCode != exitPass:
		_, _ = a.stderr.Write(c.stderr)
		return exitError(c.exitCode)
	}
	for _, t := range targets {
		s.begin(t.name, t.platform)
		s.absorb(runChild(context.Background(), limit, t.args...))
	}
	return nil
}

// targets has a child list the devices that the flags accept.
func (a *app) targets(limit time.Duration) ([]target, child, error) {
	c, err := runChild(context.Background(), limit, append(a.args(), "-json", "info")...)
	if err != nil || c.exitCode != exitPass {
		return nil, c, err
	}
	var report struct {
		Platforms []struct {
			Name    string
			Devices []struct {
				Index int
				Name  string
			}
		}
	}
	if err := json.Unmarshal(jsonDocument.Find(c.stdout), &report); err != nil {
		return nil, c, fmt.Errorf("gave no list of devices: %w", err)
	}
	var targets []target
	for _, p := range report.Platforms {
		for _, d := range p.Devices {
			targets = append(targets, target{d.Name, p.Name, append(a.args(), "-device", fmt.Sprint("#", d.Index))})
		}
	}
	return targets, c, nil
}

// targetsByDriver follows a failure to list all drivers' devices at once. It
// asks each driver alone, and fails those that crash or hang.
func (s *scorecard) targetsByDriver(limit time.Duration, failure error) []target {
	a := *s.app
	var libraries []string
	if a.library == "" && os.Getenv("OPENCL_LIBRARY") == "" {
		for _, d := range loader.Drivers() {
			if d.Err == nil && !slices.Contains(libraries, d.Library) {
				libraries = append(libraries, d.Library)
			}
		}
	}
	var targets []target
	for _, a.library = range libraries {
		found, _, err := a.targets(limit)
		if err != nil {
			s.begin(a.library, "driver")
			s.judge("discovery", "", err)
		}
		targets = append(targets, found...)
	}
	if len(s.Devices) == 0 { // no single driver is to blame
		s.begin("OpenCL", "library")
		s.judge("discovery", "", failure)
	}
	return targets
}

// absorb takes over a child's verdicts. If the child did not finish, it fails
// the check that was under way.
func (s *scorecard) absorb(c child, err error) {
	lines := verdictLine.FindAllSubmatch(c.stdout, -1)
	for _, m := range lines {
		s.add(verdict{Status: string(m[1]), Check: string(m[2]), Detail: string(m[3])})
	}
	if err == nil || s.app.verbose { // a crash leaves pages of Go's stacks
		_, _ = s.app.stderr.Write(c.stderr)
	}
	if err == nil && len(lines) < len(checks) {
		err = fmt.Errorf("ended with status %d; %s", c.exitCode, childNote.Find(c.stderr))
	}
	if err == nil {
		return
	}
	stage := "open"
	if bytes.Contains(c.stdout, []byte(s.current().heading())) {
		stage = checks[min(len(lines), len(checks)-1)].name
	}
	s.judge(stage, "", err)
}
