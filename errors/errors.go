// Package errors holds the errors of OpenCL: the status codes, the error of a
// failed call, the error of a failed build, and the sentinels. Import it as
// clerrors, and match with the standard errors.Is and errors.As.
//
// No value in this package changes once made, so all are safe for concurrent use.
package errors

import (
	"errors"
	"fmt"
)

var (
	// ErrUnavailable matches every reason for which OpenCL cannot be used on
	// this machine, so that one check can send a program to its CPU path.
	ErrUnavailable = errors.New("OpenCL is unavailable")

	// ErrNoLibrary means that no OpenCL library could be loaded.
	ErrNoLibrary error = unavailable("no OpenCL library")

	// ErrNoDriver means that the library found no platform.
	ErrNoDriver error = unavailable("no OpenCL driver")

	// ErrNoDevice means that the platforms have no device of the kind asked for.
	ErrNoDevice error = unavailable("no OpenCL device")

	// ErrReleased means that an object was used after its release.
	ErrReleased = errors.New("used after release")
)

// unavailable is one cause of ErrUnavailable.
type unavailable string

func (u unavailable) Error() string { return string(u) }
func (unavailable) Unwrap() error   { return ErrUnavailable }

// CallError is the failure of one OpenCL call. It unwraps to its Code.
type CallError struct {
	Call string // the C name, such as clCreateBuffer
	Code Code

	// File and Line place the user's call. They are set in debug mode.
	File string
	Line int
}

// Error reads like "clCreateBuffer: CL_INVALID_BUFFER_SIZE (-61): invalid buffer size".
func (e *CallError) Error() string {
	text := e.Call + ": " + e.Code.Error()
	if e.File != "" {
		return fmt.Sprintf("%s:%d: %s", e.File, e.Line, text)
	}
	return text
}

// Unwrap returns the Code.
func (e *CallError) Unwrap() error { return e.Code }

// IsOutOfMemory reports whether err holds one of the three codes by which
// drivers say that memory ran out.
func IsOutOfMemory(err error) bool {
	return errors.Is(err, MemObjectAllocationFailure) || errors.Is(err, OutOfResources) || errors.Is(err, OutOfHostMemory)
}
