package cl

import (
	"errors"
	"fmt"
	"slices"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/selectdev"
)

// A DeviceType is a set of kinds of device. Real devices are of one kind; a
// simulator may claim several.
type DeviceType = selectdev.Type

// The kinds of device.
const (
	CPU         DeviceType = selectdev.CPU
	GPU         DeviceType = selectdev.GPU
	Accelerator DeviceType = selectdev.Accelerator
)

// A Device is a GPU, CPU or accelerator that runs kernels. It is safe for
// concurrent use.
type Device struct {
	handle   api.DeviceID
	platform *Platform
	report   deviceReport
	split    *subDevice // nil for a whole device
}

func newDevice(p *Platform, h api.DeviceID) *Device { return &Device{handle: h, platform: p} }

// Name returns the device's name, without the driver's padding.
func (d *Device) Name() string { return d.info().Name }

// String returns the device's name.
func (d *Device) String() string { return d.Name() }

// Type returns the kind of device.
func (d *Device) Type() DeviceType { return d.info().Type }

// Platform returns the platform that the device belongs to.
func (d *Device) Platform() *Platform { return orZero(d).platform }

// HasExtension reports whether the device lists an extension, such as "cl_khr_fp16".
func (d *Device) HasExtension(name string) bool { return slices.Contains(d.info().Extensions, name) }

// Blacklisted returns why the device is passed over unless asked for with
// [AllowBlacklisted] or by its type. For most devices it returns "".
func (d *Device) Blacklisted() string { return d.candidate().Blacklisted() }

// Handle returns the device's handle, for calls through [Device.Driver].
func (d *Device) Handle() api.DeviceID { return orZero(d).handle }

// Driver returns the function table of the device's platform.
func (d *Device) Driver() api.Driver { return d.Platform().Driver() }

func (d *Device) query(name api.DeviceInfo) ([]byte, error) {
	if d.Platform() == nil {
		return nil, errNil("device")
	}
	if err := d.hold(); err != nil {
		return nil, err
	}
	defer d.drop()
	return api.InfoSlice[byte](func(out []byte) (int, error) { return d.Driver().GetDeviceInfo(d.handle, name, out) })
}

// unsupported is the error for a feature that d lacks.
func (d *Device) unsupported(feature string) error {
	return fmt.Errorf("device %q does not support %s: %w", d.Name(), feature, errors.ErrUnsupported)
}

// discrete reports whether d is a GPU with memory of its own.
func (d *Device) discrete() bool {
	i := d.info()
	return i.Type&(GPU|CPU) == GPU && !i.UnifiedMemory
}

// Each discovery makes its own Device values, so these compare handles.
func (d *Device) samePlatform(other *Device) bool { return d.platform.handle == other.platform.handle }
func (d *Device) same(other *Device) bool         { return d.handle == other.handle && d.samePlatform(other) }

func (d *Device) candidate() selectdev.Device {
	i := d.info()
	return selectdev.Device{
		Name: i.Name, Vendor: i.Vendor, Platform: orZero(d.Platform()).candidate(), Type: i.Type, Discrete: d.discrete(),
		FP64: i.DoubleFP != 0, Version: i.Version, Extensions: i.Extensions,
	}
}

// orZero lets the getters of a nil value return zeros.
func orZero[T any](p *T) *T {
	if p == nil {
		return new(T)
	}
	return p
}
