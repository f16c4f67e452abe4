package cl

import (
	"reflect"

	"github.com/opencl/opencl/internal/ctype"
)

// DeclareStruct declares the Go struct T to the source, as both "name" and
// "struct name", so that it is written only once. The build fails if the device
// would lay the fields out differently, and the error gives the padding to add.
//
// A member has its field's name, or the one in a tag such as `cl:"mass"`. Blank
// fields are padding. [Vec4] and its kin become vectors, complex numbers float2
// and double2, and arrays stay arrays. A field that is a struct has that struct's
// name, if an earlier DeclareStruct gave it one.
func DeclareStruct[T any](name string) BuildOption {
	return sourceOption("DeclareStruct", func(c *buildConfig) {
		c.structs = append(c.structs, ctype.Named{Type: reflect.TypeFor[T](), Name: name})
	})
}

// declareStructs returns the declarations of structs, and their sizes by name.
func declareStructs(structs []ctype.Named) (string, map[string]int, error) {
	sizes := map[string]int{}
	for _, s := range structs {
		if s.Type.Kind() != reflect.Struct {
			return "", nil, invalidf("declaring %s: %s is not a struct", s.Name, ctype.GoName(s.Type))
		}
		sizes[s.Name] = int(s.Type.Size())
	}
	text, err := ctype.Declare(structs...)
	return text, sizes, err
}
