package cl

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/opencl/opencl/internal/compile"
	"github.com/opencl/opencl/internal/source"
)

// Build compiles OpenCL C source for the context's devices, or takes the result
// from the [Cache]. If the compiler refuses the source, the error is a
// [*BuildError].
//
// An #include is sought beside the file that has it, in the include folders, and
// last in the working directory.
func (c *Context) Build(src string, opts ...BuildOption) (*Program, error) {
	return c.BuildFragments([]string{src}, opts...)
}

// BuildFragments is [Context.Build] for source in several parts, each of whole
// lines. Logs call them <fragment 1>, <fragment 2> and so on. A comment or a
// continued line may run from one into the next.
func (c *Context) BuildFragments(fragments []string, opts ...BuildOption) (*Program, error) {
	return c.buildInput(input{fragments: fragments}, opts)
}

// BuildFile is [Context.Build] for a file.
func (c *Context) BuildFile(path string, opts ...BuildOption) (*Program, error) {
	return c.buildInput(input{isFile: true, path: path}, opts)
}

// BuildFS is [Context.Build] for a file of fsys, such as an embed.FS. The root of
// fsys takes the place of the working directory.
func (c *Context) BuildFS(fsys fs.FS, path string, opts ...BuildOption) (*Program, error) {
	if fsys == nil {
		return nil, c.locate(errNil("file system"))
	}
	return c.buildInput(input{isFile: true, fsys: fsys, path: path}, opts)
}

// BuildKernel is [Context.Build] and then [Program.Kernel].
func (c *Context) BuildKernel(src, name string, opts ...BuildOption) (*Kernel, error) {
	p, err := c.Build(src, opts...)
	if err != nil {
		return nil, err
	}
	defer p.Release()
	return p.Kernel(name)
}

// Compile is [Context.Build] without the linking: the result has no kernels, and
// is an input for [Context.Link]. It needs OpenCL 1.2, and is not cached.
func (c *Context) Compile(src string, opts ...BuildOption) (*Program, error) {
	if err := c.requireLinker(); err != nil {
		return nil, err
	}
	return c.buildInput(input{fragments: []string{src}, unlinked: true}, opts)
}

func (c *Context) requireLinker() error {
	return c.require("separate compiling and linking", func(d *Device) bool { return d.info().Version.AtLeast(1, 2) })
}

// Link joins the results of [Context.Compile] into one program, for the devices
// of the first. With Flags("-create-library") the result is again an input for Link.
func (c *Context) Link(parts []*Program, opts ...BuildOption) (*Program, error) {
	if err := c.requireLinker(); err != nil {
		return nil, err
	}
	if len(parts) == 0 {
		return nil, c.locate(invalidf("Link needs at least one compiled program"))
	}
	compiled := make([]*compile.Program, len(parts))
	for i, part := range parts {
		if err := part.self().belongsTo(c.core, "program"); err != nil {
			return nil, c.locate(err)
		}
		if err := part.retain("program"); err != nil {
			return nil, c.locate(err)
		}
		defer part.drop()
		if !part.built.Unlinked {
			return nil, c.locate(invalidf("program %d is already linked; Link takes the results of Compile", i))
		}
		compiled[i] = part.built
	}
	opts = append([]BuildOption{ForDevices(parts[0].devices...)}, opts...)
	return c.buildWithoutSource("Link", opts, func(_ *Program, t compile.Target, flags string) (*compile.Program, error) {
		return compile.Link(t, compiled, flags)
	})
}

// An input is the source that a build was given.
type input struct {
	fragments []string
	isFile    bool
	fsys      fs.FS // nil for the disk
	path      string
	unlinked  bool
}

func (in input) read() ([]*source.File, error) {
	if in.isFile {
		f, err := source.Folder{FS: in.fsys}.Open(in.path)
		return []*source.File{f}, err
	}
	return source.FromFragments(in.fragments)
}

