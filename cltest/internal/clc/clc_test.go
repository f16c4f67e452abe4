package clc_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/opencl/opencl/cltest/internal/clc"
)

func Example() {
	unit := clc.Compile("kernel void scale(global T *x, T by) {}", []string{"T=float"})
	for _, p := range unit.Kernels[0].Params {
		fmt.Println(p.Space, p.Type, p.Name)
	}
	// Output:
	// global float* x
	// private float by
}

func TestSignatures(t *testing.T) {
	unit := clc.Compile(`
		// kernel void commented(int a) {}
		kernel void declared(int a);
		#define WIDE (N * 2)
		__kernel __attribute__((reqd_work_group_size(WIDE, 1, 1))) void
		all(__global const unsigned int *restrict a, /* b, */ constant float4 c[],
		    local char * const d, const unsigned long int e, float3 f, struct point g,
		    write_only image2d_t h, sampler_t i, pipe int j) {}
		kernel void none(void) {}`, []string{"N=4"})
	want := []clc.Kernel{{Name: "all", GroupSize: [3]int{8, 1, 1}, Params: []clc.Param{
		{Name: "a", Type: "uint*", Space: "global", Const: true, Restrict: true},
		{Name: "c", Type: "float4*", Space: "constant", Const: true},
		{Name: "d", Type: "char*", Space: "local"},
		{Name: "e", Type: "ulong", Space: "private", Size: 8},
		{Name: "f", Type: "float3", Space: "private", Size: 16},
		{Name: "g", Type: "struct point", Space: "private"},
		{Name: "h", Type: "image2d_t", Space: "global", Access: "write_only"},
		{Name: "i", Type: "sampler_t", Space: "private"},
		{Name: "j", Type: "int", Space: "global", Access: "read_only", Pipe: true},
	}}, {Name: "none"}}
	if diff := cmp.Diff(want, unit.Kernels); diff != "" {
		t.Error(diff, unit.Log)
	}
}

func TestLog(t *testing.T) {
	for source, want := range map[string]string{
		"/*\n*/\r\n#error no\r\n":                                                            "<source>:3:2: error: no\n",
		"#line 7 \"a b.cl\"\n#warning hm":                                                    "a b.cl:7:2: warning: hm\n",
		"#if 0\n#if 1\n#error a\n#else\n#error b\n#endif\n#endif":                            "",
		"#if N > 4u\n#error a\n#elif defined(N) && !M\n#else\n#endif":                        "",
		"#undef N\n#ifndef N\n#error \\\ngone\n#endif":                                       "<source>:4:2: error: gone\n",
		"#define N N\n#if N\n#error a\n#endif":                                               "",
		"#if -N/2+7%N-1 == 0 && (N < 4 || N >= 4) && N <= 4 && N != 5\n#warning yes\n#endif": "<source>:2:2: warning: yes\n",
		"#endif":                                "<source>:1:2: error: #endif without #if\n",
		"#ifdef N":                              "<source>:1:2: error: unterminated conditional directive\n",
		"kernel void k(int *p) {}":              "<source>:1:2: error: invalid parameter 'int *p' of kernel 'k'\n",
		"kernel void k() {} kernel void k() {}": "<source>:1:2: error: redefinition of 'k'\n",
	} {
		if got := clc.Compile(source, []string{"N=4"}).Log; got != want {
			t.Errorf("%q: log %q, want %q", source, got, want)
		}
	}
}
