package cl

import (
	"reflect"
	"unsafe"

	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/ctype"
	"github.com/opencl/opencl/memory"
)

// builtin describes a scalar or vector type by its name, such as "float4".
func builtin(name string) (ctype.Element, bool) {
	b, ok := ctype.ParseBuiltin(name)
	return b.Element(), ok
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
	_, err := ctype.ElementOf(t)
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
	if err != nil {
		return 0, c.locate(invalidf("%w", err))
	}
	if size > c.largest {
		return 0, c.errTooLarge(size)
	}
	return size, nil
}

func (c *Context) errTooLarge(size int) error {
	return c.locate(invalidf("%d bytes are more than the %d that the device allocates at once; split the data: %w", size, c.largest, clerrors.InvalidBufferSize))
}

// lengthOf returns how many T a buffer or SVM holds.
func lengthOf[T any](r *resource) int { return r.span.Size / max(sizeOf[T](), 1) }

// bytesOf views a value that holds no pointers.
func bytesOf[T any](v *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(v)), sizeOf[T]()) }

func startOf[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }
