package tuner

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/opencl/opencl/cl"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/tuning"
)

// A search has two stages. Screening builds, checks and briefly times each
// candidate. A machine's pace drifts meanwhile, so the final times the fastest
// few again, taking turns, until one is clearly ahead.
const (
	screenRuns = 3                     // the least for a candidate that may win
	screenTime = 20 * time.Millisecond // how long a quick one is run for
	hopeless   = 4                     // one run is enough for a candidate that is so many times slower than the best

	finalists   = 8
	finalMargin = 2 // how many times slower than the best a finalist may be
	finalRounds = 9 // the least, if the budget allows
	finalTime   = time.Second
	finalShare  = 0.15 // of the budget

	maxRuns = 1000 // of one candidate in one stage
)

// An entry is a candidate during the search.
type entry struct {
	Result
	sizes   *tuning.Config
	trial   *Trial          // while it may reach the final
	times   []time.Duration // sorted
	inFinal bool            // times are the final's
}

type search struct {
	Job
	ctx     context.Context
	q       *cl.Queue
	start   time.Time
	entries []*entry
	leaders []*entry // the entries that have a trial, fastest first
}

func newSearch(ctx context.Context, q *cl.Queue, job Job) (*search, error) {
	if err := job.validate(ctx, q); err != nil {
		return nil, err
	}
	s := &search{Job: job, ctx: ctx, q: q, start: time.Now()}
	for _, c := range job.Candidates {
		e := &entry{Result: Result{Candidate: c}, sizes: job.Sizes.Clone()}
		if err := e.sizes.Apply(c...); err != nil {
			return nil, clerrors.Invalidf("candidate %v: %w", c, err)
		}
		s.entries = append(s.entries, e)
	}
	return s, nil
}

// over reports whether the search was cancelled, or has used the given share of its budget.
func (s *search) over(share float64) bool {
	return s.ctx.Err() != nil || s.Budget > 0 && float64(time.Since(s.start)) >= share*float64(s.Budget)
}

func (s *search) progress(tried int, next Candidate) {
	if s.Progress != nil {
		s.Progress(tried, next)
	}
}

// screen tries each candidate. Its error, as that of every stage, is one that no candidate is to blame for.
func (s *search) screen() error {
	for i, e := range s.entries {
		share := 1.0
		if len(s.leaders) > 1 {
			share -= finalShare
		}
		if s.ctx.Err() != nil || i > 0 && s.over(share) {
			break
		}
		s.progress(i, e.Candidate)
		if err := s.try(e); err != nil {
			return err
		}
		s.keepLeaders()
	}
	return nil
}

func (s *search) try(e *entry) error {
	if err := s.build(e); err != nil || e.trial == nil {
		return err
	}
	// The first run is a warm-up: some drivers compile at the first launch.
	if _, err := s.run(e); err != nil || !s.check(e) {
		return err
	}
	var times []time.Duration
	for start := time.Now(); len(times) == 0 || !s.enough(times, time.Since(start)); {
		took, err := s.run(e)
		if err != nil || e.Err != nil {
			return err
		}
		times = append(times, took)
	}
	if s.check(e) {
		e.record(times)
		s.leaders = append(s.leaders, e)
	}
	return nil
}

// enough reports whether a candidate has been timed enough for the screening.
func (s *search) enough(times []time.Duration, spent time.Duration) bool {
	if s.over(1) || len(times) >= maxRuns {
		return true
	}
	// The wait keeps one disturbed run of a quick candidate from ruling it out.
	return spent >= screenTime && (len(times) >= screenRuns ||
		len(s.leaders) > 0 && s.leaders[0].Time >= screenTime && slices.Min(times) > hopeless*s.leaders[0].Time)
}

func (s *search) build(e *entry) error {
	sizes, err := s.resolve(e, s.q.Device().Tuning())
	if err != nil || e.Err != nil {
		return err
	}
	p, err := s.Build(cl.Tune(e.sizes), cl.NoCache())
	if err != nil {
		e.fail(BuildFailed, err)
		return nil
	}
	e.trial = &Trial{Program: p, sizes: sizes, kernels: map[string]*cl.Kernel{}}
	built := p.Sizes()
	if built.Defaults.LockstepWidth == 0 {
		return errNotTuned
	}
	// A program for several devices has the limits of them all.
	if sizes, err = s.resolve(e, built.Device); e.trial != nil {
		e.trial.sizes = sizes
	}
	return err
}

// resolve returns the candidate's sizes on d. It fails the candidate if one that it
// asks for would be clamped, since another value would be timed under its name.
func (s *search) resolve(e *entry, d tuning.Device) (tuning.Resolved, error) {
	unlimited := d
	unlimited.MaxGroupSize = 0
	got, err1 := e.sizes.Resolve(d, nil)
	asked, err2 := e.sizes.Resolve(unlimited, nil)
	before, err3 := s.Sizes.Resolve(unlimited, nil)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return got, err
	}
	for i, size := range asked.Sizes {
		named := slices.ContainsFunc(e.Candidate, func(c tuning.Setting) bool { return c.Name == size.Name && c.Value != 0 })
		if limit := got.Sizes[i].Value; size.Value > limit && (named || size.Value != before.Sizes[i].Value) {
			e.fail(TooLarge, fmt.Errorf("%s is %d, and the largest %v on %s is %d", size.Name, size.Value, size.Class, d.Name, limit))
			break
		}
	}
	return got, nil
}

