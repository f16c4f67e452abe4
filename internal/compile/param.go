package compile

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/ctype"
	"github.com/opencl/opencl/internal/source"
)

// A Kind says what sort of argument a parameter takes. Binaries store the numbers.
type Kind uint8

// The kinds of parameter.
const (
	Unknown Kind = iota
	Value
	Buffer
	Local
	Image
	Sampler
	Pipe
)

// A Param is one parameter of a kernel. What the driver does not say is left zero.
type Param struct {
	Name string
	Kind Kind
	// Type is the name in the source, less any pointer: "real", "float[4]".
	Type   string
	Layout *ctype.Layout // of Type, or nil
	Image  string        // the type of image that Type is a typedef of

	ReadOnly, Constant bool

	starred bool // the driver's name for the type had a pointer, which Type lacks
}

// readParam keeps whatever the driver answers: some give the qualifiers and no
// names, and some one name and not the other.
func readParam(drv api.Driver, kernel api.Kernel, index uint32) (p Param, err error) {
	missing := false
	query := func(name api.KernelArgInfo) func([]byte) (int, error) {
		return func(out []byte) (int, error) {
			n, failure := drv.GetKernelArgInfo(kernel, index, name, out)
			if errors.Is(failure, clerrors.KernelArgInfoNotAvailable) || errors.Is(failure, errors.ErrUnsupported) {
				missing = true
			} else {
				err = cmp.Or(err, failure)
			}
			return n, failure
		}
	}
	space, _ := api.Info[api.KernelArgAddressQualifier](query(api.KernelArgAddressQualifierInfo))
	if missing || err != nil {
		return p, err
	}
	access, _ := api.Info[api.KernelArgAccessQualifier](query(api.KernelArgAccessQualifierInfo))
	qualifiers, _ := api.Info[api.KernelArgTypeQualifier](query(api.KernelArgTypeQualifierInfo))
	unqualified := missing
	reported, _ := api.InfoString(query(api.KernelArgTypeName))
	p.Name, _ = api.InfoString(query(api.KernelArgName))
	// From a binary with no metadata, Intel's GPUs give made-up names such as
	// "__opaque_ptr;8", and to buffers the access qualifiers of images.
	if strings.HasPrefix(reported, "__opaque") {
		reported, access, qualifiers = "", api.KernelArgAccessNone, 0
	}
	p.setType(reported)
	switch {
	case space == api.KernelArgAddressLocal:
		p.Kind = Local
	case p.Type == "sampler_t":
		p.Kind = Sampler
	case qualifiers&api.KernelArgTypePipe != 0:
		p.Kind, p.ReadOnly = Pipe, access == api.KernelArgAccessReadOnly
	case source.IsOpaque(p.Type) || !unqualified && access != api.KernelArgAccessNone && !p.starred:
		p.Kind, p.ReadOnly = Image, access == api.KernelArgAccessReadOnly
	case p.Type == "" && (unqualified || space == api.KernelArgAddressPrivate):
		// It may as well be a sampler as a value.
	case space == api.KernelArgAddressPrivate:
		p.Kind = Value
	default:
		p.Kind, p.Constant = Buffer, space == api.KernelArgAddressConstant
		p.ReadOnly = p.Constant || qualifiers&api.KernelArgTypeConst != 0
	}
	return p, err
}

// Drivers differ in how they spell one type. A pointer to an array is
// "const __global float[4]*", "float [4]*" or "float __attribute__((address_space(1))) (*)[4]".
var (
	decoration = regexp.MustCompile(`\b(__)?(const|volatile|restrict|global|local|constant|private|generic|read_only|write_only|read_write)\b|__attribute__\(\(address_space\(\d+\)\)\)`)
	vectorType = regexp.MustCompile(`\s*__attribute__\(\(ext_vector_type\((\d+)\)\)\)`)
	wrapped    = regexp.MustCompile(`^(_Atomic|_*typeof_*) ?\(([\w ]+)\)`)
	unnamed    = regexp.MustCompile(`\((unnamed|anonymous)\b.*\)`)
)

// setType takes the driver's name for the type.
func (p *Param) setType(reported string) {
	name, starred := strings.CutSuffix(strings.TrimSpace(reported), "*")
	if _, plain := ctype.ParseBuiltin(name); !plain {
		if strings.Contains(name, "(*)") {
			name, starred = strings.Replace(name, "(*)", "", 1), true
		}
		name = decoration.ReplaceAllString(unnamed.ReplaceAllString(name, "{...}"), "")
		base, bounds, isArray := strings.Cut(name, "[")
		base = strings.Join(strings.Fields(base), " ")
		if m := wrapped.FindStringSubmatch(base); m != nil && len(m[0]) == len(base) {
			if inner := shortName(m[2]); m[1] == "_Atomic" {
				base = "atomic_" + inner
			} else if _, ok := ctype.ParseBuiltin(inner); ok {
				base = inner
			}
		}
		if name = shortName(base); isArray {
			name += "[" + strings.TrimSpace(bounds)
		}
	}
	p.Type, p.starred = name, starred
	if b, ok := builtin(p.base()); ok {
		p.setLayout(b.Layout())
	}
}

// shortName turns "unsigned int", and the long form of a vector, into OpenCL C's names.
func shortName(name string) string {
	width := ""
	if m := vectorType.FindStringSubmatch(name); m != nil {
		name, width = strings.Replace(name, m[0], "", 1), m[1]
	}
	if name == "" {
		return ""
	}
	return cmp.Or(source.IntegerName(strings.Fields(name)), name) + width
}

// builtin returns the number or vector that a name of OpenCL C stands for. An
// atomic is laid out as its number.
func builtin(name string) (ctype.Builtin, bool) {
	if name == "atomic_flag" {
		name = "int"
	}
	return ctype.ParseBuiltin(strings.TrimPrefix(name, "atomic_"))
}

// base returns the type's name less any array bounds.
func (p *Param) base() string {
	base, _, _ := strings.Cut(p.Type, "[")
	return base
}

// setLayout takes the layout of the base type.
func (p *Param) setLayout(l *ctype.Layout) {
	for _, bound := range slices.Backward(strings.Split(p.Type, "[")[1:]) {
		n, err := strconv.Atoi(strings.TrimSuffix(bound, "]"))
		if err != nil || n <= 0 || n > math.MaxInt32/l.Size {
			return
		}
		l = &ctype.Layout{Size: n * l.Size, Elem: l}
	}
	p.Layout = l
}

// readDeclaration stands in for the signatures that OpenCL 1.1 lacks. It leaves a
// parameter unknown unless it is a number, or a pointer to a named type.
func (k *Kernel) readDeclaration(d *source.Declarations) {
	declared := d.Kernels[k.Name]
	for i, m := range declared {
		if len(declared) != len(k.Params) || m.Spelled == "" {
			continue
		}
		has := func(qualifier string) bool { return slices.Contains(m.Qualifiers, qualifier) }
		p := Param{Name: m.Name}
		p.setType(m.Spelled)
		_, isNumber := builtin(m.Type.Name)
		target := m.Type.Elem
		p.starred = m.Type.Kind == source.Pointer && (target.Kind == source.Named || target == d.Types[m.Spelled])
		switch {
		case isNumber:
			p.Kind = Value
		case p.starred && has("local"):
			p.Kind = Local
		case p.starred && (has("global") || has("constant")):
			p.Kind, p.Constant, p.ReadOnly = Buffer, has("constant"), has("const") || has("constant")
		default:
			continue
		}
		k.Params[i] = p
	}
}
