package cltest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

type platform struct {
	object
	Platform
	devices []*device
}

type device struct {
	object
	Device
	platform  *platform
	parent    *device
	partition []api.DevicePartitionProperty
	used      *int64 // bytes of memory, shared with sub-devices
	info      map[api.DeviceInfo]any
}

func (d *Driver) addPlatform(desc Platform) {
	desc.Version = cmp.Or(desc.Version, "3.0")
	desc.BrokenKernels = slices.Clone(desc.BrokenKernels)
	p := &platform{object: object{permanent: true}, Platform: desc}
	d.register(platformKind, p)
	for _, desc := range desc.Devices {
		dev := &device{object: object{permanent: true}, Device: desc.withDefaults(), platform: p, used: new(int64)}
		dev.Version = cmp.Or(dev.Version, p.Version)
		d.register(deviceKind, dev)
		dev.describe()
		p.devices = append(p.devices, dev)
	}
	d.platforms = append(d.platforms, p)
}

// has reports whether the platform has that version of OpenCL. Versions have
// one digit each side of the point, so they compare as text.
func (p *platform) has(version string) bool { return p.Version >= version }

func (dev *device) has(version string) bool { return dev.Version >= version }

// since refuses a call that came with a later version than the platform's.
func (p *platform) since(version string) {
	if !p.has(version) {
		panic(tooNew{version, p.Version})
	}
}

// ofType lists the devices of a type, and refuses the call if there are none.
func (p *platform) ofType(t api.DeviceType) []*device {
	const known = api.DeviceTypeDefault | api.DeviceTypeCPU | api.DeviceTypeGPU | api.DeviceTypeAccelerator | api.DeviceTypeCustom
	require(t == api.DeviceTypeAll || t != 0 && t&^known == 0, clerrors.InvalidDeviceType)
	var found []*device
	for i, dev := range p.devices {
		if dev.Type&t != 0 || i == 0 && t&api.DeviceTypeDefault != 0 {
			found = append(found, dev)
		}
	}
	require(len(found) > 0, clerrors.DeviceNotFound)
	return found
}

// extensions lists those that all of the platform's devices have.
func (p *platform) extensions() []string {
	if len(p.devices) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.devices[0].Extensions), func(name string) bool {
		return slices.ContainsFunc(p.devices, func(dev *device) bool { return !slices.Contains(dev.Extensions, name) })
	})
}

func (d *Driver) platform(h api.PlatformID) *platform { return find[*platform](d, platformKind, h) }

func (d *Driver) device(h api.DeviceID) *device { return find[*device](d, deviceKind, h) }

// GetPlatformIDs implements clGetPlatformIDs.
func (d *Driver) GetPlatformIDs(platforms []api.PlatformID) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clGetPlatformIDs")
	return fill(platforms, handlesOf(d.platforms))
}

// GetPlatformInfo implements clGetPlatformInfo.
func (d *Driver) GetPlatformInfo(h api.PlatformID, name api.PlatformInfo, value []byte) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clGetPlatformInfo")
	p := d.platform(h)
	return answer(value, map[api.PlatformInfo]any{
		api.PlatformProfile:             "FULL_PROFILE",
		api.PlatformVersion:             versionText(p.Version),
		api.PlatformName:                p.Name,
		api.PlatformVendor:              p.Vendor,
		api.PlatformExtensions:          strings.Join(p.extensions(), " "),
		api.PlatformHostTimerResolution: when[any](p.has("2.1"), uint64(0)),
		api.PlatformNumericVersion:      when[any](p.has("3.0"), numericVersion(p.Version)),
	}[name])
}

func versionText(version string) string { return "OpenCL " + version + " cltest" }

func numericVersion(version string) uint32 {
	return uint32(version[0]-'0')<<22 | uint32(version[len(version)-1]-'0')<<12
}

// GetDeviceIDs implements clGetDeviceIDs.
func (d *Driver) GetDeviceIDs(h api.PlatformID, t api.DeviceType, devices []api.DeviceID) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clGetDeviceIDs")
	return fill(devices, handlesOf(d.platform(h).ofType(t)))
}

// CreateSubDevices implements clCreateSubDevices, equally or by counts.
func (d *Driver) CreateSubDevices(h api.DeviceID, properties []api.DevicePartitionProperty, devices []api.DeviceID) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clCreateSubDevices")
	parent := d.device(h)
	parent.platform.since("1.2")
	counts := parent.split(properties)
	if len(devices) == 0 {
		return len(counts), nil
	}
	require(len(devices) >= len(counts), clerrors.InvalidValue)
	for i, units := range counts {
		sub := &device{Device: parent.Device, platform: parent.platform, parent: parent, partition: slices.Clone(properties), used: parent.used}
		sub.ComputeUnits = units
		devices[i] = api.DeviceID(d.register(deviceKind, sub, &parent.object))
		sub.describe()
	}
	return len(counts), nil
}

// split returns the compute units of each part of a partition.
func (dev *device) split(properties []api.DevicePartitionProperty) (counts []int) {
	require(dev.SubDevices && len(properties) >= 3 && properties[len(properties)-1] == 0, clerrors.InvalidValue)
	if properties[0] == api.DevicePartitionEqually {
		units := int(properties[1])
		require(units > 0, clerrors.InvalidValue)
		require(units <= dev.ComputeUnits, clerrors.DevicePartitionFailed)
		return slices.Repeat([]int{units}, dev.ComputeUnits/units)
	}
	require(properties[0] == api.DevicePartitionByCounts, clerrors.InvalidValue)
	left := dev.ComputeUnits
	for _, p := range properties[1:slices.Index(properties, 0)] {
		units := int(p)
		require(units > 0 && units <= left, clerrors.InvalidDevicePartitionCount)
		counts, left = append(counts, units), left-units
	}
	require(len(counts) > 0, clerrors.InvalidDevicePartitionCount)
	return counts
}
