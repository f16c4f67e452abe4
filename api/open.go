package api

import (
	"fmt"
	"sync"

	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/loader"
)

// Open loads the OpenCL library at the given path. With "" it loads the one in
// OPENCL_LIBRARY, or else the system's. A library is loaded once a process.
//
// The Driver that it returns offers GetPlatformIDs, the calls that take a
// platform, and ForPlatform, which gives the Driver for the rest. Where OpenCL
// is absent, the error from Open or GetPlatformIDs matches clerrors.ErrUnavailable.
func Open(library string) (Driver, error) {
	system, err := loader.Open(library)
	if err != nil {
		return nil, err
	}
	root, ok := roots.Load(system)
	if !ok {
		root, _ = roots.LoadOrStore(system, &native{drivers: &drivers{system: system}})
	}
	return root.(*native), nil
}

var roots sync.Map // *loader.System to *native

// drivers holds the Drivers of one library's platforms.
type drivers struct {
	system     *loader.System
	byPlatform sync.Map // PlatformID to *native
}

func (d *drivers) GetPlatformIDs(platforms []PlatformID) (int, error) {
	all, err := d.system.Platforms()
	for i, p := range all[:min(len(all), len(platforms))] {
		platforms[i] = PlatformID(p.ID)
	}
	return len(all), err
}

func (d *drivers) ForPlatform(platform PlatformID) (Driver, error) {
	n, err := d.find(platform)
	if err != nil {
		return nil, err
	}
	return n, nil
}

func (d *drivers) find(platform PlatformID) (*native, error) {
	if n, ok := d.byPlatform.Load(platform); ok {
		return n.(*native), nil
	}
	all, err := d.system.Platforms()
	if err != nil {
		return nil, err
	}
	for _, p := range all {
		if PlatformID(p.ID) == platform {
			n, _ := d.byPlatform.LoadOrStore(platform, newNative(d, p))
			return n.(*native), nil
		}
	}
	return nil, fmt.Errorf("platform %#x is not one that GetPlatformIDs lists: %w", platform, clerrors.InvalidPlatform)
}
