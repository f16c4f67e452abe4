package errors

import (
	"errors"
	"fmt"
)

// ErrInvalid matches a mistake that was caught before the driver saw it, such as
// a wrong kernel argument or a read past the end of a buffer.
var ErrInvalid = errors.New("invalid argument")

// Invalidf is [fmt.Errorf] for an error that also matches [ErrInvalid].
func Invalidf(format string, args ...any) error { return mistake{fmt.Errorf(format, args...)} }

// A mistake matches ErrInvalid without repeating its text.
type mistake struct{ error }

func (m mistake) Is(target error) bool { return target == ErrInvalid }
func (m mistake) Unwrap() error        { return m.error }