// run times the work once. If the work fails, so does the candidate.
func (s *search) run(e *entry) (time.Duration, error) {
	if err := cmp.Or(s.Reset(), s.q.Finish()); err != nil {
		return 0, fmt.Errorf("reset before %v: %w", e.Candidate, err)
	}
	start := now()
	err := cmp.Or(s.Run(e.trial), s.q.Finish())
	took := now().Sub(start)
	switch {
	case err != nil && s.ctx.Err() != nil: // Run may have seen the cancellation
		return 0, s.ctx.Err()
	case err != nil:
		e.fail(RunFailed, err)
	}
	return took, nil
}

// now is the clock that times the runs. Tests replace it.
var now = time.Now

// check reports whether the candidate has neither failed before nor fails now.
func (s *search) check(e *entry) bool {
	if e.Err == nil {
		if err := s.Check(); err != nil {
			e.fail(WrongResult, err)
		}
	}
	return e.Err == nil
}

// keepLeaders releases the programs that will not reach the final. It goes by
// each one's quickest run, which other work on the machine disturbs least. That
// is held against the best's median, so a busy machine keeps more of them.
func (s *search) keepLeaders() {
	slices.SortStableFunc(s.leaders, func(a, b *entry) int { return cmp.Compare(a.times[0], b.times[0]) })
	for n := len(s.leaders); n > finalists || n > 1 && s.leaders[n-1].times[0] > finalMargin*s.leaders[0].Time; n-- {
		s.leaders[n-1].release()
		s.leaders = s.leaders[:n-1]
	}
}

// final times the leaders in turns.
func (s *search) final() error {
	if len(s.leaders) == 0 || s.over(1) {
		return nil
	}
	s.progress(len(s.entries), nil)
	times := map[*entry][]time.Duration{}
	for round, start, done := 1, time.Now(), false; !done && !s.over(1); round++ {
		for i := range s.leaders {
			e := s.leaders[(i+round)%len(s.leaders)] // so that none always comes first
			took, err := s.run(e)
			if err != nil {
				return err
			}
			times[e] = append(times[e], took)
			// A race may show in only some runs. Checks can be slow, so they thin out.
			if round&(round-1) == 0 {
				s.check(e)
			}
		}
		s.leaders = slices.DeleteFunc(s.leaders, func(e *entry) bool { return e.Err != nil })
		if round >= screenRuns {
			for _, e := range s.leaders {
				e.record(times[e])
				e.inFinal = true
			}
		}
		spent := time.Since(start)
		done = round >= maxRuns || len(s.leaders) == 0 ||
			round >= screenRuns && len(s.leaders) == 1 && spent >= finalTime/10 ||
			round >= finalRounds && (spent >= finalTime || spent >= finalTime/10 && s.decided())
	}
	return nil
}

// decided reports whether the fastest leader is ahead of each other by more than the noise.
func (s *search) decided() bool {
	best := slices.MinFunc(s.leaders, func(a, b *entry) int { return cmp.Compare(a.Time, b.Time) })
	return !slices.ContainsFunc(s.leaders, func(e *entry) bool { return e != best && e.Time-e.Noise <= best.Time+best.Noise })
}

func (s *search) ranking() (r Ranking) {
	// Times from the final are not comparable with those from the screening.
	place := func(e *entry) int {
		return slices.Index([]bool{e.inFinal, e.Status == Passed, e.Err != nil, true}, true)
	}
	ranked := slices.SortedStableFunc(slices.Values(s.entries), func(a, b *entry) int {
		return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a.Time, b.Time))
	})
	for _, e := range ranked {
		r.Results = append(r.Results, e.Result)
	}
	if ranked[0].Status == Passed {
		r.Best = ranked[0].sizes
	}
	return r
}

func (s *search) release() {
	for _, e := range s.entries {
		e.release()
	}
}

// record sets the candidate's time. Of n runs, the true median lies within about √n
// places of the middle one 19 times in 20, however the times are distributed.
func (e *entry) record(times []time.Duration) {
	slices.Sort(times)
	n := len(times)
	low := max(n/2-int(math.Ceil(math.Sqrt(float64(n)))), 0)
	e.Status, e.times, e.Runs = Passed, times, n
	e.Time, e.Noise = (times[(n-1)/2]+times[n/2])/2, (times[n-1-low]-times[low])/2
}

func (e *entry) fail(status Status, err error) {
	e.release()
	e.Result, e.inFinal = Result{Candidate: e.Candidate, Status: status, Err: err}, false
}

func (e *entry) release() {
	if e.trial != nil {
		e.trial.release()
		e.trial = nil
	}
}
