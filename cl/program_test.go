package cl_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
	"github.com/opencl/opencl/testdata"
)

func TestProgramListsItsKernels(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		p := must(c.Build(suiteSource))(t)
		kernels := must(p.Signatures())(t)
		if len(kernels) < len(suiteKernels) || kernels[0].Name != "add" || len(kernels[0].Params) != 2 {
			t.Errorf("got %v", kernels)
		}
		wantError(t, errOf(p.Kernel("saxby")), cl.ErrInvalid, `"saxby"`, "add, ", "saxpy")
		if p.Handle() == 0 || p.Driver() == nil {
			t.Error("the program lends no handle")
		}
		p.Release()
		wantError(t, errOf(p.Signatures()), cl.ErrReleased)
		wantError(t, errOf(p.Binary()), cl.ErrReleased)
	})
}

func TestNilProgram(t *testing.T) {
	var p *cl.Program
	p.Release()
	wantError(t, errOf(p.Kernel("k")), cl.ErrInvalid, "nil")
	wantError(t, cl.CheckStruct[int32](p, "T"), cl.ErrInvalid, "nil")
	if p.Log() != "" || p.Source() != "" || p.Cached() || p.Handle() != 0 || p.Sizes().Sizes != nil {
		t.Error("a nil program has contents")
	}
}

func TestBuildKernelOutlivesItsProgram(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		k := must(c.BuildKernel(suiteSource, "add"))(t)
		v := must(cl.Upload(c.Queue(), []int32{1}))(t)
		check(t, c.Queue().Launch(k, cl.Range(1), v, int32(2)))
		wantContents(t, c.Queue(), v, []int32{3})
	})
}

func TestBinaries(t *testing.T) {
	c := openUncached(t)
	p := must(c.Build(answerSource, cl.Define("ANSWER", "42")))(t)
	data := must(p.Binary())(t)
	loaded := must(c.BuildBinary(data))(t)
	wantAnswer(t, c.Queue(), loaded, 42)
	wantSlice(t, must(loaded.Signatures())(t)[0].Params, must(p.Signatures())(t)[0].Params)
	wantAnswer(t, c.Queue(), must(c.BuildBinary(must(p.DriverBinary(c.Device()))(t)))(t), 42)

	wantError(t, errOf(c.BuildBinary(data[:len(data)/2])), cl.ErrInvalid, "cut short")
	other, _ := openAnswering(t, cltest.Default())
	wantError(t, errOf(other.BuildBinary(data)), cl.ErrInvalid, "cltest cannot load")
}

// answerSPIRV assembles "kernel void answer(global int *out) { *out = 42; }".
func answerSPIRV(addressBits int) []byte {
	const kernel, void, integer, pointer, function, value, out, label, ids = 1, 2, 3, 4, 5, 6, 7, 8, 9
	words := []uint32{0x07230203, 0x00010000, 0, ids, 0}
	for _, op := range [][]uint32{
		{17, 4}, {17, 6}, // OpCapability Addresses, Kernel
		{14, uint32(addressBits / 32), 2},   // OpMemoryModel Physical OpenCL
		{15, 6, kernel, 0x77736e61, 0x7265}, // OpEntryPoint Kernel "answer"
		{3, 3, 102000},                      // OpSource OpenCL_C 1.2
		{19, void},                          // OpTypeVoid
		{21, integer, 32, 0},                // OpTypeInt
		{32, pointer, 5, integer},           // OpTypePointer CrossWorkgroup
		{33, function, void, pointer},       // OpTypeFunction
		{43, integer, value, 42},            // OpConstant
		{54, void, kernel, 0, function},     // OpFunction
		{55, pointer, out},                  // OpFunctionParameter
		{248, label},                        // OpLabel
		{62, out, value},                    // OpStore
		{253}, {56},                         // OpReturn, OpFunctionEnd
	} {
		words = slices.Concat(words, []uint32{uint32(len(op))<<16 | op[0]}, op[1:])
	}
	module, _ := binary.Append(nil, binary.NativeEndian, words)
	return module
}

func TestSPIRV(t *testing.T) {
	c := openUncached(t)
	info := c.Device().Info()
	module := answerSPIRV(info.AddressBits)
	p, err := c.BuildSPIRV(module)
	if !supported(t, c, strings.Contains(info.IL, "SPIR-V") && info.Version.AtLeast(1, 2), err) {
		return
	}
	wantAnswer(t, c.Queue(), p, 42)
	wantError(t, errOf(c.BuildSPIRV(module[:len(module)-8])), cl.ErrInvalid, "cut short")
	wantError(t, errOf(c.BuildSPIRV([]byte(answerSource))), cl.ErrInvalid, "not SPIR-V")
}

