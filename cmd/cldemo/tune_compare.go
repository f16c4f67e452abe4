package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/tuner"
)

// defaultTolerance allows for a sum of many numbers that is added in another order.
var defaultTolerance = map[string]float64{"half": 1e-2, "float": 1e-4, "double": 1e-10}

// differs returns an error that names the first element of o that does not match want's.
// Only floats may differ. A negative tolerance stands for their type's default.
func (o output) differs(want output, tolerance float64) error {
	if bytes.Equal(o.data, want.data) {
		return nil
	}
	if o.isFloat() {
		if tolerance < 0 {
			tolerance = defaultTolerance[o.name]
		}
		if o.name == "double" {
			return o.blame(tuner.Compare(floats(o, double), floats(want, double), tolerance))
		}
		decode := single
		if o.name == "half" {
			decode = half
		}
		return o.blame(tuner.Compare(floats(o, decode), floats(want, decode), tolerance))
	}
	used := o.size
	if o.number != nil {
		used = o.width * int(o.number.Size())
	}
	for at := 0; at < len(o.data); at += o.size {
		if !bytes.Equal(o.data[at:at+used], want.data[at:at+used]) {
			return o.blame(fmt.Errorf("element %d is %s, want %s", at/o.size, o.element(at), want.element(at)))
		}
	}
	return nil
}

func (o output) blame(err error) error {
	if err != nil {
		err = fmt.Errorf("in %s, %w", o.Name, err)
	}
	return err
}

// element writes the element that starts at the given byte.
func (o output) element(at int) string {
	return strings.Join(slices.Collect(o.format(o.data[at:at+o.size])), ",")
}

func half(b []byte) float32   { return cl.Half(binary.NativeEndian.Uint16(b)).Float32() }
func single(b []byte) float32 { return math.Float32frombits(binary.NativeEndian.Uint32(b)) }
func double(b []byte) float64 { return math.Float64frombits(binary.NativeEndian.Uint64(b)) }

// floats returns the numbers in o, without the padding of its vectors.
func floats[T float32 | float64](o output, decode func([]byte) T) []T {
	numbers, size := make([]T, 0, o.count*o.width), int(o.number.Size())
	for element := range slices.Chunk(o.data, o.size) {
		for i := range o.width {
			numbers = append(numbers, decode(element[i*size:]))
		}
	}
	return numbers
}

// changed reports whether the kernel has left anything in o but what the command line put there.
func (o output) changed() bool {
	if o.argument.data == nil {
		return slices.ContainsFunc(o.data, func(b byte) bool { return b != 0 })
	}
	return !bytes.HasPrefix(o.argument.data, o.data)
}
