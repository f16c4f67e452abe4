package ctype

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Check is stricter than [Agree]: each field of the Go type must be a member of
// the same name, offset, size and number type, and no member may lie where Go has
// only its own padding. The error names the first difference, and how to mend it.
func Check(t reflect.Type, device *Layout) error { return check(t, device, "") }

func check(t reflect.Type, device *Layout, path string) error {
	inner, element, innerPath := t, device, path
	for inner.Kind() == reflect.Array && element.Elem != nil {
		inner, element, innerPath = inner.Elem(), element.Elem, innerPath+"[0]"
	}
	if inner.Kind() == reflect.Struct && len(element.Fields) > 0 {
		if err := checkFields(inner, element, innerPath); err != nil {
			return err
		}
	}
	host, builtin := LayoutOf(t), device.Innermost().Builtin
	numbersMatch := builtin.Scalar == 0 || host.OnlyBytesDiffer(builtin.Scalar) && (builtin.Scalar.Size() == 1 || host.Innermost().Builtin != Builtin{Uchar, 1})
	if host.Size == device.Size && numbersMatch {
		if err := Agree(host, device); err != nil {
			return fmt.Errorf("in %s, %w", subject(path), err)
		}
		return nil
	}
	name := "another type"
	if builtin.Scalar != 0 {
		name = builtin.String()
	}
	if device.Elem != nil {
		name += fmt.Sprintf("[%d]", device.Size/max(device.Innermost().Size, 1))
	}
	return fmt.Errorf("%s is %s (%d bytes) in Go and %s (%d bytes) on the device", subject(path), GoName(t), host.Size, name, device.Size)
}

func subject(path string) string {
	if path == "" {
		return "it"
	}
	return "field " + path
}

func checkFields(t reflect.Type, device *Layout, path string) error {
	qualified := func(name string) string { return strings.TrimPrefix(path+"."+name, ".") }
	end := 0
	for _, f := range fieldsOf(t) {
		before := end
		if end = int(f.Offset + f.Type.Size()); isPadding(f) {
			continue
		}
		m := device.member(memberName(f))
		if m == nil {
			var names []string
			for _, m := range device.Fields {
				names = append(names, m.Name)
			}
			return fmt.Errorf("field %s is none of the members %s; name its member with a tag such as `cl:\"name\"`, or call it _ if it is padding",
				qualified(f.Name), strings.Join(names, ", "))
		}
		for _, later := range fieldsOf(t) {
			if other := device.member(memberName(later)); !isPadding(later) && other != nil && later.Offset > f.Offset && other.Offset < m.Offset {
				return fmt.Errorf("field %s comes before %s in Go and after it on the device; reorder the fields", qualified(f.Name), qualified(later.Name))
			}
		}
		if err := CheckOffset(qualified(f.Name), before, int(f.Offset), m.Offset); err != nil {
			return err
		}
		if err := check(f.Type, m.Layout, qualified(f.Name)); err != nil {
			return err
		}
	}
	if err := CheckSize(end, int(t.Size()), device.Size); err != nil {
		if path != "" {
			err = fmt.Errorf("%s: %w", subject(path), err)
		}
		return err
	}
	fields := fieldsOf(t)
	for _, m := range device.Fields {
		covers := func(f reflect.StructField) bool {
			return int(f.Offset) <= m.Offset && m.Offset < int(f.Offset+f.Type.Size())
		}
		if m.Size > 0 && !slices.ContainsFunc(fields, covers) {
			return fmt.Errorf("member %s, at offset %d, has no field in Go; add one, or call it _ if it is padding", qualified(m.Name), m.Offset)
		}
	}
	return nil
}
