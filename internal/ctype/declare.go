package ctype

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	clerrors "github.com/opencl/opencl/errors"
)

// A Named is a Go type and the name that it is to have in OpenCL C.
type Named struct {
	Type reflect.Type
	Name string
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// A declarator is a Go type as OpenCL C declares it.
type declarator struct {
	base, bounds string // what goes before and after the name
	align        int
}

// A declarer writes Go types as OpenCL C.
type declarer struct {
	named map[reflect.Type]declarator
	used  [len(scalars)]bool
}

// Declare returns a typedef for each type, after the pragmas that their numbers
// need. A struct is also "struct name", and later types refer to it by that name.
// Declare fails if the device would lay a struct out differently from Go, and
// the error gives the padding to add.
func Declare(types ...Named) (string, error) {
	d := declarer{named: map[reflect.Type]declarator{}}
	var typedefs strings.Builder
	for i, n := range types {
		if _, err := ElementOf(n.Type); err != nil {
			return "", err
		}
		if !identifier.MatchString(n.Name) || slices.ContainsFunc(types[:i], func(earlier Named) bool { return earlier.Name == n.Name }) {
			return "", clerrors.Invalidf("declaring %s: the name %q is not a C identifier, or is taken", GoName(n.Type), n.Name)
		}
		c, err := d.declareNamed(n)
		if err != nil {
			return "", clerrors.Invalidf("declaring %s: %w", GoName(n.Type), err)
		}
		// The guard is for a dumped source that is loaded again.
		fmt.Fprintf(&typedefs, "#ifndef __declared_%s\n#define __declared_%[1]s\ntypedef %s %[1]s%[3]s;\n#endif\n", n.Name, c.base, c.bounds)
	}
	var pragmas string
	for s := Char; s <= Double; s++ {
		if d.used[s] && s.Extension() != "" {
			pragmas += "#pragma OPENCL EXTENSION " + s.Extension() + " : enable\n"
		}
	}
	return pragmas + typedefs.String(), nil
}

func (d *declarer) declareNamed(n Named) (declarator, error) {
	if n.Type.Kind() != reflect.Struct {
		return d.declare(n.Type)
	}
	members, align, err := d.members(n.Type)
	d.named[n.Type] = declarator{base: n.Name, align: align}
	return declarator{base: "struct " + n.Name + " { " + members + " }"}, err
}

func (d *declarer) declare(t reflect.Type) (declarator, error) {
	if c, ok := d.named[t]; ok {
		return c, nil
	}
	if b, ok := BuiltinOf(t); ok {
		d.used[b.Scalar] = true
		return declarator{base: b.String(), align: b.Element().Size}, nil
	}
	if t.Kind() == reflect.Array {
		c, err := d.declare(t.Elem())
		c.bounds = fmt.Sprintf("[%d]%s", t.Len(), c.bounds)
		return c, err
	}
	members, align, err := d.members(t)
	return declarator{base: "struct { " + members + " }", align: align}, err
}

// members declares the fields of t, and checks that the device puts each where Go does.
func (d *declarer) members(t reflect.Type) (text string, align int, err error) {
	var members []string
	end := 0
	align = 1
	for i := range t.NumField() {
		f := t.Field(i)
		if f.Type.Size() == 0 {
			continue
		}
		name := memberName(f)
		if name == "_" {
			name = fmt.Sprint("_pad", i)
		}
		if !identifier.MatchString(name) {
			return "", 0, fmt.Errorf("field %s: %q is not a C identifier; give it one with a tag such as `cl:\"name\"`", f.Name, name)
		}
		c, err := d.declare(f.Type)
		if err != nil {
			return "", 0, fmt.Errorf("field %s: %w", f.Name, err)
		}
		if err := CheckOffset(f.Name, end, int(f.Offset), alignUp(end, c.align)); err != nil {
			return "", 0, err
		}
		members = append(members, c.base+" "+name+c.bounds+";")
		end, align = int(f.Offset+f.Type.Size()), max(align, c.align)
	}
	return strings.Join(members, " "), align, CheckSize(end, int(t.Size()), alignUp(end, align))
}

func alignUp(n, align int) int { return (n + align - 1) / align * align }

// CheckOffset compares a field's place on the host and on the device. The
// field before it ends at end; Go's own padding is no help, since a padding
// field takes its place.
func CheckOffset(field string, end, host, device int) error {
	switch {
	case host < device:
		return fmt.Errorf("field %s is at offset %d in Go and %d on the device; add the padding `_ [%d]byte` before it", field, host, device, device-end)
	case host > device:
		return fmt.Errorf("field %s is at offset %d in Go and %d on the device; Go has %d bytes too many before it", field, host, device, host-device)
	}
	return nil
}

// CheckSize is CheckOffset for the end of a struct.
func CheckSize(end, host, device int) error {
	switch {
	case host < device:
		return fmt.Errorf("it has %d bytes in Go and %d on the device; add the padding `_ [%d]byte` at its end", host, device, device-end)
	case host > device:
		return fmt.Errorf("it has %d bytes in Go and %d on the device; Go has %d too many at its end", host, device, host-device)
	}
	return nil
}
