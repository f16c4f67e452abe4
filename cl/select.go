package cl

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/selectdev"
)

// A selection holds the options that say where devices come from and which will do.
type selection struct {
	driver     api.Driver
	library    string
	preference string
	criteria   selectdev.Criteria
}

// Prefer names the device to use, as "[#k] [text]". The text is a substring of
// the device's name, in either case. "#k" takes the k-th match, from 0, in the
// drivers' order; without it the best match wins. It overrides OPENCL_DEVICE
// unless it is empty.
func Prefer(device string) Option { return func(c *config) { c.preference = device } }

// PreferPlatform keeps to the platforms whose name or vendor contains pattern,
// or matches it with "*" standing for any text. It overrides OPENCL_PLATFORM
// unless it is empty.
func PreferPlatform(pattern string) Option { return func(c *config) { c.criteria.Platform = pattern } }

// PlatformIndex keeps to the i-th platform, from 0, in the drivers' order. It
// overrides OPENCL_PLATFORM.
func PlatformIndex(i int) Option { return func(c *config) { c.criteria.PlatformIndex = &i } }

// PreferVendor puts a vendor's devices first, and rules out no others.
func PreferVendor(name string) Option { return func(c *config) { c.criteria.Vendor = name } }

// OfType keeps to devices of a type, such as GPU or GPU|Accelerator.
func OfType(t DeviceType) Option { return func(c *config) { c.criteria.Type = t } }

// HavingFP64 keeps to devices with double precision.
func HavingFP64() Option { return func(c *config) { c.criteria.FP64 = true } }

// HavingExtensions keeps to devices that list all the named extensions.
func HavingExtensions(names ...string) Option {
	return func(c *config) { c.criteria.Extensions = append(c.criteria.Extensions, names...) }
}

// HavingVersion keeps to devices with OpenCL major.minor or later.
func HavingVersion(major, minor int) Option {
	return func(c *config) { c.criteria.Version = Version{Major: major, Minor: minor} }
}

// AllowBlacklisted accepts the devices that [Device.Blacklisted] warns of.
func AllowBlacklisted() Option { return func(c *config) { c.criteria.AllowBlacklisted = true } }

// WithDriver uses d, such as a fake from package cltest, and loads no library.
func WithDriver(d api.Driver) Option { return func(c *config) { c.driver = d } }

// WithLibrary loads OpenCL from path and tries nothing else. It overrides
// OPENCL_LIBRARY unless it is empty.
func WithLibrary(path string) Option { return func(c *config) { c.library = path } }

// Platforms lists the platforms in the drivers' order, those with no device
// too. Of the options, it heeds those that name a platform, driver or library.
func Platforms(opts ...Option) ([]*Platform, error) {
	s := &newConfig(opts).selection
	all, err := s.platforms()
	if err != nil {
		return nil, err
	}
	criteria, source := s.platformCriteria()
	var reasons strings.Builder
	chosen := slices.DeleteFunc(all, func(p *Platform) bool {
		reason := criteria.RejectPlatform(p.candidate())
		fmt.Fprintf(&reasons, "\n\t%s: %s", p.Name(), reason)
		return reason != ""
	})
	if len(chosen) == 0 {
		return nil, fmt.Errorf("%s%w; these were passed over:%s", source, clerrors.ErrNoDevice, &reasons)
	}
	return chosen, nil
}

// Devices lists the devices that the options and the environment accept, best
// first: the first is the one that [Open] tries first. If there is none, the
// error matches [ErrUnavailable] and says why each device was passed over.
func Devices(opts ...Option) ([]*Device, error) {
	devices, _, err := newConfig(opts).candidates()
	return devices, err
}

// platforms returns every platform, of which there is at least one.
func (s *selection) platforms() ([]*Platform, error) {
	root := s.driver
	if root == nil {
		var err error
		if root, err = api.Open(s.library); err != nil {
			return nil, err
		}
	}
	handles, err := api.List(root.GetPlatformIDs)
	switch {
	case errors.Is(err, clerrors.ErrUnavailable):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%w: %w", clerrors.ErrNoDriver, err)
	case len(handles) == 0:
		return nil, clerrors.ErrNoDriver
	}
	platforms := make([]*Platform, len(handles))
	for i, h := range handles {
		platforms[i] = newPlatform(root, h, i)
	}
	return platforms, nil
}

// setting returns option, or else a variable's value with a prefix for errors:
// a forgotten variable is hard to suspect.
func setting(option, variable string) (value, source string) {
	if env := os.Getenv(variable); option == "" && env != "" {
		return env, fmt.Sprintf("with %s=%q: ", variable, env)
	}
	return option, ""
}

func (s *selection) platformCriteria() (c selectdev.Criteria, source string) {
	c = s.criteria
	if c.PlatformIndex == nil {
		c.Platform, source = setting(c.Platform, "OPENCL_PLATFORM")
	}
	return c, source
}

// candidates returns every acceptable device, best first, and whether the user
// named a device by text or index.
func (s *selection) candidates() (devices []*Device, named bool, err error) {
	criteria, platformSource := s.platformCriteria()
	preference, source := setting(s.preference, "OPENCL_DEVICE")
	if criteria.Device, err = selectdev.Parse(preference); err != nil {
		return nil, false, invalidf("%s%w", source, err)
	}
	platforms, err := s.platforms()
	if err != nil {
		return nil, false, err
	}
	var all []*Device
	var described []selectdev.Device
	for _, p := range platforms {
		for _, d := range p.devices {
			all, described = append(all, d), append(described, d.candidate())
		}
	}
	order, err := criteria.Choose(described)
	if err != nil {
		for _, p := range platforms {
			if len(p.devices) == 0 {
				err = fmt.Errorf("%w\n\t%w", err, cmp.Or(p.err, fmt.Errorf("platform %s has no device", p)))
			}
		}
		return nil, false, fmt.Errorf("%s%s%w", source, platformSource, err)
	}
	for _, i := range order {
		devices = append(devices, all[i])
	}
	return devices, criteria.Device != selectdev.Preference{}, nil
}
