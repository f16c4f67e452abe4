package cl

import (
	"errors"
	"fmt"
	"slices"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/quirk"
	"github.com/opencl/opencl/internal/remote"
	"github.com/opencl/opencl/selectdev"
)

// A Version is a version of OpenCL or of OpenCL C, with the fields Major and
// Minor. Versions are comparable, and v.AtLeast(2, 1) orders them.
type Version = selectdev.Version

// A Platform is one OpenCL driver. It needs no release and is safe for
// concurrent use.
type Platform struct {
	handle  api.PlatformID
	drv     api.Driver
	version Version
	details PlatformInfo
	devices []*Device
	err     error // why devices is empty, if the driver failed
}

// PlatformInfo describes a platform. A field is zero if the driver refused its query.
type PlatformInfo struct {
	Index       int      `json:"index"` // in the drivers' order, as [PlatformIndex] takes it
	Name        string   `json:"name,omitzero"`
	Vendor      string   `json:"vendor,omitzero"`
	Version     Version  `json:"version,omitzero"`
	VersionText string   `json:"version_text,omitzero"` // with the vendor's additions
	Profile     string   `json:"profile,omitzero"`
	Extensions  []string `json:"extensions,omitzero"`
}

// newPlatform reads a platform and lists its devices. It keeps a failure for
// Devices to report, so that one broken driver does not hide the others.
func newPlatform(root api.Driver, handle api.PlatformID, index int) *Platform {
	p := &Platform{handle: handle, drv: root, details: PlatformInfo{Index: index}}
	drv, err := root.ForPlatform(handle)
	if err == nil {
		p.drv = drv
		err = p.listDevices()
	}
	i := &p.details
	i.Name, _ = Query[string](p, api.PlatformName)
	i.Vendor, _ = Query[string](p, api.PlatformVendor)
	i.VersionText, _ = Query[string](p, api.PlatformVersion)
	i.Profile, _ = Query[string](p, api.PlatformProfile)
	i.Extensions, _ = Query[[]string](p, api.PlatformExtensions)
	i.Version, _ = parseVersion(i.VersionText)
	p.version = i.Version
	if err != nil {
		p.err = fmt.Errorf("listing the devices of platform %d (%s): %w", index, i.Name, err)
	}
	return p
}

func (p *Platform) listDevices() error {
	handles, err := api.List(func(out []api.DeviceID) (int, error) {
		return p.drv.GetDeviceIDs(p.handle, api.DeviceTypeAll, out)
	})
	if err != nil && !errors.Is(err, clerrors.DeviceNotFound) {
		return err
	}
	for _, h := range handles {
		p.devices = append(p.devices, newDevice(p, h))
	}
	p.mendRemote()
	return nil
}

// mendRemote wraps the platform's driver if some of its devices are on other machines.
func (p *Platform) mendRemote() {
	names := map[api.DeviceID]string{}
	for _, d := range p.devices {
		if version, _ := Query[string](d, api.DeviceVersion); (quirk.Identity{DeviceVersion: version}).Remote() {
			names[d.handle] = d.Name()
		}
	}
	if len(names) > 0 {
		p.drv = remote.Mend(p.drv, p.handle, names)
	}
}

// Name returns the platform's name, such as "NVIDIA CUDA".
func (p *Platform) Name() string { return orZero(p).details.Name }

// String returns the platform's name.
func (p *Platform) String() string { return p.Name() }

// Info returns a copy of the platform's description.
func (p *Platform) Info() PlatformInfo {
	info := orZero(p).details
	info.Extensions = slices.Clone(info.Extensions)
	return info
}

// Devices returns all of the platform's devices in the driver's order,
// blacklisted ones too. To have none is not an error.
func (p *Platform) Devices() ([]*Device, error) {
	p = orZero(p)
	return slices.Clone(p.devices), p.err
}

// Handle returns the platform's handle, for calls through [Platform.Driver].
func (p *Platform) Handle() api.PlatformID { return orZero(p).handle }

// Driver returns the platform's function table.
func (p *Platform) Driver() api.Driver { return orZero(p).drv }

func (p *Platform) query(name api.PlatformInfo) ([]byte, error) {
	if p.Driver() == nil {
		return nil, errNil("platform")
	}
	return api.InfoSlice[byte](func(out []byte) (int, error) { return p.drv.GetPlatformInfo(p.handle, name, out) })
}

func (p *Platform) candidate() selectdev.Platform {
	return selectdev.Platform{Index: p.details.Index, Name: p.details.Name, Vendor: p.details.Vendor}
}
