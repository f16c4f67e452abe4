package algo

import (
	"reflect"

	"github.com/opencl/opencl/cl"
)

// An Option gives an expression a name to use, or changes how a call works. One
// that means nothing to a call is an error there. The zero Option does nothing.
type Option struct {
	kind optionKind
	operand
	device *device // of a test, in place of the queue's
}

// An operand is a buffer or a value, less its Go type.
type operand struct {
	name  string
	value any          // what a launch is given
	typ   reflect.Type // of the value, or of the buffer's elements
	n     int
	isNil bool
}

func buffer[T any](name string, b *cl.Buffer[T]) operand {
	return operand{name, b, reflect.TypeFor[T](), b.Len(), b == nil}
}

// An optionKind is one bit, so that a call can list the kinds that it takes.
type optionKind uint16

const (
	optIn optionKind = 1 << iota
	optOut
	optTable
	optVal
	optRand
	optSource
	optStruct
	optLen
	optDescending
	optPortable

	optBuffers    = optIn | optOut | optTable
	optArguments  = optBuffers | optVal | optRand // these are kernel arguments
	forOperator   = optTable | optVal | optSource | optStruct
	forExpression = forOperator | optIn | optRand
)

var optionNames = map[optionKind]string{
	optIn: "In", optOut: "Out", optTable: "Table", optVal: "Val", optRand: "Rand",
	optSource: "Source", optStruct: "Struct", optLen: "Len", optDescending: "Descending",
}

// In names a buffer that an expression reads, with one element for each index.
func In[T any](name string, b *cl.Buffer[T]) Option {
	return Option{kind: optIn, operand: buffer(name, b)}
}

// Out names a buffer that [For] writes and may read, with one element for each
// index. It may be the same memory as another In or Out, but not a part of it.
func Out[T any](name string, b *cl.Buffer[T]) Option {
	return Option{kind: optOut, operand: buffer(name, b)}
}

// Table names a buffer of any length that an expression or an operator reads.
// As in C, nothing checks the index.
func Table[T any](name string, b *cl.Buffer[T]) Option {
	return Option{kind: optTable, operand: buffer(name, b)}
}

// Val names a number, a vector or a struct. It keeps its type: an int is a long,
// and a float64 is a double, so write float32(0.5) for single precision.
func Val[T any](name string, value T) Option {
	o := operand{name: name, value: value, typ: reflect.TypeFor[T]()}
	if o.typ.Kind() == reflect.Interface {
		o.typ = reflect.TypeOf(value)
	}
	if o.isNil = o.typ == nil; !o.isNil {
		switch o.typ.Kind() {
		case reflect.Int:
			return Val(name, reflect.ValueOf(value).Int())
		case reflect.Uint:
			return Val(name, reflect.ValueOf(value).Uint())
		}
	}
	return Option{kind: optVal, operand: o}
}

// Rand gives each index its own random generator, to use as in
// random_normal(name). Each call takes a new stream from r. [Include] lists the functions.
func Rand(name string, r *Random) Option {
	return Option{kind: optRand, operand: operand{name: name, value: r, typ: reflect.TypeFor[cl.Vec4[uint32]](), isNil: r == nil}}
}

// Len sets the number of indices of [For] and [MapReduce], which is otherwise the
// length of their buffers. With it, a buffer may be longer.
func Len(n int) Option { return Option{kind: optLen, operand: operand{n: n}} }

// Source puts OpenCL C, such as helper functions, ahead of the expressions.
func Source(text string) Option { return Option{kind: optSource, operand: operand{name: text}} }

// Struct gives the struct T a name in expressions and in [Source].
func Struct[T any](name string) Option {
	return Option{kind: optStruct, operand: operand{name: name, typ: reflect.TypeFor[T]()}}
}

// Descending makes a sort put the greatest key first, and NaNs last. Equal keys
// still keep their order.
func Descending() Option { return Option{kind: optDescending} }

// Portable makes a call use the kernels that most GPUs get, in plain OpenCL C 1.2,
// where it has faster ones: on a CPU or an NVIDIA GPU. It is for tests and comparisons.
func Portable() Option { return Option{kind: optPortable} }

// An Op combines the values a and b into one. It is an expression in which T is
// their type, such as "a | b". It must be associative, and need not commute: a
// always comes from earlier elements than b.
type Op string

// The operators that are known to commute, which makes a reduction faster.
// Integers wrap around as in Go, Mul knows complex numbers, and a NaN wins in
// Minimum and Maximum.
const (
	Add     Op = "a + b"
	Mul     Op = "a * b"
	Minimum Op = "b < a || b != b ? b : a"
	Maximum Op = "b > a || b != b ? b : a"
)

func (op Op) commutes() bool { return op == Add || op == Mul || op == Minimum || op == Maximum }
