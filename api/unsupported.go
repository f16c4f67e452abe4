package api

import (
	"errors"
	"fmt"
)

// Unsupported is a [Driver] whose every method returns an error that matches
// [errors.ErrUnsupported]. Embed it to implement a part of the API. It has no
// state, and is safe for concurrent use.
type Unsupported struct{}

var _ Driver = Unsupported{}

// ForPlatform reports that it is unsupported.
func (Unsupported) ForPlatform(PlatformID) (Driver, error) {
	return nil, fmt.Errorf("ForPlatform: %w: %s", errors.ErrUnsupported, notImplemented)
}

const notImplemented = "the driver does not implement it"

func (e entryPoint) unimplemented() error { return e.unsupported(notImplemented) }

func (e entryPoint) unsupported(reason string) error {
	return fmt.Errorf("%s: %w: %s", entryPoints[e].name, errors.ErrUnsupported, reason)
}
