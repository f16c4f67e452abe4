package cl

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"strings"

	"github.com/opencl/opencl/api"
)

// QueryResult lists the types that [Query] can return. An integer of either
// width converts by value. A []int is an array of size_t, a []string is a list
// separated by spaces, and a []byte is the answer as the driver gave it.
type QueryResult interface {
	bool | string | ~int | ~int32 | ~int64 | ~uint32 | ~uint64 | ~uintptr |
		[]byte | []int | []uint32 | []uint64 | []string | []api.NameVersion
}

// Query reads any property of a [Device] or a [Platform]:
//
//	id, err := cl.Query[uint32](device, api.DeviceVendorID)
//	suffix, err := cl.Query[string](platform, api.PlatformICDSuffixKHR)
func Query[T QueryResult, N api.DeviceInfo | api.PlatformInfo](of interface{ query(N) ([]byte, error) }, name N) (T, error) {
	var value, zero T
	if of == nil {
		return zero, errNil("device or platform")
	}
	raw, err := of.query(name)
	if err == nil {
		err = decodeInfo(raw, reflect.ValueOf(&value).Elem())
	}
	if err != nil {
		return zero, fmt.Errorf("querying %v: %w", name, err)
	}
	return value, nil
}

// decodeInfo stores a query's answer in v.
func decodeInfo(raw []byte, v reflect.Value) (err error) {
	switch out := v.Addr().Interface().(type) {
	case *[]byte:
		*out = raw
	case *string:
		*out = infoText(raw)
	case *[]string:
		*out = strings.Fields(infoText(raw))
	case *Version:
		*out, err = parseVersion(infoText(raw))
	case *api.NameVersion:
		_, err = binary.Decode(raw, binary.NativeEndian, out)
	default:
		if v.Kind() == reflect.Slice {
			return decodeArray(raw, v)
		}
		return decodeNumber(raw, v)
	}
	return err
}

func infoText(raw []byte) string {
	text, _, _ := strings.Cut(string(raw), "\x00")
	return strings.TrimSpace(text)
}

func decodeArray(raw []byte, v reflect.Value) error {
	size := int(v.Type().Elem().Size())
	if len(raw)%size != 0 {
		return fmt.Errorf("the answer has %d bytes, which is no %v", len(raw), v.Type())
	}
	v.Set(reflect.MakeSlice(v.Type(), len(raw)/size, len(raw)/size))
	for i := range v.Len() {
		if err := decodeInfo(raw[i*size:][:size], v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func decodeNumber(raw []byte, v reflect.Value) error {
	var n uint64
	switch len(raw) {
	case 4:
		n = uint64(binary.NativeEndian.Uint32(raw))
	case 8:
		n = binary.NativeEndian.Uint64(raw)
	default:
		return fmt.Errorf("the answer has %d bytes, which is no %v", len(raw), v.Type())
	}
	switch {
	case v.Kind() == reflect.Bool:
		v.SetBool(n != 0)
	case v.CanUint() && !v.OverflowUint(n):
		v.SetUint(n)
	case v.CanInt() && int64(n) >= 0 && !v.OverflowInt(int64(n)):
		v.SetInt(int64(n))
	default:
		return fmt.Errorf("the answer %d does not fit %v", n, v.Type())
	}
	return nil
}
