package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"reflect"
	"strconv"
	"strings"

	"github.com/opencl/opencl/cl"
)

// maxFileArgument bounds what "@file" brings into memory.
const maxFileArgument = 1 << 30

// An argument is one operand of "cldemo run", read as its parameter's type.
type argument struct {
	cl.Param
	layout
	length int    // in elements
	data   []byte // nil for zeros and local memory
	buffer *cl.Buffer[byte]
}

// parseArgument refuses an argument of more than limit bytes.
func parseArgument(p cl.Param, text string, limit int64) (arg *argument, err error) {
	arg = &argument{Param: p, layout: layoutOf(p)}
	limit = min(limit, math.MaxInt)
	local, isLocal := strings.CutPrefix(text, "local:")
	zeros, isZeros := strings.CutPrefix(text, "zeros:")
	path, isFile := strings.CutPrefix(text, "@")
	switch {
	case p.Kind == cl.ParamUnknown:
		return nil, errors.New("the driver does not tell this parameter's type")
	case p.Kind != cl.ParamValue && p.Kind != cl.ParamBuffer && p.Kind != cl.ParamLocal:
		return nil, fmt.Errorf("run cannot pass a parameter of the kind %v", p.Kind)
	case p.Kind == cl.ParamLocal && isLocal:
		return arg, arg.setLength(local, limit)
	case p.Kind == cl.ParamLocal:
		return nil, fmt.Errorf("want local:N, but got %.40q", text)
	case p.Kind == cl.ParamBuffer && isZeros:
		return arg, arg.setLength(zeros, limit)
	case isLocal || isZeros:
		return nil, fmt.Errorf("%.40q does not suit a %v parameter", text, p.Kind)
	case isFile:
		arg.data, err = readBytes(path, min(limit, maxFileArgument))
	case p.Kind == cl.ParamValue && p.Size == 0:
		return nil, errors.New("the compiler does not tell this type's size; give its bytes as @file")
	default:
		arg.data, err = arg.parse(text)
	}
	arg.length = len(arg.data) / arg.size
	switch {
	case err != nil:
		return nil, err
	case len(arg.data)%arg.size != 0:
		return nil, fmt.Errorf("%s has %d bytes, which is not a multiple of an element's %d", path, len(arg.data), arg.size)
	case p.Kind == cl.ParamValue && arg.length != 1 && p.Size > 0:
		return nil, fmt.Errorf("want one %s, but got %d", p.Type, arg.length)
	}
	return arg, nil
}

func (arg *argument) setLength(text string, limit int64) error {
	n, err := strconv.ParseInt(text, 10, 64)
	if n > limit/int64(arg.size) {
		return fmt.Errorf("%.40s elements of %d bytes are more than the device's largest allocation, %s", text, arg.size, byteSize(limit))
	}
	if err != nil || n < 0 {
		return fmt.Errorf("%.40q is not a number of elements", text)
	}
	arg.length = int(n)
	return nil
}

func readBytes(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // Only read.
	var data []byte
	info, err := f.Stat()
	if err == nil && info.Size() <= limit {
		data, err = io.ReadAll(io.LimitReader(f, limit+1))
	}
	if err == nil && max(info.Size(), int64(len(data))) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %s", path, byteSize(limit))
	}
	return data, err
}

// value returns what Launch takes for the argument, after making any buffer.
func (arg *argument) value(q *cl.Queue) (_ any, err error) {
	switch {
	case arg.Kind == cl.ParamLocal:
		return cl.Local[byte](arg.length * arg.size), nil
	case arg.Kind == cl.ParamBuffer && arg.data == nil:
		arg.buffer, err = cl.NewBuffer[byte](q.Context(), arg.length*arg.size)
		return arg.buffer, err
	case arg.Kind == cl.ParamBuffer:
		arg.buffer, err = cl.Upload(q, arg.data)
		return arg.buffer, err
	}
	// An array of numbers passes for a scalar, a vector or a struct of its size.
	element := reflect.TypeFor[byte]()
	if arg.number != nil {
		element = arg.number
	}
	array := reflect.New(reflect.ArrayOf(len(arg.data)/int(element.Size()), element))
	_, err = binary.Decode(arg.data, binary.NativeEndian, array.Interface())
	return array.Elem().Interface(), err
}
