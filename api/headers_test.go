package api

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/opencl/opencl/internal/testenv"
)

// assertions is a C file that compiles only if Go agrees with the system's
// headers. Those may be older than the registry, so what they lack is left out.
type assertions struct {
	strings.Builder
	words map[string]bool // in the headers

}

var prefixed = regexp.MustCompile(`\b(CL|cl)_\w+`)

func newAssertions(t *testing.T) *assertions {
	if runtime.GOOS != "linux" {
		t.Skip("the headers are read from /usr/include/CL")
	}
	headers, _ := filepath.Glob("/usr/include/CL/*.h")
	if len(headers) == 0 {
		testenv.Missing(t, "no OpenCL headers: install opencl-c-headers")
	}
	a := &assertions{words: map[string]bool{}}
	a.WriteString("#define CL_TARGET_OPENCL_VERSION 300\n#include <CL/cl_layer.h>\n")
	for _, header := range headers {
		// These need the headers of Direct3D or VA-API, but their constants do not.
		foreign := strings.Contains(header, "d3d") || strings.Contains(header, "media_sharing")
		for line := range strings.Lines(string(must(os.ReadFile(header))(t))) {
			code, _, _ := strings.Cut(line, "/*")
			if foreign && !strings.HasPrefix(code, "#define CL_") {
				continue
			} else if foreign {
				a.WriteString(code + "\n")
			}
			if strings.HasPrefix(code, "typedef") || strings.HasPrefix(code, "}") {
				for _, word := range prefixed.FindAllString(code, -1) {
					a.words[word] = true
				}
			}
		}
	}
	return a
}

func (a *assertions) assert(format string, args ...any) {
	condition := fmt.Sprintf(format, args...)
	fmt.Fprintf(a, "_Static_assert((%s) && __COUNTER__ + 1, %q);\n", condition, condition)
}

// oldMutableDispatch reports whether the headers predate revision 0.9.2 of that
// extension, which changed a struct and a constant.
func (a *assertions) oldMutableDispatch() bool { return !a.words["cl_command_buffer_update_type_khr"] }

// compile also checks that the headers had enough for the test to mean something.
func (a *assertions) compile(t *testing.T, least int) {
	a.assert("__COUNTER__ >= %d", least)
	testenv.SharedLibrary(t, "assertions", a.String(), "-w")
}

func parse(t *testing.T, fset *token.FileSet, patterns ...string) (files []*ast.File) {
	for _, pattern := range patterns {
		for _, name := range must(filepath.Glob(pattern))(t) {
			files = append(files, must(parser.ParseFile(fset, name, nil, parser.ParseComments))(t))
		}
	}
	return files
}

// cName returns the name that a comment gives.
func cName(comment *ast.CommentGroup) string {
	return prefixed.FindString(comment.Text())
}

func TestConstantsAndTypesMatchTheHeaders(t *testing.T) {
	a := newAssertions(t)
	fset, sizes := token.NewFileSet(), types.SizesFor("gc", runtime.GOARCH)
	codes := append(parse(t, fset, "../errors/zcodes.go"), must(parser.ParseFile(fset, "", "package errors; type Code int32", 0))(t))
	for _, files := range [][]*ast.File{parse(t, fset, "ztypes.go", "zconst_*.go"), codes} {
		pkg := must((&types.Config{Sizes: sizes}).Check("", fset, files, nil))(t)
		for _, file := range files {
			for _, declaration := range file.Decls {
				group := declaration.(*ast.GenDecl)
				for _, spec := range group.Specs {
					switch spec := spec.(type) {
					case *ast.ValueSpec:
						if c, ok := pkg.Scope().Lookup(spec.Names[0].Name).(*types.Const); ok {
							a.constant(cName(spec.Comment), c)
						}
					case *ast.TypeSpec:
						if name, typ := cName(group.Doc), pkg.Scope().Lookup(spec.Name.Name).Type(); a.words[name] {
							a.assert("sizeof(%s) == %d", name, sizes.Sizeof(typ))
						}
					}
				}
			}
		}
	}
	a.compile(t, 1000)
}

