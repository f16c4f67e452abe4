package cl

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strings"
)

// DeclareStruct declares the Go struct T to the source, as both "name" and
// "struct name", so that it is written only once. The build fails if the device
// would lay the fields out differently, and the error gives the padding to add.
//
// A member has its field's name, or the one in a tag such as `cl:"mass"`. Blank
// fields are padding. [Vec4] and its kin become vectors, complex numbers float2
// and double2, and arrays stay arrays. A field that is a struct has that struct's
// name, if an earlier DeclareStruct gave it one.
func DeclareStruct[T any](name string) BuildOption {
	return sourceOption("DeclareStruct", func(c *buildConfig) { c.structs = append(c.structs, structType{reflect.TypeFor[T](), name}) })
}

type structType struct {
	reflect.Type
	name string
}

var cIdentifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// A cType is a Go type as OpenCL C declares it.
type cType struct {
	base, bounds string // what goes before and after the member's name
	align        int
}

// A declarer writes Go types as OpenCL C.
type declarer struct {
	named  map[reflect.Type]cType
	scalar [len(scalars)]bool // those in use
}

// declareStructs returns the declarations of structs, and their sizes by name.
func declareStructs(structs []structType) (string, map[string]int, error) {
	if len(structs) == 0 {
		return "", nil, nil
	}
	d, sizes := declarer{named: map[reflect.Type]cType{}}, map[string]int{}
	var b strings.Builder
	for _, s := range structs {
		_, err := elementOf(s.Type)
		_, repeated := sizes[s.name]
		switch {
		case err != nil:
			return "", nil, err
		case s.Kind() != reflect.Struct:
			return "", nil, invalidf("declaring %s: %s is not a struct", s.name, typeName(s.Type))
		case !cIdentifier.MatchString(s.name) || repeated:
			return "", nil, invalidf("declaring %s: the name %q is not a C identifier, or is taken", typeName(s.Type), s.name)
		}
		members, align, err := d.members(s.Type)
		if err != nil {
			return "", nil, invalidf("declaring %s: %w", typeName(s.Type), err)
		}
		// The guard is for a dumped source that is loaded again.
		fmt.Fprintf(&b, "#ifndef __declared_%s\n#define __declared_%[1]s\ntypedef struct %[1]s { %s } %[1]s;\n#endif\n", s.name, members)
		d.named[s.Type], sizes[s.name] = cType{base: s.name, align: align}, int(s.Size())
	}
	var pragmas string
	if d.scalar[scalarHalf] {
		pragmas += "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
	}
	if d.scalar[scalarDouble] {
		pragmas += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
	}
	return pragmas + b.String(), sizes, nil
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
		name := cmp.Or(f.Tag.Get("cl"), f.Name)
		if name == "_" {
			name = fmt.Sprint("_pad", i)
		}
		if !cIdentifier.MatchString(name) {
			return "", 0, fmt.Errorf("field %s: %q is not a C identifier; give it one with a tag such as `cl:\"name\"`", f.Name, name)
		}
		c, err := d.declare(f.Type)
		if err != nil {
			return "", 0, fmt.Errorf("field %s: %w", f.Name, err)
		}
		if err := checkOffset(f.Name, end, int(f.Offset), alignUp(end, c.align)); err != nil {
			return "", 0, err
		}
		members = append(members, c.base+" "+name+c.bounds+";")
		end, align = int(f.Offset+f.Type.Size()), max(align, c.align)
	}
	return strings.Join(members, " "), align, checkStructSize(end, int(t.Size()), alignUp(end, align))
}

func (d *declarer) declare(t reflect.Type) (cType, error) {
	if c, ok := d.named[t]; ok {
		return c, nil
	}
	if width, ok := builtinWidth(t); ok {
		e, err := elementOf(t)
		d.scalar[e.scalar] = true
		return cType{base: scalars[e.scalar].name + width, align: e.size}, err
	}
	if t.Kind() == reflect.Array {
		c, err := d.declare(t.Elem())
		c.bounds = fmt.Sprintf("[%d]%s", t.Len(), c.bounds)
		return c, err
	}
	members, align, err := d.members(t)
	return cType{base: "struct { " + members + " }", align: align}, err
}

// builtinWidth reports whether t stands for a scalar or a vector, and what
// follows the scalar's name in that type's.
func builtinWidth(t reflect.Type) (string, bool) {
	switch t.Kind() {
	case reflect.Complex64, reflect.Complex128:
		return "2", true
	case reflect.Array:
		name, _, _ := strings.Cut(t.Name(), "[")
		width, isVector := strings.CutPrefix(name, "Vec")
		return width, isVector && t.PkgPath() == reflect.TypeFor[Half]().PkgPath()
	}
	return "", t.Kind() != reflect.Struct
}

func alignUp(n, align int) int { return (n + align - 1) / align * align }

// checkOffset compares a field's place on the host and on the device. The
// field before it ends at end; Go's own padding is no help, since a padding
// field takes its place.
func checkOffset(field string, end, host, device int) error {
	switch {
	case host < device:
		return fmt.Errorf("field %s is at offset %d in Go and %d on the device; add the padding `_ [%d]byte` before it", field, host, device, device-end)
	case host > device:
		return fmt.Errorf("field %s is at offset %d in Go and %d on the device; Go has %d bytes too many before it", field, host, device, host-device)
	}
	return nil
}

// checkStructSize is checkOffset for the end of a struct.
func checkStructSize(end, host, device int) error {
	switch {
	case host < device:
		return fmt.Errorf("it has %d bytes in Go and %d on the device; add the padding `_ [%d]byte` at its end", host, device, device-end)
	case host > device:
		return fmt.Errorf("it has %d bytes in Go and %d on the device; Go has %d too many at its end", host, device, host-device)
	}
	return nil
}
