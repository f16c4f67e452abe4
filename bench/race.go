package main

import (
	"math/rand/v2"
	"slices"
	"time"
)

// A contender is one way to do a piece of work.
type contender struct {
	name  string
	label string                    // of its work in the chart, if it is there
	run   func(n int) time.Duration // does the work n times, and returns the time that counts
	batch int                       // the n of a sample; 0 finds one that takes sampleTime
	times series                    // nanoseconds a repetition, one for each round
}

// timed returns a contender for which all of the time in run counts.
func timed(name string, run func(n int)) *contender {
	return &contender{name: name, run: func(n int) time.Duration {
		start := time.Now()
		run(n)
		return time.Since(start)
	}}
}

// repeated returns a contender that calls once in a loop.
func repeated(name string, once func()) *contender {
	return timed(name, func(n int) {
		for range n {
			once()
		}
	})
}

// then adds a step after each sample, which is not timed.
func (c *contender) then(step func()) *contender {
	run := c.run
	c.run = func(n int) time.Duration {
		defer step()
		return run(n)
	}
	return c
}

const (
	sampleTime = time.Millisecond // short, so that a disturbance spoils few samples
	minRounds  = 5

	// cl leaves a wait to the driver after 16 quick ones for the same work.
	warmRepeats = 40
	warmTime    = 20 * time.Millisecond
)

// race warms the contenders up, and times them in turns for as long as -time says.
func race(contenders ...*contender) {
	for _, c := range contenders {
		c.warmUp()
	}
	for start, round := time.Now(), 0; round < minRounds || time.Since(start) < *timeFlag; round++ {
		runRound(contenders)
	}
}

// raceRounds is race for slow work: no warming up, and one repetition a round.
func raceRounds(rounds int, contenders ...*contender) {
	for range rounds {
		runRound(contenders)
	}
}

var shuffler = rand.New(rand.NewPCG(1, 2))

// runRound shuffles the contenders, so that none always runs in the wake of the same one.
func runRound(contenders []*contender) {
	for _, i := range shuffler.Perm(len(contenders)) {
		c := contenders[i]
		n := max(c.batch, 1)
		c.times = append(c.times, float64(c.run(n))/float64(n))
	}
}

func (c *contender) warmUp() {
	c.run(1) // this one may compile a kernel, or fault pages in
	for i, start := 0, time.Now(); i < warmRepeats && time.Since(start) < warmTime; i++ {
		c.run(1)
	}
	if c.batch == 0 {
		// The second try keeps one disturbed sample from making all the others too short.
		for c.batch = 1; min(c.run(c.batch), c.run(c.batch)) < sampleTime; {
			c.batch *= 2
		}
	}
}

// paired returns the baseline's median time, and cl's on the same footing. A
// machine's pace drifts, so each sample is compared with that of its own round.
func paired(ours, theirs *contender) (ourTime, theirTime float64) {
	ratios := make(series, len(ours.times))
	for i := range ratios {
		ratios[i] = ours.times[i] / theirs.times[i]
	}
	return ratios.median() * theirs.times.median(), theirs.times.median()
}

// A series is the samples of one quantity.
type series []float64

func (s series) quantile(q float64) float64 {
	sorted := slices.Sorted(slices.Values(s))
	at := q * float64(len(s)-1)
	below := int(at)
	above := min(below+1, len(s)-1)
	return sorted[below] + (at-float64(below))*(sorted[above]-sorted[below])
}

func (s series) median() float64 { return s.quantile(0.5) }

// spread is half the interquartile range, as a share of the median.
func (s series) spread() float64 { return (s.quantile(0.75) - s.quantile(0.25)) / 2 / s.median() }
