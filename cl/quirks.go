package cl

import "strings"

// These recognise the drivers that need a workaround. Each caller says what for.

func (d *Device) nvidia() bool   { return strings.Contains(d.platform.Name(), "NVIDIA") }
func (d *Device) intelCPU() bool { return d.platform.Name() == "Intel(R) OpenCL" }
func (d *Device) oclgrind() bool { return d.platform.Name() == "Oclgrind" }
func (d *Device) pocl() bool     { return d.platform.Name() == "Portable Computing Language" }
func (d *Device) rusticl() bool  { return d.platform.Name() == "rusticl" }
