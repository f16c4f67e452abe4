package cl

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/opencl/opencl/memory"
)

// A scalar is one of OpenCL C's number types, or 0 for none.
type scalar uint8

const (
	scalarChar scalar = iota + 1
	scalarUchar
	scalarShort
	scalarUshort
	scalarInt
	scalarUint
	scalarLong
	scalarUlong
	scalarHalf
	scalarFloat
	scalarDouble
)

var scalars = [...]struct {
	name, goName string
	size         int
	kind         reflect.Kind
}{
	scalarChar:   {"char", "int8", 1, reflect.Int8},
	scalarUchar:  {"uchar", "uint8", 1, reflect.Uint8},
	scalarShort:  {"short", "int16", 2, reflect.Int16},
	scalarUshort: {"ushort", "uint16", 2, reflect.Uint16},
	scalarInt:    {"int", "int32", 4, reflect.Int32},
	scalarUint:   {"uint", "uint32", 4, reflect.Uint32},
	scalarLong:   {"long", "int64", 8, reflect.Int64},
	scalarUlong:  {"ulong", "uint64", 8, reflect.Uint64},
	scalarHalf:   {"half", "cl.Half", 2, reflect.Invalid},
	scalarFloat:  {"float", "float32", 4, reflect.Float32},
	scalarDouble: {"double", "float64", 8, reflect.Float64},
}

// unsigned returns an integer type's unsigned twin, and any other as it is.
func (s scalar) unsigned() scalar {
	if s.signed() {
		return s + 1
	}
	return s
}

func (s scalar) signed() bool { return s <= scalarUlong && s%2 == 1 }

// An element describes a type in the device's memory.
type element struct {
	size   int
	scalar scalar // if it consists of one number type throughout
	count  int    // of those; a 3-vector counts 4, as it is stored
}

// builtin parses the name of a scalar or vector type, such as "float4".
func builtin(name string) (element, bool) {
	base := strings.TrimRight(name, "0123456789")
	count := 1
	if base != name {
		switch count, _ = strconv.Atoi(name[len(base):]); count {
		case 3:
			count = 4
		case 2, 4, 8, 16:
		default:
			return element{}, false
		}
	}
	for s := scalarChar; s <= scalarDouble; s++ {
		if scalars[s].name == base {
			return element{scalars[s].size * count, s, count}, true
		}
	}
	return element{}, false
}

var elements sync.Map // of reflect.Type to element

// elementOf describes a Go type, or says why it cannot be in device memory.
func elementOf(t reflect.Type) (element, error) {
	if e, ok := elements.Load(t); ok {
		return e.(element), nil
	}
	e, err := describe(t)
	if err == nil && e.size == 0 {
		err = fmt.Errorf("its size is zero")
	}
	if err != nil {
		return element{}, invalidf("%v cannot be stored on a device: %w", t, err)
	}
	elements.Store(t, e)
	return e, nil
}

func describe(t reflect.Type) (element, error) {
	e := element{size: int(t.Size()), count: 1}
	switch t.Kind() {
	case reflect.Int, reflect.Uint, reflect.Uintptr, reflect.Bool:
		return e, fmt.Errorf("the size of %v may differ there; use a sized type such as int32", t.Kind())
	case reflect.Complex64:
		e.scalar, e.count = scalarFloat, 2
	case reflect.Complex128:
		e.scalar, e.count = scalarDouble, 2
	case reflect.Array:
		inner, err := describe(t.Elem())
		e.scalar, e.count = inner.scalar, inner.count*t.Len()
		return e, err
	case reflect.Struct:
		return describeStruct(t)
	default:
		if e.scalar = scalarOf(t); e.scalar == 0 {
			return e, fmt.Errorf("%v holds a Go pointer", t)
		}
	}
	return e, nil
}

func describeStruct(t reflect.Type) (element, error) {
	e := element{size: int(t.Size())}
	mixed := false
	for i := range t.NumField() {
		f, err := describe(t.Field(i).Type)
		if err != nil {
			return e, fmt.Errorf("field %s: %w", t.Field(i).Name, err)
		}
		if f.size > 0 {
			mixed = mixed || f.scalar == 0 || e.count > 0 && f.scalar != e.scalar
			e.scalar, e.count = f.scalar, e.count+f.count
		}
	}
	if mixed {
		e.scalar, e.count = 0, 0
	}
	return e, nil
}

// scalarOf returns the number type that t is, or 0.
func scalarOf(t reflect.Type) scalar {
	if t == reflect.TypeFor[Half]() {
		return scalarHalf
	}
	for s := scalarChar; s <= scalarDouble; s++ {
		if scalars[s].kind == t.Kind() {
			return s
		}
	}
	return 0
}

func sizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

// checkElement checks that T can be stored on a device.
func checkElement[T any]() error {
	t := reflect.TypeFor[T]()
	switch t.Kind() { // spares the common types the table, which costs a fifth of an allocation
	case reflect.Float32, reflect.Float64, reflect.Int32, reflect.Uint32, reflect.Int64, reflect.Uint64, reflect.Uint8:
		return nil
	}
	_, err := elementOf(t)
	return err
}

// storageSize returns the bytes in n elements of T, which it checks.
func storageSize[T any](c *Context, n int) (int, error) {
	if c == nil || c.core == nil {
		return 0, errNil("context")
	}
	if err := checkElement[T](); err != nil {
		return 0, c.locate(err)
	}
	size, err := memory.Bytes(n, sizeOf[T]())
	return size, c.locate(err)
}

// bytesOf views a value that holds no pointers.
func bytesOf[T any](v *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(v)), sizeOf[T]()) }

func startOf[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }
