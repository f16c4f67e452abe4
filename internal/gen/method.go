package main

import (
	"fmt"
	"slices"
	"strings"
)

// A method is an entry point as Go sees it, with the code that makes the call.
// Its expressions are written in terms of api's frame, f.
type method struct {
	origin
	head    decl
	cParams []decl

	params  []field
	results []field  // less the final error
	before  []string // statements
	args    []string // one expression for each C parameter
	after   []string
	status  string // the expression for the C status
	outs    int    // out-values so far
}

// A field is a parameter or a result.
type field struct{ name, typ, value string }

// countOf gives, for each array that does not directly follow a num_ parameter,
// the parameter that holds its length.
var countOf = map[string]string{
	"param_value": "param_value_size", "input_value": "input_value_size", "spec_value": "spec_size",
	"descriptor": "descriptor_size", "handle_ptr": "handle_size", "pattern": "pattern_size",
	"il": "length", "private_info": "cb", "strings": "count", "args": "cb_args",
	"event_list": "num_events_in_list",
}

// companions are arrays that share the count of an earlier one. The value says
// whether one may be left out.
var companions = map[string]bool{
	"binaries": false, "configs": false, "header_include_names": false, "handles_ret": false,
	"binary_status": true, "sema_payload_list": true, "sizes": true,
}

// optionalOuts stay pointers, since asking for one makes the driver do work.
var optionalOuts = []string{"event", "sync_point", "mutable_handle"}

// callbacks gives the Go type and api's trampoline, by the C function's first parameter.
var callbacks = map[string]struct{ typ, trampoline string }{
	"char":             {"func(message string, private []byte)", "contextErrorTrampoline"},
	"cl_context":       {"func(Context)", "contextTrampoline"},
	"cl_mem":           {"func(Mem)", "memTrampoline"},
	"cl_program":       {"func(Program)", "programTrampoline"},
	"cl_event":         {"func(Event, int32)", "eventTrampoline"},
	"cl_command_queue": {"func(CommandQueue, []unsafe.Pointer)", "svmFreeTrampoline"},
	"void":             {"func(args []byte)", "nativeKernelTrampoline"},
}

// methods returns the core entry points and then the extensions'.
func (r *registry) methods() ([]*method, error) {
	var core, extensions []*method
	for _, c := range r.Commands {
		m := &method{head: parseDecl(c.Proto.text()), status: "int32(r)"}
		m.origin = r.origins[m.head.name]
		for _, p := range c.Params {
			m.cParams = append(m.cParams, parseDecl(p.text()))
		}
		if err := r.checkStackPacking(m.cParams); err != nil {
			return nil, fmt.Errorf("%s: %w", m.head.name, err)
		}
		m.mapReturn()
		for i := range m.cParams {
			m.args = append(m.args, m.mapParam(r, i))
		}
		if m.version != "" {
			core = append(core, m)
		} else {
			extensions = append(extensions, m)
		}
	}
	return append(core, extensions...), nil
}

func (m *method) name() string { return strings.TrimPrefix(m.head.name, "cl") }

func (m *method) mapReturn() {
	switch h := m.head; {
	case h.base == "cl_int":
		return
	case strings.Contains(h.name, "FunctionAddress"):
		m.results = []field{{"address", "uintptr", "r"}}
	case h.stars > 0:
		m.results = []field{{"ptr", "unsafe.Pointer", "foreign(r)"}}
		m.status = "allocationStatus(r)" // unless there is an errcode_ret
		return
	case h.base != "void":
		typ := goType(h.base, 0)
		m.results = []field{{"created", typ, typ + "(r)"}}
	}
	m.status = "0"
}

// arrayOf returns the array whose length is parameter i.
func (m *method) arrayOf(i int) (decl, bool) {
	count := m.cParams[i]
	if count.stars > 0 {
		return decl{}, false
	}
	for _, p := range m.cParams {
		if countOf[p.name] == count.name {
			return p, true
		}
	}
	if !strings.HasPrefix(count.name, "num_") || m.cParams[i+1].base == "cl_icd_dispatch" {
		return decl{}, false
	}
	return m.cParams[i+1], true
}

// counted reports whether another parameter is p's length.
func (m *method) counted(p decl) bool {
	for i := range m.cParams {
		if array, ok := m.arrayOf(i); ok && array == p {
			return true
		}
	}
	return false
}

// leader returns the Go name of the last counted array before parameter i.
func (m *method) leader(i int) string {
	for !m.counted(m.cParams[i]) {
		i--
	}
	return unexported(m.cParams[i].name)
}

func (m *method) has(name string) bool {
	return slices.ContainsFunc(m.cParams, func(p decl) bool { return p.name == name })
}

// propertyList reports whether an array of the type ends with 0.
func (r *registry) propertyList(name string) bool {
	return strings.Contains(name, "_propert") && !r.derives(name, "cl_bitfield")
}

