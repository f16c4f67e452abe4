package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/opencl/opencl/cl"
)

// An output is the start of a buffer, to be printed or compared.
type output struct {
	*argument
	count int
	data  []byte
}

// chooseOutputs returns the buffers that the uses of a flag name, each as "name[:count]".
// With none, it returns every buffer that the kernel may write.
func chooseOutputs(args []*argument, flag string, uses []string) (outputs []output, err error) {
	var names []string
	buffers := map[string]*argument{}
	for _, arg := range args {
		if arg.Kind != cl.ParamBuffer {
			continue
		}
		names, buffers[arg.Name] = append(names, arg.Name), arg
		if uses == nil && !arg.ReadOnly {
			outputs = append(outputs, output{argument: arg, count: arg.length})
		}
	}
	for _, text := range uses {
		name, count, limited := strings.Cut(text, ":")
		arg := buffers[name]
		if arg == nil {
			return nil, usagef("%s %s: the kernel's buffers are %s", flag, text, strings.Join(names, ", "))
		}
		n := arg.length
		if limited {
			if n, err = strconv.Atoi(count); err != nil || n < 0 {
				return nil, usagef("%s %s: the count is not a whole number", flag, text)
			}
		}
		outputs = append(outputs, output{argument: arg, count: min(n, arg.length)})
	}
	return outputs, nil
}

// readOutputs returns copies of the outputs that hold what their buffers now do.
func readOutputs(q *cl.Queue, outputs []output) ([]output, error) {
	outputs = slices.Clone(outputs)
	for i := range outputs {
		o := &outputs[i]
		o.data = make([]byte, o.count*o.size)
		if err := o.buffer.Read(q, o.data); err != nil {
			return nil, err
		}
	}
	return outputs, nil
}

func outputsAsJSON(outputs []output) map[string][]any {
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
	return buffers
}

func (a *app) printOutputs(outputs []output) error {
	if a.json {
		return a.printJSON(outputsAsJSON(outputs))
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
