// Package ctype relates Go's types to OpenCL C's. It has the one table of
// scalar types, describes how a Go type lies in device memory, declares Go types
// as C, and converts numbers from one type to another.
package ctype

import (
	"reflect"
	"strconv"
	"strings"
)

// A Scalar is one of OpenCL C's number types, or 0 for none.
type Scalar uint8

// The scalars. Each signed integer comes just before its unsigned twin.
const (
	Char Scalar = iota + 1
	Uchar
	Short
	Ushort
	Int
	Uint
	Long
	Ulong
	Half
	Float
	Double
)

var scalars = [...]struct {
	name, goName string
	size         int
	digits       int // binary digits that it holds exactly
	bits         reflect.Type
	extension    string
}{
	Char:   {"char", "int8", 1, 7, reflect.TypeFor[int8](), ""},
	Uchar:  {"uchar", "uint8", 1, 8, reflect.TypeFor[uint8](), ""},
	Short:  {"short", "int16", 2, 15, reflect.TypeFor[int16](), ""},
	Ushort: {"ushort", "uint16", 2, 16, reflect.TypeFor[uint16](), ""},
	Int:    {"int", "int32", 4, 31, reflect.TypeFor[int32](), ""},
	Uint:   {"uint", "uint32", 4, 32, reflect.TypeFor[uint32](), ""},
	Long:   {"long", "int64", 8, 63, reflect.TypeFor[int64](), ""},
	Ulong:  {"ulong", "uint64", 8, 64, reflect.TypeFor[uint64](), ""},
	Half:   {"half", "cl.Half", 2, 11, reflect.TypeFor[uint16](), "cl_khr_fp16"},
	Float:  {"float", "float32", 4, 24, reflect.TypeFor[float32](), ""},
	Double: {"double", "float64", 8, 53, reflect.TypeFor[float64](), "cl_khr_fp64"},
}

// String returns the name in OpenCL C, such as "uchar".
func (s Scalar) String() string { return scalars[s].name }

// GoName returns the name in Go, such as "uint8".
func (s Scalar) GoName() string { return scalars[s].goName }

// GoType returns the built-in Go type that holds the scalar: uint16 for a half.
func (s Scalar) GoType() reflect.Type { return scalars[s].bits }

// Size returns the size in bytes.
func (s Scalar) Size() int { return scalars[s].size }

// Extension returns the OpenCL extension that arithmetic on the scalar needs, or "".
func (s Scalar) Extension() string { return scalars[s].extension }

// IsFloat reports whether s is half, float or double.
func (s Scalar) IsFloat() bool { return s >= Half }

// IsSigned reports whether s is a signed integer.
func (s Scalar) IsSigned() bool { return s <= Ulong && s%2 == 1 }

// Unsigned returns an integer type's unsigned twin, and any other as it is.
func (s Scalar) Unsigned() Scalar {
	if s.IsSigned() {
		return s + 1
	}
	return s
}

// WidensTo reports whether the type wide has room for every value of s. Between
// integers the sign is left out, since only a value can tell whether it matters.
func (s Scalar) WidensTo(wide Scalar) bool {
	switch {
	case s == 0 || wide == 0:
		return false
	case wide.IsFloat():
		return scalars[s].digits <= scalars[wide].digits
	}
	return !s.IsFloat() && s.Size() <= wide.Size()
}

// publicPackage is the import path of package cl, which defines Half and the vectors.
var publicPackage = strings.TrimSuffix(reflect.TypeFor[Scalar]().PkgPath(), "internal/ctype") + "cl"

// ScalarOf returns the number type that t is, or 0.
func ScalarOf(t reflect.Type) Scalar {
	if t.Kind() == reflect.Uint16 && t.Name() == "Half" && t.PkgPath() == publicPackage {
		return Half
	}
	for s := Char; s <= Double; s++ {
		if scalars[s].bits.Kind() == t.Kind() {
			return s
		}
	}
	return 0
}

// Widths lists the numbers of components that a built-in type can have.
var Widths = [...]int{1, 2, 3, 4, 8, 16}

// A Builtin is a scalar or vector type of OpenCL C. The zero Builtin is none.
type Builtin struct {
	Scalar Scalar
	Width  int // 1 for a scalar
}

// ParseBuiltin reads a name such as "uint" or "float4".
func ParseBuiltin(name string) (Builtin, bool) {
	base := strings.TrimRight(name, "0123456789")
	for s := Char; s <= Double; s++ {
		if scalars[s].name != base {
			continue
		}
		for _, width := range Widths {
			if b := (Builtin{s, width}); b.suffix() == name[len(base):] {
				return b, true
			}
		}
	}
	return Builtin{}, false
}

// BuiltinOf returns the built-in type that a Go type stands for: a sized number,
// cl.Half, a complex number (float2 or double2) or one of cl's vectors.
func BuiltinOf(t reflect.Type) (Builtin, bool) {
	switch t.Kind() {
	case reflect.Complex64:
		return Builtin{Float, 2}, true
	case reflect.Complex128:
		return Builtin{Double, 2}, true
	case reflect.Array:
		name, _, _ := strings.Cut(t.Name(), "[")
		if width, ok := strings.CutPrefix(name, "Vec"); ok && t.PkgPath() == publicPackage {
			return ParseBuiltin(ScalarOf(t.Elem()).String() + width)
		}
	default:
		if s := ScalarOf(t); s != 0 {
			return Builtin{s, 1}, true
		}
	}
	return Builtin{}, false
}

func (b Builtin) suffix() string {
	if b.Width <= 1 {
		return ""
	}
	return strconv.Itoa(b.Width)
}

// String returns the name in OpenCL C.
func (b Builtin) String() string { return b.Scalar.String() + b.suffix() }

// GoName returns the name of the Go type that stands for b.
func (b Builtin) GoName() string {
	if b.Width <= 1 {
		return b.Scalar.GoName()
	}
	return "cl.Vec" + b.suffix() + "[" + b.Scalar.GoName() + "]"
}

// Element describes b in memory.
func (b Builtin) Element() Element {
	count := b.Width
	if count == 3 {
		count = 4
	}
	return Element{b.Scalar.Size() * count, b.Scalar, count}
}

// GoName returns t's name for a message. It shortens the import path of package
// cl, which reflect spells out in type arguments.
func GoName(t reflect.Type) string { return strings.ReplaceAll(t.String(), publicPackage, "cl") }
