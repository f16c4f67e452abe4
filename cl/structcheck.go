package cl

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/opencl/opencl/internal/ctype"
	"github.com/opencl/opencl/internal/source"
)

// CheckStruct checks that T is laid out as the type called name in p's source,
// such as "Particle", "struct point" or "real". Each device's compiler gives the
// answer, which takes a second build that is cached like the first.
//
// A field is compared with the member of the same name, whatever the case and
// the underscores, or with the one in a tag such as `cl:"mass"`: offset, size and
// number type. Blank fields are padding. The error names the first field that
// differs, and the padding that it needs.
func CheckStruct[T any](p *Program, name string) error {
	_, err := using(p, func(inner *program) (struct{}, error) {
		t := reflect.TypeFor[T]()
		if err := inner.checkType(p.ctx, t, name); err != nil {
			return struct{}{}, fmt.Errorf("checking %s against %s: %w", ctype.GoName(t), name, err)
		}
		return struct{}{}, nil
	})
	return err
}

func (p *program) checkType(c *Context, t reflect.Type, name string) error {
	switch _, err := ctype.ElementOf(t); {
	case err != nil:
		return err
	case p.source.Text == "":
		return invalidf("the program was not made from source")
	case !namedType.MatchString(name):
		return invalidf("that is not the name of a type")
	}
	m := memberMatcher{structs: p.source.Structs()}
	hint := ""
	if !strings.Contains(name, " ") {
		hint = fmt.Sprintf(`; without a typedef it is called "struct %s"`, name)
	}
	if err := m.add(placedField{Type: t}, cmp.Or(p.source.Typedefs()[name], name)); err != nil {
		return mistake{err}
	}
	questions := make([]typeQuestion, len(m.fields))
	for i, f := range m.fields {
		questions[i] = typeQuestion{name, f.member}
	}
	for _, d := range p.devices {
		answers, err := p.askCompiler(c, d, questions, true)
		if errors.As(err, new(*BuildError)) {
			return fmt.Errorf("the compiler does not know this type or one of the members%s: %w", hint, err)
		} else if err != nil {
			return err
		}
		for i, f := range m.fields {
			if err := cmp.Or(m.checkOrder(i, answers), f.compare(answers[i])); err != nil {
				return invalidf("on %s, %w", d.Name(), err)
			}
		}
	}
	return nil
}

// A placedField is a type, or a field at any depth inside it.
type placedField struct {
	reflect.Type
	path, member string // in Go and in C; empty for the type itself
	offset       int
	before       int  // where the field before it ends
	filled       int  // if its fields are checked one by one, the bytes up to the end of the last
	closing      bool // this entry follows those fields
}

// A memberMatcher pairs Go's fields with the members of the source's structs.
type memberMatcher struct {
	structs []source.Struct
	fields  []placedField // in the order in which to check them
}

// add lists f and the fields inside it. name is f's type in C, if known.
func (m *memberMatcher) add(f placedField, name string) error {
	inner := f
	for inner.Kind() == reflect.Array && inner.member != "" {
		inner.Type, inner.path, inner.member = inner.Elem(), inner.path+"[0]", inner.member+"[0]"
	}
	members, err := m.membersOf(inner.Type, name)
	if err != nil || members == nil {
		m.fields = append(m.fields, f)
		return err
	}
	inner.filled = int(inner.Size())
	m.fields = append(m.fields, inner)
	end := 0
	for i, member := range members {
		field := inner.Field(i)
		if member != "" {
			err := m.add(placedField{
				Type: field.Type, path: dotted(inner.path, field.Name), member: dotted(inner.member, member),
				offset: f.offset + int(field.Offset), before: f.offset + end,
			}, "")
			if err != nil {
				return err
			}
		}
		end = int(field.Offset + field.Type.Size())
	}
	inner.filled, inner.closing = end, true
	if m.fields = append(m.fields, inner); inner.Type != f.Type {
		m.fields = append(m.fields, f) // for the array's length
	}
	return nil
}

// checkOrder explains a misplaced field i that no padding would mend.
func (m *memberMatcher) checkOrder(i int, device []typeFacts) error {
	f := m.fields[i]
	if f.offset == device[i].offset {
		return nil
	}
	for j, later := range m.fields {
		if later.offset > f.offset && device[j].offset < device[i].offset {
			return fmt.Errorf("field %s comes before %s in Go and after it on the device; reorder the fields", f.path, later.path)
		}
	}
	return nil
}

func dotted(outer, inner string) string { return strings.TrimPrefix(outer+"."+inner, ".") }

// membersOf returns the member for each field of t, and "" for padding. It
// returns nil if t is to be compared as a whole, as a struct that stands for a
// vector is.
func (m *memberMatcher) membersOf(t reflect.Type, name string) (members []string, err error) {
	if t.Kind() != reflect.Struct {
		return nil, nil
	}
	tag := name[strings.LastIndexByte(name, ' ')+1:]
	candidates := slices.DeleteFunc(slices.Clone(m.structs), func(s source.Struct) bool { return !slices.Contains(s.Names, tag) })
	named := len(candidates) > 0
	if !named {
		candidates = m.structs
	}
	for _, s := range candidates {
		if members, err = matchMembers(t, s.Members); err == nil {
			return members, nil
		}
	}
	if named {
		return nil, err
	}
	if e, _ := ctype.ElementOf(t); e.Scalar != 0 {
		return nil, nil
	}
	return matchMembers(t, nil) // a macro declares it, so the names must be exact
}

// matchMembers finds each field of t among names. If names is nil, any will do.
func matchMembers(t reflect.Type, names []string) ([]string, error) {
	loose := func(s string) string { return strings.ToLower(strings.ReplaceAll(s, "_", "")) }
	members := make([]string, t.NumField())
	for i := range members {
		f := t.Field(i)
		if f.Name == "_" || f.Type.Size() == 0 {
			continue
		}
		want := cmp.Or(f.Tag.Get("cl"), f.Name)
		similar := slices.IndexFunc(names, func(name string) bool { return loose(name) == loose(want) })
		switch {
		case names == nil && namedType.MatchString(want) || slices.Contains(names, want):
			members[i] = want
		case similar >= 0:
			members[i] = names[similar]
		default:
			return nil, fmt.Errorf("field %s is none of the members %s; name its member with a tag such as `cl:\"name\"`, or call it _ if it is padding",
				f.Name, strings.Join(names, ", "))
		}
	}
	return members, nil
}

func (f placedField) compare(device typeFacts) error {
	what := "it"
	if f.path != "" {
		what = "field " + f.path
	}
	switch {
	case f.closing:
		err := ctype.CheckSize(f.filled, int(f.Size()), device.size)
		if err != nil && f.path != "" {
			err = fmt.Errorf("%s: %w", what, err)
		}
		return err
	case f.filled > 0 || f.offset != device.offset:
		return ctype.CheckOffset(f.path, f.before, f.offset, device.offset)
	}
	name := cmp.Or(device.builtin, device.elements)
	got, _ := ctype.ElementOf(f.Type)
	want, known := builtin(name)
	if device.elements != "" {
		name = fmt.Sprintf("%s[%d]", name, device.size/want.Size)
	}
	if got.Size != device.size || known && got.Scalar != want.Scalar {
		return fmt.Errorf("%s is %s (%d bytes) in Go and %s (%d bytes) on the device", what, ctype.GoName(f.Type), got.Size, cmp.Or(name, "another type"), device.size)
	}
	return nil
}
