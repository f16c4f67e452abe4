package api

import (
	"fmt"
	"strings"
	"unsafe"
)

// List calls get once for the count and again to fill a slice of that length.
func List[T any](get func([]T) (int, error)) ([]T, error) {
	n, err := get(nil)
	if err != nil || n <= 0 {
		return nil, err
	}
	list := make([]T, n)
	if n, err = get(list); err != nil {
		return nil, err
	}
	return list[:min(n, len(list))], nil
}

// Info returns the answer to a query whose type is T, which must hold no Go
// pointers. A cl_bool is a [Bool] and a size_t an int. An answer of another
// size than T's is an error; an empty one is T's zero value.
func Info[T any](get func([]byte) (int, error)) (T, error) {
	var zero T
	value := make([]T, 1)
	n, err := get(bytesOf(value))
	if err != nil {
		return zero, err
	}
	if size := int(unsafe.Sizeof(zero)); n != size && n != 0 {
		return zero, fmt.Errorf("the query's answer has %d bytes, and %T has %d: ask with the type that OpenCL gives it", n, zero, size)
	}
	return value[0], nil
}

// InfoSlice returns the answer to a query whose type is an array of T.
func InfoSlice[T any](get func([]byte) (int, error)) ([]T, error) {
	return List(func(values []T) (int, error) {
		n, err := get(bytesOf(values))
		if err != nil {
			return 0, err
		}
		var zero T
		size := int(unsafe.Sizeof(zero))
		if size == 0 || n%size != 0 {
			return 0, fmt.Errorf("the query's answer has %d bytes, which is no multiple of the %d of %T: ask with the type that OpenCL gives it", n, size, zero)
		}
		return n / size, nil
	})
}

// InfoString returns the answer to a query for text, without the NULs and
// white space that drivers pad it with.
func InfoString(get func([]byte) (int, error)) (string, error) {
	text, err := List(get)
	return strings.TrimSpace(untilNUL(text)), err
}

func untilNUL(text []byte) string {
	s, _, _ := strings.Cut(string(text), "\x00")
	return s
}

func bytesOf[T any](values []T) []byte {
	if len(values) == 0 {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), len(values)*int(unsafe.Sizeof(values[0])))
}