func (a *assertions) constant(name string, c *types.Const) {
	if name == "CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR" && a.oldMutableDispatch() {
		return
	}
	fmt.Fprintf(a, "#ifdef %s\n", name)
	if c.Val().Kind() == constant.Int {
		suffix := "LL"
		if constant.Sign(c.Val()) > 0 {
			suffix = "ULL"
		}
		// The cast allows for C's ints that overflow into their sign.
		a.assert("(%s) == (__typeof__(%[1]s))%s%s && (sizeof(%[1]s) == 8 || %[2]s%[3]s <= 0xFFFFFFFFLL)", name, c.Val().ExactString(), suffix)
	} else {
		value, _ := constant.Float64Val(c.Val())
		a.assert("(%s) == (__typeof__(%[1]s))%x", name, value)
	}
	a.WriteString("#endif\n")
}

func TestValuesThatAreNoConstants(t *testing.T) {
	if !math.IsNaN(float64(NaN)) || !math.IsInf(float64(Infinity), 1) || !math.IsInf(float64(HugeValF), 1) || !math.IsInf(HugeVal, 1) {
		t.Errorf("got %v, %v, %v, %v", NaN, Infinity, HugeValF, HugeVal)
	}
	if want := map[uintptr]uint64{4: 0x434C3331, 8: 0x4F50454E434C3331}[wordSize]; ICD2TagKHR != want {
		t.Errorf("ICD2TagKHR is %#x", uint64(ICD2TagKHR))
	}
}

func TestStructsMatchTheHeaders(t *testing.T) {
	a := newAssertions(t)
	byName := map[string]reflect.Type{}
	for _, v := range []any{
		DX9SurfaceInfoKHR{}, MotionEstimationDescINTEL{}, MemExtHostPtr{}, MemIONHostPtr{}, MemAndroidNativeBufferHostPtr{},
		ImageFormat{}, ImageDesc{}, BufferRegion{}, NameVersion{}, NameVersionKHR{}, DevicePCIBusInfoKHR{},
		QueueFamilyPropertiesINTEL{}, KernelAllocationInfoINTEL{}, DeviceIntegerDotProductAccelerationProperties{},
		DeviceIntegerDotProductAccelerationPropertiesKHR{}, MutableDispatchArgKHR{}, MutableDispatchExecInfoKHR{}, MutableDispatchConfigKHR{},
	} {
		byName[reflect.TypeOf(v).Name()] = reflect.TypeOf(v)
	}

	for _, declaration := range parse(t, token.NewFileSet(), "zstructs.go")[0].Decls[1:] {
		group := declaration.(*ast.GenDecl)
		name, spec := cName(group.Doc), group.Specs[0].(*ast.TypeSpec)
		typ := byName[spec.Name.Name]
		if typ == nil {
			t.Fatalf("add %s to this test", spec.Name)
		}
		if !a.words[name] || name == "cl_mutable_dispatch_config_khr" && a.oldMutableDispatch() {
			continue
		}
		a.assert("sizeof(%s) == %d", name, typ.Size())
		for i, member := range spec.Type.(*ast.StructType).Fields.List[1:] {
			field, member := typ.Field(i+1), strings.TrimSpace(member.Comment.Text())
			a.assert("offsetof(%s, %s) == %d", name, member, field.Offset)
			if field.Type.Kind() != reflect.Array { // which is last, and may hold the padding
				a.assert("sizeof(((%s *)0)->%s) == %d", name, member, field.Type.Size())
			}
		}
	}
	a.compile(t, 90)
}

func TestDispatchSlotsMatchTheHeaders(t *testing.T) {
	a := newAssertions(t)
	for _, info := range entryPoints {
		if info.extension == "" && info.slot < 0 {
			t.Errorf("%s has no slot", info.name)
		}
		if info.slot >= 0 && info.since.version() <= MakeVersion(3, 0, 0) {
			a.assert("offsetof(cl_icd_dispatch, %s) == %d * sizeof(void *)", info.name, info.slot)
		}
	}
	// The one call of OpenCL 3.1 follows those of 3.0.
	a.assert("offsetof(cl_icd_dispatch, clSetContextDestructorCallback) == %d * sizeof(void *)", entryPoints[clGetKernelSuggestedLocalWorkSize].slot-1)
	a.compile(t, 150)
}
