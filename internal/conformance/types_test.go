package conformance

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"testing"

	"github.com/opencl/opencl/cl"
)

// A clType is a scalar or vector type of OpenCL C, together with the Go type
// that stands for it. Data passes between types as bytes in the device's layout.
type clType struct {
	scalar
	width int

	value  func(data []byte) any
	upload func(q *cl.Queue, data []byte) (cl.Memory, reader, error)
}

// A reader fetches what a buffer or an image holds.
type reader func() ([]byte, error)

// A scalar is the type of each number in a clType.
type scalar struct {
	name   string
	size   int
	encode func(word string) ([]byte, error)
	decode func(data []byte) *big.Float // holds every long and double exactly; nil is NaN
}

var clTypes = map[string]clType{}

func init() {
	declare("char", parseInteger[int8], signed)
	declare("uchar", parseInteger[uint8], unsigned)
	declare("short", parseInteger[int16], signed)
	declare("ushort", parseInteger[uint16], unsigned)
	declare("int", parseInteger[int32], signed)
	declare("uint", parseInteger[uint32], unsigned)
	declare("long", parseInteger[int64], signed)
	declare("ulong", parseInteger[uint64], unsigned)
	declare("float", parseFloat[float32], floating)
	declare("double", parseFloat[float64], floating)
	declare("half", parseHalf, func(h cl.Half) *big.Float { return floating(h.Float32()) })
}

func declare[T cl.Number](name string, parse func(string) (T, error), exact func(T) *big.Float) {
	s := scalar{
		name: name,
		size: binary.Size(T(0)),
		encode: func(word string) ([]byte, error) {
			v, err := parse(word)
			return toBytes(v), err
		},
		decode: func(data []byte) *big.Float { return exact(fromBytes[T](data)[0]) },
	}
	clTypes[name] = typeOf[T](s, 1)
	clTypes[name+"2"] = typeOf[cl.Vec2[T]](s, 2)
	clTypes[name+"3"] = typeOf[cl.Vec3[T]](s, 3)
	clTypes[name+"4"] = typeOf[cl.Vec4[T]](s, 4)
	clTypes[name+"8"] = typeOf[cl.Vec8[T]](s, 8)
	clTypes[name+"16"] = typeOf[cl.Vec16[T]](s, 16)
}

// slack is the spare elements in each buffer. Some of the files launch more
// work-items than their buffers have room for, which corrupts a CPU driver's heap.
const slack = 64

func typeOf[T any](s scalar, width int) clType {
	return clType{
		scalar: s,
		width:  width,
		value:  func(data []byte) any { return fromBytes[T](data)[0] },
		upload: func(q *cl.Queue, data []byte) (cl.Memory, reader, error) {
			elements := append(fromBytes[T](data), make([]T, slack)...)
			buffer, err := cl.Upload(q, elements)
			return buffer, func() ([]byte, error) {
				err := buffer.Read(q, elements)
				return toBytes(elements), err
			}, err
		},
	}
}

// parseInteger wraps a number that is out of range, as the files expect: they
// write an int's -1 as 0xffffffff, and a uint's 0xffffffff as -1.
func parseInteger[T cl.Number](word string) (T, error) {
	if n, err := strconv.ParseInt(word, 0, 64); err == nil {
		return T(n), nil
	}
	n, err := strconv.ParseUint(word, 0, 64)
	return T(n), err
}

func parseFloat[T float32 | float64](word string) (T, error) {
	f, err := strconv.ParseFloat(word, 64)
	if err != nil {
		f, err = strconv.ParseFloat(word+"p0", 64) // C, unlike Go, takes hex with no exponent
	}
	return T(f), err
}

func parseHalf(word string) (cl.Half, error) {
	f, err := parseFloat[float64](word)
	return cl.NewHalf(f), err
}

func signed[T cl.Number](v T) *big.Float   { return new(big.Float).SetInt64(int64(v)) }
func unsigned[T cl.Number](v T) *big.Float { return new(big.Float).SetUint64(uint64(v)) }

func floating[T cl.Number](v T) *big.Float {
	if math.IsNaN(float64(v)) {
		return nil
	}
	return big.NewFloat(float64(v))
}

// The types are all of a fixed size, so encoding and decoding cannot fail.

func toBytes(v any) []byte {
	data, _ := binary.Append(nil, binary.NativeEndian, v)
	return data
}

func fromBytes[T any](data []byte) []T {
	elements := make([]T, len(data)/binary.Size(new(T)))
	_, _ = binary.Decode(data, binary.NativeEndian, elements)
	return elements
}

// offset returns where the i-th number starts. A vector of 3 takes the room of 4.
func (t clType) offset(i int) int {
	if t.width == 3 {
		i += i / 3
	}
	return i * t.size
}

// contents returns an argument's type and bytes. A short list of numbers is repeated.
func (a argument) contents() (clType, []byte, error) {
	t, ok := clTypes[a.typ]
	if !ok || len(a.numbers) == 0 {
		return t, nil, fmt.Errorf("cannot make a %s from %q", a.typ, a.numbers)
	}
	count := a.length * t.width
	data := make([]byte, t.offset(count))
	for i := range count {
		number, err := t.encode(a.numbers[i%len(a.numbers)])
		if err != nil {
			return t, nil, err
		}
		copy(data[t.offset(i):], number)
	}
	return t, data, nil
}

// verify compares what a kernel wrote with an arg_out line.
func (a argument) verify(got []byte) error {
	t, want, err := a.contents()
	if err != nil {
		return err
	}
	if len(got) < len(want) {
		return fmt.Errorf("argument %d has %d bytes, want %d", a.index, len(got), len(want))
	}
	tolerance, _ := strconv.ParseFloat(a.properties["tolerance"], 64)
	for i := range a.length * t.width {
		at := t.offset(i)
		if g, w := t.decode(got[at:at+t.size]), t.decode(want[at:at+t.size]); !near(g, w, tolerance) {
			return fmt.Errorf("argument %d, number %d: got %v, want %v (nil is NaN)", a.index, i, g, w)
		}
	}
	return nil
}

func near(a, b *big.Float, tolerance float64) bool {
	if a == nil || b == nil {
		return a == b
	}
	var d big.Float
	return a.Cmp(b) == 0 || d.Abs(d.Sub(a, b)).Cmp(big.NewFloat(tolerance)) <= 0
}

func TestVerify(t *testing.T) {
	for _, c := range []struct {
		line string
		got  any
		ok   bool
	}{
		{"0 buffer int3[2] repeat 7", []int32{7, 7, 7, 99, 7, 7, 7, 99}, true},
		{"0 buffer int3[2] repeat 7", []int32{7, 7, 7, 7, 7, 7, 8, 7}, false},
		{"0 buffer int[1] 0xffffffff", []int32{-1}, true},
		{"0 buffer ulong[1] 18446744073709551615", []uint64{math.MaxUint64 - 1}, false},
		{"0 buffer double[2] nan -inf", []float64{math.NaN(), math.Inf(-1)}, true},
		{"0 buffer double[1] 1 tolerance 9", []float64{math.NaN()}, false},
		{"0 buffer float[1] 1 tolerance 0.5", []float32{1.5}, true},
		{"0 buffer float[1] 1 tolerance 0.5", []float32{0.25}, false},
		{"0 buffer half[1] -2", []uint16{0xc000}, true},
	} {
		a, err := parseArgument(c.line)
		if err != nil {
			t.Fatal(err)
		}
		if err := a.verify(toBytes(c.got)); (err == nil) != c.ok {
			t.Errorf("%q against %v: got %v", c.line, c.got, err)
		}
	}
}
