package algo

import (
	"embed"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/opencl/opencl/cl"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/ctype"
)

//go:embed kernels
var kernelFiles embed.FS

// userCode is the start of a program: its types, and the user's texts as
// functions. The template comes after it, so that none of its names get in the
// user's way. Each text is a fragment of its own, which the compiler's log names.
type userCode struct {
	fragments []string
	labels    map[int]string // what the user's fragments are, by index
	bridge    string         // the macros through which the template reaches them

	options []Option
	types   []ctype.Named
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	hasReturn  = regexp.MustCompile(`\breturn\b`)
	notCode    = regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"`)
	macroName  = regexp.MustCompile(`(?m)^\s*#\s*define\s+(\w+)`)
)

func writeUserCode(r *recipe, options []Option) (*userCode, error) {
	u := &userCode{fragments: []string{""}, labels: map[int]string{}, options: options}
	if err := errors.Join(u.checkNames(r), u.declareTypes(r)); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(options, func(o Option) bool { return o.kind == optRand }) {
		u.write("#include <algo/random.h>")
	}
	var fields strings.Builder
	for i, o := range options {
		if o.kind == optSource {
			u.quote("source", o.name)
		} else if o.kind&optArguments != 0 {
			fmt.Fprintf(&fields, " F(%s, %s)", u.parameterType(o, r.variant), fieldName(i, o))
		}
	}
	u.bridge = "#define USER_FIELDS(F)" + fields.String() + "\n"
	if r.result != "" {
		if err := u.writeExpression(r); err != nil {
			return nil, err
		}
	}
	if r.variant&combines != 0 {
		if err := u.writeOperator(r); err != nil {
			return nil, err
		}
	}
	for i := range u.fragments {
		for _, m := range macroName.FindAllStringSubmatch(u.fragments[i], -1) {
			if u.labels[i] != "" {
				u.bridge += "#undef " + m[1] + "\n"
			}
		}
	}
	return u, nil
}

func (u *userCode) write(format string, args ...any) {
	u.fragments[len(u.fragments)-1] += fmt.Sprintf(format, args...) + "\n"
}

func (u *userCode) quote(label, text string) {
	u.labels[len(u.fragments)] = label
	u.fragments = append(u.fragments, text, "\n")
}

// fieldName is an option's name as a kernel parameter, which errors of a launch show.
func fieldName(i int, o Option) string { return fmt.Sprintf("%s_%d", o.name, i) }

func (u *userCode) checkNames(r *recipe) error {
	taken := map[string]string{"i": "the index"}
	switch {
	case r.result == "":
		taken = map[string]string{"a": "the first operand", "b": "the second operand"}
	case r.item != nil:
		taken["x"] = "the element"
	}
	for _, o := range u.options {
		switch {
		case o.kind&(optArguments|optStruct) == 0:
			continue
		case !identifier.MatchString(o.name):
			return clerrors.Invalidf("the name %q is not a C identifier", o.name)
		case taken[o.name] != "":
			return clerrors.Invalidf("the name %q is taken by %s", o.name, taken[o.name])
		}
		taken[o.name] = "an earlier " + optionNames[o.kind]
	}
	return nil
}

// typeName returns t's name in C. Only declareTypes may ask for a new one.
func (u *userCode) typeName(t reflect.Type) string {
	i := slices.IndexFunc(u.types, func(n ctype.Named) bool { return n.Type == t })
	if i < 0 {
		i, u.types = len(u.types), append(u.types, ctype.Named{Type: t, Name: fmt.Sprint("algo_type", len(u.types))})
	}
	if b, ok := ctype.BuiltinOf(t); ok {
		return b.String()
	}
	return u.types[i].Name
}

func (u *userCode) declareTypes(r *recipe) error {
	for _, o := range u.options {
		if o.kind == optStruct {
			u.types = append(u.types, ctype.Named{Type: o.typ, Name: o.name})
		}
	}
	for _, o := range u.options {
		if o.kind == optVal && isArray(o.typ) {
			return clerrors.Invalidf("%s is an array, which C cannot pass; put it in a struct", o.name)
		} else if o.kind&optArguments != 0 {
			u.typeName(o.typ)
		}
	}
	typedefs := fmt.Sprintf("typedef %s index_t;\n", u.typeName(r.variant.index()))
	switch {
	case r.value == nil:
	case isArray(r.value):
		return clerrors.Invalidf("%s is an array, which C cannot return; use a struct or a vector", ctype.GoName(r.value))
	default:
		typedefs += fmt.Sprintf("typedef %s value_t, T;\n", u.typeName(r.value))
	}
	switch {
	case r.item == nil:
	case isArray(r.item):
		typedefs += fmt.Sprintf("typedef struct { %s parts[%d]; } item_t;\n", u.typeName(r.item.Elem()), r.item.Len())
	default:
		typedefs += fmt.Sprintf("typedef %s item_t;\n", u.typeName(r.item))
	}
	for _, n := range u.types {
		if err := r.device.supports(n.Type); err != nil {
			return err
		}
	}
	declarations, err := ctype.Declare(u.types...)
	u.write("%s%s#include \"kernels/prelude.h\"", declarations, typedefs)
	return err
}

