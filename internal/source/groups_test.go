package source_test

import (
	"testing"

	"github.com/opencl/opencl/internal/source"
)

const (
	otherKernel = "kernel void other(global int *x, local int *y) { y[get_local_id(0)] = 1; barrier(CLK_LOCAL_MEM_FENCE); }\n"
	callsF      = "kernel void k(global int *x) { x[get_global_id(0)] = f(0); }\n"
	cat         = "#define CAT(a, b) a##b\n"
)

func kernelWith(body string) string { return "kernel void k(global int *x) { " + body + "; }\n" }

func ignoresGroups(t *testing.T, files tree, o source.Options) bool {
	return files.mustPrepare(t, o).IgnoresGroups()("k")
}

func TestKernelsThatIgnoreGroups(t *testing.T) {
	for _, src := range []string{
		kernelWith("size_t i = get_global_id(0); if (i < 9) x[i] = convert_int(fma(sin(1.f), 2.f, (float)(i))); atomic_add(x, 1)"),
		otherKernel + "int f(int);\n" + callsF + "static inline int f(int i) { return i; }\n" + "int g(void) { return get_group_id(0); }",
		"#define LID get_local_id(0)\n#define INLINE static __attribute__((always_inline))\nINLINE int f(int i) { return i; }\n" + callsF + otherKernel,
		"typedef struct { int local_sum, group; } S;\nconstant int table[] = {1, 2};\n" + otherKernel + kernelWith("S s; *x = table[s.group] // barrier() (why??)\n"),
		"#ifndef G\n#define G\n" + otherKernel + "#endif\n" + kernelWith("\n#if A\nif (*x) { *x = 1; }\n#else\n_Pragma(\"unroll\") for (;;) {}\n#endif\n"),
		cat + otherKernel + kernelWith("*x = CAT(convert_, int)(1.f)"),
		"#define DEFINE(T) T twice_##T(T a) { return 2 * a; }\nDEFINE(int)\n" + kernelWith("*x = twice_int(1)"),
		"#define KERNEL(name) __kernel void name(__global int *x) { x[get_global_id(0)] = 1; }\nKERNEL(k)",
	} {
		if !ignoresGroups(t, tree{"k.cl": src}, source.Options{}) {
			t.Errorf("not seen to ignore its groups:\n%s", src)
		}
	}
}

func TestKernelsThatTryToTell(t *testing.T) {
	const tellingBody = "{ return get_local_id(0); }\n"
	sources := []string{
		"int f(int i) " + tellingBody + callsF,
		"int (f)(int i) " + tellingBody + callsF,
		"int f(int);\n" + callsF,
		"#define f get_local_id\n" + callsF,
		"#if A\n#define f(i) i\n#else\n#define f get_group_id\n#endif\n" + callsF,
		"#define NAME f\nint NAME(int i) " + tellingBody + callsF,
		"#define HEAD int f(int i)\nHEAD " + tellingBody + callsF,
		"#define WHOLE int f(int i) " + tellingBody + "WHOLE int g(void) { return 1; }\n" + callsF,
		"int\n#if A\nf\n#else\ng\n#endif\n(int i) " + tellingBody + callsF,
		"int f(int i) {\n#if A\nreturn 1; } int g(void) {\n#endif\nreturn get_local_id(0); }\n" + callsF,
		"#define OPEN {\n#define CLOSE }\nint f(int i) { OPEN } return get_local_id(0); { CLOSE }\n" + callsF,
		"#define DROP(x)\nint f(int i) { DROP(}) int g(void); DROP({) return get_local_id(0); }\n" + callsF,
		cat + "int f(int i) { CAT(<, %) } return get_local_id(0); { CAT(%, >) }\n" + callsF,
		"int f(int i) <% return get_local_id(0); %>\n" + callsF,
		"int f(int i) __asm__(\"_Z12get_local_idj\");\n" + callsF,
		"int g(int i) " + tellingBody + "int f(int) __attribute__((alias(\"g\")));\n" + callsF,
		"int g(int i) " + tellingBody + "#pragma weak f = g\n" + callsF,
		"__attribute__((overloadable)) int abs(int *i) " + tellingBody + kernelWith("abs(x)"),
		"int _cl_sin(int i) " + tellingBody + kernelWith("sin(1)"),
		"int é(int i) " + tellingBody + kernelWith(`(\u00e9)(0)`),
		"int fg(int i) " + tellingBody + cat + kernelWith("CAT(f, g)(0)"),
		"extern constant ulong _local_id_x;\n" + kernelWith("*x = _local_id_x"),
		"typedef local int *scratch;\nkernel void k(scratch s) {}",
		"#define SIZE __attribute__((reqd_work_group_size(4, 1, 1)))\nSIZE " + kernelWith(""),
		"__attribute__((reqd_work_group_size(4, 1, 1))) kernel void k(global int *x);\n" + kernelWith(""),
		"#define k2 k\nkernel void k2(global int *x) { barrier(0); }",
		otherKernel + kernelWith("other(x, 0)"),
		"#include \"a.h\"\n" + callsF,
		"#include <unknown.h>\n" + kernelWith(""),
	}
	for _, body := range []string{
		"get_global_size(0)", "get_global_offset(0)", "get_num_groups(0)", "get_global_linear_id()", "get_enqueued_local_size(0)",
		"get_work_dim()", "get_sub_group_size()", "sub_group_reduce_add(1)", "work_group_all(1)", "(barrier)(0)", "async_work_group_copy(x, x, 1, 0)",
		"local int a[4]", "__local int a[4]", "enqueue_kernel(q, 0, r, ^{})", `asm("mov.u32 %0, %%tid.x;" : "=r"(*x))`,
		"__builtin_amdgcn_workitem_id_x()", "__nvvm_read_ptx_sreg_tid_x()", "_Z12get_local_idj(0)", "intel_sub_group_shuffle(1, 1)",
		"a_vendors_new_function()", "get_lo\\\ncal_id(0)", "get_lo??/\ncal_id(0)", "/* *\\\n/ get_local_id(0) /* */",
		"CAT(get_lo, cal_id)(0)", "CAT(bar, rier)(0)", "CAT(lo, cal) int a[4]", "CAT(_, _local) int a[4]", "CAT(_, Z12get_local_idj)(0)",
		"\n#define GET(what) get_##what##_id(0)\nGET(group)", "\n#define JOIN(a, b) a %:%: b\nJOIN(get_lo, cal_id)(0)",
	} {
		sources = append(sources, cat+kernelWith(body))
	}
	for _, src := range sources {
		if ignoresGroups(t, tree{"k.cl": src, "a.h": "#define f get_local_id"}, source.Options{}) {
			t.Errorf("taken to ignore its groups:\n%s", src)
		}
	}
	if (tree{"k.cl": "kernel void step(global int *x) { barrier(0); }"}).mustPrepare(t, source.Options{}).IgnoresGroups()("_cl_step") {
		t.Error("a kernel that the driver has renamed is taken to ignore its groups")
	}
	for _, o := range []source.Options{
		{Flags: "-Dget_global_id=get_local_id"},
		{Flags: `-D"get_global_id(d)=get_group_id (d)"`},
		{Environment: "-Dget_global_id=get_local_id"},
		{Environment: "-include a.h"},
		{Defines: []source.Define{{"get_global_id", "get_local_id"}}},
		{Flags: "-cl-std=CLC++"},
	} {
		if ignoresGroups(t, tree{"k.cl": kernelWith("*x = get_global_id(0)")}, o) {
			t.Errorf("taken to ignore its groups with %+v", o)
		}
	}
}
