package cl

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/internal/compile"
	"github.com/opencl/opencl/internal/progcache"
	"github.com/opencl/opencl/internal/source"
	"github.com/opencl/opencl/tuning"
)

// A Program is compiled OpenCL C. It is safe for concurrent use.
type Program struct {
	ref
	inner *program
}

type program struct {
	ctx     *core
	obj     *object
	handle  api.Program
	devices []*Device

	source   source.Prepared // only its flags, if the program was not made from source
	structs  map[string]int  // the size of each declared struct
	sizes    tuning.Resolved
	log      string
	unlinked bool           // an input for Link
	key      *progcache.Key // nil if it cannot be cached
	cached   bool

	binaryMu  sync.Mutex
	hasBinary atomic.Bool // the driver has made one

	mu        sync.Mutex
	kernels   []Signature
	described bool // kernels has been read
	probed    bool // the compiler has been asked about their types
}

// adoptProgram gives p the handle that create makes. If create fails, it still
// returns any handle that it has, which holds the log.
func (c *Context) adoptProgram(p *program, create func() (api.Program, error)) (*Program, error) {
	r, err := c.create(recipe{kind: "program", build: func() (_ func(), err error) {
		if p.handle, err = create(); err != nil {
			err = p.explain(err)
			p.destroy()
			return nil, err
		}
		return p.destroy, nil
	}})
	if err != nil {
		return nil, err
	}
	p.obj = r.obj
	return &Program{r, p}, nil
}

func (p *program) destroy() {
	if p.handle != 0 {
		p.ctx.logFailure(p.ctx.drv.ReleaseProgram(p.handle))
	}
}

func (p *Program) self() *ref {
	if p == nil {
		return &noResource.ref
	}
	return &p.ref
}

// facts returns what is fixed once the program is built.
func (p *Program) facts() *program { return orZero(orZero(p).inner) }

// using runs f while it holds the program.
func using[T any](p *Program, f func(*program) (T, error)) (result T, err error) {
	if err = p.self().hold("program"); err == nil {
		defer p.drop()
		result, err = f(p.inner)
	}
	return result, p.self().ctx.locate(err)
}

// Kernel returns the kernel function of this name. It outlives the Program.
func (p *Program) Kernel(name string) (*Kernel, error) {
	return using(p, func(inner *program) (*Kernel, error) {
		kernels, err := inner.signatures(p.ctx, name)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(kernels, func(s Signature) bool { return s.Name == name })
		if i < 0 {
			return nil, errNoKernel(name, kernels)
		}
		if inner.key != nil && inner.binaryUpsetsKernels() {
			_, _ = inner.binaries() // now, while none can be running; the store will report a failure
		}
		return p.ctx.newKernel(p.obj, inner.handle, inner.devices, &compile.Kernel{Name: name}, kernels[i])
	})
}

func errNoKernel(name string, kernels []Signature) error {
	if len(kernels) == 0 {
		return invalidf("no kernel %q: the program has no function that is declared kernel", name)
	}
	names := make([]string, len(kernels))
	for i, k := range kernels {
		names[i] = k.Name
	}
	return invalidf("no kernel %q: the program has %s", name, strings.Join(names, ", "))
}

// Signatures lists the program's kernels, sorted by name.
func (p *Program) Signatures() ([]Signature, error) {
	return using(p, func(inner *program) ([]Signature, error) {
		kernels, err := inner.signatures(p.ctx, "")
		return cloneSignatures(kernels), err
	})
}

func cloneSignatures(kernels []Signature) []Signature {
	kernels = slices.Clone(kernels)
	for i := range kernels {
		kernels[i].Params = slices.Clone(kernels[i].Params)
	}
	return kernels
}

// signatures returns all signatures, which the caller must not change, with the
// types of one kernel's parameters resolved; or of all, if name is "".
func (p *program) signatures(c *Context, name string) ([]Signature, error) {
	if p.unlinked {
		return nil, invalidf("the program is compiled but not linked; pass it to Link")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.describe(); err != nil {
		return nil, err
	}
	if !p.probed && len(p.unresolved(name)) > 0 {
		p.resolveByCompiler(c)
	}
	return p.kernels, nil
}

// describe reads the signatures once. The caller holds mu.
func (p *program) describe() error {
	if p.described || p.unlinked {
		return nil
	}
	drv := p.ctx.drv
	handles, err := p.createKernels()
	kernels := make([]Signature, len(handles))
	for i, h := range handles {
		var name string
		if err == nil {
			name, err = api.InfoString(func(out []byte) (int, error) { return drv.GetKernelInfo(h, api.KernelFunctionName, out) })
		}
		if err == nil {
			kernels[i], err = readSignature(drv, h, name)
		}
		err = errors.Join(err, drv.ReleaseKernel(h))
	}
	if err != nil {
		return fmt.Errorf("listing the program's kernels: %w", err)
	}
	slices.SortFunc(kernels, func(a, b Signature) int { return strings.Compare(a.Name, b.Name) })
	p.kernels, p.described = kernels, true
	p.describeBySource()
	p.resolveBySource()
	return nil
}

// createKernels returns a handle for each kernel; on failure, those made so far.
func (p *program) createKernels() (handles []api.Kernel, err error) {
	drv := p.ctx.drv
	if len(p.devices) == len(p.ctx.devices) || !p.ctx.version.AtLeast(1, 2) {
		return api.List(func(out []api.Kernel) (int, error) { return drv.CreateKernelsInProgram(p.handle, out) })
	}
	// Intel's driver refuses that call unless the program is built for every device.
	names, err := api.InfoString(func(out []byte) (int, error) { return drv.GetProgramInfo(p.handle, api.ProgramKernelNames, out) })
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ';' }) {
		h, err := drv.CreateKernel(p.handle, name)
		if err != nil {
			return handles, err
		}
		handles = append(handles, h)
	}
	return handles, err
}

// Log returns what the compiler said, such as warnings; the cache keeps it too.
// The log of a failed build is in its [BuildError].
func (p *Program) Log() string { return p.facts().log }

// Source returns the text that the compiler was given, with defines and
// includes in place. It is empty for a program that was not made from source.
func (p *Program) Source() string { return p.facts().source.Text }

// Cached reports whether the program came from the [Cache].
func (p *Program) Cached() bool { return p.facts().cached }

// Sizes returns the values that [Tune] gave the program's sizes, and the
// device's limits.
func (p *Program) Sizes() tuning.Resolved {
	r := p.facts().sizes
	r.Sizes = slices.Clone(r.Sizes)
	return r
}

// Release gives the program up; its kernels stay usable. It may be called more
// than once, on nil, and during other calls.
func (p *Program) Release() { p.self().release() }

// Driver returns the functions of the program's platform.
func (p *Program) Driver() api.Driver { return p.self().ctx.Driver() }

// Handle lends the driver's handle until Release, and is 0 afterwards.
func (p *Program) Handle() api.Program {
	if !p.self().live() {
		return 0
	}
	return p.inner.handle
}
