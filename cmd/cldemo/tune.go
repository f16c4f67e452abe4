package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/internal/atomicfile"
	"github.com/opencl/opencl/tuner"
	"github.com/opencl/opencl/tuning"
)

// A kernelTune is what the command line of "tune" asks for.
type kernelTune struct {
	*kernelRun
	out       string
	compares  []string
	tolerance float64 // negative for each type's default
	budget    time.Duration
}

func tuneCommand(flags *flag.FlagSet) action {
	t := &kernelTune{
		kernelRun: newKernelRun(flags, "print a buffer or its first elements as the reference left them, as `name[:count]`; may be repeated"),
		tolerance: -1,
	}
	flags.Lookup("size").Usage = "try each value of a size, as `name=8,16,32`; may be repeated, and then every combination is tried"
	flags.StringVar(&t.out, "o", "", "save the best sizes as a tuning `file`")
	flags.DurationVar(&t.budget, "budget", 0, "stop after about this `time`, with the best so far (default: no limit)")
	flags.Func("compare", "compare only this buffer or its first elements, as `name[:count]`; may be repeated (default: each writable buffer)", collect(&t.compares))
	flags.Func("tolerance", "let floats differ from the reference by this `share` (default 1e-2 for half, 1e-4 for float, 1e-10 for double)", func(s string) (err error) {
		if t.tolerance, err = strconv.ParseFloat(s, 64); err != nil || t.tolerance < 0 || math.IsNaN(t.tolerance) || math.IsInf(t.tolerance, 0) {
			return errors.New("want a number that is not negative, such as 1e-3")
		}
		return nil
	})
	return t.tune
}

func (t *kernelTune) tune(a *app, operands []string) (err error) {
	if err := t.setOperands(operands); err != nil {
		return err
	}
	if t.budget < 0 {
		return usagef("-budget %v is negative", t.budget)
	}
	sizes, candidates, err := t.candidates()
	if err != nil {
		return err
	}
	if err := t.checkOut(); err != nil {
		return usagef("-o: %w", err)
	}
	c, err := cl.Open(a.options()...)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, c.Close()) }()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // so that a second signal ends a kernel that hangs
	s := &kernelSearch{kernelTune: t, app: a, q: c.Queue(), launches: map[*tuner.Trial]launch{}}
	ranking, err := s.search(ctx, sizes, candidates)
	if ranking.Results == nil {
		return err
	}
	if err == nil && t.out != "" {
		err = ranking.Best.Save(t.out, fmt.Sprintf("%s in %s on %s", t.kernel, t.file, c.Device().Name()))
	}
	return cmp.Or(s.print(ranking), err)
}

// candidates returns every combination of the values of -size, and the sizes that they set.
func (t *kernelTune) candidates() (*tuning.Config, []tuner.Candidate, error) {
	if len(t.sizes.assignments) == 0 {
		return nil, nil, usagef("nothing to tune: give a size and its values, as in -size TILE=8,16,32")
	}
	axes := make([]tuner.Axis, len(t.sizes.assignments))
	for i, assignment := range t.sizes.assignments {
		name, values, _ := strings.Cut(assignment, "=")
		for text := range strings.SplitSeq(values, ",") {
			v, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
			if err != nil || v < 0 {
				return nil, nil, usagef("-size %.80s: %.40q is not a whole number of 0 or more; write NAME=8,16,32", assignment, text)
			}
			axes[i].Values = append(axes[i].Values, v)
		}
		t.sizes.assignments[i] = fmt.Sprint(name, "=", axes[i].Values[0])
	}
	sizes, err := t.sizes.config()
	if err != nil {
		return nil, nil, err
	}
	// The settings end with those of -size, under the names that the sizes were declared with.
	for i, s := range t.sizes.settings[len(t.sizes.settings)-len(axes):] {
		if axes[i].Name = s.Name; len(axes[i].Values) > 1 {
			t.sizes.searched = append(t.sizes.searched, s.Name)
		}
	}
	candidates, err := tuner.Grid(axes...)
	if err != nil {
		return nil, nil, usageError{err}
	}
	return sizes, candidates, nil
}

// checkOut finds out, before the search, whether its result can be saved without harm.
func (t *kernelTune) checkOut() error {
	if t.out == "" {
		return nil
	}
	inputs := []string{t.file}
	for _, text := range t.texts {
		if path, ok := strings.CutPrefix(text, "@"); ok {
			inputs = append(inputs, path)
		}
	}
	if out, err := os.Stat(t.out); err == nil {
		for _, path := range inputs {
			if in, err := os.Stat(path); err == nil && os.SameFile(in, out) {
				return fmt.Errorf("it would replace the input %s", path)
			}
		}
	}
	return atomicfile.Check(t.out)
}
