package cl

import (
	"errors"
	"slices"
	"strings"

	"github.com/opencl/opencl/internal/compile"
)

// settle makes it safe to ask for the binary.
func (p *Program) settle() {
	if p.built.BinaryUpsetsKernels() {
		p.ctx.engine.AwaitDevices()
	}
}

// Binary returns the program for [Context.BuildBinary]: the driver's binaries,
// with the kernels' signatures and a checksum.
func (p *Program) Binary() ([]byte, error) {
	return using(p, func() ([]byte, error) {
		p.settle()
		return p.built.Binary()
	})
}

// DriverBinary returns the driver's own binary for one device, such as PTX, for
// other tools to read.
func (p *Program) DriverBinary(d *Device) ([]byte, error) {
	return using(p, func() ([]byte, error) {
		d, err := p.ctx.own(d)
		if err != nil {
			return nil, err
		}
		i := slices.Index(p.devices, d)
		if i < 0 {
			return nil, invalidf("the program was not built for %s", d.Name())
		}
		p.settle()
		binaries, err := p.built.DriverBinaries()
		if err != nil {
			return nil, err
		}
		return binaries[i], nil
	})
}

// BuildBinary makes a program of the result of [Program.Binary], which it checks
// for damage. It also takes a driver's own binary. That cannot be checked, and
// may have no signatures; some drivers crash on one that is cut short.
func (c *Context) BuildBinary(data []byte, opts ...BuildOption) (*Program, error) {
	return c.buildWithoutSource("BuildBinary", opts, func(_ *Program, t compile.Target, flags string) (*compile.Program, error) {
		return compile.FromBinary(t, data, flags)
	})
}

// BuildSPIRV makes a program of a SPIR-V module. Its kernels may have no
// signatures, and then take only arguments of sized types.
func (c *Context) BuildSPIRV(module []byte, opts ...BuildOption) (*Program, error) {
	return c.buildWithoutSource("BuildSPIRV", opts, func(p *Program, t compile.Target, flags string) (*compile.Program, error) {
		for _, d := range p.devices {
			if !strings.Contains(d.Info().IL, "SPIR-V") {
				return nil, d.unsupported("SPIR-V")
			}
		}
		create := c.drv.CreateProgramWithIL
		if !c.version.AtLeast(2, 1) {
			create = c.drv.CreateProgramWithILKHR
		}
		built, err := compile.FromSPIRV(t, module, flags, create)
		if errors.Is(err, errors.ErrUnsupported) {
			err = p.devices[0].unsupported("SPIR-V")
		}
		return built, err
	})
}
