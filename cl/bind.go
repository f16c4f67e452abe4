package cl

import (
	"errors"
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"strings"

	clerrors "github.com/opencl/opencl/errors"
)

// A passMode says how an argument gets from its Go value to the driver.
type passMode uint8

const (
	passMemory    passMode = iota // a pointer to a resource
	pass32                        // 4 bytes as they are
	pass64                        // 8 bytes as they are
	passBytes                     // any other number of them
	passInt                       // converted by value
	passUint                      // likewise
	passFloat64                   // likewise
	passOtherSign                 // likewise: an int32 for a uint, say
	passLocal
	passNull
)

// passing is what checking a Go type against a parameter has decided.
type passing struct {
	how    passMode
	kind   ParamKind // of the argument
	to     scalar    // what a number is converted to
	writes bool
	size   int
}

// typedArgument is implemented by the argument types of this package. It gives
// their kind and, if they have one, their element type.
type typedArgument interface {
	argument() (ParamKind, reflect.Type)
}

const (
	handleSize    = bits.UintSize / 8
	largestVector = 128 // bytes, in a long16
)

// bind checks that a Go type may be passed for the slot's parameter. It runs
// when the type differs from the last launch's.
func (k *kernel) bind(s *slot, t reflect.Type) error {
	s.typ = 0
	s.forget()
	if t == nil {
		return invalidf("got nil; to pass a null pointer, use cl.Null{}")
	}
	p := &k.signature.Params[s.index]
	pass, elem := classify(t)
	if p.Kind != ParamUnknown && p.Kind != pass.kind {
		return errWants(p, t)
	}
	var err error
	switch {
	case pass.kind == ParamValue:
		err = pass.matchValue(p, t)
	case elem != nil:
		err = pass.matchElements(p, t, elem)
	}
	if err == nil && p.Kind == ParamUnknown {
		err = k.probe(s, pass, t)
	}
	if err != nil {
		return err
	}
	pass.writes = pass.kind == ParamPipe || pass.kind != ParamSampler && !p.ReadOnly
	s.passing, s.bytes = pass, nil
	if pass.how == passBytes {
		s.bytes = make([]byte, pass.size)
	}
	return nil
}

func classify(t reflect.Type) (pass passing, elem reflect.Type) {
	if t == reflect.TypeFor[Null]() {
		return passing{how: passNull, kind: ParamBuffer, size: handleSize}, nil
	}
	// A type that embeds one of ours has its methods too, but not its layout.
	ours := t.Kind() == reflect.Int || t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct &&
		t.Elem().NumField() > 0 && t.Elem().Field(0).Type == reflect.TypeFor[resource]()
	if typed, ok := reflect.Zero(t).Interface().(typedArgument); ok && ours {
		pass = passing{how: passMemory, size: handleSize}
		if pass.kind, elem = typed.argument(); pass.kind == ParamLocal {
			pass.how = passLocal
		}
		return pass, elem
	}
	return passing{kind: ParamValue}, nil
}

// matchValue decides how a number, vector or struct is passed.
func (pass *passing) matchValue(p *Param, t reflect.Type) error {
	want, isBuiltin := builtin(p.Builtin)
	if how, ok := map[reflect.Kind]passMode{reflect.Int: passInt, reflect.Uint: passUint, reflect.Float64: passFloat64}[t.Kind()]; ok {
		switch {
		case isBuiltin && want.count == 1:
			pass.how, pass.to, pass.size = how, want.scalar, want.size
			return nil
		case p.Size > 0:
			return errWants(p, t)
		case how != passFloat64:
			return invalidf("the parameter's type is not known, so %v cannot be converted to it; pass a sized type such as int32", t)
		}
	}
	got, err := elementOf(t)
	switch {
	case isBuiltin && want.count == 1 && scalarOf(t) != want.scalar && scalarOf(t).unsigned() == want.scalar.unsigned():
		pass.how, pass.to, pass.size = passOtherSign, want.scalar, want.size
		return nil
	case err != nil && isBuiltin, isBuiltin && got != want, err == nil && p.Size > 0 && got.size != p.Size:
		return errWants(p, t)
	case err != nil:
		return err
	}
	pass.how, pass.size = passBytes, got.size
	if t.Align() >= got.size {
		switch got.size {
		case 4:
			pass.how = pass32
		case 8:
			pass.how = pass64
		}
	}
	return nil
}

