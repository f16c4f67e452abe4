package errors

import (
	"errors"
	"fmt"
)

// Code is an OpenCL status code. It is an error, so errors.Is(err, OutOfResources) works.
type Code int32

// String returns the C name, such as CL_INVALID_VALUE. An unknown code keeps its number.
func (c Code) String() string {
	if name, ok := names[c]; ok {
		return name
	}
	return fmt.Sprintf("Code(%d)", int32(c))
}

// Error gives the C name, the number and the meaning, and for common codes the likely cause.
func (c Code) Error() string {
	name, ok := names[c]
	if !ok {
		return fmt.Sprintf("unknown OpenCL error (%d)", int32(c))
	}
	text := fmt.Sprintf("%s (%d): %s", name, int32(c), meanings[c])
	if cause, ok := causes[c]; ok {
		return text + "; " + cause
	}
	return text
}

// Is makes PlatformNotFoundKHR match ErrNoDriver and DeviceNotFound match
// ErrNoDevice, and so both match ErrUnavailable.
func (c Code) Is(target error) bool {
	return c == PlatformNotFoundKHR && errors.Is(ErrNoDriver, target) ||
		c == DeviceNotFound && errors.Is(ErrNoDevice, target)
}
