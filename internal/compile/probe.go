package compile

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/ctype"
	"github.com/opencl/opencl/internal/progcache"
	"github.com/opencl/opencl/internal/source"
)

// A prober asks one device's compiler about a source. Its builds are meant never
// to fail or warn, since some drivers then print to standard error.
type prober struct {
	target Target
	unit   *unit
	cache  *Cache // nil for none
}

func (p *Program) prober(u *unit, device int) *prober {
	r := &prober{target: p.target, unit: u}
	r.target.Devices = p.target.Devices[device : device+1]
	return r
}

// declarations reads the source, and has the compiler decide its conditionals
// if they may matter, or if exact is set. If that fails, less is seen.
func (r *prober) declarations(exact bool) *source.Declarations {
	d := r.unit.declarations()
	if !d.Doubtful && !exact {
		return d
	}
	taken, err := r.conditionals()
	if err != nil {
		r.target.Logger.Info("the compiler did not say which conditionals it takes", "error", err)
	}
	return r.unit.Declarations(taken)
}

// ask returns the meaning of as many of the types as it can.
func (r *prober) ask(d *source.Declarations, names []typeName) (map[typeName]meaning, error) {
	if outline := d.Outline(); outline != "" {
		if known, err := r.describe(outline, d, names, maxParts); !isRefusal(err) {
			return known, err
		}
	}
	known, err := r.describe(r.unit.Text, d, names, maxParts)
	if !isRefusal(err) {
		return known, err
	}
	// The declarations were misread. One type must not cost the others their check.
	known, err = map[typeName]meaning{}, nil
	for _, name := range names {
		one, failure := r.describe(r.unit.Text, d, []typeName{name}, 0)
		maps.Copy(known, one)
		err = errors.Join(err, failure)
	}
	return known, err
}

func isRefusal(err error) bool { return errors.As(err, new(*clerrors.BuildError)) }

// conditionals finds out which arms of its conditionals the compiler takes.
func (r *prober) conditionals() ([]bool, error) {
	text, macros := r.unit.Conditionals()
	if len(macros) == 0 {
		return nil, nil
	}
	var q questions
	for _, macro := range macros {
		q.add("\n#ifdef " + macro + "\n1\n#else\n0\n#endif\n")
	}
	answers, err := r.run(text, r.unit.declarations(), &q)
	taken := make([]bool, len(answers))
	for i, answer := range answers {
		taken[i] = answer != 0
	}
	return taken, err
}

// maxParts limits the members, at any depth, that are asked about in one type.
const maxParts = 2000

// describe asks about the types, and about so many parts of each.
func (r *prober) describe(text string, d *source.Declarations, names []typeName, parts int) (map[typeName]meaning, error) {
	q, readers := questions{}, map[typeName]func([]int64) meaning{}
	for _, name := range names {
		t, spelled := d.Types[name.name], name.name
		switch {
		case t == nil && strings.Contains(name.name, " ") && r.unit.Complete && !strings.HasPrefix(name.name, "enum"):
			continue // a parameter is the first to mention the tag
		case t == nil:
			t = &source.Type{Name: name.name}
		case name.bare && (t.Kind == source.Pointer || t.Kind == source.Array):
			t, spelled = t.Elem, "__typeof__(**("+spelled+" *)0)"
		}
		switch {
		case source.IsOpaque(t.Name):
			same := q.add(sameType(spelled, t))
			readers[name] = func(answers []int64) (m meaning) {
				if answers[same] != 0 {
					m.opaque = t.Name
				}
				return m
			}
		case t.HasSize():
			q.parts = parts
			read := q.layout(spelled, t)
			readers[name] = func(answers []int64) meaning { return meaning{layout: read(answers)} }
		}
	}
	if len(readers) == 0 {
		return nil, nil
	}
	answers, err := r.run(text, d, &q)
	if err != nil {
		return nil, err
	}
	known := map[typeName]meaning{}
	for name, read := range readers {
		known[name] = read(answers)
	}
	return known, nil
}

// questions are the body of a kernel that writes out constant expressions.
type questions struct {
	body  strings.Builder
	count int
	parts int // that may still be asked about
}

// add asks for an expression's value, and returns its place among the answers.
func (q *questions) add(expression string) int {
	fmt.Fprintf(&q.body, "__probe_out[%d] = %s;\n", q.count, expression)
	q.count++
	return q.count - 1
}

// layout asks about a type, which the source suggests is t. It returns the function
// that reads the answers, which gives nil for a type of no size.
func (q *questions) layout(spelled string, t *source.Type) func([]int64) *ctype.Layout {
	name := fmt.Sprint("__probe_type", q.count)
	fmt.Fprintf(&q.body, "typedef %s %s;\n", spelled, name)
	size, number := q.add("sizeof("+name+")"), q.add("__probe_builtin("+name+")")
	var elem func([]int64) *ctype.Layout
	var fields []func([]int64) ctype.Field
	if q.parts--; t.Kind == source.Array && q.parts >= 0 {
		elem = q.layout("__typeof__((*("+name+" *)0)[0])", t.Elem)
	}
	for _, m := range t.Members {
		if q.parts <= 0 || !m.Type.HasSize() {
			continue
		}
		offset := q.add(fmt.Sprintf("__builtin_offsetof(%s, %s)", name, m.Name))
		read := q.layout(fmt.Sprintf("__typeof__(((%s *)0)->%s)", name, m.Name), m.Type)
		fields = append(fields, func(answers []int64) ctype.Field {
			return ctype.Field{Name: m.Name, Offset: int(answers[offset]), Overlaid: m.Overlaid, Layout: read(answers)}
		})
	}
	return func(answers []int64) *ctype.Layout {
		if answers[size] <= 0 || answers[size] > math.MaxInt32 {
			return nil
		}
		l := &ctype.Layout{Size: int(answers[size]), Builtin: builtinNumbered(answers[number])}
		if b, ok := builtin(t.Name); ok && l.Builtin.Scalar == 0 && b.Element().Size == l.Size { // an atomic
			l.Builtin = b
		}
		if t.Kind == source.Enum && l.Builtin.Scalar == ctype.Uint { // as its constants are
			l.Builtin.Scalar = ctype.Int
		}
		if elem != nil {
			l.Elem = elem(answers)
		}
		for _, read := range fields {
			if f := read(answers); f.Layout != nil {
				l.Fields = append(l.Fields, f)
			}
		}
		return l
	}
}

