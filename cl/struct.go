package cl

import (
	"fmt"
	"reflect"
	"strings"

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

// declareStructs returns the declarations of structs, and their layouts by name.
func declareStructs(structs []ctype.Named) (string, map[string]*ctype.Layout, error) {
	for _, s := range structs {
		if s.Type.Kind() != reflect.Struct {
			return "", nil, invalidf("declaring %s: %s is not a struct", s.Name, ctype.GoName(s.Type))
		}
	}
	text, err := ctype.Declare(structs...)
	if err != nil {
		return "", nil, err
	}
	layouts := map[string]*ctype.Layout{}
	for _, s := range structs {
		layouts[s.Name] = ctype.LayoutOf(s.Type)
	}
	return text, layouts, nil
}

// CheckStruct checks that T is laid out as the type called name in p's source,
// such as "Particle", "struct point" or "real". Each device's compiler gives the
// answer, which takes a second build unless the [Cache] has it.
//
// It is stricter than the check that every launch makes. A field is compared with
// the member of the same name, whatever the case and the underscores, or with the
// one in a tag such as `cl:"mass"`: offset, size and number type. Blank fields are
// padding. The error names the first field that differs, and the padding that it
// needs.
func CheckStruct[T any](p *Program, name string) error {
	_, err := using(p, func() (struct{}, error) {
		t := reflect.TypeFor[T]()
		if err := p.checkType(t, name); err != nil {
			return struct{}{}, fmt.Errorf("checking %s against %s: %w", ctype.GoName(t), name, err)
		}
		return struct{}{}, nil
	})
	return err
}

func (p *Program) checkType(t reflect.Type, name string) error {
	if _, err := ctype.ElementOf(t); err != nil {
		return err
	}
	if p.built.Text == "" {
		return invalidf("the program was not made from source")
	}
	for i, d := range p.devices {
		layout, err := p.built.Layout(i, name)
		if err != nil {
			return err
		}
		if layout == nil {
			hint := ""
			if !strings.Contains(name, " ") {
				hint = fmt.Sprintf(`; without a typedef it is called "struct %s"`, name)
			}
			return invalidf("the source defines no such type%s: %w", hint, ErrBuildFailure)
		}
		if err := ctype.Check(t, layout); err != nil {
			return invalidf("on %s, %w", d.Name(), err)
		}
	}
	return nil
}
