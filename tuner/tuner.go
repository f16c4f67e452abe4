// Package tuner finds the sizes with which a program runs fastest on a device.
//
// A program declares its sizes with package tuning. [Tune] builds it with each
// [Candidate] for them, checks its result, times it, and returns a [Ranking].
// A candidate that does not build, exceeds the device, fails or gives a wrong
// result is reported and never chosen. The winner can be saved as a tuning file.
//
// The command "cldemo tune" does the same for one kernel from the shell.
package tuner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/opencl/opencl/cl"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/tuning"
)

// A Job is a piece of work to tune. Only Budget and Progress may be left out.
// Its functions are called one at a time, on the goroutine that calls [Tune].
type Job struct {
	// Sizes declares the sizes, and has the values of those that a candidate does
	// not set. Tune does not change it.
	Sizes *tuning.Config
	// Candidates are tried in order. [Grid] makes them from lists of values.
	Candidates []Candidate

	// Build builds the program with these options, which define the candidate's sizes
	// and keep it out of the program cache. Tune releases the program.
	Build func(opts ...cl.BuildOption) (*cl.Program, error)
	// Reset comes before each Run, and is not timed. It must restore what Run
	// changes, the outputs too: otherwise a candidate that writes nothing would
	// pass with the result of the one before it.
	Reset func() error
	// Run enqueues the work. The time until the queue has finished it counts.
	// Run must itself wait for work on any other queue.
	Run func(*Trial) error
	// Check returns an error if the result of the last Run is wrong. It is called
	// after a candidate's first run, and again after it has been timed.
	Check func() error

	// Budget is how long the search may take, or 0 for no limit. When it is spent,
	// Tune ranks the candidates that it has tried, which are at least one.
	// A build or a run that has begun is always finished.
	Budget time.Duration
	// Progress is called before each candidate with the number tried so far. When it
	// gets the number of all candidates, the fastest are being timed again.
	Progress func(tried int, next Candidate)
}

// ErrNoWinner is matched by the error of a search in which no candidate passed.
var ErrNoWinner = errors.New("no candidate passed")

// Tune tries the job's candidates on q, and ranks them.
//
// If ctx ends, Tune returns ctx's error with the ranking so far, whose Best can be
// used. If no candidate passed, it returns [ErrNoWinner] with a ranking that says why.
// A mistake in the job is an error that matches cl.ErrInvalid, with no ranking.
func Tune(ctx context.Context, q *cl.Queue, job Job) (Ranking, error) {
	s, err := newSearch(ctx, q, job)
	if err != nil {
		return Ranking{}, fmt.Errorf("tune: %w", err)
	}
	defer s.release()
	if err = s.screen(); err == nil {
		err = s.final()
	}
	if errors.Is(err, errNotTuned) {
		return Ranking{}, fmt.Errorf("tune: %w", err)
	}
	ranking := s.ranking()
	if err == nil && ctx.Err() != nil {
		if err = ctx.Err(); !errors.Is(context.Cause(ctx), err) {
			err = fmt.Errorf("%w: %w", err, context.Cause(ctx))
		}
	}
	if first := ranking.Results[0]; err == nil && first.Status != Passed {
		err = fmt.Errorf("%w; the first, %v, %v: %w", ErrNoWinner, first.Candidate, first.Status, first.Err)
	}
	if err != nil {
		return ranking, fmt.Errorf("tune: %w", err)
	}
	return ranking, nil
}

var errNotTuned = clerrors.Invalidf("the job's Build did not pass its options to the build, so the candidates would all be the same")

func (job *Job) validate(ctx context.Context, q *cl.Queue) error {
	switch {
	case ctx == nil:
		return clerrors.Invalidf("the context.Context is nil")
	case q.Context() == nil:
		return clerrors.Invalidf("the queue is nil")
	case job.Sizes == nil || job.Build == nil || job.Reset == nil || job.Run == nil || job.Check == nil:
		return clerrors.Invalidf("a job needs all of Sizes, Build, Reset, Run and Check")
	case len(job.Candidates) == 0:
		return clerrors.Invalidf("the job has no candidates")
	case len(job.Candidates) > MaxCandidates:
		return errTooMany
	case job.Budget < 0:
		return clerrors.Invalidf("the budget of %v is negative", job.Budget)
	}
	return nil
}

// A Trial is the program as it was built for one candidate.
type Trial struct {
	Program *cl.Program

	sizes   tuning.Resolved
	kernels map[string]*cl.Kernel
}

// Size returns the value of a size in this trial, or 0 if none has that name.
func (t *Trial) Size(name string) int {
	v, _ := t.sizes.Value(name)
	return int(v)
}

// Kernel returns one of the program's kernels. It is made only once, so that
// making it is not timed, and Tune releases it.
func (t *Trial) Kernel(name string) (*cl.Kernel, error) {
	if k := t.kernels[name]; k != nil {
		return k, nil
	}
	k, err := t.Program.Kernel(name)
	if err == nil {
		t.kernels[name] = k
	}
	return k, err
}

func (t *Trial) release() {
	for _, k := range t.kernels {
		k.Release()
	}
	t.Program.Release()
}
