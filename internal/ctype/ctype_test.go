package ctype_test

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"unsafe"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/internal/ctype"
)

func TestNames(t *testing.T) {
	type celsius float32
	for want, value := range map[string]any{
		"uchar": uint8(0), "ushort": uint16(0), "half": cl.Half(0), "float": celsius(0), "double2": complex128(0),
		"float3": cl.Vec3[float32]{}, "half16": cl.Vec16[cl.Half]{}, "": [4]float32{},
	} {
		typ := reflect.TypeOf(value)
		b, ok := ctype.BuiltinOf(typ)
		parsed, _ := ctype.ParseBuiltin(want)
		if b.String() != want || ok != (want != "") || parsed != b || ok && b.Element().Size != int(typ.Size()) {
			t.Errorf("%v is %v, and %q is %v", typ, b, want, parsed)
		}
	}
	for _, name := range []string{"float1", "float5", "float04", "bool", "4"} {
		if b, ok := ctype.ParseBuiltin(name); ok {
			t.Errorf("%q was read as %v", name, b)
		}
	}
}

// A type widens to another exactly if its extremes, and their neighbours, come back unchanged.
func TestWideningLosesNothing(t *testing.T) {
	for from := ctype.Char; from <= ctype.Double; from++ {
		largest := uint64(math.MaxUint64) >> (64 - 8*from.Size())
		if from.IsSigned() {
			largest >>= 1
		}
		word := largest
		if from.IsFloat() {
			word = math.Float64bits(map[ctype.Scalar]float64{ctype.Half: 1 + 0x1p-10, ctype.Float: 1 + 0x1p-23, ctype.Double: 1 + 0x1p-52}[from])
		}
		for to := ctype.Char; to <= ctype.Double; to++ {
			var wide, back uint64
			kept := to.Store(unsafe.Pointer(&wide), from, word) &&
				from.Store(unsafe.Pointer(&back), to, to.Load(unsafe.Pointer(&wide))) && from.Load(unsafe.Pointer(&back)) == word
			if from.Unsigned() != to.Unsigned() && kept != from.WidensTo(to) {
				t.Errorf("%v to %v: the value is kept: %v, WidensTo: %v", from, to, kept, !kept)
			}
		}
	}
}

func TestDeclare(t *testing.T) {
	type point struct{ X, Y float64 }
	got, err := ctype.Declare(ctype.Named{Type: reflect.TypeFor[point](), Name: "P"}, ctype.Named{Type: reflect.TypeFor[[3]point](), Name: "Triangle"})
	for _, want := range []string{"cl_khr_fp64", "typedef struct P { double X; double Y; } P;", "typedef P Triangle[3];"} {
		if err != nil || !strings.Contains(got, want) {
			t.Errorf("no %q in %q, %v", want, got, err)
		}
	}
	_, err = ctype.Declare(ctype.Named{Type: reflect.TypeFor[struct{ On bool }](), Name: "S"})
	if !errors.Is(err, cl.ErrInvalid) || !strings.Contains(err.Error(), "use uint8") {
		t.Errorf("a bool field gave %v", err)
	}
}
