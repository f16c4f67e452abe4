package main

import (
	"cmp"
	"flag"
	"fmt"
	"strings"

	"github.com/opencl/opencl/cl"
)

// buildFlags are the flags of the commands that compile a file.
type buildFlags struct {
	options []cl.BuildOption
	sizes   sizeFlags
}

func newBuildFlags(flags *flag.FlagSet) *buildFlags {
	b := new(buildFlags)
	option := func(name, usage string, from func(string) cl.BuildOption) {
		flags.Func(name, usage, func(s string) error {
			b.options = append(b.options, from(s))
			return nil
		})
	}
	option("D", "define a macro, as `name[=value]`; may be repeated", func(s string) cl.BuildOption {
		name, value, ok := strings.Cut(s, "=")
		if !ok {
			value = "1"
		}
		return cl.Define(strings.TrimSpace(name), value)
	})
	option("I", "search `folder` for includes; may be repeated", func(s string) cl.BuildOption { return cl.IncludeDir(s) })
	option("flags", "pass `options` to the compiler, as in -cl-std=CL2.0", cl.Flags)
	option("dump", "write the text that the compiler gets to `file`", cl.DumpSource)
	b.sizes.declare(flags)
	return b
}

// withProgram builds the file at path on the chosen device, and calls use.
func (b *buildFlags) withProgram(a *app, path string, use func(*cl.Context, *cl.Program) error) (err error) {
	sizes, err := b.sizes.config()
	if err != nil {
		return err
	}
	c, err := cl.Open(a.options()...)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, c.Close()) }()
	p, err := c.BuildFile(path, append(b.options, cl.Tune(sizes))...)
	if err != nil {
		return err
	}
	if err := b.sizes.checkUse(a, p.Source()); err != nil {
		return err
	}
	// Intel's compiler narrates every build.
	if log := p.Log(); log != "" && (a.verbose || strings.Contains(strings.ToLower(log), "warning")) {
		a.notef("the compiler says:\n%s", log)
	}
	return use(c, p)
}

func buildCommand(flags *flag.FlagSet) action {
	b := newBuildFlags(flags)
	return func(a *app, operands []string) error {
		if len(operands) != 1 {
			return usagef("build takes one FILE after its flags, but got %q", operands)
		}
		return b.withProgram(a, operands[0], func(c *cl.Context, p *cl.Program) error {
			kernels, err := p.Signatures()
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(struct {
					Device  string         `json:"device"`
					Cached  bool           `json:"cached"`
					Log     string         `json:"log"`
					Kernels []cl.Signature `json:"kernels"`
				}{c.Device().Name(), p.Cached(), p.Log(), append([]cl.Signature{}, kernels...)})
			}
			if len(kernels) == 0 {
				a.notef("%s compiles, and has no kernel", operands[0])
			}
			for _, k := range kernels {
				fmt.Fprintln(a.stdout, k)
			}
			return nil
		})
	}
}
