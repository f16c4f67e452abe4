package compile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/opencl/opencl/internal/ctype"
	"github.com/opencl/opencl/internal/source"
)

// A typeName is a type that a parameter has, and that the driver says no more of.
type typeName struct {
	name string
	// bare says that the driver wrote no "*". If the type is itself a pointer,
	// what counts is then its target.
	bare bool
}

// A meaning is what the compiler says a type is.
type meaning struct {
	layout *ctype.Layout
	opaque string // for a sampler or an image, its built-in type
}

var plainName = regexp.MustCompile(`^((struct|union|enum) )?[\w$\x{80}-\x{10ffff}]+$`)

// wanted returns the parameter's type, if there is more to learn of it.
func (p *Param) wanted() (typeName, bool) {
	name := p.base()
	settled := p.Layout != nil || p.Kind == Sampler || p.Image != "" || name == "void" || source.IsOpaque(name)
	return typeName{name, !p.starred}, !settled && plainName.MatchString(name)
}

func (k Kernel) wantsTypes() bool {
	return slices.ContainsFunc(k.Params, func(p Param) bool { _, ok := p.wanted(); return ok })
}

// resolve fills in the parameters whose types are known. It makes a copy, since
// others may have the old ones.
func (k *Kernel) resolve(known map[typeName]meaning) {
	k.Params = slices.Clone(k.Params)
	for i := range k.Params {
		p := &k.Params[i]
		name, ok := p.wanted()
		switch m := known[name]; {
		case !ok:
		case m.opaque == "sampler_t":
			p.Kind, p.ReadOnly = Sampler, false
		case m.opaque != "":
			p.Kind, p.Image = Image, m.opaque
		case m.layout != nil:
			p.setLayout(m.layout)
		}
	}
}

// wrongType is in the log of a build that failed to confirm a type.
const wrongType = source.Guess + "_type"

// guesses returns the types that the source suggests at no cost, which are plain
// typedefs and declared structs, and the lines that fail the build unless they
// are right.
func (u *unit) guesses(structs map[string]*ctype.Layout) (map[typeName]meaning, string) {
	if !strings.Contains(u.Text, "typedef") {
		return nil, ""
	}
	d, guesses := u.declarations(), map[typeName]meaning{}
	var code strings.Builder
	require := func(condition string) {
		fmt.Fprintf(&code, "typedef char %s%d[%s ? 1 : -1];\n", wrongType, code.Len(), condition)
	}
	for _, name := range slices.Sorted(maps.Keys(d.Types)) {
		t, spelled, isPointer := d.Types[name], name, false
		if t.Kind == source.Pointer {
			t, spelled, isPointer = t.Elem, "__typeof__(*("+name+")0)", true
		}
		var m meaning
		b, isBuiltin := builtin(t.Name)
		switch {
		case structs[name] != nil:
			m.layout = structs[name]
			guesses[typeName{"struct " + name, true}], guesses[typeName{"struct " + name, false}] = m, m
			require(fmt.Sprintf("sizeof(%s) == %d", name, m.layout.Size))
		case isBuiltin:
			m.layout = b.Layout()
			require(sameType(spelled, t))
		case source.IsOpaque(t.Name):
			m.opaque = t.Name
			require(sameType(spelled, t))
		default:
			continue
		}
		if guesses[typeName{name, true}] = m; !isPointer {
			guesses[typeName{name, false}] = m
		}
	}
	if len(guesses) == 0 {
		return nil, ""
	}
	return guesses, fmt.Sprintf("#line 1 %q\n%s%s%s", wrongType, forCPlusPlus, d.Undefine(code.String()), &code)
}

// forCPlusPlus goes before any use of a built-in that only C has.
const forCPlusPlus = "#ifdef __cplusplus\n#define __builtin_types_compatible_p(A, B) __is_same(const A, const B)\n#endif\n"

// sameType returns a constant expression that says whether spelled is the built-in type t.
func sameType(spelled string, t *source.Type) string {
	name := t.Name
	if access := t.Access(); access != "" {
		name = "__" + access + " " + name
	}
	return fmt.Sprintf("__builtin_types_compatible_p(%s, %s)", spelled, name)
}

// probeFor asks the compiler about the types of all kernels, if one of these has
// any that are not known. That takes a second build, so the answers go into the
// cache. If it fails, those types stay unchecked. The caller holds mu.
func (p *Program) probeFor(needy []Kernel) {
	if p.probed || len(p.units) == 0 || !slices.ContainsFunc(needy, Kernel.wantsTypes) {
		return
	}
	kernels, answered := slices.Clone(p.kernels), true
	for _, u := range p.units {
		var names []typeName
		var own []*Kernel
		for i, k := range kernels {
			if !k.wantsTypes() || p.unitOf(k.Name) != u {
				continue
			}
			own = append(own, &kernels[i])
			for _, param := range k.Params {
				if name, ok := param.wanted(); ok && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
		if len(own) == 0 {
			continue
		}
		r := p.prober(u, 0)
		known, err := r.ask(r.declarations(false), names)
		if err != nil {
			answered = false
			p.target.Logger.Info("some arguments are not checked, since the compiler did not describe their types", "error", err)
		}
		for _, k := range own {
			k.resolve(known)
		}
	}
	if p.kernels, p.probed = kernels, true; p.entry != nil && answered {
		p.entry.addTypes(p)
	}
}

// Layout asks the compiler of the i-th device how a type of the program's source
// is laid out. It returns nil for a name that is no such type, or is never defined.
func (p *Program) Layout(i int, name string) (*ctype.Layout, error) {
	u := p.units[0]
	r := p.prober(u, i)
	if p.entry != nil {
		r.cache = p.entry.cache
	}
	d := r.declarations(u.declarations().Types[name] == nil)
	if d.Types[name] == nil {
		name = d.Expand(name)
	}
	// Asking about a type that is not there would make the compiler print an error.
	_, isBuiltin := builtin(name)
	if !plainName.MatchString(name) || d.Types[name] == nil && u.Complete && !isBuiltin && !slices.Contains(unsizedBuiltins, name) {
		return nil, nil
	}
	known, err := r.ask(d, []typeName{{name: name}})
	return known[typeName{name: name}].layout, err
}

// unsizedBuiltins are the types of OpenCL C whose size is the device's choice.
var unsizedBuiltins = []string{"bool", "size_t", "ptrdiff_t", "intptr_t", "uintptr_t"}
