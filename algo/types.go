package algo

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/opencl/opencl/internal/ctype"
)

// scalarsOf returns the number types that t is made of.
func scalarsOf(t reflect.Type) (scalars []ctype.Scalar) {
	if b, ok := ctype.BuiltinOf(t); ok {
		return []ctype.Scalar{b.Scalar}
	}
	switch t.Kind() {
	case reflect.Array:
		return scalarsOf(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			scalars = append(scalars, scalarsOf(t.Field(i).Type)...)
		}
	}
	return scalars
}

func hasFloats(t reflect.Type) bool { return slices.ContainsFunc(scalarsOf(t), ctype.Scalar.IsFloat) }

// isArray reports whether t is an array in C too, which cannot be passed or returned.
func isArray(t reflect.Type) bool {
	_, isVector := ctype.BuiltinOf(t)
	return t.Kind() == reflect.Array && !isVector
}

// isOddSize reports whether a struct is over 2 bytes and not in whole 32-bit words.
func isOddSize(size int) bool { return size > 2 && size%4 != 0 }

// supports checks that the device can compute with t.
func (d *device) supports(t reflect.Type) error {
	for _, s := range scalarsOf(t) {
		if s.Extension() == "" || d.HasExtension(s.Extension()) || s == ctype.Double && d.Info().DoubleFP != 0 {
			continue
		}
		return fmt.Errorf("device %q does not support %s (%s, %s); use float32: %w", d.Name(), s.GoName(), s, s.Extension(), errors.ErrUnsupported)
	}
	return nil
}

// unsignedOf returns the unsigned integer of a size, or nil if there is none.
func unsignedOf(size uintptr) reflect.Type {
	for s := ctype.Uchar; s <= ctype.Ulong; s += 2 {
		if s.Size() == int(size) {
			return s.GoType()
		}
	}
	return nil
}

// An order says how order.h turns the bits of a number into its rank.
type order struct {
	bits     reflect.Type
	infinity uint64
	flip     uint64
}

func orderOf(t reflect.Type, descending bool) order {
	o := order{bits: unsignedOf(t.Size())}
	switch s := ctype.ScalarOf(t); {
	case s == ctype.Half:
		o.infinity = 0x7c00
	case s == ctype.Float:
		o.infinity = 0x7f800000
	case s == ctype.Double:
		o.infinity = 0x7ff0000000000000
	case s.IsSigned():
		o.flip = 1 << (8*t.Size() - 1)
	}
	if descending {
		o.flip = ^o.flip
	}
	return o
}