// builtinNumbered is the inverse of __probe_builtin.
func builtinNumbered(n int64) ctype.Builtin {
	scalar, width := n/int64(len(ctype.Widths)), n%int64(len(ctype.Widths))
	if scalar < int64(ctype.Char) || scalar > int64(ctype.Double) {
		return ctype.Builtin{}
	}
	return ctype.Builtin{Scalar: ctype.Scalar(scalar), Width: ctype.Widths[width]}
}

// builtinMacro defines __probe_builtin(T), which gives each number and vector a
// number of its own, and any other type 0.
func builtinMacro() string {
	var b strings.Builder
	b.WriteString(forCPlusPlus)
	sum := "0"
	for s := ctype.Char; s <= ctype.Double; s++ {
		var terms []string
		for i, width := range ctype.Widths {
			terms = append(terms, fmt.Sprintf("+ %d * __builtin_types_compatible_p(T, %s)", int(s)*len(ctype.Widths)+i, ctype.Builtin{Scalar: s, Width: width}))
		}
		if s == ctype.Char {
			terms = append(terms, fmt.Sprintf("+ %d * __builtin_types_compatible_p(T, signed char)", int(s)*len(ctype.Widths)))
		}
		define, all, without := "#define __probe_"+s.String()+"(T) ", strings.Join(terms, " "), ""
		if s == ctype.Half { // it can be stored without the extension
			without = terms[0]
		}
		if sum += " __probe_" + s.String() + "(T)"; s.Extension() == "" {
			b.WriteString(define + all + "\n")
		} else {
			fmt.Fprintf(&b, "#ifdef %s\n#pragma OPENCL EXTENSION %[1]s : enable\n%s%s\n#else\n%[2]s%[4]s\n#endif\n", s.Extension(), define, all, without)
		}
	}
	return b.String() + "#define __probe_builtin(T) (" + sum + ")\n"
}

const (
	probeKernel = "__probe_types"
	// probeEnd is the last answer, and shows that the kernel ran.
	probeEnd = 0x70726f62
)

// run builds text with a kernel that answers the questions, and runs that.
func (r *prober) run(text string, d *source.Declarations, q *questions) ([]int64, error) {
	q.add(fmt.Sprint(probeEnd))
	tail := fmt.Sprintf("%s__kernel void %s(__global long *__probe_out) {\n%s}\n", builtinMacro(), probeKernel, &q.body)
	prepared := r.unit.Prepared
	prepared.Text, prepared.Assumptions = text+"\n#line 1 \"<type check>\"\n"+source.Quiet+d.Undefine(tail)+tail, ""
	flags := slices.DeleteFunc(strings.Split(prepared.Flags, " "), func(flag string) bool { return strings.HasPrefix(flag, "-Werror") })
	prepared.Flags = strings.TrimSpace(strings.Join(flags, " ") + " -w")
	p := newProgram(r.target, prepared, false)

	answers := make([]int64, q.count)
	var key progcache.Key
	if r.cache != nil {
		key = r.cache.entryOf(p).key
		if kept, err := r.cache.Folder.Get(key); err == nil && len(kept) == len(bytesOf(answers)) {
			copy(bytesOf(answers), kept)
			return answers[:q.count-1], nil
		}
	}
	if err := p.compile(""); err != nil {
		return nil, err
	}
	defer p.Release()
	if err := p.launchProbe(answers); err != nil {
		return nil, err
	}
	if answers[q.count-1] != probeEnd {
		return nil, errors.New("the kernel that reports on types did not run")
	}
	if r.cache != nil {
		_ = r.cache.Folder.Put(key, func() ([]byte, error) { return bytesOf(answers), nil }) // the program's own entry reports trouble
	}
	return answers[:q.count-1], nil
}

// launchProbe uses a queue of its own, since the user's may be waiting for something.
func (p *Program) launchProbe(answers []int64) (err error) {
	drv, context, out := p.target.Driver, p.target.Context, bytesOf(answers)
	kernel, err := drv.CreateKernel(p.Handle, probeKernel)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, drv.ReleaseKernel(kernel)) }()
	buffer, err := drv.CreateBuffer(context, api.MemReadWrite|api.MemCopyHostPtr, len(out), unsafe.Pointer(&out[0]))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, drv.ReleaseMemObject(buffer)) }()
	queue, err := drv.CreateCommandQueue(context, p.target.Devices[0].Handle, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, drv.Finish(queue), drv.ReleaseCommandQueue(queue)) }()
	if err := drv.SetKernelArg(kernel, 0, int(unsafe.Sizeof(buffer)), unsafe.Pointer(&buffer)); err != nil {
		return err
	}
	if err := drv.EnqueueNDRangeKernel(queue, kernel, 1, nil, &[3]int{1, 1, 1}, nil, nil, nil); err != nil {
		return err
	}
	return drv.EnqueueReadBuffer(queue, buffer, true, 0, len(out), unsafe.Pointer(&out[0]), nil, nil)
}
