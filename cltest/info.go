package cltest

import (
	"reflect"
	"unsafe"

	clerrors "github.com/opencl/opencl/errors"
)

// answer ends an info query: it stores v, laid out as in C, and returns its
// size. A nil v refuses the query.
func answer(value []byte, v any) (int, error) {
	require(v != nil, clerrors.InvalidValue)
	raw := encode(v)
	require(len(value) == 0 || len(value) >= len(raw), clerrors.InvalidValue)
	copy(value, raw)
	return len(raw), nil
}

func encode(v any) []byte {
	switch v := v.(type) {
	case string:
		return append([]byte(v), 0)
	case bool:
		return encode(when[uint32](v, 1))
	}
	list := reflect.ValueOf(v)
	if list.Kind() != reflect.Slice {
		list = reflect.Append(reflect.Zero(reflect.SliceOf(list.Type())), list)
	}
	return bytesAt(list.UnsafePointer(), list.Len()*int(list.Type().Elem().Size()))
}

func bytesAt(p unsafe.Pointer, size int) []byte { return unsafe.Slice((*byte)(p), size) }

func addressOf(b []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(b)) }

// when returns v if ok, and otherwise zero.
func when[T any](ok bool, v T) T {
	if !ok {
		var zero T
		return zero
	}
	return v
}

// handlesOf lists the handles of objects.
func handlesOf[T interface{ base() *object }](objects []T) []uintptr {
	list := make([]uintptr, len(objects))
	for i, o := range objects {
		list[i] = o.base().handle
	}
	return list
}

// fill ends a call that lists handles: it stores those that fit, and counts all.
func fill[H ~uintptr](out []H, handles []uintptr) (int, error) {
	for i := range min(len(out), len(handles)) {
		out[i] = H(handles[i])
	}
	return len(handles), nil
}

// pairs reads a property list, which must end with 0 and name nothing twice.
func pairs[P ~int | ~int64 | ~uint64 | ~uintptr](list []P, invalid clerrors.Code) map[P]P {
	values := map[P]P{}
	for ; len(list) > 0 && list[0] != 0; list = list[2:] {
		_, twice := values[list[0]]
		require(len(list) >= 3 && !twice, invalid)
		values[list[0]] = list[1]
	}
	return values
}
