package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	deprecation = regexp.MustCompile(`deprecated in (OpenCL [\d.]+)`)

	// guarded matches the calls in which a driver may start its compiler, which
	// installs signal handlers.
	guarded = regexp.MustCompile(`^cl(IcdGetPlatformIDs|GetDeviceIDs|CreateContext|CreateProgramWith|CreateKernel|(Build|Compile|Link)Program)`)

	// wrapped calls are generated under an unexported name, for a hand-written method to call.
	wrapped = []string{"clRetainContext", "clReleaseContext"}
)

// leastRevision returns the version of its extension at which a call got the
// signature that the registry gives it, if it had another before.
func (m *method) leastRevision() string {
	switch {
	case m.head.name == "clUpdateMutableCommandsKHR":
		return "0, 9, 2" // took a linked list
	case m.has("sync_point") && m.head.name != "clCommandNDRangeKernelKHR":
		return "0, 9, 5" // took no properties
	}
	return ""
}

// signature returns the parameters and results. Results are named where the
// types alone would not tell them apart.
func (m *method) signature() string {
	var params, results []string
	for i, p := range m.params {
		if i+1 < len(m.params) && m.params[i+1].typ == p.typ {
			p.typ = ""
		}
		params = append(params, p.name+" "+p.typ)
	}
	for _, r := range append(slices.Clone(m.results), field{name: "err", typ: "error"}) {
		if len(m.results) < 2 {
			r.name = ""
		}
		results = append(results, r.name+" "+r.typ)
	}
	return fmt.Sprintf("(%s) (%s)", strings.Join(params, ", "), strings.Join(results, ", "))
}

func writeDriver(out output, methods []*method) {
	f := out.file("api/zdriver.go")
	f.line(`
// Driver is the OpenCL API: one method for each entry point, named as in C less
// the prefix. [Open] returns the machine's. A Driver is safe for concurrent use,
// except where OpenCL says otherwise: one kernel's arguments may be set by one
// goroutine at a time.
//
// Methods are added as OpenCL grows, so other implementations embed [Unsupported].
type Driver interface {
// ForPlatform returns the Driver for a platform and all of its objects.
ForPlatform(platform PlatformID) (Driver, error)`)
	for _, m := range methods {
		f.line("\n// %s is %s, from %s.", m.name(), m.head.name, m.origin)
		if d := deprecation.FindStringSubmatch(m.comment); d != nil {
			f.line("// %s deprecates it.", d[1])
		}
		f.line("%s%s", m.name(), m.signature())

		var zeros string
		for _, r := range m.results {
			if r.typ == "unsafe.Pointer" {
				zeros += "nil, "
			} else {
				zeros += "0, "
			}
		}
		u := out.file("api/zunsupported_" + m.family() + ".go")
		u.line("\n// %s reports that %s is unsupported.", m.name(), m.head.name)
		u.line("func (Unsupported) %s%s {\nreturn %s%s.unimplemented()\n}", m.name(), m.signature(), zeros, m.head.name)
	}
	f.line("}")
}

func writeEntryPoints(out output, methods []*method) {
	f := out.file("api/zentrypoints.go")
	f.line("\nconst (\n%s entryPoint = iota", methods[0].head.name)
	for _, m := range methods[1:] {
		f.line("%s", m.head.name)
	}
	f.line("\nnumEntryPoints\n)\n\nvar entryPoints = [numEntryPoints]entryPointInfo{")
	for _, m := range methods {
		info := fmt.Sprintf("name: %q, slot: %d", m.head.name, slices.Index(dispatchTable, m.head.name))
		if m.version != "" {
			info += ", since: release{" + strings.ReplaceAll(m.version, ".", ", ") + "}"
		} else {
			info += fmt.Sprintf(", extension: %q", m.extension)
		}
		if revision := m.leastRevision(); revision != "" {
			info += ", since: release{" + revision + "}"
		}
		f.line("{%s},", info)
	}
	f.line("}")
}

func writeNative(out output, methods []*method) {
	for _, m := range methods {
		name, family := m.name(), m.family()
		switch {
		case m.head.name == "clGetPlatformIDs":
			continue // the loader lists the platforms
		case slices.Contains(wrapped, m.head.name):
			name = strings.ToLower(name[:1]) + name[1:]
		case family == "core" && strings.HasPrefix(name, "Enqueue"):
			family = "enqueue"
		}
		f := out.file("api/znative_" + family + ".go")
		f.line("\nfunc (n *native) %s%s {", name, m.signature())
		for _, statement := range m.body() {
			f.line("%s", statement)
		}
		f.line("}")
	}
}

// frameless matches the arguments that need only be kept alive during the call.
var frameless = regexp.MustCompile(`^(?:f\.pointer\(|ref\(f, |array\(f, )(\w+)\)$`)

// directBody returns the statements of a call that needs no frame, as most hot
// ones do not, or nil.
func (m *method) directBody() []string {
	if m.status != "int32(r)" || len(m.before) > 0 || m.has("platform") || guarded.MatchString(m.head.name) {
		return nil
	}
	args, keep := []string{m.head.name}, []string(nil)
	for _, arg := range m.args {
		if match := frameless.FindStringSubmatch(arg); match != nil {
			arg = strings.NewReplacer("f.pointer(", "address(", "ref(f, ", "addressOf(", "array(f, ", "first(").Replace(arg)
			keep = append(keep, "runtime.KeepAlive("+match[1]+")")
		} else if strings.HasPrefix(arg, "f.") || strings.Contains(arg, "(f, ") {
			return nil
		}
		args = append(args, arg)
	}
	call := "n.direct(" + strings.Join(args, ", ") + ")"
	if keep == nil {
		return []string{"return " + call}
	}
	return slices.Concat([]string{"err := " + call}, keep, []string{"return err"})
}

func (m *method) body() []string {
	if body := m.directBody(); body != nil {
		return body
	}
	begin := "f := n.begin(" + m.head.name + ")"
	if m.has("platform") {
		begin = "f := n.beginOn(platform, " + m.head.name + ")"
	}
	call := "f.call"
	if guarded.MatchString(m.head.name) {
		call = "f.callGuarded"
	}
	if m.status != "0" || len(m.results) > 0 {
		call = "r := " + call
	}
	var results string
	for _, r := range m.results {
		results += r.value + ", "
	}
	return slices.Concat(
		[]string{begin, "defer f.end()"}, m.before,
		[]string{call + "(" + strings.Join(m.args, ", ") + ")"}, m.after,
		[]string{"return " + results + "f.check(" + m.status + ")"})
}
