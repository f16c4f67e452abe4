package cl

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// maxLeaksListed keeps the report of a leak in a loop readable.
const maxLeaksListed = 50

// A site is a place in the user's code.
type site struct {
	file string
	line int
}

func (s site) String() string { return fmt.Sprintf("%s:%d", s.file, s.line) }

// callSite returns the innermost call from outside this package.
func callSite() site {
	prefix := reflect.TypeFor[site]().PkgPath() + "."
	var pcs [32]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs[:])])
	for {
		f, more := frames.Next()
		if !more || !strings.HasPrefix(f.Function, prefix) {
			return site{f.File, f.Line}
		}
	}
}

type locatedError struct {
	site site
	err  error
}

func (e *locatedError) Error() string { return fmt.Sprintf("%v: %v", e.site, e.err) }
func (e *locatedError) Unwrap() error { return e.err }

// Format passes %+v on, with which a build error prints its whole log.
func (e *locatedError) Format(f fmt.State, verb rune) {
	_, _ = fmt.Fprintf(f, "%v: "+fmt.FormatString(f, verb), e.site, e.err)
}

// locate adds the user's file and line to err in debug mode. Every error of an
// exported function passes through it; doing so twice is harmless.
func (c *Context) locate(err error) error {
	if err == nil || c == nil || c.core == nil || !c.debug {
		return err
	}
	return atCallSite(err)
}

func atCallSite(err error) error {
	var located *locatedError
	var call *CallError
	if errors.As(err, &located) || errors.As(err, &call) && call.File != "" {
		return err
	}
	at := callSite()
	if call != nil && err.Error() == call.Error() {
		own := *call // an event's error is shared by all who wait for it
		own.File, own.Line = at.file, at.line
		return &own
	}
	return &locatedError{at, err}
}

// origin returns what a leak report will say of a new object, which is nothing outside debug mode.
func (c *Context) origin(kind, tag string) string {
	if !c.debug {
		return ""
	}
	return describeOrigin(kind, tag)
}

func describeOrigin(kind, tag string) string {
	if tag != "" {
		kind += " " + strconv.Quote(tag)
	}
	return kind + " made at " + callSite().String()
}

// leakReport takes the origins of the objects that were not released, each with its count.
func leakReport(leaks map[string]int) error {
	if len(leaks) == 0 {
		return nil
	}
	var lines []string
	for origin, n := range leaks {
		if n > 1 {
			origin += fmt.Sprintf(" (%d times)", n)
		}
		lines = append(lines, origin)
	}
	slices.Sort(lines)
	if more := len(lines) - maxLeaksListed; more > 0 {
		lines = append(lines[:maxLeaksListed], fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("%w:\n\t%s", ErrLeaked, strings.Join(lines, "\n\t"))
}
