package cl

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/opencl/opencl/internal/ctype"
	"github.com/opencl/opencl/internal/source"
)

// Drivers name a parameter's typedef or struct and say no more about it. This
// file finds out the rest for the argument checks: from the source where that
// is certain, and otherwise from the compiler.

var namedType = regexp.MustCompile(`^((struct|union|enum) )?\w+$`)

// unresolved lists the types of unknown size that a kernel takes; or that any
// does, if its name is "".
func (p *program) unresolved(kernel string) (types []string) {
	if p.source.Text == "" {
		return nil
	}
	for _, k := range p.kernels {
		for _, param := range k.Params {
			if (kernel == "" || k.Name == kernel) && param.wantsSize() && !slices.Contains(types, param.Type) {
				types = append(types, param.Type)
			}
		}
	}
	return types
}

func (p Param) wantsSize() bool {
	return p.Size == 0 && p.Kind != ParamImage && p.Kind != ParamSampler && p.Type != "void" && namedType.MatchString(p.Type)
}

// resolve fills in the parameters whose types are known. It makes a copy, since
// kernels share the signatures.
func (p *program) resolve(known map[string]typeFacts) {
	p.kernels = cloneSignatures(p.kernels)
	for _, k := range p.kernels {
		for i, param := range k.Params {
			if t, ok := known[param.Type]; ok && param.wantsSize() {
				k.Params[i].Builtin, k.Params[i].Size = t.builtin, t.size
			}
		}
	}
}

// describeBySource stands in for the signatures that OpenCL 1.1 lacks. It leaves
// a parameter unknown unless its declaration is plain.
func (p *program) describeBySource() {
	if p.ctx.version.AtLeast(1, 2) {
		return
	}
	declared, typedefs := p.source.Kernels(), p.source.Typedefs()
	for _, k := range p.kernels {
		if params := declared[k.Name]; len(params) == len(k.Params) {
			for i, words := range params {
				k.Params[i] = parseParam(words, typedefs)
			}
		}
	}
}

func parseParam(words []string, typedefs map[string]string) Param {
	if len(words) < 2 {
		return Param{}
	}
	typ, after, pointer := strings.Cut(strings.Join(words[:len(words)-1], " "), "*")
	has := func(word string) bool { return slices.Contains(strings.Fields(typ), word) }
	p := Param{Name: words[len(words)-1], Type: unqualified(typ)}
	e, isBuiltin := builtin(p.Type)
	if isBuiltin {
		p.Builtin, p.Size = p.Type, e.Size
	}
	switch {
	case !pointer && (isBuiltin || isNumber(typedefs[p.Type])):
		p.Kind = ParamValue
	case !pointer || strings.Contains(after, "*"):
		return Param{}
	case has("local"):
		p.Kind = ParamLocal
	default:
		p.Kind, p.Constant, p.ReadOnly = ParamBuffer, has("constant"), has("const") || has("constant")
	}
	return p
}

// isNumber reports whether typ spells a scalar or a vector, and not a pointer to one.
func isNumber(typ string) bool {
	_, ok := builtin(unqualified(typ))
	return ok && !strings.Contains(typ, "*")
}

func unqualified(typ string) string {
	return plainTypeName(strings.Join(strings.Fields(typeQualifier.ReplaceAllString(typ, "")), " "))
}

var typeQualifier = regexp.MustCompile(`\b(__)?(const|volatile|restrict|global|local|constant)\b`)

// resolveBySource settles simple typedefs and declared structs, at no cost in compiling.
func (p *program) resolveBySource() {
	if len(p.unresolved("")) == 0 {
		return
	}
	known := map[string]typeFacts{}
	for name, meaning := range p.source.Typedefs() {
		meaning = unqualified(meaning)
		if e, ok := builtin(meaning); ok {
			known[name] = typeFacts{builtin: meaning, size: e.Size}
		}
	}
	for name, size := range p.structs {
		known[name], known["struct "+name] = typeFacts{size: size}, typeFacts{size: size}
	}
	p.resolve(known)
}

// resolveByCompiler costs a second build, so it waits until a kernel needs it,
// and its answers go into the cache entry. If it fails, those types stay
// unchecked. The caller holds mu.
func (p *program) resolveByCompiler(c *Context) {
	types := p.unresolved("")
	known, err := p.askAbout(c, types)
	if err != nil {
		// One struct that is declared and never defined fails the whole probe.
		if defined := p.withoutOpaque(types); 0 < len(defined) && len(defined) < len(types) {
			known, _ = p.askAbout(c, defined)
		}
	}
	if p.resolve(known); err != nil {
		c.logger.Info("arguments of these types are not checked", "types", p.unresolved(""), "error", err)
	}
	p.probed = true
	c.programs.add(p)
}

// askAbout leaves out pointers, since the checks want what they point to.
func (p *program) askAbout(c *Context, types []string) (map[string]typeFacts, error) {
	questions := make([]typeQuestion, len(types))
	for i, t := range types {
		questions[i] = typeQuestion{typ: t}
	}
	answers, err := p.askCompiler(c, p.devices[0], questions, false)
	known := map[string]typeFacts{}
	for i, t := range answers {
		if isArray := t.elements != "" || t.size > largestPointer; isArray || !t.pointer {
			known[types[i]] = t
		}
	}
	return known, err
}

