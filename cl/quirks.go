package cl

import "github.com/opencl/opencl/internal/quirk"

// quirks returns what the device's driver gets wrong.
func (d *Device) quirks() quirk.Driver {
	i, p := d.info(), &d.platform.details
	return quirk.Of(quirk.Identity{
		Platform: p.Name, PlatformVersion: p.VersionText,
		Device: i.Name, DeviceVersion: i.VersionText, CPU: i.Type&(GPU|CPU) == CPU,
	})
}
