package ctype

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// A Layout says what lies where in a type, of Go or of OpenCL C. One that has only
// a size agrees with any other of that size. It does not change once it is made.
type Layout struct {
	Size    int
	Builtin Builtin // of a number or a vector
	Elem    *Layout // of an array
	Fields  []Field // of a struct or a union, less its padding
}

// A Field is a field of a Go struct, or a member of a struct or union.
type Field struct {
	Name     string // in OpenCL C
	Offset   int
	Overlaid bool // it shares its bytes with others, as in a union
	*Layout
}

// Layout returns b's layout.
func (b Builtin) Layout() *Layout { return &Layout{Size: b.Element().Size, Builtin: b} }

// LayoutOf returns the layout of a Go type that [ElementOf] accepts.
func LayoutOf(t reflect.Type) *Layout {
	if b, ok := BuiltinOf(t); ok {
		return b.Layout()
	}
	l := &Layout{Size: int(t.Size())}
	if t.Kind() == reflect.Array {
		l.Elem = LayoutOf(t.Elem())
		return l
	}
	for _, f := range fieldsOf(t) {
		if !isPadding(f) {
			l.Fields = append(l.Fields, Field{Name: memberName(f), Offset: int(f.Offset), Layout: LayoutOf(f.Type)})
		}
	}
	return l
}

func fieldsOf(t reflect.Type) []reflect.StructField {
	fields := make([]reflect.StructField, t.NumField())
	for i := range fields {
		fields[i] = t.Field(i)
	}
	return fields
}

func isPadding(f reflect.StructField) bool { return f.Name == "_" || f.Type.Size() == 0 }

func memberName(f reflect.StructField) string { return cmp.Or(f.Tag.Get("cl"), f.Name) }

// Innermost returns the element of an array of any rank, or else l.
func (l *Layout) Innermost() *Layout {
	for l.Elem != nil {
		l = l.Elem
	}
	return l
}

// A run is a stretch of numbers of one type. Its scalar is 0 for padding, a
// union, or anything else that does not say what it is.
type run struct {
	scalar     Scalar
	start, end int
	path       []string // the fields that lead to it, innermost first
}

// runAt returns the run that has the byte at offset.
func (l *Layout) runAt(offset int) run {
	if inner := l.Innermost(); inner.Builtin.Scalar != 0 && inner.Builtin.Width != 3 {
		return run{scalar: inner.Builtin.Scalar, end: l.Size}
	}
	r, shift := run{end: l.Size}, 0
	switch numbers := 3 * l.Builtin.Scalar.Size(); {
	case offset < numbers:
		r = run{scalar: l.Builtin.Scalar, end: numbers}
	case l.Elem != nil && l.Elem.Size > 0:
		shift = offset - offset%l.Elem.Size
		r = l.Elem.runAt(offset - shift)
	}
	for _, f := range l.Fields {
		if f.Offset > offset {
			r.end = min(r.end, f.Offset)
		} else if !f.Overlaid && offset < f.Offset+f.Size {
			r, shift = f.runAt(offset-f.Offset), f.Offset
			r.path = append(r.path, f.Name)
			break
		}
	}
	r.start, r.end = r.start+shift, r.end+shift
	return r
}

func (r run) describe(name string) string {
	if slices.Reverse(r.path); len(r.path) > 0 {
		return fmt.Sprintf("%s (%s)", strings.Join(r.path, "."), name)
	}
	return name
}

// Agree checks that the device would read a Go type's bytes as Go means them. If
// one type is smaller it is repeated. They disagree where both have a number and
// those differ in size, or as float and integer, and where a field and a member
// of one name are in different places. Bytes, padding and unions agree with anything.
func Agree(host, device *Layout) error {
	if host.Size == 0 || device.Size == 0 {
		return nil
	}
	for offset := 0; offset < max(host.Size, device.Size); {
		inHost, inDevice := offset%host.Size, offset%device.Size
		h, d := host.runAt(inHost), device.runAt(inDevice)
		if size := h.scalar.Size(); size > 1 && d.scalar.Size() > 1 {
			shifted := (inHost-h.start)%size != (inDevice-d.start)%size
			if shifted || size != d.scalar.Size() || h.scalar.IsFloat() != d.scalar.IsFloat() {
				return fmt.Errorf("at offset %d Go has %s and the device has %s", offset, h.describe(h.scalar.GoName()), d.describe(d.scalar.String()))
			}
		}
		offset += max(1, min(h.end-inHost, d.end-inDevice))
	}
	return agreeByName(host, device)
}

var paddingName = regexp.MustCompile(`^(pad|unused|reserved|dummy|fill|spare)`)

func agreeByName(host, device *Layout) error {
	if host, device = host.Innermost(), device.Innermost(); host.Size != device.Size {
		return nil
	}
	for _, f := range host.Fields {
		m := device.member(f.Name)
		if m == nil || m.Overlaid || paddingName.MatchString(loose(f.Name)) {
			continue
		}
		// Go's X may stand for x in a struct that also has an X.
		if i := slices.IndexFunc(device.Fields, func(m Field) bool { return m.Offset == f.Offset && loose(m.Name) == loose(f.Name) }); i >= 0 {
			m = &device.Fields[i]
		}
		if m.Offset != f.Offset {
			return fmt.Errorf("field %s is at offset %d in Go and %d on the device", f.Name, f.Offset, m.Offset)
		}
		if err := agreeByName(f.Layout, m.Layout); err != nil {
			return fmt.Errorf("in %s, %w", f.Name, err)
		}
	}
	return nil
}

func loose(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// member finds a member by its name, whatever the case and the underscores.
func (l *Layout) member(name string) *Field {
	i := slices.IndexFunc(l.Fields, func(f Field) bool { return f.Name == name })
	if i < 0 {
		i = slices.IndexFunc(l.Fields, func(f Field) bool { return loose(f.Name) == loose(name) })
	}
	if i < 0 {
		return nil
	}
	return &l.Fields[i]
}

// OnlyBytesDiffer reports whether a Go type would be made of one scalar
// throughout, but for its padding and its arrays of bytes.
func (l *Layout) OnlyBytesDiffer(s Scalar) bool {
	switch inner := l.Innermost(); {
	case l.Elem != nil && inner.Builtin == Builtin{Uchar, 1}:
		return true
	case inner.Builtin.Scalar != 0:
		return inner.Builtin.Scalar == s
	default:
		return !slices.ContainsFunc(inner.Fields, func(f Field) bool { return !f.OnlyBytesDiffer(s) })
	}
}
