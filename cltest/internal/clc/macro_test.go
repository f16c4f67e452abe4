package clc_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/opencl/opencl/cltest/internal/clc"
)

func TestMacrosWithArguments(t *testing.T) {
	got := clc.Compile(`
		#define PASTE(a, b) a ## b
		#define JOIN(a, b) PASTE(a, b)
		#define PARAMETER(type, name) type name,
		#define LIST(F) F(global JOIN(uint, N) *, x) F(int, LIST)
		#define SIZE() N * 2
		#define DECLARE(name) kernel __attribute__((reqd_work_group_size(SIZE(), 1, 1))) void name
		#define gone(x) 1
		#undef gone
		DECLARE(PASTE(N, _sum))(LIST(PARAMETER) char SIZE) {}
		kernel void gone(int y) {}`, []string{"N=4"})
	want := clc.Compile(`
		kernel __attribute__((reqd_work_group_size(8, 1, 1))) void N_sum(global uint4 *x, int LIST, char SIZE) {}
		kernel void gone(int y) {}`, nil)
	if diff := cmp.Diff(want.Kernels, got.Kernels); diff != "" || len(got.Kernels) != 2 {
		t.Error(diff, got.Log)
	}
}
