package cl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/opencl/opencl/internal/compile"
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
	// Type is the name in the source, less any pointer: "float4", "struct point",
	// "image2d_t", or "float[4]" for a pointer to an array.
	Type string `json:"type,omitzero"`
	// Builtin is the scalar or vector type that Type stands for, or that it is an
	// array or an atomic of, through any typedef. For a typedef of an image it is
	// the image's type. It is empty for other types, and when unknown.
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
	ParamUnknown = ParamKind(compile.Unknown)
	ParamValue   = ParamKind(compile.Value)  // a number, a vector or a struct
	ParamBuffer  = ParamKind(compile.Buffer) // a global or constant pointer: a [Buffer], [SVM] or [Null]
	ParamLocal   = ParamKind(compile.Local)  // a local pointer: a [Local]
	ParamImage   = ParamKind(compile.Image)
	ParamSampler = ParamKind(compile.Sampler)
	ParamPipe    = ParamKind(compile.Pipe)
)

var paramKindNames = [...]string{"unknown", "value", "buffer", "local", "image", "sampler", "pipe"}

func (k ParamKind) String() string { return paramKindNames[int(k)%len(paramKindNames)] }

// MarshalText returns the kind's name.
func (k ParamKind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads the result of MarshalText.
func (k *ParamKind) UnmarshalText(text []byte) error {
	i := slices.Index(paramKindNames[:], string(text))
	if i < 0 {
		return invalidf("%.40q is not a kind of parameter; the kinds are %s", text, strings.Join(paramKindNames[:], ", "))
	}
	*k = ParamKind(i)
	return nil
}

// String returns the signature much as the source declares it.
func (s Signature) String() string {
	params := make([]string, len(s.Params))
	for i, p := range s.Params {
		params[i] = p.String()
	}
	return s.Name + "(" + strings.Join(params, ", ") + ")"
}

// String returns the parameter much as the source declares it.
func (p Param) String() string {
	typ, bounds, isArray := strings.Cut(cmp.Or(p.Type, "?"), "[")
	pointer := typ + "* " + p.Name
	if isArray {
		pointer = typ + " (*" + p.Name + ")[" + bounds
	}
	text := typ + " " + p.Name
	switch {
	case p.Constant:
		text = "constant " + pointer
	case p.Kind == ParamBuffer && p.ReadOnly:
		text = "global const " + pointer
	case p.Kind == ParamBuffer:
		text = "global " + pointer
	case p.Kind == ParamLocal:
		text = "local " + pointer
	case p.Kind == ParamPipe && p.ReadOnly:
		text = "read_only pipe " + text
	case p.Kind == ParamPipe:
		text = "pipe " + text
	case p.ReadOnly:
		text = "read_only " + text
	}
	return strings.TrimSpace(text)
}

func signatureOf(k *compile.Kernel) Signature {
	s := Signature{k.Name, make([]Param, len(k.Params))}
	for i, p := range k.Params {
		s.Params[i] = Param{Name: p.Name, Kind: ParamKind(p.Kind), Type: p.Type, Builtin: p.Image, ReadOnly: p.ReadOnly, Constant: p.Constant}
		if p.Layout != nil {
			s.Params[i].Builtin, s.Params[i].Size = p.Layout.Innermost().Builtin.String(), p.Layout.Size
		}
	}
	return s
}
