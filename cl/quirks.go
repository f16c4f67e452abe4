package cl

import (
	"strings"

	"github.com/opencl/opencl/internal/quirk"
)

// quirks returns what the device's driver gets wrong.
func (d *Device) quirks() quirk.Driver {
	i, p := d.info(), &d.platform.details
	return quirk.Of(quirk.Identity{
		Platform: p.Name, PlatformVersion: p.VersionText,
		Device: i.Name, DeviceVersion: i.VersionText, CPU: i.Type&(GPU|CPU) == CPU,
	})
}

// These recognise the drivers that need a workaround. Each caller says what for.

func (d *Device) nvidia() bool   { return strings.Contains(d.platform.Name(), "NVIDIA") }
func (d *Device) intelCPU() bool { return d.platform.Name() == "Intel(R) OpenCL" }
func (d *Device) oclgrind() bool { return d.platform.Name() == "Oclgrind" }
func (d *Device) pocl() bool     { return d.platform.Name() == "Portable Computing Language" }
func (d *Device) rusticl() bool  { return d.platform.Name() == "rusticl" }
