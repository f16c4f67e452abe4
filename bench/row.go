package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A row is one line of the table.
type row struct {
	Work, Measured, Baseline, Ratio, Target, Verdict string

	Detail bool `json:",omitzero"` // it belongs in the table of transfers by size

	// For the chart: the work's label there, the baseline's name, and its time divided by cl's.
	Label string  `json:",omitzero"`
	Rival string  `json:",omitzero"`
	Speed float64 `json:",omitzero"`
}

const (
	met    = "met"
	missed = "**missed**"
)

// A target judges the median times of cl and of a baseline. The zero value
// only reports them.
type target struct {
	text  string
	holds func(ours, theirs float64) bool
}

var noTarget target

func timesAsFast(ratio float64) target {
	return target{fmt.Sprintf("≥ %g×", ratio), func(ours, theirs float64) bool { return theirs >= ratio*ours }}
}

func within(ratio float64) target {
	return target{fmt.Sprintf("≥ %.2f× (within %g×)", 1/ratio, ratio), func(ours, theirs float64) bool { return ours <= ratio*theirs }}
}

// allowance is how far a transfer may be behind a plain one.
func allowance(plain float64) float64 { return max(0.05*plain, 300) }

var neverBehind = target{"≤ 5% or 300 ns behind", func(ours, theirs float64) bool { return ours-theirs <= allowance(theirs) }}

// only keeps a target to the machines that it was set for.
func (t target) only(where string, here bool) target {
	if here {
		return t
	}
	return target{text: t.text + " " + where}
}

func (t target) verdict(ours, theirs float64) string {
	switch {
	case t.holds == nil:
		return ""
	case t.holds(ours, theirs):
		return met
	}
	return missed
}

func compare(work string, ours, theirs *contender, t target) row {
	return compareMoving(0, work, ours, theirs, t)
}

// compareMoving is compare for work that moves some bytes, and adds their rate.
func compareMoving(bytes int64, work string, ours, theirs *contender, t target) row {
	show := func(s series) string {
		if bytes < mib {
			return s.asTime()
		}
		return fmt.Sprintf("%s, %s GB/s", s.asTime(), threeDigits(float64(bytes)/s.median()))
	}
	a, b := paired(ours, theirs)
	return row{
		Work: work, Measured: show(ours.times), Baseline: theirs.name + ": " + show(theirs.times),
		Ratio: threeDigits(b/a) + "×", Target: t.text, Verdict: t.verdict(a, b),
		Label: ours.label, Rival: theirs.name, Speed: b / a,
	}
}

func atMost(limit float64, text string) target {
	return target{text, func(ours, _ float64) bool { return ours <= limit }}
}

// alone is a row whose target needs no baseline.
func alone(work, shown string, value float64, t target) row {
	return row{Work: work, Measured: shown, Target: t.text, Verdict: t.verdict(value, 0)}
}

func notRun(work string, why error) row {
	return row{Work: work, Measured: "not run: " + strings.Join(strings.Fields(why.Error()), " ")}
}

func (s series) asTime() string {
	value, units := s.median(), []string{"ns", "µs", "ms", "s"}
	for value >= 1000 && len(units) > 1 {
		value, units = value/1000, units[1:]
	}
	return fmt.Sprintf("%s %s ±%.0f%%", threeDigits(value), units[0], 100*s.spread())
}

func threeDigits(v float64) string {
	return strconv.FormatFloat(v, 'f', min(max(2-int(math.Floor(math.Log10(v))), 0), 2), 64)
}

const (
	kib = 1 << 10
	mib = 1 << 20
	gib = 1 << 30
)

// sizeName names a size in the largest unit that divides it.
func sizeName(bytes int) string {
	units := []string{"B", "KiB", "MiB", "GiB"}
	for bytes >= kib && bytes%kib == 0 {
		bytes, units = bytes/kib, units[1:]
	}
	return fmt.Sprint(bytes, " ", units[0])
}