func (c *Context) buildInput(in input, opts []BuildOption) (*Program, error) {
	cfg := newBuildConfig(opts)
	p, err := c.newProgram(cfg)
	if err != nil {
		return nil, c.locate(err)
	}
	s, err := c.sourceOf(p, in, cfg)
	if err != nil {
		return nil, c.locate(err)
	}
	return c.adoptProgram(p, func(t compile.Target) (*compile.Program, error) {
		built, err := compile.FromSource(t, s)
		if failure := new(BuildError); errors.As(err, &failure) && (strings.Contains(failure.Log, "fp64") || strings.Contains(failure.Log, "'double")) {
			if lacking := p.requireFP64(); lacking != nil {
				err = fmt.Errorf("%w: %w", lacking, err)
			}
		}
		return built, err
	})
}

// buildWithoutSource checks the options of a build that has no source, and calls build.
func (c *Context) buildWithoutSource(call string, opts []BuildOption, build func(p *Program, t compile.Target, flags string) (*compile.Program, error)) (*Program, error) {
	cfg := newBuildConfig(opts)
	p, err := c.newProgram(cfg)
	if err != nil {
		return nil, c.locate(err)
	}
	if cfg.sourceOnly != "" {
		return nil, c.locate(invalidf("the option %s needs source, and %s has none", cfg.sourceOnly, call))
	}
	flags, err := source.CleanFlags(strings.Join(cfg.flags, " "))
	if err != nil {
		return nil, c.locate(invalidf("%w", err))
	}
	return c.adoptProgram(p, func(t compile.Target) (*compile.Program, error) { return build(p, t, flags) })
}

// newProgram starts a program for the devices that the options choose.
func (c *Context) newProgram(cfg *buildConfig) (*Program, error) {
	if c == nil || c.core == nil {
		return nil, errNil("context")
	}
	p := &Program{devices: c.devices}
	if cfg.hasDevices {
		if len(cfg.devices) == 0 {
			return nil, invalidf("ForDevices needs at least one device")
		}
		p.devices = nil
		for _, d := range cfg.devices {
			d, err := c.own(d)
			if err != nil {
				return nil, err
			}
			if !slices.Contains(p.devices, d) {
				p.devices = append(p.devices, d)
			}
		}
	}
	if cfg.fp64 {
		return p, p.requireFP64()
	}
	return p, nil
}

func (p *Program) requireFP64() error {
	for _, d := range p.devices {
		if d.info().DoubleFP == 0 && !d.HasExtension("cl_khr_fp64") {
			return d.unsupported("double precision (fp64), which the program needs")
		}
	}
	return nil
}

// sourceOf reads the input, and works out all that the compiler will be given.
func (c *Context) sourceOf(p *Program, in input, cfg *buildConfig) (s compile.Source, err error) {
	var flags []string
	if c.version.AtLeast(1, 2) {
		flags = append(flags, compile.ArgInfoFlag)
	}
	if cfg.sizes != nil {
		if p.sizes, err = cfg.sizes.Resolve(tuningDevice(p.devices), c.logger); err != nil {
			return s, invalidf("%w", err)
		}
		flags = append(flags, p.sizes.Options()...)
	}
	var prelude string
	if prelude, s.Structs, err = declareStructs(cfg.structs); err != nil {
		return s, err
	}
	if s.Unlinked = in.unlinked; !cfg.noCache {
		s.Cache = c.programs
	}
	options := cfg.sourceOptions(in.fsys, append(flags, cfg.flags...), prelude)
	options.Environment, options.NoSpacesInFolders = compile.Environment(), p.devices[0].quirks().RefusesSpacesInFolders()
	if cfg.load != "" {
		in = input{isFile: true, path: cfg.load}
	}
	files, err := in.read()
	if err != nil {
		return s, invalidf("preparing the source: %w", err)
	}
	s.Prepare = func(noGuesses bool) (source.Prepared, error) {
		options.NoGuesses = noGuesses
		prepared, err := source.Prepare(files, options)
		if err != nil {
			return prepared, invalidf("preparing the source: %w", err)
		}
		if cfg.dump != "" && cfg.dump != cfg.load {
			if err := os.WriteFile(cfg.dump, []byte(prepared.Text), 0o666); err != nil {
				return prepared, fmt.Errorf("dumping the source: %w", err)
			}
		}
		// Some compilers take double for float without a word, where they lack it.
		if err := p.requireFP64(); err != nil && strings.Contains(prepared.Text, "cl_khr_fp64") && prepared.Declarations(nil).NeedsFP64 {
			return prepared, err
		}
		return prepared, nil
	}
	return s, nil
}
