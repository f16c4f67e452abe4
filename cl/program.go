package cl

import (
	"slices"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/internal/compile"
	"github.com/opencl/opencl/tuning"
)

// A Program is compiled OpenCL C. It is safe for concurrent use.
type Program struct {
	ref
	built   *compile.Program
	devices []*Device
	sizes   tuning.Resolved
}

// adoptProgram gives p what build makes. Every program is made here.
func (c *Context) adoptProgram(p *Program, build func(compile.Target) (*compile.Program, error)) (_ *Program, err error) {
	target := compile.Target{
		Driver: c.drv, Context: c.handle, Platform: c.devices[0].platform.Name(),
		ArgInfo: c.version.AtLeast(1, 2), Logger: c.logger,
	}
	for _, d := range p.devices {
		target.Devices = append(target.Devices, d.forCompiler())
	}
	p.ref, err = c.create(recipe{kind: "program", build: func() (_ func(), err error) {
		defer c.recordBuild(p)()
		if p.built, err = build(target); err != nil {
			return nil, err
		}
		return p.built.Release, nil
	}})
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (d *Device) forCompiler() compile.Device {
	i, platform := d.info(), &d.platform.details
	identity := []string{platform.Name, platform.Vendor, platform.VersionText, i.Name, i.Vendor, i.VersionText, i.DriverVersion}
	return compile.Device{Handle: d.handle, Name: i.Name, Identity: append(identity, i.Extensions...), Quirks: d.quirks()}
}

func (p *Program) self() *ref {
	if p == nil {
		return &noRef
	}
	return &p.ref
}

// facts returns what is fixed once the program is built.
func (p *Program) facts() *compile.Program { return orZero(orZero(p).built) }

// using runs f while it holds the program.
func using[T any](p *Program, f func() (T, error)) (result T, err error) {
	if err = p.self().retain("program"); err == nil {
		defer p.drop()
		result, err = f()
	}
	return result, p.self().ctx.locate(err)
}

// Kernel returns the kernel function of this name. It outlives the Program.
func (p *Program) Kernel(name string) (*Kernel, error) {
	return using(p, func() (*Kernel, error) {
		facts, err := p.built.Kernel(name)
		if err != nil {
			return nil, err
		}
		return p.ctx.newKernel(p.id.ID, p.built.Handle, p.devices, facts, signatureOf(facts))
	})
}

// Signatures lists the program's kernels, sorted by name.
func (p *Program) Signatures() ([]Signature, error) {
	return using(p, func() (signatures []Signature, _ error) {
		kernels, err := p.built.Kernels()
		for i := range kernels {
			signatures = append(signatures, signatureOf(&kernels[i]))
		}
		return signatures, err
	})
}

// Log returns what the compiler said, such as warnings; the cache keeps it too.
// The log of a failed build is in its [BuildError].
func (p *Program) Log() string { return p.facts().Log }

// Source returns the text that the compiler was given, with defines and
// includes in place. It is empty for a program that was not made from source.
func (p *Program) Source() string { return p.facts().Text }

// Cached reports whether the program came from the [Cache].
func (p *Program) Cached() bool { return p.facts().Cached }

// Sizes returns the values that [Tune] gave the program's sizes, and the
// device's limits.
func (p *Program) Sizes() tuning.Resolved {
	r := orZero(p).sizes
	r.Sizes = slices.Clone(r.Sizes)
	return r
}

// Release gives the program up; its kernels stay usable. It may be called more
// than once, on nil, and during other calls.
func (p *Program) Release() { p.self().release() }

// Driver returns the functions of the program's platform.
func (p *Program) Driver() api.Driver { return p.self().ctx.Driver() }

// Handle returns the driver's handle, which is valid until Release, and is 0
// afterwards. From now on the garbage collector leaves the program alone.
func (p *Program) Handle() api.Program {
	if !p.self().expose() {
		return 0
	}
	return p.built.Handle
}
