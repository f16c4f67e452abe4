package compile_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
	"github.com/opencl/opencl/internal/testcl"
)

const declarations = `
typedef float row[4];
typedef struct { float x; int n; } mixed;
typedef struct { float x, y; } point;
typedef struct { mixed items[2]; float3 at; struct { short a, b; } inner; uchar tag[4]; } nested;
typedef struct { union { float f; int i; } any; union { float g; int j; }; } loose;
typedef struct __attribute__((packed)) { uchar tag; float x; } tight;
typedef struct { float length, step; int dot; } renamed; // PoCL has macros of these names
typedef enum { OFF, ON } mode;
typedef struct { mode m; float x; } moded;
typedef global const mixed *pointer;
typedef float quad __attribute__((ext_vector_type(4)));
typedef float a$;
struct opaque;
typedef struct hidden hidden;

#if __OPENCL_VERSION__ > 100
typedef float chosen;
#else
typedef int chosen;
#endif
void shadow(void) { typedef int chosen; typedef short mixed; struct point { int a; } p; chosen c = 0; mixed m = c; p.a = m; }
#pragma clang diagnostic error "-Wreturn-type"
int looped(int n) {
#pragma unroll
	for (int i = 0; i < 2; i++) n += i;
	return n;
}

#define FIELDS(T, ...) T __VA_ARGS__;
#define RECORD(name, body) typedef struct name##_s { body } name
RECORD(made, FIELDS(int, a, b) FIELDS(chosen, c));
typedef struct {
#if __OPENCL_VERSION__ > 100
	int first; float second;
#else
	float absent; int second;
#endif
} branched;
`

// redefinitions follow the kernels, and so change nothing about them.
const redefinitions = "\n#define chosen int\n#define float int\n#define n x\n#define mixed point\n"

type (
	mixed struct {
		X float32
		N int32
	}
	swapped struct {
		A int32
		B float32
	}
	nested[T any] struct {
		Items [2]T
		At    cl.Vec3[float32]
		Inner struct{ A, B int16 }
		Tag   int32
		_     [8]byte
	}
)

// A buffer stands for a buffer of its own type.
type buffer[T any] struct{}

func (buffer[T]) make(t *testing.T, c *cl.Context) any { return must(cl.NewBuffer[T](c, 16))(t) }

var parameters = []struct {
	declared, printed string // printed is declared, if empty
	good, bad         []any
}{
	{"global float (*p)[4]", "", []any{buffer[float32]{}, buffer[[4]float32]{}, buffer[cl.Vec4[float32]]{}, buffer[byte]{}}, []any{buffer[int32]{}, buffer[[3]float32]{}, buffer[float64]{}}},
	{"constant unsigned int (*p)[2][3]", "constant uint (*p)[2][3]", []any{buffer[[3]uint32]{}, buffer[int32]{}}, []any{buffer[float32]{}}},
	{"global const float p[][4]", "global const float (*p)[4]", []any{buffer[float32]{}}, []any{buffer[uint32]{}}},
	{"local float4 (*p)[2]", "", []any{cl.Local[cl.Vec4[float32]](2)}, []any{cl.Local[int32](8), buffer[float32]{}}},
	{"global row* p", "", []any{buffer[float32]{}, buffer[[4]float32]{}}, []any{buffer[int32]{}, buffer[[4]int32]{}}},
	{"global mixed (*p)[2]", "", []any{buffer[[2]mixed]{}, buffer[mixed]{}}, []any{buffer[[2]swapped]{}, buffer[swapped]{}}},
	{"mixed p", "", []any{mixed{}, [8]byte{}, struct {
		A float32
		B uint32
	}{}}, []any{swapped{}, int64(3), 1.5, [2]float32{}, struct{ A byte }{}}},
	{"global mixed* p", "", []any{buffer[mixed]{}, buffer[[8]byte]{}, buffer[byte]{}}, []any{buffer[swapped]{}, buffer[float32]{}, buffer[float64]{}}},
	{"point p", "", []any{[2]float32{}, complex64(1), struct{ X, Y float32 }{}}, []any{int64(3), struct{ Y, X float32 }{}, struct{ X float64 }{}}},
	{"global nested* p", "", []any{buffer[nested[mixed]]{}}, []any{buffer[nested[swapped]]{}}},
	{"loose p", "", []any{[2]int32{}, [2]float32{}, int64(0)}, []any{int32(0)}},
	{"global tight* p", "", []any{buffer[[5]byte]{}}, []any{buffer[mixed]{}}},
	{"renamed p", "", []any{struct {
		Length, Step float32
		Dot          int32
	}{}}, []any{[3]float32{}}},
	{"mode p", "", []any{1, int32(1)}, []any{float32(1)}},
	{"moded p", "", []any{swapped{}}, []any{mixed{}}},
	{"pointer p", "global const", []any{buffer[mixed]{}}, []any{buffer[swapped]{}}},
	{"quad p", "", []any{cl.Vec4[float32]{}}, []any{cl.Vec4[int32]{}}},
	{"global a$* p", "", []any{buffer[float32]{}}, []any{buffer[int32]{}}},
	{"global struct opaque* p", "", []any{buffer[int32]{}, cl.Null{}}, []any{int64(0)}},
	{"global hidden* p", "", []any{buffer[mixed]{}}, []any{int64(0)}},
	{"chosen p", "", []any{1.5, float32(1), uint8(1)}, []any{int32(3)}},
	{"made p", "", []any{struct {
		A, B int32
		C    float32
	}{}}, []any{[3]int32{}}},
	{"branched p", "", []any{swapped{}}, []any{mixed{}}},
	{"global float3* p", "", []any{buffer[struct {
		X, Y, Z float32
		_       [4]byte
	}]{}}, []any{buffer[[3]float32]{}}},
	{"int p", "", []any{uint8(1), int16(-1), [4]byte{}}, []any{float32(1), int64(1), cl.Vec4[uint8]{}}},
}

