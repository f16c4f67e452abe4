package main

import (
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/tuning"
)

// A kernelRun is the launch that the command line of "run" or "tune" describes.
type kernelRun struct {
	*buildFlags
	flags         *flag.FlagSet
	global, local []formula
	roundUp       bool
	prints        []string

	file, kernel string
	texts        []string    // of the arguments
	args         []*argument // these two are set by prepare
	values       []any
}

func newKernelRun(flags *flag.FlagSet, printUsage string) *kernelRun {
	r := &kernelRun{buildFlags: newBuildFlags(flags), flags: flags}
	flags.Func("global", "launch `N[,N[,N]]` work-items; an N may use sizes, as in 4096/EACH (default: -local, or as many as the shortest buffer has elements)", parseRange(&r.global))
	flags.Func("local", "use work-groups of `N[,N[,N]]` items; an N may use sizes, as in TILE,TILE (default: as the kernel requires, or the library's choice)", parseRange(&r.local))
	flags.BoolVar(&r.roundUp, "round-up", false, "extend the range to whole work-groups; the kernel must skip the extra items")
	flags.Func("print", printUsage, collect(&r.prints))
	return r
}

func runCommand(flags *flag.FlagSet) action {
	r := newKernelRun(flags, "print a buffer or its first elements, as `name[:count]`; may be repeated (default: each writable buffer)")
	profile := flags.Bool("profile", false, "print how long the build, the transfers and the kernel took")
	return func(a *app, operands []string) error {
		if err := r.setOperands(operands); err != nil {
			return err
		}
		if *profile {
			a.base = append(slices.Clip(a.base), cl.WithProfiler(""))
		}
		return r.withProgram(a, r.file, func(c *cl.Context, p *cl.Program) error {
			if err := r.run(a, c.Queue(), p); err != nil || !*profile {
				return err
			}
			w := a.stdout
			if a.json { // standard output holds one JSON value
				w = a.stderr
			}
			_, err := fmt.Fprint(w, c.Timings())
			return err
		})
	}
}

func (r *kernelRun) run(a *app, q *cl.Queue, p *cl.Program) error {
	k, err := p.Kernel(r.kernel)
	if err != nil {
		return err
	}
	if err := r.prepare(a, q, k, p.Sizes()); err != nil {
		return err
	}
	outputs, err := chooseOutputs(r.args, "-print", r.prints)
	if err != nil {
		return err
	}
	l, err := r.launchFor(q, p.Sizes())
	if err != nil {
		return err
	}
	if err := q.Launch(k, l.items, l.values...); err != nil {
		return err
	}
	if err := q.Finish(); err != nil {
		return err
	}
	if outputs, err = readOutputs(q, outputs); err != nil {
		return err
	}
	return a.printOutputs(outputs)
}

// setOperands takes FILE KERNEL ARG..., and checks what needs no device.
func (r *kernelRun) setOperands(operands []string) error {
	isFlag := func(s string) bool {
		name, _, _ := strings.Cut(strings.TrimLeft(s, "-"), "=")
		return strings.HasPrefix(s, "-") && r.flags.Lookup(name) != nil
	}
	switch i := slices.IndexFunc(operands, isFlag); {
	case len(operands) < 2:
		return usagef("want FILE, KERNEL and the kernel's arguments after the flags, but got %q", operands)
	case i > 0:
		return usagef("the flag %s must come before FILE", operands[i])
	case r.global != nil && r.local != nil && len(r.global) != len(r.local):
		return usagef("-global has %d dimensions and -local has %d; give both the same number", len(r.global), len(r.local))
	case r.global == nil && len(r.local) > 1 && namesIn(r.local...) != nil:
		return usagef("-local uses a size, so -global must say how much work there is")
	}
	r.file, r.kernel, r.texts = operands[0], operands[1], operands[2:]
	formulas := slices.Concat(r.global, r.local)
	for _, text := range r.texts {
		formulas = append(formulas, formula(strings.TrimPrefix(text, "local:")))
	}
	r.sizes.launchWords = namesIn(formulas...)
	return nil
}

// prepare reads the arguments as k's parameters, makes the buffers, and settles the range.
func (r *kernelRun) prepare(a *app, q *cl.Queue, k *cl.Kernel, sizes tuning.Resolved) (err error) {
	signature := k.Signature()
	if len(r.texts) != len(signature.Params) {
		return usagef("%v takes %d arguments, but got %d", signature, len(signature.Params), len(r.texts))
	}
	r.args, r.values = make([]*argument, len(r.texts)), make([]any, len(r.texts))
	for i, p := range signature.Params {
		if r.args[i], err = r.parse(q, i, p, sizes); err != nil {
			return err
		}
	}
	for i, arg := range r.args {
		if r.values[i], err = arg.value(q); err != nil {
			return fmt.Errorf("argument %d (%v): %w", i, arg.Param, err)
		}
	}
	if r.global == nil && namesIn(r.local...) == nil {
		r.global = r.local
	}
	if r.global == nil {
		r.global = []formula{formula(fmt.Sprint(shortestBuffer(r.args)))}
		a.notef("no -global, so the range is %s", r.global[0])
	}
	for _, name := range namesIn(slices.Concat(r.global, r.local)...) {
		if _, ok := sizeNamed(sizes, name); !ok {
			return usagef("-global or -local uses %.40q, which is no whole number, and no size that -size or -tuning sets", name)
		}
	}
	return nil
}

// formulaOf returns the formula in argument i, if it is a number or an amount of local memory that has one.
func (r *kernelRun) formulaOf(i int, p cl.Param) formula {
	if f := formula(strings.TrimPrefix(r.texts[i], "local:")); p.Kind != cl.ParamBuffer && namesIn(f) != nil {
		return f
	}
	return ""
}

// parse reads argument i as a value for p.
func (r *kernelRun) parse(q *cl.Queue, i int, p cl.Param, sizes tuning.Resolved) (arg *argument, err error) {
	text, limit := r.texts[i], q.Device().Info().MaxAllocation
	if f := r.formulaOf(i, p); f != "" {
		if n, err := f.value(sizes); err == nil { // or else it may be a number such as "inf"
			text = fmt.Sprint(strings.TrimSuffix(text, string(f)), n)
		}
	}
	if count, ok := strings.CutPrefix(text, "random:"); ok && p.Kind == cl.ParamBuffer {
		arg, err = randomArgument(p, count, limit, uint64(i))
	} else {
		arg, err = parseArgument(p, text, limit)
	}
	if err != nil {
		return nil, usagef("argument %d (%v): %w", i, p, err)
	}
	return arg, nil
}

func shortestBuffer(args []*argument) int {
	var lengths []int
	for _, arg := range args {
		if arg.Kind == cl.ParamBuffer && arg.length > 0 {
			lengths = append(lengths, arg.length)
		}
	}
	if lengths == nil {
		return 1
	}
	return slices.Min(lengths)
}

// A launch is what Launch takes, for one set of sizes.
type launch struct {
	items  cl.NDRange
	values []any
}

// launchFor works out the formulas.
func (r *kernelRun) launchFor(q *cl.Queue, sizes tuning.Resolved) (l launch, err error) {
	l.values = slices.Clone(r.values)
	for i, arg := range r.args {
		if r.formulaOf(i, arg.Param) == "" {
			continue
		}
		if arg, err = r.parse(q, i, arg.Param, sizes); err == nil {
			l.values[i], err = arg.value(q)
		}
		if err != nil {
			return l, err
		}
	}
	global, err := valuesOf(r.global, sizes)
	if err != nil {
		return l, err
	}
	local, err := valuesOf(r.local, sizes)
	if l.items = cl.Range(global...); local != nil {
		l.items = l.items.Local(local...)
	}
	if r.roundUp {
		l.items = l.items.RoundUp()
	}
	return l, err
}
