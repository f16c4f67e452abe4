package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencl/opencl/cl"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/tuner"
	"github.com/opencl/opencl/tuning"
)

// A kernelSearch is the tuner's job for one kernel.
type kernelSearch struct {
	*kernelTune
	app *app
	q   *cl.Queue

	current         tuner.Candidate
	eraseProgress   func()
	mistake         error    // on the command line; it ends the search
	prepared        bool     // the buffers are made, for the first candidate that builds
	compared, shown []output // they hold the reference's data, once there is a reference
	reference       tuner.Candidate
	launches        map[*tuner.Trial]launch // kept so that working out the formulas is not timed
}

func (s *kernelSearch) search(ctx context.Context, sizes *tuning.Config, candidates []tuner.Candidate) (tuner.Ranking, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.eraseProgress = func() {}
	ranking, err := tuner.Tune(ctx, s.q, tuner.Job{
		Sizes: sizes, Candidates: candidates, Budget: s.budget,
		Reset: s.reset, Run: s.runTrial, Check: s.check,
		Build: func(opts ...cl.BuildOption) (*cl.Program, error) {
			p, err := s.build(opts)
			if s.mistake != nil {
				cancel()
			}
			return p, err
		},
		Progress: func(tried int, next tuner.Candidate) {
			s.hideProgress()
			text := "timing the fastest again..."
			if s.current = next; next != nil {
				text = fmt.Sprintf("[%d/%d] %.60v...", tried+1, len(candidates), next)
			}
			s.eraseProgress = showProgress(s.app.stderr, text)
		},
	})
	s.hideProgress()
	switch {
	case s.mistake != nil:
		return tuner.Ranking{}, s.mistake
	case errors.Is(err, context.Canceled) && s.out != "":
		err = fmt.Errorf("interrupted, so %s is left as it was", s.out)
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted")
	}
	return ranking, err
}

func (s *kernelSearch) hideProgress() {
	s.eraseProgress()
	s.eraseProgress = func() {}
}

// build sets s.mistake if it meets an error that other sizes would not cure.
func (s *kernelSearch) build(opts []cl.BuildOption) (*cl.Program, error) {
	p, err := s.q.Context().BuildFile(s.file, slices.Concat(s.options, opts)...)
	switch {
	case s.prepared:
	case err == nil:
		s.hideProgress()
		if s.mistake, s.prepared = s.setUp(p), true; s.mistake != nil {
			p.Release()
			return nil, s.mistake
		}
	case !errors.As(err, new(*clerrors.BuildError)) && !errors.As(err, new(clerrors.Code)):
		s.mistake = err // neither the compiler nor the driver has seen the file
	}
	return p, err
}

func (s *kernelSearch) setUp(p *cl.Program) error {
	if err := s.sizes.checkUse(s.app, p.Source()); err != nil {
		return err
	}
	k, err := p.Kernel(s.kernel)
	if err != nil {
		return err
	}
	defer k.Release()
	if err := s.prepare(s.app, s.q, k, p.Sizes()); err != nil {
		return err
	}
	if s.prints != nil {
		if s.shown, err = chooseOutputs(s.args, "-print", s.prints); err != nil {
			return err
		}
	}
	if s.compared, err = chooseOutputs(s.args, "-compare", s.compares); err == nil && s.compared == nil {
		return usagef("%v writes no buffer, so there is no output to compare", k.Signature())
	}
	return err
}

// reset restores the inputs too: a wrong candidate may have written outside its outputs.
func (s *kernelSearch) reset() (err error) {
	for _, arg := range s.args {
		switch {
		case arg.buffer == nil:
		case arg.data == nil:
			err = cmp.Or(err, arg.buffer.Fill(s.q, 0))
		default:
			err = cmp.Or(err, arg.buffer.Write(s.q, arg.data))
		}
	}
	return err
}

func (s *kernelSearch) runTrial(t *tuner.Trial) error {
	k, err := t.Kernel(s.kernel)
	if err != nil {
		return err
	}
	l, ok := s.launches[t]
	if !ok {
		if l, err = s.launchFor(s.q, t.Program.Sizes()); err != nil {
			return err
		}
		s.launches[t] = l
	}
	return s.q.Launch(k, l.items, l.values...)
}

// check takes the first output that it sees for the reference.
func (s *kernelSearch) check() error {
	outputs, err := readOutputs(s.q, s.compared)
	if err != nil {
		return err
	}
	if s.reference == nil {
		s.reference, s.compared = s.current, outputs
		s.shown, err = readOutputs(s.q, s.shown)
		return err
	}
	for i, o := range outputs {
		if err := o.differs(s.compared[i], s.tolerance); err != nil {
			return err
		}
	}
	return nil
}

// print writes the ranking, after notes on anything that makes the comparison doubtful.
func (s *kernelSearch) print(r tuner.Ranking) error {
	count := map[tuner.Status]int{}
	for _, c := range r.Results {
		count[c.Status]++
	}
	switch {
	case s.reference == nil:
	case !slices.ContainsFunc(s.compared, output.changed):
		s.app.notef("the reference changed no buffer, so a candidate that does nothing passes too; give inputs that matter, such as random:N")
	case count[tuner.Passed] == 1 && count[tuner.WrongResult] > 1:
		s.app.notef("no candidate agrees with the reference, %v; if that is the wrong one, put right values first", s.reference)
	}
	if s.app.json {
		return s.app.printJSON(s.asJSON(r))
	}
	fmt.Fprint(s.app.stdout, r)
	if r.Best != nil {
		fmt.Fprintf(s.app.stdout, "best on %s: %v (outputs compared with those of %v)\n", s.q.Device().Name(), r.Results[0].Candidate, s.reference)
	}
	if s.reference == nil {
		return nil
	}
	return s.app.printOutputs(s.shown)
}

type tuneResult struct {
	Device     string            `json:"device"`
	Best       map[string]int64  `json:"best"`
	Reference  map[string]int64  `json:"reference"`
	Candidates []candidateResult `json:"candidates"`
	Buffers    map[string][]any  `json:"buffers,omitempty"`
}

type candidateResult struct {
	Sizes  map[string]int64 `json:"sizes"`
	Status string           `json:"status"`
	Error  string           `json:"error,omitzero"`
	Time   int64            `json:"time_ns,omitzero"`
	Noise  int64            `json:"noise_ns,omitzero"`
	Runs   int              `json:"runs,omitzero"`
}

func (s *kernelSearch) asJSON(r tuner.Ranking) tuneResult {
	byName := func(c tuner.Candidate) (sizes map[string]int64) {
		if c != nil {
			sizes = map[string]int64{}
		}
		for _, setting := range c {
			sizes[setting.Name] = setting.Value
		}
		return sizes
	}
	result := tuneResult{Device: s.q.Device().Name(), Reference: byName(s.reference)}
	if s.reference != nil {
		result.Buffers = outputsAsJSON(s.shown)
	}
	if r.Best != nil {
		result.Best = byName(r.Results[0].Candidate)
	}
	for _, c := range r.Results {
		line := candidateResult{byName(c.Candidate), c.Status.String(), "", c.Time.Nanoseconds(), c.Noise.Nanoseconds(), c.Runs}
		if c.Err != nil {
			line.Error = strings.TrimSpace(c.Err.Error())
		}
		result.Candidates = append(result.Candidates, line)
	}
	return result
}