// matchElements checks the element type of a buffer, a pipe or local memory.
func (pass *passing) matchElements(p *Param, t, elem reflect.Type) error {
	got, err := elementOf(elem)
	if err != nil {
		return err
	}
	if pass.how == passLocal {
		pass.size = got.size
	}
	fits := p.Size == 0 || got.size == p.Size
	want, isBuiltin := builtin(p.Builtin)
	switch {
	case pass.kind == ParamPipe:
		fits = fits && (!isBuiltin || got == want)
	case elem.Kind() == reflect.Uint8:
		fits = true
	case isBuiltin:
		// Numbers may be grouped into vectors on one side only. As in C, a pointer ignores their sign.
		fits = got.scalar.unsigned() == want.scalar.unsigned() && (got.count == want.count || got.count == 1 || want.count == 1)
	case got.count == 1: // or into structs
		fits = p.Size%got.size == 0
	}
	if !fits {
		return errWants(p, t)
	}
	return nil
}

var refusesNull = []clerrors.Code{clerrors.InvalidArgValue, clerrors.InvalidArgSize, clerrors.InvalidMemObject, clerrors.InvalidSampler}

// probe stands in for a missing signature where it matters most: a number taken
// for a buffer, or the reverse, crashes drivers. Only pointers accept null.
func (k *kernel) probe(s *slot, pass passing, t reflect.Type) error {
	if pass.size != handleSize || pass.kind == ParamLocal {
		return nil
	}
	err := k.setArg(s, handleSize, nil)
	var code clerrors.Code
	if errors.As(err, &code); err != nil && !slices.Contains(refusesNull, code) {
		return err
	}
	switch pointer := err == nil; {
	case pointer && pass.kind == ParamValue:
		return invalidf("wants a buffer or local memory, and got %s", typeName(t))
	case !pointer && pass.kind == ParamBuffer:
		return invalidf("is not a pointer, and got %s", typeName(t))
	}
	return nil
}

// checkStorage checks what differs between objects of one Go type.
func checkStorage(p *Param, s *storage) error {
	if s.image != nil && strings.HasPrefix(p.Type, "image") && strings.HasSuffix(p.Type, "_t") && p.Type != s.image.kind.name {
		return invalidf("wants an %s, and got an %s", p.Type, s.image.kind.name)
	}
	// A CPU device faults on a vector that is not aligned to its size.
	// A struct may hold one as large as the power of two that divides its own.
	if align := min(p.Size&-p.Size, largestVector); align > 0 && s.address%uintptr(align) != 0 {
		return invalidf("wants memory that is aligned to %d bytes, and the wrapped slice is not", align)
	}
	return nil
}

func errWants(p *Param, got reflect.Type) error {
	elem := "T"
	if e, ok := builtin(p.Builtin); ok {
		elem = scalars[e.scalar].goName
		if width := p.Builtin[len(scalars[e.scalar].name):]; width != "" {
			elem = fmt.Sprintf("cl.Vec%s[%s]", width, elem)
		}
	}
	want := map[ParamKind]string{
		ParamValue: elem, ParamBuffer: "*cl.Buffer[" + elem + "]", ParamLocal: "cl.Local[" + elem + "]",
		ParamImage: "*cl.Image", ParamSampler: "*cl.Sampler", ParamPipe: "*cl.Pipe[" + elem + "]",
	}[p.Kind]
	switch {
	case elem == "T" && p.Size > 0:
		want += fmt.Sprintf(" where T has %d bytes", p.Size)
	case want == "T":
		want = "a value"
	}
	return invalidf("wants %s, and got %s", want, typeName(got))
}

// typeName shortens the import path that reflect puts in type arguments.
func typeName(t reflect.Type) string {
	return strings.ReplaceAll(t.String(), reflect.TypeFor[Null]().PkgPath(), "cl")
}
