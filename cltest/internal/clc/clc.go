// Package clc is the fake driver's compiler. It reads just enough OpenCL C to
// find a program's kernels and their parameters: comments, conditionals,
// macros without parameters, #line, #error and #warning. It follows no
// #include and does not look inside a function's body.
package clc

// A Unit is a compiled source. It does not change once Compile has returned.
type Unit struct {
	Kernels []Kernel
	Macros  map[string]string // as they stand at the end of the source
	Log     string
	Failed  bool
}

// A Kernel is the signature of a kernel function.
type Kernel struct {
	Name      string
	Params    []Param
	GroupSize [3]int // from reqd_work_group_size, or zeros
}

// A Param is a parameter of a kernel.
type Param struct {
	Name   string
	Type   string // as clGetKernelArgInfo spells it: "uint", "float4*"
	Space  string // "global", "constant", "local" or "private"
	Access string // "read_only", "write_only", "read_write" or ""
	Size   int    // of a built-in scalar or vector; 0 for any other type

	Const, Restrict, Volatile, Pipe bool
}

// Compile finds the kernels in source. Each of defines is NAME or NAME=VALUE.
func Compile(source string, defines []string) Unit {
	p := newPreprocessor(defines)
	code := p.run(source)
	kernels, err := findKernels(code)
	if err != nil {
		p.report("error", err.Error())
	}
	return Unit{Kernels: kernels, Macros: p.macros, Log: p.log.String(), Failed: p.failed}
}