func TestSimpleTypedefsCostNoSecondBuild(t *testing.T) {
	c, fake := openAnswering(t, cltest.Default())
	k := must(c.BuildKernel(`typedef REAL real; typedef const real4 point; typedef global unsigned int *counts;
		kernel void k(real x, global real *y, local point *z, counts n) {}`, "k", cl.Define("REAL", "float"), cl.Define("real4", "float4")))(t)
	for i, want := range []string{"float", "float", "float4", "uint"} {
		if got := k.Signature().Params[i]; got.Builtin != want {
			t.Errorf("got %#v, want %s", got, want)
		}
	}
	if n := fake.Count("clBuildProgram"); n != 1 {
		t.Errorf("%d builds", n)
	}
}

func TestSignaturesFromTheSourceOnOpenCL11(t *testing.T) {
	c, _ := openAnswering(t, cltest.OpenCL11())
	p := must(c.Build(`typedef float real;
		__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
		void k(const unsigned int n, /* in */ __global const T *restrict x, global real *const y, local real *z, sampler_t s) {}
		#ifdef cl_khr_fp64
		kernel void j(double x) {}
		#else
		kernel void j(float x) {}
		#endif`, cl.Define("T", "float4")))(t)
	kernels := must(p.Signatures())(t)
	if got := fmt.Sprint(kernels); got != "[j(?) k(uint n, global const float4* x, global real* y, local real* z, ?)]" || kernels[1].Params[2].Builtin != "float" {
		t.Errorf("got %s", got)
	}
}

func TestTypesThatOnlyTheCompilerKnows(t *testing.T) {
	const src = `
		#ifdef USE_SHORT
		typedef short real;
		#else
		typedef float real;
		#endif
		#define POINTER(name) typedef global int *name
		POINTER(counts);
		typedef struct { float a; float3 b; } body;
		struct pair { int a, b; };
		typedef enum { OFF, ON } mode;
		kernel void k(real x, global real *y, global body *b, struct pair p, mode m, counts n) { *y = x * p.b * m; }`
	cache := cl.WithCache(cl.Cache{Dir: t.TempDir()})
	for range 2 { // cold, then warm
		c := open(t, cache)
		k := must(c.BuildKernel(src, "k"))(t)
		needSignatures(t, k)
		var builtins []string
		var sizes []int
		for _, p := range k.Signature().Params[:4] {
			builtins, sizes = append(builtins, p.Builtin), append(sizes, p.Size)
		}
		wantSlice(t, builtins, []string{"float", "float", "", ""})
		wantSlice(t, sizes, []int{4, 4, 32, 8})

		q, y, n := c.Queue(), must(cl.NewBuffer[float32](c, 1))(t), must(cl.NewBuffer[int32](c, 1))(t)
		err := q.Launch(k, cl.Range(1), 2.5, y, must(cl.NewBuffer[[5]float32](c, 1))(t), [2]int32{}, 1, n)
		if !errors.Is(err, cl.ErrInvalid) || !strings.Contains(err.Error(), "32 bytes") {
			t.Errorf("an unpadded struct gives %v", err)
		}
		check(t, q.Launch(k, cl.Range(1), 2.5, y, cl.Null{}, [2]int32{0, 2}, 1, n))
		wantContents(t, q, y, []float32{5})
		check(t, c.Close())
	}
}

func TestAwkwardTypesAreResolved(t *testing.T) {
	k := must(open(t).BuildKernel(`
		#ifdef __OPENCL_VERSION__
		#define double float
		typedef double real;
		#endif
		typedef struct node node;
		typedef int row[4];
		typedef struct { int a, b; } pair;
		kernel void k(real x, global row *r, pair p, global node *opaque) {}`, "k"))(t)
	needSignatures(t, k)
	params := k.Signature().Params
	if params[0].Builtin != "float" || params[1].Size != 16 || params[2].Size != 8 || params[3].Size != 0 {
		t.Errorf("got %#v", params)
	}
}

// Users keep the results of Binary, so the file must load in every release.
func TestBinaryOfFormat1StillLoads(t *testing.T) {
	c := open(t, cl.WithDriver(newFake(t, cltest.TwinNVIDIA())))
	k := must(must(c.BuildBinary(testdata.Binary1))(t).Kernel("add"))(t)
	if got := k.Signature().String(); got != "add(global int* v, int amount)" {
		t.Errorf("the signature is %s", got)
	}
	b := must(cl.NewBuffer[int32](c, 1))(t)
	check(t, c.Queue().Launch(k, cl.Range(1), b, 5))
	wantContents(t, c.Queue(), b, []int32{5})
}
