// Package compile takes prepared source, a binary or SPIR-V to a driver's
// program, through the cache, and says what the program's kernels are.
//
// What it knows of a parameter's type comes from the compiler. The driver names
// the type. For a plain typedef the source suggests its meaning, and a few lines
// at the end of the same build confirm that. For any other type a second, small
// program is built and run, which writes out sizes and offsets.
//
// It works on bare handles. The caller keeps the context and the program alive
// during each call.
package compile

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/quirk"
	"github.com/opencl/opencl/internal/source"
)

// A Target is what a program is built for.
type Target struct {
	Driver   api.Driver
	Context  api.Context
	Platform string // its name
	Devices  []Device
	// ArgInfo says that the driver has OpenCL 1.2's queries of kernels and parameters.
	ArgInfo bool
	Logger  *slog.Logger
}

// A Device is one device of a Target.
type Device struct {
	Handle   api.DeviceID
	Name     string
	Identity []string // all that its binaries depend on, such as its driver's version
	Quirks   quirk.Driver
}

func (t *Target) handles() []api.DeviceID {
	handles := make([]api.DeviceID, len(t.Devices))
	for i, d := range t.Devices {
		handles[i] = d.Handle
	}
	return handles
}

func (t *Target) quirks() quirk.Driver { return t.Devices[0].Quirks }

// A Program is a driver's program. It is safe for concurrent use, and its exported
// fields do not change.
type Program struct {
	Handle   api.Program
	Text     string // the source, if it was made from one
	Log      string
	Cached   bool
	Unlinked bool // it is an input for Link

	target Target
	flags  string
	units  []*unit // its source, or those of the programs that were linked
	entry  *entry  // its place in the cache, or nil

	binaryMu  sync.Mutex // guards hasBinary, and is held while the driver makes one
	hasBinary bool

	mu        sync.Mutex // guards the rest
	kernels   []Kernel   // sorted by name; replaced and never changed
	described bool       // kernels has been read
	probed    bool       // the compiler has been asked about their types
}

// Release releases the driver's program.
func (p *Program) Release() {
	if p.Handle == 0 {
		return
	}
	if err := p.target.Driver.ReleaseProgram(p.Handle); err != nil {
		p.target.Logger.Warn("clean-up failed", "error", err)
	}
}

func (p *Program) checkFlags() error {
	if !p.target.quirks().PassesOptionsUnchecked() {
		return nil
	}
	if err := source.CheckForClang(p.flags); err != nil {
		return clerrors.Invalidf("%w", err)
	}
	return nil
}

// build passes no callback: with one, Intel's driver calls a failure a success.
func (p *Program) build() error {
	if err := p.checkFlags(); err != nil {
		return err
	}
	return p.target.Driver.BuildProgram(p.Handle, p.target.handles(), p.flags, nil)
}

// finish takes the result of building text, which is empty if there was no source.
// It reads the log; on failure it puts that in the error, and releases the program.
func (p *Program) finish(text string, err error) error {
	if err != nil {
		err = p.explain(text, err)
		p.Release()
		p.Handle = 0
		return err
	}
	var logs []string
	for _, d := range p.target.Devices {
		if log := p.logOn(d, text); log != "" && !slices.Contains(logs, log) {
			logs = append(logs, log)
		}
	}
	p.Log = strings.Join(logs, "\n")
	return nil
}

func (p *Program) buildInfo(d Device, name api.ProgramBuildInfo) func([]byte) (int, error) {
	return func(out []byte) (int, error) {
		return p.target.Driver.GetProgramBuildInfo(p.Handle, d.Handle, name, out)
	}
}

func (p *Program) info(name api.ProgramInfo) func([]byte) (int, error) {
	return func(out []byte) (int, error) { return p.target.Driver.GetProgramInfo(p.Handle, name, out) }
}

func (p *Program) logOn(d Device, text string) string {
	log, err := api.InfoString(p.buildInfo(d, api.ProgramBuildLog))
	if err != nil {
		p.target.Logger.Warn("the build log could not be read", "error", err)
	}
	for _, name := range d.Quirks.SourceNames() {
		log = source.Locate(log, text, name)
	}
	return log
}

var compilerFailures = []error{
	clerrors.BuildProgramFailure, clerrors.CompileProgramFailure, clerrors.LinkProgramFailure,
	clerrors.InvalidBuildOptions, clerrors.InvalidCompilerOptions, clerrors.InvalidLinkerOptions,
}

// explain adds the log of the first device that failed to the compiler's refusal.
func (p *Program) explain(text string, err error) error {
	failed := slices.IndexFunc(p.target.Devices, func(d Device) bool {
		if p.Handle == 0 {
			return false
		}
		status, _ := api.Info[api.BuildStatus](p.buildInfo(d, api.ProgramBuildStatus))
		return status == api.BuildError
	})
	if !slices.ContainsFunc(compilerFailures, func(code error) bool { return errors.Is(err, code) }) {
		if failed < 0 {
			return err
		}
		// Some drivers give a refused source another code, even that of no memory.
		err = fmt.Errorf("%w (reported as %s)", clerrors.BuildProgramFailure, err.Error())
	}
	d := p.target.Devices[max(failed, 0)]
	failure := &clerrors.BuildError{Device: d.Name, Err: err}
	if p.Handle != 0 {
		failure.Log = p.logOn(d, text)
	}
	return failure
}

// Link joins unlinked programs.
func Link(t Target, parts []*Program, flags string) (*Program, error) {
	p := &Program{target: t, flags: flags, Unlinked: slices.Contains(strings.Fields(flags), "-create-library")}
	handles := make([]api.Program, len(parts))
	for i, part := range parts {
		handles[i], p.units = part.Handle, append(p.units, part.units...)
	}
	err := p.checkFlags()
	if err == nil {
		p.Handle, err = t.Driver.LinkProgram(t.Context, t.handles(), flags, handles, nil)
	}
	if err = p.finish("", err); err == nil {
		err = p.requireLinked()
	}
	return p, err
}

// requireLinked fails a program that calls an undefined function, on a driver
// that does not.
func (p *Program) requireLinked() error {
	if p.Unlinked || !p.target.quirks().LinksLate() {
		return nil
	}
	if err := p.describe(); err != nil {
		p.Release()
		return err
	}
	i := slices.IndexFunc(p.kernels, func(k Kernel) bool { return k.unread })
	if i < 0 {
		return nil
	}
	// It also refuses a kernel that needs something it does not implement. That
	// is no fault of the program, whose other kernels can run.
	hasBody := map[string]bool{}
	for _, u := range p.units {
		for name, defined := range p.prober(u, 0).declarations(true).Functions {
			hasBody[name] = hasBody[name] || defined
		}
	}
	if maps.DeleteFunc(hasBody, func(_ string, defined bool) bool { return defined }); len(hasBody) == 0 {
		return nil
	}
	p.Release()
	log := fmt.Sprintf("error: kernel %s calls an undefined function; these have no body: %s", p.kernels[i].Name, strings.Join(slices.Sorted(maps.Keys(hasBody)), ", "))
	return &clerrors.BuildError{Device: p.target.Devices[0].Name, Log: log, Err: clerrors.BuildProgramFailure}
}