func (u *userCode) parameterType(o Option, v variant) string {
	pointer := " *"
	if v&distinct != 0 {
		pointer = " *restrict"
	}
	switch o.kind {
	case optOut:
		return "global " + u.typeName(o.typ) + pointer
	case optIn, optTable:
		return "global const " + u.typeName(o.typ) + pointer
	}
	return u.typeName(o.typ)
}

// A function is a user's text, and what it is wrapped in.
type function struct {
	label, text  string
	name, result string
	parameters   []string // its own, before those of the options
	passed       string   // for those, by a macro that takes (job, first, second)
	opening      string   // statements before the text
	sees         func(Option) bool
}

func (u *userCode) writeExpression(r *recipe) error {
	f := function{
		label: "expression", text: r.expression, name: "expression", result: r.result,
		parameters: []string{"const long i"}, passed: "second",
		sees: func(o Option) bool { return o.kind&optArguments != 0 },
	}
	switch {
	case r.item == nil:
	case isArray(r.item):
		f.parameters, f.passed = append(f.parameters, "const item_t algo_item"), "second, first"
		f.opening = fmt.Sprintf("const %s *x = algo_item.parts; ", u.typeName(r.item.Elem()))
	default:
		f.parameters, f.passed = append(f.parameters, "const item_t x"), "second, first"
	}
	err := u.writeFunction(f)
	if err == nil && r.alsoAsFloat {
		f.name, f.result = "expression_as_float", "float"
		err = u.writeFunction(f)
	}
	return err
}

func (u *userCode) writeOperator(r *recipe) error {
	text := string(r.op)
	switch s, kind := ctype.ScalarOf(r.value), r.value.Kind(); {
	case (r.op == Add || r.op == Mul) && s != 0 && !s.IsFloat():
		// C lets only unsigned integers wrap around.
		text = "(ulong)" + text
	case (r.op == Minimum || r.op == Maximum) && !hasFloats(r.value):
		// Compilers warn about the test for a NaN.
		text = strings.Replace(text, " || b != b", "", 1)
	case r.op == Mul && (kind == reflect.Complex64 || kind == reflect.Complex128):
		text = "(T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x)"
	}
	return u.writeFunction(function{
		label: "operator", text: text, name: "operator", result: "value_t",
		parameters: []string{"value_t a", "value_t b"}, passed: "first, second",
		sees: func(o Option) bool { return o.kind&(optVal|optTable) != 0 && o.name != "a" && o.name != "b" },
	})
}

// bareCode returns text with no comments, and with a 0 for each literal in quotes.
func bareCode(text string) string {
	return strings.TrimSpace(notCode.ReplaceAllStringFunc(text, func(s string) string {
		if s[0] == '/' {
			return " "
		}
		return "0"
	}))
}

func (u *userCode) writeFunction(f function) error {
	code := bareCode(f.text)
	if code == "" {
		return clerrors.Invalidf("the %s is empty", f.label)
	}
	for i, o := range u.options {
		if !f.sees(o) {
			continue
		}
		name := o.name
		if o.kind == optRand {
			name = "algo_stream_" + o.name
			f.opening += fmt.Sprintf("random_t %s[1] = {random_open(%s, i)}; ", o.name, name)
		}
		f.parameters = append(f.parameters, u.parameterType(o, 0)+" "+name)
		f.passed += ", (job)->" + fieldName(i, o)
	}
	// The braces let the text declare a name that is also a parameter's.
	before := "{"
	if f.result != "void" && !hasReturn.MatchString(code) {
		if before = "{ return"; strings.Contains(strings.TrimRight(code, "; "), ";") {
			return clerrors.Invalidf("the %s `%s` has several statements, and no return", f.label, f.text)
		}
	}
	u.write("INLINE %s algo_user_%s(%s) { %s%s", f.result, f.name, strings.Join(f.parameters, ", "), f.opening, before)
	u.quote(f.label, f.text)
	u.write(";}}")
	u.bridge += fmt.Sprintf("#define user_%s(job, first, second) algo_user_%[1]s(%s)\n", f.name, f.passed)
	return nil
}

// build compiles the user's code and the rest.
func (u *userCode) build(c *cl.Context, d *cl.Device, rest, flags string) (*cl.Program, error) {
	return c.BuildFragments(append(slices.Clip(u.fragments), u.bridge+rest), cl.ForDevices(d), cl.IncludeFS(kernelFiles), Include(), cl.Flags(flags))
}
