package errors

import (
	"fmt"
	"regexp"
	"strings"
)

// BuildError is a program that did not compile or link. Its text is a summary
// with the log's first errors; the verb %+v prints the whole log.
type BuildError struct {
	Device string // the device's name
	Log    string // all that the compiler said
	Err    error  // the failed call
}

const (
	summaryLines = 3
	summaryWidth = 400 // characters a line
)

// errorLine matches "error:" as Clang writes it, and "Error(s) while linking",
// but not a quoted line of source that uses the word.
var errorLine = regexp.MustCompile(`^Error\b|(?i:\berror *:)`)

// Error names the device and gives the first errors of the log.
func (e *BuildError) Error() string {
	var all, errs []string
	for line := range strings.Lines(e.Log) {
		if line = strings.TrimSpace(line); line != "" {
			all = append(all, line)
		}
		if errorLine.MatchString(line) {
			errs = append(errs, line)
		}
	}
	if len(all) == 0 {
		return e.headline(true)
	}
	// With no error in the log, the code may be the only hint.
	text := e.headline(len(errs) == 0) + ":"
	if len(errs) == 0 {
		errs = all
	}
	for _, line := range errs[:min(len(errs), summaryLines)] {
		text += fmt.Sprintf("\n\t%.*s", summaryWidth, line)
	}
	if more := len(errs) - summaryLines; more > 0 {
		text += fmt.Sprintf("\n\tand %d more; %%+v prints the whole log", more)
	}
	return text
}

func (e *BuildError) headline(withCause bool) string {
	text := "build failed"
	if e.Device != "" {
		text += " on " + e.Device
	}
	if withCause && e.Err != nil {
		text += ": " + e.Err.Error()
	}
	return text
}

// Unwrap returns the failed call's error.
func (e *BuildError) Unwrap() error { return e.Err }

// Format prints the whole log for %+v, and the summary for other verbs.
func (e *BuildError) Format(s fmt.State, verb rune) {
	if verb == 'v' && s.Flag('+') {
		_, _ = fmt.Fprint(s, strings.TrimSpace(e.headline(true)+"\n"+e.Log))
		return
	}
	_, _ = fmt.Fprintf(s, fmt.FormatString(s, verb), e.Error())
}
