package main

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/opencl/opencl/tuning"
)

// A formula is whole numbers and names of sizes with * and / between them, such as
// "4096/TILE". It lets a launch follow the sizes that its kernel is built with.
type formula string

const termPattern = `\s*\+?(\d+|[\pL_][^\s*/,=:@]*)\s*`

var (
	validFormula = regexp.MustCompile(`^` + termPattern + `([*/]` + termPattern + `)*$`)
	formulaStep  = regexp.MustCompile(`([*/]?)` + termPattern)
)

// parseRange returns the function of a flag that takes a formula for each dimension.
func parseRange(dims *[]formula) func(string) error {
	return func(s string) error {
		*dims = nil
		for part := range strings.SplitSeq(s, ",") {
			if *dims = append(*dims, formula(part)); !validFormula.MatchString(part) || len(*dims) > 3 {
				return errors.New("want one to three whole numbers, sizes or formulas such as 4096/TILE, with commas between them")
			}
		}
		return nil
	}
}

func isName(term string) bool { return term[0] < '0' || term[0] > '9' }

// namesIn returns the names that the formulas use. Text that is no formula uses none.
func namesIn(formulas ...formula) (names []string) {
	for _, f := range formulas {
		if !validFormula.MatchString(string(f)) {
			continue
		}
		for _, step := range formulaStep.FindAllStringSubmatch(string(f), -1) {
			if isName(step[2]) {
				names = append(names, step[2])
			}
		}
	}
	return names
}

// sizeNamed finds a size by its name or its macro.
func sizeNamed(sizes tuning.Resolved, name string) (int64, bool) {
	for _, s := range sizes.Sizes {
		if s.Name == name || s.Macro == name {
			return s.Value, true
		}
	}
	return 0, false
}

// value works from left to right. A division rounds up, so that a range covers all its work.
func (f formula) value(sizes tuning.Resolved) (int, error) {
	v := int64(1)
	for _, step := range formulaStep.FindAllStringSubmatch(string(f), -1) {
		divide, term := step[1] == "/", step[2]
		n, known := sizeNamed(sizes, term)
		if !isName(term) {
			var err error
			n, err = strconv.ParseInt(term, 10, 64)
			known = err == nil
		}
		switch {
		case !known && isName(term):
			return 0, fmt.Errorf("no size is called %.40q", term)
		case divide && n == 0:
			return 0, fmt.Errorf("%.40s divides by 0", f)
		case !known || !divide && n > 0 && v > math.MaxInt/n:
			return 0, fmt.Errorf("%.40s is too large", f)
		case divide:
			v = v/n + min(v%n, 1)
		default:
			v *= n
		}
	}
	return int(v), nil
}

func valuesOf(formulas []formula, sizes tuning.Resolved) (values []int, err error) {
	for _, f := range formulas {
		v, err := f.value(sizes)
		if err != nil {
			return nil, usageError{err}
		}
		values = append(values, v)
	}
	return values, nil
}
