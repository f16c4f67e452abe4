package cl

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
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
// lines. Logs call them <fragment 1>, <fragment 2> and so on.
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
	handles := make([]api.Program, len(parts))
	for i, part := range parts {
		if err := part.self().belongsTo(c.core, "program"); err != nil {
			return nil, c.locate(err)
		}
		if err := part.hold("program"); err != nil {
			return nil, c.locate(err)
		}
		defer part.drop()
		if !part.inner.unlinked {
			return nil, c.locate(invalidf("program %d is already linked; Link takes the results of Compile", i))
		}
		handles[i] = part.inner.handle
	}
	opts = append([]BuildOption{ForDevices(parts[0].inner.devices...)}, opts...)
	return c.buildWithoutSource("Link", opts, func(p *program) (*Program, error) {
		p.unlinked = slices.Contains(strings.Fields(p.source.Flags), "-create-library")
		return c.adoptProgram(p, func() (_ api.Program, err error) {
			if p.handle, err = c.drv.LinkProgram(c.handle, deviceHandles(p.devices), p.source.Flags, handles, nil); err == nil {
				p.readLog()
			}
			return p.handle, err
		})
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
	files := make([]*source.File, len(in.fragments))
	size := 0
	for i, text := range in.fragments {
		name := "<source>"
		if len(files) > 1 {
			name = fmt.Sprintf("<fragment %d>", i+1)
		}
		if size += len(text); size > source.MaxSize {
			return nil, fmt.Errorf("the source is larger than the limit of %d MiB", source.MaxSize>>20)
		}
		var err error
		if files[i], err = source.FromString(name, text); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (c *Context) buildInput(in input, opts []BuildOption) (*Program, error) {
	cfg := newBuildConfig(opts)
	p, err := c.newProgram(cfg)
	if err == nil {
		err = p.prepare(in, cfg)
	}
	if err != nil {
		return nil, c.locate(err)
	}
	if p.unlinked = in.unlinked; p.unlinked {
		return c.adoptProgram(p, p.fromSource)
	}
	return c.buildCached(p)
}

// buildWithoutSource checks the options of a build that has no source, and calls build.
func (c *Context) buildWithoutSource(call string, opts []BuildOption, build func(*program) (*Program, error)) (*Program, error) {
	cfg := newBuildConfig(opts)
	p, err := c.newProgram(cfg)
	if err != nil {
		return nil, c.locate(err)
	}
	if cfg.sourceOnly != "" {
		return nil, c.locate(invalidf("the option %s needs source, and %s has none", cfg.sourceOnly, call))
	}
	p.source.Flags = strings.Join(cfg.flags, " ")
	built, err := build(p)
	return built, c.locate(err)
}

// newProgram starts a program for the devices that the options choose.
func (c *Context) newProgram(cfg *buildConfig) (*program, error) {
	if c == nil || c.core == nil {
		return nil, errNil("context")
	}
	p := &program{ctx: c.core, devices: c.devices}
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
	return p, p.requireFP64(cfg.fp64)
}

func (p *program) requireFP64(needed bool) error {
	for _, d := range p.devices {
		if needed && d.info().DoubleFP == 0 && !d.HasExtension("cl_khr_fp64") {
			return d.unsupported("double precision (fp64), which the program needs")
		}
	}
	return nil
}

// prepare works out all that the compiler will be given.
func (p *program) prepare(in input, cfg *buildConfig) (err error) {
	var flags []string
	if p.ctx.version.AtLeast(1, 2) {
		flags = append(flags, "-cl-kernel-arg-info")
	}
	if cfg.sizes != nil {
		if p.sizes, err = cfg.sizes.Resolve(tuningDevice(p.devices), p.ctx.logger); err != nil {
			return mistake{err}
		}
		flags = append(flags, p.sizes.Options()...)
	}
	var prelude string
	if prelude, p.structs, err = declareStructs(cfg.structs); err != nil {
		return err
	}
	options := cfg.sourceOptions(in.fsys, append(flags, cfg.flags...), prelude)
	if cfg.load != "" {
		in = input{isFile: true, path: cfg.load}
	}
	files, err := in.read()
	if err == nil {
		p.source, err = source.Prepare(files, options)
	}
	if err != nil {
		return invalidf("preparing the source: %w", err)
	}
	if cfg.dump != "" && cfg.dump != cfg.load {
		if err := os.WriteFile(cfg.dump, []byte(p.source.Text), 0o666); err != nil {
			return fmt.Errorf("dumping the source: %w", err)
		}
	}
	return p.requireFP64(p.source.NeedsFP64)
}

func (p *program) fromSource() (_ api.Program, err error) {
	drv := p.ctx.drv
	// Drivers refuse a source of no bytes.
	if p.handle, err = drv.CreateProgramWithSource(p.ctx.handle, []string{p.source.Text + "\n"}); err != nil {
		return 0, err
	}
	if p.unlinked {
		err = drv.CompileProgram(p.handle, deviceHandles(p.devices), p.source.Flags, nil, nil, nil)
	} else {
		err = p.build()
	}
	if err == nil {
		p.readLog()
	}
	return p.handle, err
}

// build passes no callback: with one, Intel's driver calls a failure a success.
func (p *program) build() error {
	return p.ctx.drv.BuildProgram(p.handle, deviceHandles(p.devices), p.source.Flags, nil)
}

func (p *program) buildInfo(d *Device, name api.ProgramBuildInfo) func([]byte) (int, error) {
	return func(out []byte) (int, error) { return p.ctx.drv.GetProgramBuildInfo(p.handle, d.handle, name, out) }
}

func (p *program) logOn(d *Device) string {
	log, err := api.InfoString(p.buildInfo(d, api.ProgramBuildLog))
	p.ctx.logFailure(err)
	// A log that has the driver's own name for the text has ignored its #line directives.
	log = p.source.Locate(p.source.Locate(log, "<kernel>"), "<program source>")
	if d.oclgrind() {
		log = p.source.Locate(log, "input.cl")
	}
	return log
}

// readLog keeps what the devices' compilers said, less repeats.
func (p *program) readLog() {
	var logs []string
	for _, d := range p.devices {
		if log := p.logOn(d); log != "" && !slices.Contains(logs, log) {
			logs = append(logs, log)
		}
	}
	p.log = strings.Join(logs, "\n")
}

var compilerFailures = []error{
	clerrors.BuildProgramFailure, clerrors.CompileProgramFailure, clerrors.LinkProgramFailure,
	clerrors.InvalidBuildOptions, clerrors.InvalidCompilerOptions, clerrors.InvalidLinkerOptions,
}

// explain adds the log of the first device that failed to the compiler's refusal.
func (p *program) explain(err error) error {
	if !slices.ContainsFunc(compilerFailures, func(code error) bool { return errors.Is(err, code) }) {
		return err
	}
	failure := &BuildError{Device: p.devices[0].Name(), Err: err}
	if p.handle == 0 {
		return failure
	}
	failed := p.devices[max(0, slices.IndexFunc(p.devices, func(d *Device) bool {
		status, _ := api.Info[api.BuildStatus](p.buildInfo(d, api.ProgramBuildStatus))
		return status == api.BuildError
	}))]
	failure.Device, failure.Log = failed.Name(), p.logOn(failed)
	return failure
}