func parameterSource() string {
	src := declarations
	for i, p := range parameters {
		src += fmt.Sprintf("kernel void k%d(%s) {}\n", i, p.declared)
	}
	return src + redefinitions
}

func checkParameters(t *testing.T, c *cl.Context, program *cl.Program) {
	for i, p := range parameters {
		k := must(program.Kernel(fmt.Sprint("k", i)))(t)
		printed := k.Signature().Params[0].String()
		if p.printed == "" && printed != p.declared || !strings.HasPrefix(printed, p.printed) {
			t.Errorf("%s is printed as %s", p.declared, printed)
		}
		launch := func(arg any) error {
			if b, ok := arg.(interface {
				make(*testing.T, *cl.Context) any
			}); ok {
				arg = b.make(t, c)
			}
			return c.Queue().Launch(k, cl.Range(0), arg)
		}
		for _, arg := range p.good {
			if err := launch(arg); err != nil {
				t.Errorf("%T: %v", arg, err)
			}
		}
		for _, arg := range p.bad {
			if launch(arg) == nil {
				t.Errorf("%s takes %T", p.declared, arg)
			}
		}
	}
}

func TestEveryFormOfParameter(t *testing.T) {
	c := testcl.Open(t, cl.WithCache(cl.Cache{Dir: t.TempDir()}))
	var p *cl.Program
	for i := 0; i < 5 && !p.Cached(); i++ {
		p = must(c.Build(parameterSource()))(t)
		checkParameters(t, c, p)
	}
	if !p.Cached() {
		t.Error("the fifth build was not a warm one")
	}
	checkParameters(t, c, must(c.BuildBinary(must(p.Binary())(t)))(t))

	signatures := must(p.Signatures())(t)
	var back []cl.Signature
	check(t, json.Unmarshal(must(json.Marshal(signatures))(t), &back))
	if !reflect.DeepEqual(back, signatures) {
		t.Errorf("%v came back from JSON as %v", signatures, back)
	}
	wantError(t, json.Unmarshal([]byte(`{"kind": "number"}`), new(cl.Param)), cl.ErrInvalid, `"number"`)
}

func TestNamesBeyondASCII(t *testing.T) {
	c := testcl.Open(t)
	k := must(c.BuildKernel("typedef float é; kernel void k(global é *größe) { *größe = 2; }", "k"))(t)
	q, b, got := c.Queue(), must(cl.NewBuffer[float32](c, 1))(t), []float32{0}
	check(t, q.Launch(k, cl.Range(1), b))
	if check(t, b.Read(q, got)); got[0] != 2 {
		t.Errorf("the kernel wrote %v", got[0])
	}
	if c.Device().Info().NVIDIA == nil { // whose driver cannot say what the typedef stands for
		wantError(t, q.Launch(k, cl.Range(1), must(cl.NewBuffer[int32](c, 1))(t)), cl.ErrInvalid, "é")
	}
}

func TestProbesPrintNothing(t *testing.T) {
	stderr, isChild := inChild(t, "POCL_KERNEL_CACHE=0")
	if stderr != "" {
		t.Errorf("the library printed %q", stderr)
	}
	if isChild {
		p := must(testcl.Open(t).Build(parameterSource(), cl.Flags("-Werror")))(t)
		check(t, errOf(p.Signatures()))
		for _, name := range []string{"absent", "hidden", "struct opaque", "shadow", "struct point", "int;"} {
			wantError(t, cl.CheckStruct[mixed](p, name), cl.ErrInvalid, "no such type")
		}
	}
}