// take adds p to the Go parameters, and returns format filled with its name.
func (m *method) take(p decl, typ, format string) string {
	name := unexported(p.name)
	m.params = append(m.params, field{name: name, typ: typ})
	return strings.ReplaceAll(format, "$", name)
}

// mapParam returns the argument for C parameter i, and adds what Go sees of it.
func (m *method) mapParam(r *registry, i int) string {
	p := m.cParams[i]
	if arg, ok := m.mapNativeKernelParam(p); ok {
		return arg
	}
	if array, ok := m.arrayOf(i); ok {
		return "uintptr(len(" + unexported(array.name) + "))"
	}
	optional, companion := companions[p.name]
	if companion {
		m.before = append(m.before, fmt.Sprintf("f.sameLength(%q, len(%[1]s), len(%s), %t)", unexported(p.name), m.leader(i), optional))
	}
	switch {
	case p.callback != "":
		return m.mapCallback(p)
	case p.name == "user_data" && m.cParams[i-1].callback != "":
		return "f.key"
	case p.name == "errcode_ret":
		m.status = "f.code"
		return "f.codeAddress()"
	case p.name == "lengths" && m.has("strings"):
		return "lengths(f, strings)"
	case p.name == "lengths":
		return "lengths(f, binaries)"
	case p.name == "binaries":
		return m.take(p, "[][]byte", "f.binaries($)")
	case p.base == "char" && p.stars == 2:
		return m.take(p, "[]string", "f.strings($)")
	case p.base == "char":
		return m.take(p, "string", "f.string($)")
	case p.base == "void" && p.stars == 1 && m.counted(p):
		return m.take(p, "[]byte", "array(f, $)")
	case companion || m.counted(p):
		return m.take(p, "[]"+goType(p.base, p.stars-1), "array(f, $)")
	case p.stars == 0:
		return m.mapScalar(r, i)
	}
	return m.mapPointer(r, p)
}

func (m *method) mapScalar(r *registry, i int) string {
	switch p := m.cParams[i]; {
	case p.base == "cl_bool":
		return m.take(p, "bool", "boolean($)")
	case r.wide(p.base):
		return m.take(p, goType(p.base, 0), fmt.Sprintf("f.wide(%d, uint64($))", i))
	case goType(p.base, 0) == "uintptr":
		return m.take(p, "uintptr", "$")
	default:
		return m.take(p, goType(p.base, 0), "uintptr($)")
	}
}

func (m *method) mapPointer(r *registry, p decl) string {
	switch {
	case opaque(p.base) && p.stars == 1:
		return m.take(p, "unsafe.Pointer", "f.pointer($)")
	case r.propertyList(p.base):
		return m.take(p, "[]"+goType(p.base, 0), "propertyList(f, $)")
	case p.base == "size_t" && (p.constant || strings.HasSuffix(p.name, "_work_size")):
		return m.take(p, "*[3]int", "ref(f, $)")
	case p.name == "event" && (m.has("pfn_free_func") || m.has("user_func")):
		m.after = append(m.after, "n.forgetOnCompletion(f, int32(r), event)")
		return m.take(p, "*Event", "f.completion($)")
	case p.constant && p.stars == 1, p.base == "VASurfaceID", slices.Contains(optionalOuts, p.name):
		return m.take(p, goType(p.base, 1), "ref(f, $)")
	}

	typ := goType(p.base, p.stars-1)
	result := field{unexported(p.name), typ, fmt.Sprintf("result[%s](f, %d)", typ, m.outs)}
	if strings.HasPrefix(p.name, "num_") {
		result.typ, result.value = "int", "int("+result.value+")"
	}
	m.results = append(m.results, result)
	m.outs++
	return fmt.Sprintf("f.out(%d)", m.outs-1)
}

func (m *method) mapCallback(p decl) string {
	c := callbacks[p.callback]
	m.before = append(m.before, m.take(p, c.typ, "if $ != nil {\nf.register("+c.trampoline+", $)\n}"))
	if p.callback == "char" {
		m.after = append(m.after, "f.keepForContext(Context(r))")
	}
	return "f.callback"
}

// mapNativeKernelParam handles the arguments of clEnqueueNativeKernel. Its
// function gets no user_data, so the key travels in a copy of the arguments,
// and places in them are given as offsets.
func (m *method) mapNativeKernelParam(p decl) (string, bool) {
	switch p.name {
	case "args":
		return m.take(p, "[]byte", "array(f, block)"), true
	case "cb_args":
		return "uintptr(len(block))", true
	case "args_mem_loc":
		m.before = append(m.before,
			`f.sameLength("memOffsets", len(memOffsets), len(memList), false)`,
			"block, places := f.nativeKernelBlock(args, memOffsets)")
		return m.take(decl{name: "mem_offsets"}, "[]int", "array(f, places)"), true
	}
	return "", false
}
