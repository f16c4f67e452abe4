package compile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/source"
)

// A Kernel is what is known of one kernel function. It does not change.
type Kernel struct {
	Name   string
	Params []Param
	// IgnoresGroups says that the kernel cannot tell how its range is split into
	// work-groups, or into several launches with offsets. In doubt it is false.
	IgnoresGroups bool

	unread bool // the driver would not create it, so only its name is known
}

// Kernels lists the program's kernels by name. The caller must not change them.
func (p *Program) Kernels() ([]Kernel, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.requireKernels(); err != nil {
		return nil, err
	}
	p.probeFor(p.kernels)
	return p.kernels, nil
}

// Kernel returns one kernel. It asks the compiler about types only if this one needs it.
func (p *Program) Kernel(name string) (*Kernel, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.requireKernels(); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(p.kernels, func(k Kernel) bool { return k.Name == name })
	if i < 0 {
		return nil, errNoKernel(name, p.kernels)
	}
	if p.kernels[i].unread {
		k, err := p.readNamed(name)
		if err != nil {
			return nil, fmt.Errorf("the program built, but the driver refuses its kernel %s: %w", name, err)
		}
		return &k, nil
	}
	p.probeFor(p.kernels[i : i+1])
	for _, param := range p.kernels[i].Params {
		opaque := param.Kind == Sampler || param.Kind == Image
		if opaque && param.Type != "" && !source.IsOpaque(param.Type) && p.target.quirks().MisreadsOpaqueTypedefs() {
			return nil, fmt.Errorf("kernel %s: %s cannot pass a sampler or an image through the typedef %s; declare %s with the built-in type: %w",
				name, p.target.Devices[0].Name, param.Type, param.Name, errors.ErrUnsupported)
		}
	}
	return &p.kernels[i], nil
}

func (p *Program) requireKernels() error {
	if p.Unlinked {
		return clerrors.Invalidf("the program is compiled but not linked; pass it to Link")
	}
	return p.describe()
}

func errNoKernel(name string, kernels []Kernel) error {
	if len(kernels) == 0 {
		return clerrors.Invalidf("no kernel %q: the program has no function that is declared kernel", name)
	}
	names := make([]string, len(kernels))
	for i, k := range kernels {
		names[i] = k.Name
	}
	return clerrors.Invalidf("no kernel %q: the program has %s", name, strings.Join(names, ", "))
}

// describe reads the kernels once. The caller holds mu, or has the only reference.
func (p *Program) describe() error {
	if p.described || p.Unlinked {
		return nil
	}
	read := p.readByName
	if !p.target.ArgInfo {
		read = p.readAll
	}
	kernels, err := read()
	if err != nil {
		return fmt.Errorf("listing the program's kernels: %w", err)
	}
	slices.SortFunc(kernels, func(a, b Kernel) int { return strings.Compare(a.Name, b.Name) })
	ignoresGroups := func(string) bool { return false }
	if p.Text != "" && slices.ContainsFunc(kernels, func(k Kernel) bool { return k.IgnoresGroups }) {
		ignoresGroups = p.units[0].IgnoresGroups()
	}
	for i := range kernels {
		k := &kernels[i]
		k.IgnoresGroups = k.IgnoresGroups && ignoresGroups(k.Name)
		if !p.target.ArgInfo && p.Text != "" {
			k.readDeclaration(p.units[0].declarations())
		}
		if k.wantsTypes() {
			if u := p.unitOf(k.Name); u != nil {
				k.resolve(u.confirmed)
			}
		}
	}
	p.kernels, p.described = kernels, true
	return nil
}

// unitOf returns the source that defines a kernel, or nil.
func (p *Program) unitOf(kernel string) *unit {
	for _, u := range p.units {
		if p.Text != "" {
			return u
		}
		if _, ok := u.declarations().Kernels[kernel]; ok {
			return u
		}
	}
	return nil
}

// kernelRefusals are the codes that blame the kernel, and not the moment.
var kernelRefusals = []error{
	clerrors.InvalidKernel, clerrors.InvalidKernelName, clerrors.InvalidKernelDefinition,
	clerrors.InvalidProgramExecutable, clerrors.BuildProgramFailure,
}

// readByName creates the kernels one by one. Apple's driver can refuse one of a
// program that built, and Intel's refuses all at once unless the program is built
// for every device.
func (p *Program) readByName() (kernels []Kernel, _ error) {
	names, err := api.InfoString(p.info(api.ProgramKernelNames))
	if err != nil {
		return p.readAll()
	}
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ';' }) {
		k, err := p.readNamed(name)
		if err != nil && !(k.unread && slices.ContainsFunc(kernelRefusals, func(code error) bool { return errors.Is(err, code) })) {
			return nil, err
		}
		kernels = append(kernels, k)
	}
	return kernels, nil
}

func (p *Program) readNamed(name string) (Kernel, error) {
	h, err := p.target.Driver.CreateKernel(p.Handle, name)
	if err != nil {
		return Kernel{Name: name, unread: true}, err
	}
	k, err := p.readKernel(h, name)
	return k, errors.Join(err, p.target.Driver.ReleaseKernel(h))
}

func (p *Program) readAll() ([]Kernel, error) {
	drv := p.target.Driver
	handles, err := api.List(func(out []api.Kernel) (int, error) { return drv.CreateKernelsInProgram(p.Handle, out) })
	kernels := make([]Kernel, len(handles))
	for i, h := range handles {
		var name string
		if err == nil {
			name, err = api.InfoString(func(out []byte) (int, error) { return drv.GetKernelInfo(h, api.KernelFunctionName, out) })
		}
		if err == nil {
			kernels[i], err = p.readKernel(h, name)
		}
		err = errors.Join(err, drv.ReleaseKernel(h))
	}
	return kernels, err
}

// readKernel asks the driver about a kernel. It sets IgnoresGroups unless the
// compiler says otherwise; the source must agree too.
func (p *Program) readKernel(h api.Kernel, name string) (Kernel, error) {
	drv := p.target.Driver
	n, err := api.Info[uint32](func(out []byte) (int, error) { return drv.GetKernelInfo(h, api.KernelNumArgs, out) })
	k := Kernel{Name: name, Params: make([]Param, n)}
	for i := range n {
		var failure error
		k.Params[i], failure = readParam(drv, h, i)
		err = cmp.Or(err, failure)
	}
	required, unanswered := api.Info[[3]int](func(out []byte) (int, error) {
		return drv.GetKernelWorkGroupInfo(h, p.target.Devices[0].Handle, api.KernelCompileWorkGroupSize, out)
	})
	k.IgnoresGroups = !p.described && unanswered == nil && required == [3]int{} &&
		!slices.ContainsFunc(k.Params, func(p Param) bool { return p.Kind == Local })
	return k, err
}