func TestStructIsCheckedHoweverItWasDeclared(t *testing.T) {
	const body = "kernel void k(global float *out, mixed m) { *out = m.X + m.N; }"
	const typedef = "typedef struct { float X; int N; } mixed;\n"
	c := testcl.Open(t)
	q, out := c.Queue(), must(cl.NewBuffer[float32](c, 1))(t)
	programs := []*cl.Program{must(c.Build(body, cl.DeclareStruct[mixed]("mixed")))(t)}
	// Where linking keeps the names of types, they are checked too.
	library, user := must(c.Compile(typedef+"float one(void) { return 1; } kernel void j(global float *out, mixed m) { *out = m.X; }"))(t), must(c.Compile(typedef+"float one(void);\n"+strings.Replace(body, "m.N", "m.N * one()", 1)))(t)
	if linked := must(c.Link([]*cl.Program{library, user}))(t); must(linked.Signatures())(t)[1].Params[1].Type != "" {
		programs = append(programs, linked)
	}
	for _, p := range programs {
		k := must(p.Kernel("k"))(t)
		wantError(t, q.Launch(k, cl.Range(1), out, swapped{}), cl.ErrInvalid, "offset 0", "A (int32)", "X (float)")
		check(t, q.Launch(k, cl.Range(1), out, mixed{0.5, 2}))
		got := []float32{0}
		if check(t, out.Read(q, got)); got[0] != 2.5 {
			t.Errorf("got %v", got)
		}
	}
}

func TestTypedefsOfSamplersAndImages(t *testing.T) {
	c := testcl.Open(t)
	if !c.Device().Info().ImageSupport {
		t.Skip("the device has no images")
	}
	const typedefs = "typedef sampler_t S;\ntypedef image2d_t picture;\ntypedef write_only image2d_t canvas;\n"
	q, out := c.Queue(), must(cl.NewBuffer[float32](c, 1))(t)
	flat := must(c.NewImage(cl.ImageSpec{Format: cl.FormatRGBA8, Width: 4, Height: 4}))(t)
	line := must(c.NewImage(cl.ImageSpec{Format: cl.FormatRGBA8, Width: 4}))(t)
	sampler := must(c.NewSampler(cl.SamplerSpec{}))(t)
	for _, head := range []string{typedefs, "#if __OPENCL_VERSION__ > 100\n" + typedefs + "#endif\n"} {
		k := must(c.BuildKernel(head+`kernel void k(global float *o, pic\
ture i, const S s) { *o = read_imagef(i, s, (int2)(0)).x + get_image_height(i); }
			kernel void paint(canvas c) { write_imagef(c, (int2)(0), (float4)(1)); }`, "k"))(t)
		check(t, q.Launch(k, cl.Range(1), out, flat, sampler))
		got := []float32{0}
		if check(t, out.Read(q, got)); got[0] != 4 {
			t.Errorf("the image's height reads as %v", got)
		}
		wantError(t, q.Launch(k, cl.Range(1), out, flat, int64(18)), cl.ErrInvalid, "*cl.Sampler")
		wantError(t, q.Launch(k, cl.Range(1), out, line, sampler), cl.ErrInvalid, "image2d_t")
	}
	k, err := c.BuildKernel(typedefs+"#define PARAMS S s\nkernel void k(PARAMS) {}", "k")
	if !errors.Is(err, errors.ErrUnsupported) {
		check(t, q.Launch(must(k, err)(t), cl.Range(1), sampler))
	}
}

func TestTypesWhenTheDriverReadsTheHeaders(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{
		"seen.h":   "#if __OPENCL_VERSION__ > 100\ntypedef struct { float x; int n; } mixed;\n#define HEADER \"unseen.h\"\n#endif",
		"unseen.h": "typedef struct { mixed a, b; } pair;",
	})
	c := testcl.Open(t)
	k := must(c.BuildKernel("#include \"seen.h\"\n#include HEADER\nkernel void k(mixed m, pair p) {}", "k", cl.IncludeDir(dir)))(t)
	check(t, c.Queue().Launch(k, cl.Range(0), mixed{}, [2]mixed{}))
	wantError(t, c.Queue().Launch(k, cl.Range(0), swapped{}, [2]mixed{}), cl.ErrInvalid, "offset 0")
	wantError(t, c.Queue().Launch(k, cl.Range(0), mixed{}, mixed{}), cl.ErrInvalid, "16 bytes")
}

// Here only a macro depends on the device, and no code is under the conditional.
func TestStructThatAConditionalMacroDeclares(t *testing.T) {
	c := testcl.Open(t)
	k := must(c.BuildKernel(`
		#if __OPENCL_VERSION__ > 100
		#define RECORD struct
		#endif
		typedef RECORD { float x; int n; } S;
		kernel void k(S s) {}`, "k"))(t)
	check(t, c.Queue().Launch(k, cl.Range(0), mixed{}))
	wantError(t, c.Queue().Launch(k, cl.Range(0), swapped{}), cl.ErrInvalid, "offset 0")
}

