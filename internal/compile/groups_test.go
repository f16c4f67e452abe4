package compile_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/internal/compile"
	"github.com/opencl/opencl/internal/progcache"
	"github.com/opencl/opencl/internal/source"
	"github.com/opencl/opencl/internal/testcl"
)

// The device shows which of these can tell, and the fact must say the same: from
// source, from the cache, and from a binary.
func TestIgnoresGroupsAgreesWithTheDevice(t *testing.T) {
	src := "#define CAT(a, b) a##b\nint twice(int i) { return 2 * i; }\nint place(void) { return get_local_id(0); }\n"
	values := []string{"twice(get_global_id(0))", "place()", "CAT(get_gro, up_id)(0)", "get_global_\\\nsize(0)"}
	for i, value := range values {
		src += fmt.Sprintf("kernel void k%d(global int *x) { x[get_global_id(0)] = %s; }\n", i, value)
	}
	c := testcl.Open(t)
	q, program, x := c.Queue(), must(c.Build(src))(t), must(cl.NewBuffer[int32](c, 4))(t)
	var want []bool
	for i := range values {
		k := must(program.Kernel(fmt.Sprint("k", i)))(t)
		whole, split := make([]int32, 4), make([]int32, 4)
		check(t, q.Launch(k, cl.Range(4).Local(2), x))
		check(t, x.Read(q, whole))
		check(t, q.Launch(k, cl.Range(2).Local(2).Offset(1), x))
		check(t, x.Read(q, split))
		want = append(want, slices.Equal(whole, split))
	}

	job := compile.Source{
		Cache: &compile.Cache{Folder: progcache.Cache{Dir: t.TempDir(), MaxSize: 1 << 30}},
		Prepare: func(bool) (source.Prepared, error) {
			return source.Prepare(must(source.FromFragments([]string{src}))(t), source.Options{Flags: "-cl-kernel-arg-info"})
		},
	}
	cold, warm := must(compile.FromSource(targetOf(c), job))(t), must(compile.FromSource(targetOf(c), job))(t)
	loaded := must(compile.FromBinary(targetOf(c), must(cold.Binary())(t), ""))(t)
	for _, p := range []*compile.Program{cold, warm, loaded} {
		var got []bool
		for _, k := range must(p.Kernels())(t) {
			got = append(got, k.IgnoresGroups)
		}
		if p.Release(); !slices.Equal(got, want) || !warm.Cached {
			t.Errorf("got %v, and the device says %v; the second build was warm: %v", got, want, warm.Cached)
		}
	}
}
