package cl

import (
	"cmp"
	"errors"
	"strings"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

// A Signature is a kernel's name and parameters.
type Signature struct {
	Name   string  `json:"name"`
	Params []Param `json:"params"`
}

// A Param is one parameter of a kernel. Where the driver does not say, as for
// most programs from binaries, it is the zero value.
type Param struct {
	Name string    `json:"name,omitzero"`
	Kind ParamKind `json:"kind"`
	// Type is the name in the source, less any pointer: "float4", "struct point", "image2d_t".
	Type string `json:"type,omitzero"`
	// Builtin is the scalar or vector type that Type stands for, through any
	// typedef. It is empty for other types, and when unknown.
	Builtin string `json:"builtin,omitzero"`
	// Size is the size of Type in bytes, or 0 when unknown.
	Size int `json:"size,omitzero"`
	// ReadOnly is set for a pointer to const or constant memory, and for a
	// read_only image or pipe.
	ReadOnly bool `json:"read_only,omitzero"`
	// Constant is set for a pointer to constant memory.
	Constant bool `json:"constant,omitzero"`
}

// A ParamKind says what sort of argument a parameter takes.
type ParamKind uint8

// The kinds of parameter.
const (
	ParamUnknown ParamKind = iota
	ParamValue             // a number, a vector or a struct
	ParamBuffer            // a global or constant pointer: a [Buffer], [SVM] or [Null]
	ParamLocal             // a local pointer: a [Local]
	ParamImage
	ParamSampler
	ParamPipe
)

var paramKindNames = [...]string{"unknown", "value", "buffer", "local", "image", "sampler", "pipe"}

func (k ParamKind) String() string { return paramKindNames[int(k)%len(paramKindNames)] }

// MarshalText returns the kind's name.
func (k ParamKind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// String returns the signature much as the source declares it.
func (s Signature) String() string {
	params := make([]string, len(s.Params))
	for i, p := range s.Params {
		params[i] = p.String()
	}
	return s.Name + "(" + strings.Join(params, ", ") + ")"
}

// String returns the parameter much as the source declares it.
func (p Param) String() string { return strings.TrimSpace(p.declaredType() + " " + p.Name) }

func (p Param) declaredType() string {
	name := cmp.Or(p.Type, "?")
	switch {
	case p.Constant:
		return "constant " + name + "*"
	case p.Kind == ParamBuffer && p.ReadOnly:
		return "global const " + name + "*"
	case p.Kind == ParamBuffer:
		return "global " + name + "*"
	case p.Kind == ParamLocal:
		return "local " + name + "*"
	case p.Kind == ParamPipe:
		name = "pipe " + name
	}
	if p.ReadOnly {
		return "read_only " + name
	}
	return name
}

// readSignature asks the driver about a kernel. Drivers report a typedef by its
// own name, so Builtin and Size are set only for types that are spelled out.
func readSignature(drv api.Driver, kernel api.Kernel, name string) (Signature, error) {
	n, err := api.Info[uint32](func(out []byte) (int, error) { return drv.GetKernelInfo(kernel, api.KernelNumArgs, out) })
	if err != nil {
		return Signature{}, err
	}
	s := Signature{name, make([]Param, n)}
	for i := range n {
		p, err := readParam(drv, kernel, i)
		if errors.Is(err, clerrors.KernelArgInfoNotAvailable) || errors.Is(err, errors.ErrUnsupported) {
			break
		}
		if err != nil {
			return Signature{}, err
		}
		s.Params[i] = p
	}
	return s, nil
}

func readParam(drv api.Driver, kernel api.Kernel, index uint32) (p Param, err error) {
	query := func(name api.KernelArgInfo) func([]byte) (int, error) {
		return func(out []byte) (int, error) { return drv.GetKernelArgInfo(kernel, index, name, out) }
	}
	space, err := api.Info[api.KernelArgAddressQualifier](query(api.KernelArgAddressQualifierInfo))
	if err != nil {
		return p, err
	}
	access, err1 := api.Info[api.KernelArgAccessQualifier](query(api.KernelArgAccessQualifierInfo))
	qualifiers, err2 := api.Info[api.KernelArgTypeQualifier](query(api.KernelArgTypeQualifierInfo))
	typeName, err3 := api.InfoString(query(api.KernelArgTypeName))
	name, err4 := api.InfoString(query(api.KernelArgName))
	if err := cmp.Or(err1, err2, err3, err4); err != nil {
		return p, err
	}

	p = Param{Name: name, Type: plainTypeName(typeName), ReadOnly: access == api.KernelArgAccessReadOnly}
	pointer := strings.HasSuffix(typeName, "*")
	switch {
	case qualifiers&api.KernelArgTypePipe != 0:
		p.Kind = ParamPipe
	case access != api.KernelArgAccessNone && !pointer && p.Type != "sampler_t":
		p.Kind = ParamImage
	case space == api.KernelArgAddressLocal:
		p.Kind = ParamLocal
	case p.Type == "sampler_t":
		p.Kind, p.ReadOnly = ParamSampler, false
	case space == api.KernelArgAddressPrivate:
		p.Kind = ParamValue
	default:
		p.Kind, p.Constant = ParamBuffer, space == api.KernelArgAddressConstant
		p.ReadOnly = p.Constant || qualifiers&api.KernelArgTypeConst != 0
	}
	if e, ok := builtin(p.Type); ok {
		p.Builtin, p.Size = p.Type, e.Size
	}
	return p, nil
}

// Drivers differ in how they spell the same type.
var typeSpellings = strings.NewReplacer(
	"unsigned char", "uchar", "unsigned short", "ushort", "unsigned int", "uint", "unsigned long", "ulong", "signed char", "char",
	" __attribute__((ext_vector_type(", "", ")))", "",
)

func plainTypeName(reported string) string {
	return typeSpellings.Replace(strings.TrimSpace(strings.TrimSuffix(reported, "*")))
}