func TestAtomics(t *testing.T) {
	c := testcl.Open(t)
	if !c.Device().Info().Version.AtLeast(3, 0) {
		t.Skip("atomic types need OpenCL C 2.0 or 3.0")
	}
	k := must(c.BuildKernel(`typedef atomic_uint counter; typedef struct { atomic_float x; atomic_int n; } both;
		kernel void k(volatile global atomic_int *a, global counter *b, global atomic_float (*c)[2], global both *d) {}`, "k", cl.Flags("-cl-std=CL3.0")))(t)
	ints, floats := buffer[int32]{}.make(t, c), buffer[float32]{}.make(t, c)
	good := []any{ints, ints, floats, buffer[mixed]{}.make(t, c)}
	check(t, c.Queue().Launch(k, cl.Range(0), good...))
	for i, bad := range []any{floats, floats, ints, buffer[swapped]{}.make(t, c)} {
		args := append([]any(nil), good...)
		args[i] = bad
		wantError(t, c.Queue().Launch(k, cl.Range(0), args...), cl.ErrInvalid, fmt.Sprint("argument ", i))
	}
}

// The source suggests int, since nothing in it defines the macro.
func TestWrongGuessOfATypeIsCaught(t *testing.T) {
	c := testcl.Open(t)
	k := must(c.BuildKernel(`
		#ifndef CHAR_BIT
		#define CHAR_BIT
		typedef int T;
		#else
		typedef float T;
		#endif
		kernel void k(T x) {}`, "k"))(t)
	if got := k.Signature().Params[0].Builtin; got != "float" {
		t.Errorf("T is taken for %q", got)
	}
}

func TestCheckStructSeesEveryByte(t *testing.T) {
	p := must(testcl.Open(t).Build("typedef struct { float x; char name[3]; char last; } S;", cl.Define("REAL", "unsigned short")))(t)
	check(t, cl.CheckStruct[uint16](p, "REAL"))
	type short struct {
		X    float32
		Name [3]byte
	}
	wantError(t, cl.CheckStruct[short](p, "S"), cl.ErrInvalid, "member last, at offset 7")
	check(t, cl.CheckStruct[struct {
		X    float32
		Name [3]byte
		Last int8
	}](p, "S"))
	wantError(t, cl.CheckStruct[struct{ Last bool }](p, "S"), cl.ErrInvalid, "uint8")
}

func TestOneKernelThatTheDriverRefuses(t *testing.T) {
	platform := cltest.Apple()
	platform.BrokenKernels = []string{"bad"}
	c, _ := openFake(t, platform, cl.WithCache(cl.Cache{Dir: t.TempDir()}))
	for _, warm := range []bool{false, true} {
		p := must(c.Build("kernel void bad(global int *x) {} kernel void good(global int *x) {}"))(t)
		if got := fmt.Sprint(must(p.Kernel("good"))(t).Signature(), p.Cached(), len(must(p.Signatures())(t))); got != fmt.Sprint("good(global int* x) ", warm, 2) {
			t.Errorf("got %s", got)
		}
		if err := errOf(p.Kernel("bad")); err == nil || !strings.Contains(err.Error(), "refuses its kernel bad") {
			t.Errorf("got %v", err)
		}
	}
}

func TestPartialArgumentInfo(t *testing.T) {
	empty := cltest.Default()
	empty.EmptyArgInfo = true
	for _, platform := range []cltest.Platform{cltest.IntelGPU(), empty} {
		c, fake := openFake(t, platform)
		fake.Kernel("k", func(*cltest.Launch) {})
		raw := must(fake.CreateProgramWithSource(c.Handle(), []string{"kernel void k(global float *x, global const int *y, int n, sampler_t s, local int *z) {}"}))(t)
		check(t, fake.BuildProgram(raw, nil, "", nil))
		k := must(must(c.BuildBinary(binaryOf(t, fake, raw)))(t).Kernel("k"))(t)
		check(t, fake.ReleaseProgram(raw))
		x, y, sampler := buffer[float32]{}.make(t, c), buffer[int32]{}.make(t, c), must(c.NewSampler(cl.SamplerSpec{}))(t)
		check(t, c.Queue().Launch(k, cl.Range(1), x, y, int32(1), sampler, cl.Local[int32](1)))
		wantError(t, c.Queue().Launch(k, cl.Range(1), int64(1), y, int32(1), sampler, cl.Local[int32](1)), cl.ErrInvalid, "Buffer")
		if text := k.Signature().String(); strings.Contains(text, "opaque") {
			t.Errorf("the signature is %s", text)
		}
	}
}