// withoutOpaque returns types less the structs whose members the source does not show.
func (p *program) withoutOpaque(types []string) []string {
	typedefs, structs := p.source.Typedefs(), p.source.Structs()
	return slices.DeleteFunc(slices.Clone(types), func(t string) bool {
		kind, tag, _ := strings.Cut(unqualified(cmp.Or(typedefs[t], t)), " ")
		defines := func(s source.Struct) bool { return slices.Contains(s.Names, tag) }
		return (kind == "struct" || kind == "union") && !slices.ContainsFunc(structs, defines)
	})
}

// A typeQuestion asks about a type, or about a member of one such as "a.b[0].c".
type typeQuestion struct{ typ, member string }

// typeFacts are the compiler's answer.
type typeFacts struct {
	size, offset int
	builtin      string // if it is a scalar or a vector
	elements     string // if it is an array of those
	pointer      bool   // or an array, which decays to one
}

const (
	probeKernel    = "__probe_types"
	probeWords     = 5 // for each question
	largestPointer = 8 // bytes
)

var vectorWidths = [...]string{"", "2", "3", "4", "8", "16"}

// builtinNumbered is the inverse of the probe's __probe_builtin.
func builtinNumbered(n int64) string {
	s, width := n/int64(len(vectorWidths)), n%int64(len(vectorWidths))
	if s < int64(ctype.Char) || s > int64(ctype.Double) {
		return ""
	}
	return ctype.Scalar(s).String() + vectorWidths[width]
}

// probeSource returns a kernel that writes the answers to the questions.
func probeSource(questions []typeQuestion) string {
	var b strings.Builder
	b.WriteString("\n#line 1 \"<type check>\"\n#define __probe_is __builtin_types_compatible_p\n")
	sum := "0"
	for s := ctype.Char; s <= ctype.Double; s++ {
		name, terms := s.String(), ""
		for i, width := range vectorWidths {
			if s == ctype.Float || s == ctype.Double { // sources switch precision by "#define double float"
				fmt.Fprintf(&b, "#undef %s%s\n", name, width)
			}
			terms += fmt.Sprintf(" + %d * __probe_is(T, %s%s A)", int(s)*len(vectorWidths)+i, name, width)
		}
		define := fmt.Sprintf("#define __probe_%s(T, A)", name)
		if extension, ok := map[ctype.Scalar]string{ctype.Half: "cl_khr_fp16", ctype.Double: "cl_khr_fp64"}[s]; ok {
			fmt.Fprintf(&b, "#ifdef %s\n#pragma OPENCL EXTENSION %[1]s : enable\n%s %s\n#else\n%[2]s\n#endif\n", extension, define, terms)
		} else {
			fmt.Fprintf(&b, "%s %s\n", define, terms)
		}
		sum += fmt.Sprintf(" __probe_%s(T, A)", name)
	}
	// An enum is compatible with uint but with no other enum. It counts as int, like its constants.
	fmt.Fprintf(&b, `#define __probe_builtin(T, A) (%s - %d * (__probe_is(T, uint A) && !__probe_is(T, enum __probe_enum A)))
enum __probe_enum { __probe_zero };
kernel void %s(global long *__probe_out) {
`, sum, int(ctype.Uint-ctype.Int)*len(vectorWidths), probeKernel)
	for i, q := range questions {
		value, offset := fmt.Sprintf("(*(%s *)0)", q.typ), "0"
		if q.member != "" {
			value, offset = value+"."+q.member, fmt.Sprintf("__builtin_offsetof(%s, %s)", q.typ, q.member)
		}
		typ := fmt.Sprint("__probe_type", i)
		fmt.Fprintf(&b, "typedef __typeof__(%s) %s;\n", value, typ)
		const pointerClass = 5
		for j, answer := range [probeWords]string{
			"sizeof(" + typ + ")", offset, "__probe_builtin(" + typ + ", )", "__probe_builtin(" + typ + ", [])",
			fmt.Sprintf("__builtin_classify_type(%s) == %d", value, pointerClass),
		} {
			fmt.Fprintf(&b, "__probe_out[%d] = %s;\n", i*probeWords+j, answer)
		}
	}
	return b.String() + "}\n"
}

// askCompiler builds the program's source again with a probe, and runs that on d.
func (p *program) askCompiler(c *Context, d *Device, questions []typeQuestion, cache bool) ([]typeFacts, error) {
	defer c.programs.holdOff()()
	probe := &program{ctx: p.ctx, devices: []*Device{d}, source: p.source, probed: true}
	probe.source.Text += probeSource(questions)
	probe.source.Complete = probe.source.Complete && cache
	built, err := c.buildCached(probe)
	if err != nil {
		return nil, err
	}
	defer built.Release()
	k, err := built.Kernel(probeKernel)
	if err != nil {
		return nil, err
	}
	defer k.Release()
	q, err := c.NewQueue(OnDevice(d)) // the user's may be waiting for something
	if err != nil {
		return nil, err
	}
	defer q.Release()
	words := make([]int64, probeWords*len(questions))
	out, err := WrapSlice(c, slices.Clone(words)) // so may a pooled block
	if err != nil {
		return nil, err
	}
	defer out.Release()
	if err := q.Launch(k, Range(1), out); err != nil {
		return nil, err
	}
	if err := out.Read(q, words); err != nil {
		return nil, err
	}
	var answers []typeFacts
	for w := range slices.Chunk(words, probeWords) {
		answers = append(answers, typeFacts{int(w[0]), int(w[1]), builtinNumbered(w[2]), builtinNumbered(w[3]), w[4] != 0})
	}
	return answers, nil
}
