package main

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/internal/ctype"
)

// A layout converts between text and the bytes of a parameter's elements.
type layout struct {
	size   int           // of an element
	number reflect.Type  // nil for a struct
	name   string        // of the number in OpenCL C
	width  int           // numbers in an element, not counting a 3-vector's padding
	vector ctype.Builtin // that the element is, or is an array of
}

// layoutOf takes a type of unknown size, such as void, for bytes.
func layoutOf(p cl.Param) layout {
	if p.Size == 0 {
		p.Builtin, p.Size = "uchar", 1
	}
	b, _ := ctype.ParseBuiltin(p.Builtin)
	l := layout{size: p.Size, number: b.Scalar.GoType(), name: b.Scalar.String(), width: 1, vector: b}
	if b.Scalar != 0 {
		l.width = p.Size / b.Element().Size * b.Width // it may be an array
	}
	if b.Scalar == ctype.Half {
		l.number = reflect.TypeFor[cl.Half]()
	}
	return l
}

// parse reads whole elements from numbers with commas between them.
func (l layout) parse(text string) (data []byte, err error) {
	if l.number == nil {
		return nil, errors.New("a struct has no written form; use @file, or zeros:N for a buffer")
	}
	numbers := strings.Split(text, ",")
	if len(numbers)%l.width != 0 {
		return nil, fmt.Errorf("each element takes %d numbers, but got %d", l.width, len(numbers))
	}
	for vector := range slices.Chunk(numbers, l.vector.Width) {
		end := len(data) + l.vector.Element().Size
		for _, number := range vector {
			v, err := l.parseNumber(strings.TrimSpace(number))
			if errors.Is(err, strconv.ErrRange) {
				return nil, fmt.Errorf("%.40s does not fit in %s", number, l.name)
			}
			if err != nil {
				return nil, fmt.Errorf("%.40q is not a number of type %s", number, l.name)
			}
			if data, err = binary.Append(data, binary.NativeEndian, reflect.ValueOf(v).Convert(l.number).Interface()); err != nil {
				return nil, err
			}
		}
		data = append(data, make([]byte, end-len(data))...)
	}
	return data, nil
}

func (l layout) parseNumber(text string) (any, error) {
	zero := reflect.Zero(l.number)
	text, base := withoutCSyntax(text, zero.CanFloat() || l.name == "half")
	switch {
	case l.name == "half":
		f, err := strconv.ParseFloat(text, 64)
		half := cl.NewHalf(f)
		if math.IsInf(float64(half.Float32()), 0) && !math.IsInf(f, 0) {
			err = strconv.ErrRange
		}
		return half, err
	case zero.CanFloat():
		return strconv.ParseFloat(text, l.number.Bits())
	case zero.CanInt():
		return strconv.ParseInt(text, base, l.number.Bits())
	}
	if n, _ := strconv.ParseInt(text, base, 64); n < 0 {
		return nil, strconv.ErrRange
	}
	return strconv.ParseUint(text, base, l.number.Bits())
}

var (
	integerSuffix = regexp.MustCompile(`([\da-f])(?:ul{0,2}|l{1,2}u?)$`)
	floatSuffix   = regexp.MustCompile(`([\d.])[fh]$`)
)

// withoutCSyntax turns a literal that was copied from a kernel, such as 1.5f or
// 0xffu, into one that strconv reads in the returned base.
func withoutCSyntax(text string, isFloat bool) (_ string, base int) {
	text = strings.ToLower(text)
	if !strings.HasPrefix(text, "+-") {
		text = strings.TrimPrefix(text, "+")
	}
	base = 10 // a leading zero does not mean octal
	if strings.Contains(text, "0x") {
		base = 0
	}
	switch {
	case !isFloat:
		return integerSuffix.ReplaceAllString(text, "$1"), base
	case base == 0 && !strings.Contains(text, "p"):
		return text + "p0", base
	}
	return floatSuffix.ReplaceAllString(text, "$1"), base
}

// format yields each number in data; or each struct, in hexadecimal.
func (l layout) format(data []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		if l.number == nil {
			for element := range slices.Chunk(data, l.size) {
				if !yield(hex.EncodeToString(element)) {
					return
				}
			}
			return
		}
		size, number := int(l.number.Size()), reflect.New(l.number)
		for at := 0; at < len(data); at += size {
			_, err := binary.Decode(data[at:], binary.NativeEndian, number.Interface())
			if padding := at%l.vector.Element().Size >= l.vector.Width*size; err != nil || !padding && !yield(formatNumber(number.Elem())) {
				return
			}
		}
	}
}

// formatNumber writes the fewest digits that read back as v, with an exponent
// only where they would be lost among zeros.
func formatNumber(v reflect.Value) string {
	if v.CanFloat() && math.Abs(v.Float()) >= 1e-4 && math.Abs(v.Float()) < 1e15 {
		return strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits())
	}
	return fmt.Sprint(v.Interface())
}
