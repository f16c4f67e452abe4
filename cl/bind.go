package cl

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"strings"

	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/ctype"
)

// A passMode says how an argument gets from its Go value to the driver.
type passMode uint8

const (
	passMemory  passMode = iota // a pointer to a resource
	pass32                      // 4 bytes as they are
	pass64                      // 8 bytes as they are
	passBytes                   // any other number of them
	passInt                     // converted by value
	passUint                    // likewise
	passFloat64                 // likewise
	passNumber                  // likewise: a sized number that widens, or has the other sign
	passLocal
	passNull
)

// passing is what checking a Go type against a parameter has decided.
type passing struct {
	how      passMode
	kind     ParamKind    // of the argument
	from, to ctype.Scalar // of a number that is converted
	writes   bool
	size     int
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
	p, layout := &k.signature.Params[s.index], k.facts.Params[s.index].Layout
	pass, elem := classify(t)
	if p.Kind != ParamUnknown && p.Kind != pass.kind {
		return errWants(p, t)
	}
	var err error
	switch {
	case pass.kind == ParamValue:
		err = pass.matchValue(p, layout, t)
	case elem != nil:
		err = pass.matchElements(p, layout, t, elem)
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

// untypedNumbers are the types that Go gives to constants such as 1 and 0.5, and
// uint. Any scalar parameter takes them, if the value fits.
var untypedNumbers = map[reflect.Kind]passing{
	reflect.Int:     {how: passInt, from: ctype.Long},
	reflect.Uint:    {how: passUint, from: ctype.Ulong},
	reflect.Float64: {how: passFloat64, from: ctype.Double},
}

// matchValue decides how a number, vector or struct is passed.
func (pass *passing) matchValue(p *Param, layout *ctype.Layout, t reflect.Type) error {
	want, isBuiltin := builtin(p.Builtin)
	if untyped, ok := untypedNumbers[t.Kind()]; ok {
		switch {
		case isBuiltin && want.Count == 1:
			pass.how, pass.from, pass.to, pass.size = untyped.how, untyped.from, want.Scalar, want.Size
			return nil
		case p.Size > 0:
			return errWants(p, t)
		case untyped.how != passFloat64:
			return invalidf("the parameter's type is not known, so %v cannot be converted to it; pass a sized type such as int32", t)
		}
	}
	got, err := ctype.ElementOf(t)
	switch {
	case isBuiltin && want.Count == 1 && ctype.ScalarOf(t) != want.Scalar && ctype.ScalarOf(t).WidensTo(want.Scalar):
		pass.how, pass.from, pass.to, pass.size = passNumber, ctype.ScalarOf(t), want.Scalar, want.Size
		return nil
	case err != nil && isBuiltin, err == nil && p.Size > 0 && got.Size != p.Size:
		return errWants(p, t)
	case err != nil:
		return err
	case isBuiltin && got != want && !ctype.LayoutOf(t).OnlyBytesDiffer(want.Scalar):
		return errWants(p, t)
	}
	if err := agree(p, layout, t, t); err != nil {
		return err
	}
	pass.how, pass.size = passBytes, got.Size
	if t.Align() >= got.Size {
		switch got.Size {
		case 4:
			pass.how = pass32
		case 8:
			pass.how = pass64
		}
	}
	return nil
}

// matchElements checks the element type of a buffer, a pipe or local memory.
func (pass *passing) matchElements(p *Param, layout *ctype.Layout, t, elem reflect.Type) error {
	got, err := ctype.ElementOf(elem)
	if err != nil {
		return err
	}
	if pass.how == passLocal {
		pass.size = got.Size
	}
	fits := p.Size == 0 || got.Size == p.Size
	want, isBuiltin := builtin(p.Builtin)
	switch {
	case pass.kind == ParamPipe:
		fits = fits && (!isBuiltin || got == want)
	case elem.Kind() == reflect.Uint8:
		return nil
	case isBuiltin:
		// Numbers may be grouped into vectors on one side only, and into arrays on
		// either. As in C, a pointer ignores their sign.
		grouped := got.Count == want.Count || got.Count == 1 || want.Count == 1 && (layout.Elem == nil || got.Size%p.Size == 0 || p.Size%got.Size == 0)
		fits = got.Scalar.Unsigned() == want.Scalar.Unsigned() && (grouped || fits) || fits && ctype.LayoutOf(elem).OnlyBytesDiffer(want.Scalar)
	case got.Count == 1, layout != nil && layout.Innermost().Size == got.Size: // or into structs, and those into arrays
		fits = p.Size%got.Size == 0
	}
	if !fits {
		return errWants(p, t)
	}
	return agree(p, layout, t, elem)
}

// agree compares the inside of a struct with that of the Go type elem, which the
// argument's type t is or holds.
func agree(p *Param, layout *ctype.Layout, t, elem reflect.Type) error {
	if layout == nil || p.Builtin != "" {
		return nil
	}
	err := ctype.Agree(ctype.LayoutOf(elem), layout)
	if err == nil {
		return nil
	}
	advice := "pass its bytes as an array"
	if t != elem {
		advice = "use bytes, as cl.View[byte] gives"
	}
	return invalidf("%s is not laid out as %s: %w; if that is meant, %s", ctype.GoName(elem), p.Type, err, advice)
}

var refusesNull = []clerrors.Code{clerrors.InvalidArgValue, clerrors.InvalidArgSize, clerrors.InvalidMemObject, clerrors.InvalidSampler}

// probe stands in for a missing signature where it matters most: a number taken
// for a buffer, or the reverse, crashes drivers. Only pointers accept null.
func (k *kernel) probe(s *slot, pass passing, t reflect.Type) error {
	if pass.size != handleSize || pass.kind == ParamLocal {
		return nil
	}
	err := k.ctx.drv.SetKernelArg(k.handle, s.index, handleSize, nil)
	var code clerrors.Code
	if errors.As(err, &code); err != nil && !slices.Contains(refusesNull, code) {
		return err
	}
	switch pointer := err == nil; {
	case pointer && pass.kind == ParamValue:
		return invalidf("wants a buffer or local memory, and got %s", ctype.GoName(t))
	case !pointer && pass.kind == ParamBuffer:
		return invalidf("is not a pointer, and got %s", ctype.GoName(t))
	}
	return nil
}

// checkStorage checks what differs between objects of one Go type.
func checkStorage(p *Param, r *resource) error {
	if want := cmp.Or(p.Builtin, p.Type); r.image != nil && strings.HasPrefix(want, "image") && strings.HasSuffix(want, "_t") && want != r.image.kind.name {
		return invalidf("wants an %s, and got an %s", want, r.image.kind.name)
	}
	// A CPU device faults on a vector that is not aligned to its size.
	// A struct may hold one as large as the power of two that divides its own.
	align := min(p.Size&-p.Size, largestVector)
	if e, ok := builtin(p.Builtin); ok {
		align = e.Size
	}
	if align > 0 && r.span.Memory.Address != 0 && (r.span.Memory.Address+uintptr(r.span.Offset))%uintptr(align) != 0 {
		return invalidf("wants memory that is aligned to %d bytes, and the wrapped slice is not", align)
	}
	return nil
}

func errWants(p *Param, got reflect.Type) error {
	elem := "T"
	if b, ok := ctype.ParseBuiltin(p.Builtin); ok {
		elem = b.GoName()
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
	return invalidf("wants %s, and got %s", want, ctype.GoName(got))
}
