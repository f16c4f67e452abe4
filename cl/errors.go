package cl

import (
	"errors"

	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/engine"
)

// The errors to match with [errors.Is]. A feature that the device lacks
// matches the standard [errors.ErrUnsupported].
var (
	// ErrUnavailable matches every reason why OpenCL cannot be used on this
	// machine, the three below among them.
	ErrUnavailable = clerrors.ErrUnavailable
	ErrNoLibrary   = clerrors.ErrNoLibrary
	ErrNoDriver    = clerrors.ErrNoDriver
	ErrNoDevice    = clerrors.ErrNoDevice

	// ErrReleased matches the use of an object after its Release, or after its
	// context's Close.
	ErrReleased = clerrors.ErrReleased
	// ErrInvalid matches a mistake that was caught before the driver saw it,
	// such as a wrong kernel argument or a read past the end of a buffer.
	ErrInvalid = clerrors.ErrInvalid
	// ErrLeaked matches the report of unreleased objects that [Context.Close]
	// returns in debug mode.
	ErrLeaked = errors.New("objects were not released")
)

// The driver's codes that programs commonly act on. Package errors of this
// module has all the others.
const (
	ErrAllocationFailure = clerrors.MemObjectAllocationFailure
	ErrOutOfResources    = clerrors.OutOfResources
	ErrOutOfHostMemory   = clerrors.OutOfHostMemory
	ErrBuildFailure      = clerrors.BuildProgramFailure
)

// CallError is a failed driver call, for use with [errors.As].
type CallError = clerrors.CallError

// BuildError is a failed build with the compiler's log, for use with [errors.As].
type BuildError = clerrors.BuildError

// IsOutOfMemory reports whether err is one of the three codes that drivers use
// when memory runs out.
func IsOutOfMemory(err error) bool { return clerrors.IsOutOfMemory(err) }

func invalidf(format string, args ...any) error { return clerrors.Invalidf(format, args...) }

func released(kind string) error { return engine.Released(kind) }

// checkSpan checks that n elements from offset lie within length.
func checkSpan(verb string, offset, n, length int) error {
	switch {
	case offset < 0 || n < 0:
		return invalidf("%s of %d elements at offset %d: neither may be negative", verb, n, offset)
	case n > length-offset:
		return invalidf("%s of %d elements at offset %d goes past the end of a buffer of %d", verb, n, offset, length)
	}
	return nil
}
