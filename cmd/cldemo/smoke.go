package main

import (
	"errors"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/opencl/opencl/cl"
)

// A verdict is the outcome of one check.
type verdict struct {
	Check  string `json:"check"`
	Status string `json:"status"` // PASS, FAIL or SKIP
	Detail string `json:"detail"`
}

func (v verdict) String() string { return fmt.Sprintf("%s  %-10s %s", v.Status, v.Check, v.Detail) }

// verdictLine reads String's text back from a child's output.
var verdictLine = regexp.MustCompile(`(?m)^(PASS|FAIL|SKIP)  (\S+) +(.*)$`)

// A skipped error gives the reason that a check does not apply.
type skipped string

func (s skipped) Error() string { return string(s) }

func skipUnsupported(err error) error {
	if errors.Is(err, errors.ErrUnsupported) {
		return skipped(err.Error())
	}
	return err
}

// A scorecard collects verdicts. As text, each is printed when it arrives, so
// that a crash or a hang shows how far the test had come.
type scorecard struct {
	Passed  bool           `json:"passed"`
	Devices []deviceScores `json:"devices"`

	app *app
}

type deviceScores struct {
	Name     string    `json:"name"`
	Platform string    `json:"platform"`
	Checks   []verdict `json:"checks"`
}

func (s *scorecard) begin(name, platform string) {
	if len(s.Devices) > 0 {
		s.print("")
	}
	s.Devices = append(s.Devices, deviceScores{Name: name, Platform: platform})
	s.print(s.current().heading())
}

func (s *scorecard) current() *deviceScores { return &s.Devices[len(s.Devices)-1] }

func (s *scorecard) add(v verdict) {
	d := s.current()
	d.Checks = append(d.Checks, v)
	s.print(v.String())
}

// judge adds the verdict for what a check returned.
func (s *scorecard) judge(check, detail string, err error) {
	v := verdict{check, "PASS", detail}
	if err != nil {
		v.Status, v.Detail = "FAIL", strings.Join(strings.Fields(err.Error()), " ")
	}
	if errors.As(err, new(skipped)) {
		v.Status = "SKIP"
	}
	s.add(v)
}

func (s *scorecard) print(line string) {
	if !s.app.json {
		fmt.Fprintln(s.app.stdout, line)
	}
}

func (d deviceScores) heading() string { return fmt.Sprintf("%s (%s)", d.Name, d.Platform) }

func (d deviceScores) failed() bool {
	return slices.ContainsFunc(d.Checks, func(v verdict) bool { return v.Status == "FAIL" })
}

// finish gives the command's result.
func (s *scorecard) finish() error {
	s.Passed = !slices.ContainsFunc(s.Devices, deviceScores.failed)
	if s.app.json {
		if err := s.app.printJSON(s); err != nil {
			return err
		}
	}
	if !s.Passed {
		return exitError(exitFail)
	}
	return nil
}

func smokeCommand(flags *flag.FlagSet) action {
	all := flags.Bool("all", false, "test every matching device, each in a process of its own")
	limit := flags.Duration("timeout", time.Minute, "with -all, the time that one device may take")
	showVersion := flags.Bool("version", false, "print the build's version")
	return func(a *app, _ []string) error {
		card := &scorecard{app: a}
		var err error
		switch {
		case *showVersion:
			return a.printVersion()
		case *limit <= 0:
			return usagef("-timeout must be positive, not %v", *limit)
		case *all:
			err = card.testAll(*limit)
		default:
			err = card.testChosen()
		}
		if err != nil {
			return err
		}
		return card.finish()
	}
}

// testChosen runs the checks in this process.
func (s *scorecard) testChosen() error {
	// With no cache, so that the compiler is tested too.
	c, err := cl.Open(s.app.options(cl.WithCache(cl.Cache{}))...)
	if err != nil {
		return err
	}
	s.begin(c.Device().Name(), c.Device().Platform().Name())
	t := &trial{c: c, q: c.Queue()}
	for _, check := range checks {
		detail, err := check.run(t)
		if build := new(cl.BuildError); errors.As(err, &build) {
			s.app.notef("%+v", build)
		}
		s.judge(check.name, detail, err)
	}
	return nil
}
