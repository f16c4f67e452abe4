package tuner

import (
	"slices"
	"strings"

	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/tuning"
)

// MaxCandidates is the most candidates in one search. Each takes a build.
const MaxCandidates = 4096

var errTooMany = clerrors.Invalidf("the search has more than the limit of %d candidates; give fewer values, or tune a few sizes at a time", MaxCandidates)

// A Candidate gives values to some of a program's sizes.
type Candidate []tuning.Setting

// String returns the settings with spaces between them, as in "tile=16 unroll=4".
func (c Candidate) String() string {
	words := make([]string, len(c))
	for i, s := range c {
		words[i] = s.String()
	}
	return strings.Join(words, " ")
}

// An Axis is the values to try for one size.
type Axis struct {
	Name   string
	Values []int64
}

// Values returns the axis for the size of the given name.
func Values(name string, values ...int64) Axis { return Axis{name, values} }

// Grid returns every combination of the axes' values. The first has the first value
// of each axis, and the last axis varies fastest. It refuses an axis with no value,
// a name or a value that is repeated, and more than [MaxCandidates] combinations.
func Grid(axes ...Axis) ([]Candidate, error) {
	grid := []Candidate{nil}
	for i, axis := range axes {
		sorted := slices.Sorted(slices.Values(axis.Values))
		switch {
		case len(sorted) == 0:
			return nil, clerrors.Invalidf("size %s has no value to try", axis.Name)
		case len(sorted) > MaxCandidates/len(grid):
			return nil, errTooMany
		case len(slices.Compact(sorted)) < len(axis.Values):
			return nil, clerrors.Invalidf("size %s has a value twice", axis.Name)
		case slices.ContainsFunc(axes[:i], func(a Axis) bool { return a.Name == axis.Name }):
			return nil, clerrors.Invalidf("size %s is given twice; put all its values in one list", axis.Name)
		}
		var next []Candidate
		for _, c := range grid {
			for _, v := range axis.Values {
				next = append(next, append(slices.Clip(c), tuning.Setting{Name: axis.Name, Value: v}))
			}
		}
		grid = next
	}
	return grid, nil
}
