package cltest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cltest/internal/clc"
	clerrors "github.com/opencl/opencl/errors"
)

const argInfoOption = "-cl-kernel-arg-info"

var (
	optionWord  = regexp.MustCompile(`(?:"[^"]*"|\S)+`)
	oddSpace    = regexp.MustCompile(`  |[\t\r\n]`)
	knownOption = regexp.MustCompile(`^-(?:cl-.+|I.+|w|Werror|g|create-library|enable-link-options)$`)
)

type options struct {
	text           string
	defines, flags []string
}

func (p *platform) parseOptions(text string, invalid clerrors.Code) options {
	o := options{text: text}
	require(!p.StrictOptionSpaces || !oddSpace.MatchString(text), invalid)
	for words := optionWord.FindAllString(text, -1); len(words) > 0; words = words[1:] {
		word := words[0]
		if word == "-D" || word == "-I" {
			require(len(words) > 1, invalid)
			words = words[1:]
			word += words[0]
		}
		if define, ok := strings.CutPrefix(word, "-D"); ok {
			o.defines = append(o.defines, strings.ReplaceAll(define, `"`, ""))
			continue
		}
		require(knownOption.MatchString(word) && (word != argInfoOption || p.has("1.2")), invalid)
		o.flags = append(o.flags, word)
	}
	return o
}

func (o options) has(flag string) bool { return slices.Contains(o.flags, flag) }

// compile builds the program's source for one device.
func (p *program) compile(dev *device, o options, t api.ProgramBinaryType) *build {
	version := strings.ReplaceAll(dev.Version, ".", "") + "0"
	predefined := []string{"__OPENCL_VERSION__=" + version, "__OPENCL_C_VERSION__=" + min(version, "120"),
		"CL_VERSION_1_0=100", "CL_VERSION_1_1=110", "CL_VERSION_1_2=120", "CL_VERSION_2_0=200", "CL_VERSION_3_0=300"}
	unit := clc.Compile(p.source, slices.Concat(predefined, when(dev.Images, []string{"__IMAGE_SUPPORT__"}), dev.Extensions, o.defines))
	b := &build{status: api.BuildError, options: o.text, log: unit.Log}
	if !unit.Failed && (unit.Log == "" || !o.has("-Werror")) {
		b.status = api.BuildSuccess
		b.code = &code{Target: dev.target(), Type: t, ArgInfo: o.has(argInfoOption), Kernels: unit.Kernels, Macros: unit.Macros}
	}
	return b
}

// rebuild replaces the program's build for each device, and reports whether
// all succeeded.
func (d *Driver) rebuild(p *program, devices []*device, notify func(api.Program), step func(*device) *build) bool {
	require(p.holds == 0, clerrors.InvalidOperation) // it has kernels
	ok := true
	for _, dev := range devices {
		p.builds[dev] = step(dev)
		ok = ok && p.builds[dev].status == api.BuildSuccess
	}
	if notify != nil {
		d.later(func() { notify(api.Program(p.handle)) })
	}
	return ok
}

// BuildProgram implements clBuildProgram. An #error directive fails the build.
func (d *Driver) BuildProgram(h api.Program, devices []api.DeviceID, options string, notify func(api.Program)) (err error) {
	defer d.leave(&err)
	d.enter("clBuildProgram")
	p := d.program(h)
	o := p.context.platform.parseOptions(options, clerrors.InvalidBuildOptions)
	require(d.rebuild(p, d.members(p.devices, devices), notify, func(dev *device) *build {
		if p.fromSource {
			return p.compile(dev, o, api.ProgramBinaryTypeExecutable)
		}
		require(p.builds[dev].code != nil, clerrors.InvalidBinary)
		return link(o, p.builds[dev].code)
	}), cmp.Or(p.context.platform.BuildFailure, clerrors.BuildProgramFailure))
	return nil
}

// CompileProgram implements clCompileProgram. It does not read the headers.
func (d *Driver) CompileProgram(h api.Program, devices []api.DeviceID, options string, headers []api.Program, names []string, notify func(api.Program)) (err error) {
	defer d.leave(&err)
	d.enter("clCompileProgram")
	p := d.program(h)
	p.context.platform.since("1.2")
	require(len(headers) == len(names), clerrors.InvalidValue)
	require(p.fromSource, clerrors.InvalidOperation)
	for _, header := range headers {
		d.program(header)
	}
	o := p.context.platform.parseOptions(options, clerrors.InvalidCompilerOptions)
	require(d.rebuild(p, d.members(p.devices, devices), notify, func(dev *device) *build {
		return p.compile(dev, o, api.ProgramBinaryTypeCompiledObject)
	}), clerrors.CompileProgramFailure)
	return nil
}

// LinkProgram implements clLinkProgram. Two kernels of one name fail the link,
// which then returns a program that holds the log, beside the error.
func (d *Driver) LinkProgram(h api.Context, devices []api.DeviceID, options string, inputs []api.Program, notify func(api.Program)) (linked api.Program, err error) {
	defer d.leave(&err)
	d.enter("clLinkProgram")
	c := d.context(h)
	c.platform.since("1.2")
	require(len(inputs) > 0, clerrors.InvalidValue)
	o := c.platform.parseOptions(options, clerrors.InvalidLinkerOptions)
	require(len(o.defines) == 0, clerrors.InvalidLinkerOptions)
	p := newProgram(c, d.members(c.devices, devices))
	ok := d.rebuild(p, p.devices, notify, func(dev *device) *build {
		var parts []*code
		for _, input := range inputs {
			b := d.program(input).builds[dev]
			require(b != nil && b.code != nil && b.code.Type != api.ProgramBinaryTypeExecutable, clerrors.InvalidOperation)
			parts = append(parts, b.code)
		}
		return link(o, parts...)
	})
	linked = d.addProgram(p)
	require(ok, clerrors.LinkProgramFailure)
	return linked, nil
}

func link(o options, parts ...*code) *build {
	whole := &code{Target: parts[0].Target, Type: api.ProgramBinaryTypeExecutable, ArgInfo: true, Macros: map[string]string{}}
	if o.has("-create-library") {
		whole.Type = api.ProgramBinaryTypeLibrary
	}
	for _, part := range parts {
		for _, k := range part.Kernels {
			if whole.kernel(k.Name) != nil {
				return &build{status: api.BuildError, options: o.text, log: "error: symbol '" + k.Name + "' multiply defined\n"}
			}
			whole.Kernels = append(whole.Kernels, k)
			whole.ArgInfo = whole.ArgInfo && part.ArgInfo
		}
		maps.Copy(whole.Macros, part.Macros)
	}
	return &build{status: api.BuildSuccess, options: o.text, code: whole}
}

// kernel returns the signature of that name, or nil.
func (c *code) kernel(name string) *clc.Kernel {
	for i, k := range c.Kernels {
		if k.Name == name {
			return &c.Kernels[i]
		}
	}
	return nil
}
