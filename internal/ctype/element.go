package ctype

import (
	"errors"
	"fmt"
	"reflect"
	"sync"

	clerrors "github.com/opencl/opencl/errors"
)

// An Element describes a type in the device's memory.
type Element struct {
	Size   int
	Scalar Scalar // if it consists of one number type throughout
	Count  int    // of those; a 3-vector counts 4, as it is stored
}

var elements sync.Map // of reflect.Type to Element

// ElementOf describes a Go type, or says why it cannot be in device memory.
func ElementOf(t reflect.Type) (Element, error) {
	if e, ok := elements.Load(t); ok {
		return e.(Element), nil
	}
	e, err := describe(t)
	if err == nil && e.Size == 0 {
		err = errors.New("its size is zero")
	}
	if err != nil {
		return Element{}, clerrors.Invalidf("%v cannot be stored on a device: %w", t, err)
	}
	elements.Store(t, e)
	return e, nil
}

func describe(t reflect.Type) (Element, error) {
	switch t.Kind() {
	case reflect.Int, reflect.Uint, reflect.Uintptr:
		return Element{}, fmt.Errorf("the size of %v may differ there; use a sized type such as int32", t.Kind())
	case reflect.Bool:
		return Element{}, errors.New("the size of bool may differ there; use uint8, and uchar in the kernel")
	case reflect.Array:
		inner, err := describe(t.Elem())
		return Element{int(t.Size()), inner.Scalar, inner.Count * t.Len()}, err
	case reflect.Struct:
		return describeStruct(t)
	}
	b, ok := BuiltinOf(t)
	if !ok {
		return Element{}, fmt.Errorf("%v holds a Go pointer", t)
	}
	return b.Element(), nil
}

func describeStruct(t reflect.Type) (Element, error) {
	e := Element{Size: int(t.Size())}
	mixed := false
	for i := range t.NumField() {
		f, err := describe(t.Field(i).Type)
		if err != nil {
			return e, fmt.Errorf("field %s: %w", t.Field(i).Name, err)
		}
		if f.Size > 0 {
			mixed = mixed || f.Scalar == 0 || e.Count > 0 && f.Scalar != e.Scalar
			e.Scalar, e.Count = f.Scalar, e.Count+f.Count
		}
	}
	if mixed {
		e.Scalar, e.Count = 0, 0
	}
	return e, nil
}
