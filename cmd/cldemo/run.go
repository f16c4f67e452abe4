package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/opencl/opencl/cl"
)

// A kernelRun is what the flags of "cldemo run" ask for.
type kernelRun struct {
	global, local []int
	prints        []string
}

func runCommand(flags *flag.FlagSet) action {
	b, r := newBuildFlags(flags), new(kernelRun)
	flags.Func("global", "launch `N[,N[,N]]` work-items (default: -local, or as many as the shortest buffer has elements)", parseRange(&r.global))
	flags.Func("local", "use work-groups of `N[,N[,N]]` items (default: the driver's choice)", parseRange(&r.local))
	flags.Func("print", "print a buffer or its first elements, as `name[:count]`; may be repeated (default: each writable buffer)", collect(&r.prints))
	return func(a *app, operands []string) error {
		if len(operands) < 2 {
			return usagef("run takes FILE, KERNEL and the kernel's arguments after its flags, but got %q", operands)
		}
		if r.global != nil && r.local != nil && len(r.global) != len(r.local) {
			return usagef("-global has %d dimensions and -local has %d; give both the same number", len(r.global), len(r.local))
		}
		if i := slices.IndexFunc(operands, func(s string) bool { return s != "" && s[0] == '-' && flags.Lookup(strings.TrimLeft(s, "-")) != nil }); i > 0 {
			return usagef("the flag %s must come before FILE", operands[i])
		}
		return b.withProgram(a, operands[0], func(c *cl.Context, p *cl.Program) error {
			k, err := p.Kernel(operands[1])
			if err != nil {
				return err
			}
			return r.run(a, c.Queue(), k, operands[2:])
		})
	}
}

func parseRange(sizes *[]int) func(string) error {
	return func(s string) error {
		*sizes = nil
		for part := range strings.SplitSeq(s, ",") {
			n, err := strconv.Atoi(strings.TrimSpace(part))
			if *sizes = append(*sizes, n); err != nil || n < 0 || len(*sizes) > 3 {
				return fmt.Errorf("want one to three whole numbers with commas between them")
			}
		}
		return nil
	}
}

func (r *kernelRun) run(a *app, q *cl.Queue, k *cl.Kernel, texts []string) error {
	signature := k.Signature()
	if len(texts) != len(signature.Params) {
		return usagef("%v takes %d arguments, but got %d", signature, len(signature.Params), len(texts))
	}
	args := make([]*argument, len(texts))
	for i, p := range signature.Params {
		var err error
		if args[i], err = parseArgument(p, texts[i], q.Device().Info().MaxAllocation); err != nil {
			return usagef("argument %d (%v): %w", i, p, err)
		}
	}
	outputs, err := r.outputs(args)
	if err != nil {
		return usageError{err}
	}
	values := make([]any, len(args))
	for i, arg := range args {
		if values[i], err = arg.value(q); err != nil {
			return fmt.Errorf("argument %d (%v): %w", i, arg.Param, err)
		}
	}
	if err := q.Launch(k, r.shape(a, args), values...); err != nil {
		return err
	}
	if err := q.Finish(); err != nil {
		return err
	}
	for i := range outputs {
		o := &outputs[i]
		o.data = make([]byte, o.count*o.size)
		if err := o.buffer.Read(q, o.data); err != nil {
			return err
		}
	}
	return a.printOutputs(outputs)
}

func (r *kernelRun) shape(a *app, args []*argument) cl.NDRange {
	global := r.global
	if global == nil {
		global = r.local
	}
	if global == nil {
		var lengths []int
		for _, arg := range args {
			if arg.Kind == cl.ParamBuffer && arg.length > 0 {
				lengths = append(lengths, arg.length)
			}
		}
		if global = []int{1}; lengths != nil {
			global[0] = slices.Min(lengths)
		}
		a.notef("no -global, so the range is %d", global[0])
	}
	if r.local == nil {
		return cl.Range(global...)
	}
	return cl.Range(global...).Local(r.local...)
}

// An output is the start of a buffer, to be printed.
type output struct {
	*argument
	count int
	data  []byte
}

func (r *kernelRun) outputs(args []*argument) (outputs []output, err error) {
	var names []string
	buffers := map[string]*argument{}
	for _, arg := range args {
		if arg.Kind != cl.ParamBuffer {
			continue
		}
		names, buffers[arg.Name] = append(names, arg.Name), arg
		if r.prints == nil && !arg.ReadOnly {
			outputs = append(outputs, output{argument: arg, count: arg.length})
		}
	}
	for _, text := range r.prints {
		name, count, limited := strings.Cut(text, ":")
		arg := buffers[name]
		if arg == nil {
			return nil, fmt.Errorf("-print %s: the kernel's buffers are %s", text, strings.Join(names, ", "))
		}
		n := arg.length
		if limited {
			if n, err = strconv.Atoi(count); err != nil || n < 0 {
				return nil, fmt.Errorf("-print %s: the count is not a whole number", text)
			}
		}
		outputs = append(outputs, output{argument: arg, count: min(n, arg.length)})
	}
	return outputs, nil
}

func (a *app) printOutputs(outputs []output) error {
	if a.json {
		buffers := map[string][]any{}
		for _, o := range outputs {
			values := []any{}
			for v := range o.format(o.data) {
				if o.number != nil && json.Valid([]byte(v)) {
					values = append(values, json.Number(v))
				} else {
					values = append(values, v) // NaN, an infinity, or a struct's bytes
				}
			}
			buffers[o.Name] = values
		}
		return a.printJSON(buffers)
	}
	w := bufio.NewWriter(a.stdout)
	for _, o := range outputs {
		fmt.Fprint(w, o.Name, ":")
		for v := range o.format(o.data) {
			fmt.Fprint(w, " ", v)
		}
		fmt.Fprintln(w)
	}
	return w.Flush()
}
