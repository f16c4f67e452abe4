package main

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
	"github.com/opencl/opencl/internal/ctype"
	"github.com/opencl/opencl/internal/testcl"
)

func fileWith(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func (o outcome) printed(t *testing.T, want string) {
	t.Helper()
	if o.expect(t, exitPass); o.stdout != want {
		t.Errorf("printed %q, want %q", o.stdout, want)
	}
}

func TestRunPassesEveryKindOfArgument(t *testing.T) {
	testcl.Open(t)
	header := fileWith(t, "a b.h", "typedef REAL real;")
	source := fileWith(t, "k.cl", `#include <a b.h>
		kernel void k(real by, int4 pick, global float3 *points, constant short *raw, global long *out, local int *scratch) {
			int i = get_global_id(0);
			scratch[i] = raw[i];
			barrier(CLK_LOCAL_MEM_FENCE);
			points[i] *= by;
			out[i] = scratch[1 - i] * pick.w + (long)BIG * TILE_SIZE;
		}`)
	raw, _ := binary.Append(nil, binary.NativeEndian, []int16{-3, 5})
	run := func(flags ...string) outcome {
		return cldemo(t, nil, slices.Concat([]string{
			"run", "-D", "REAL=float", "-I", filepath.Dir(header), "-local", "2",
			"-size", "BIG=5000000000", "-tuning", fileWith(t, "k.tuning", "default_tile_size = 2\r\nBIG=1"),
		}, flags, []string{source, "k", "-1.5", "1,2,3,0x10", "1,2,3,4,5,1e6", "@" + fileWith(t, "raw", string(raw)), "zeros:3", "local:2"})...)
	}
	run().printed(t, "points: -1.5 -3 -4.5 -6 -7.5 -1500000\nout: 10000000080 9999999952 0\n")
	run("-print", "out:1", "-print", "raw").printed(t, "out: 10000000080\nraw: -3 5\n")
	run("-profile").expect(t, exitPass, "out: 10000000080", "\nkernel    k  ", "\ntransfer  read  ", "GB/s")
	var buffers map[string][]int64
	if run("-json", "-profile", "-print", "out:9").decode(t, &buffers); !slices.Equal(buffers["out"], []int64{10000000080, 9999999952, 0}) {
		t.Errorf("got %v", buffers)
	}
}

func TestRunMistakes(t *testing.T) {
	source := fileWith(t, "k.cl", "kernel void k(uchar n, float2 v, global int *b, local int *l) {}")
	huge := fileWith(t, "huge", "")
	if err := os.Truncate(huge, 2<<30); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"takes 4 arguments, but got 1": {"1"},
		"256 does not fit in uchar":    {"256", "1,2", "1", "local:1"},
		"-1 does not fit in uchar":     {"-1", "1,2", "1", "local:1"},
		"want one uchar, but got 2":    {"1,2", "1,2", "1", "local:1"},
		"takes 2 numbers":              {"1", "1", "1", "local:1"},
		"1e39 does not fit in float":   {"1", "1,1e39", "1", "local:1"},
		`"1.5" is not a number`:        {"1", "1,2", "1.5", "local:1"},
		"largest allocation":           {"1", "1,2", "zeros:99999999999999", "local:1"},
		"not a number of elements":     {"1", "1,2", "zeros:-1", "local:1"},
		"not a multiple":               {"1", "1,2", "@" + fileWith(t, "odd", "abc"), "local:1"},
		"larger than the limit":        {"1", "1,2", "@" + huge, "local:1"},
		"-print must come before FILE": {"1", "1,2", "-print", "b"},
		"want local:N":                 {"1", "1,2", "1", "1"},
		"does not suit":                {"zeros:1", "1,2", "1", "local:1"},
	} {
		cldemo(t, cltest.New(), append([]string{"run", source, "k"}, args...)...).expect(t, exitUsage, want)
	}
	for want, flags := range map[string][]string{
		"buffers are b":                   {"-print", "n"},
		"whole number":                    {"-print", "b:x"},
		"one to three":                    {"-global", "1,1,1,1"},
		`-size:1: unknown size "TIEL"`:    {"-size", "TIEL=1"},
		`t:2: unknown size "default_foo"`: {"-tuning", fileWith(t, "t", "\ndefault_foo=1")},
		"-local has 1":                    {"-global", "2,2", "-local", "2"},
		"no value":                        {"-size", "x="},
	} {
		cldemo(t, cltest.New(), slices.Concat([]string{"run"}, flags, []string{source, "k", "1", "1,2", "1", "local:1"})...).expect(t, exitUsage, want)
	}
	cldemo(t, cltest.New(), "run", source).expect(t, exitUsage, "KERNEL")
	cldemo(t, cltest.New(), "run", source, "kk").expect(t, exitFail, "the program has k")
}

func TestNumbersAsKernelsWriteThem(t *testing.T) {
	for _, c := range []struct {
		typ        string
		size       int
		text, want string
	}{
		{"float", 4, "1.5f,2.F,0xff,0x1.8p1f,+1e3f,-inf", "1.5,2,255,3,1000,-Inf"},
		{"half", 2, "0.5h", "0.5"},
		{"ulong", 8, "+1,2u,0xffUL,010", "1,2,255,10"},
		{"int", 4, "1f", ""},
		{"int", 4, "+-1", ""},
	} {
		l := layoutOf(cl.Param{Builtin: c.typ, Size: c.size})
		data, err := l.parse(c.text)
		if got := strings.Join(slices.Collect(l.format(data)), ","); got != c.want {
			t.Errorf("%s %s reads as %q, %v; want %q", c.typ, c.text, got, err, c.want)
		}
	}
	if _, err := parseArgument(cl.Param{Kind: cl.ParamValue, Type: "mode"}, "1", 100); err == nil {
		t.Error("a value of unknown size passes as one byte")
	}
}

func TestBuildPrintsSignaturesOrTheLog(t *testing.T) {
	source := fileWith(t, "k.cl", "#ifdef BAD\n#error no good\n#endif\nkernel void k(global const T *x, int n) {}")
	cldemo(t, cltest.New(), "build", "-D", "T=float4", source).printed(t, "k(global const float4* x, int n)\n")
	cldemo(t, cltest.New(), "build", "-v", "-flags", "-DX=1", "-Iinc", "-DT=int", source).printed(t, "k(global const int* x, int n)\n")
	cldemo(t, cltest.New(), "build", "-json", "-D", "T=int", source).expect(t, exitPass, `"kind": "buffer"`)
	cldemo(t, cltest.New(), "build", "-D", "BAD", source).expect(t, exitFail, "no good")
	cldemo(t, cltest.New(), "build", "absent.cl").expect(t, exitFail, "absent.cl")
	cldemo(t, cltest.New(), "build").expect(t, exitUsage, "one FILE")
}

func TestSizes(t *testing.T) {
	nvidia := cltest.New(cltest.TwinNVIDIA())
	o := cldemo(t, nvidia, "sizes", "-size", "GROUP_SIZE=5000", "-tuning", fileWith(t, "t", "main.suff_outer_par_0=7\ndefault_grid_size=9"))
	o.stdout = strings.Join(strings.Fields(o.stdout), " ")
	o.expect(t, exitPass, "GROUP_SIZE 1024", "from=5000 to=1024", "NUM_GROUPS 9", "TILE_SIZE 32", "threshold main_suff_outer_par_0 7", "LOCKSTEP_WIDTH 32")
	cldemo(t, nvidia, "sizes", "-size", "unroll=4").expect(t, exitUsage, "unknown size")
	cldemo(t, nvidia, "sizes", "-json", "-size", "unroll=4", fileWith(t, "k.cl", "constant int n = unroll;")).expect(t, exitPass, `"class": "bespoke"`)
}

func TestCache(t *testing.T) {
	testcl.Open(t)
	t.Setenv("OPENCL_CACHE_DIR", t.TempDir())
	source := fileWith(t, "k.cl", "kernel void k(global int *x) {}")
	cldemo(t, nil, "build", "-json", source).expect(t, exitPass, `"cached": false`)
	for range 2 { // PoCL's programs are kept from their third build
		cldemo(t, nil, "build", source).expect(t, exitPass)
	}
	cldemo(t, nil, "build", "-json", source).expect(t, exitPass, `"cached": true`)
	cldemo(t, nil, "cache").expect(t, exitPass, os.Getenv("OPENCL_CACHE_DIR"), "entries  1")
	cldemo(t, nil, "cache", "-clear", "-json").expect(t, exitPass, `"entries": 0`)
	t.Setenv("OPENCL_CACHE_DIR", "off")
	cldemo(t, nil, "cache", "-clear").expect(t, exitPass, "off")
}

// What run prints, it must read back as the same bytes.
func FuzzRunArgument(f *testing.F) {
	f.Setenv("CLDEMO_TEST_CHILD", "") // the fuzzer's workers are children too, and must stay tests
	params := []cl.Param{{Size: 12}, {}, {Builtin: "float3", Size: 16}, {Builtin: "char2", Size: 2}}
	for s := ctype.Char; s <= ctype.Double; s++ {
		params = append(params, cl.Param{Builtin: s.String(), Size: s.Size()})
	}
	slices.SortStableFunc(params, func(a, b cl.Param) int { return strings.Compare(a.Builtin, b.Builtin) })
	for i := range params {
		for _, text := range []string{"1,2,3,4,5,6", "-1.5", "zeros:3", "local:99999999999999999999", "0x7f", "nan"} {
			f.Add(uint8(i), uint8(i), text)
		}
	}
	f.Fuzz(func(t *testing.T, kind, typ uint8, text string) {
		const limit = 1 << 20
		if strings.HasPrefix(text, "@") {
			t.Skip("names a file")
		}
		p := params[int(typ)%len(params)]
		p.Kind = cl.ParamKind(kind % 5)
		arg, err := parseArgument(p, text, limit)
		switch {
		case err != nil:
		case arg.data == nil && (arg.length < 0 || arg.length*arg.size > limit):
			t.Errorf("%d elements are accepted", arg.length)
		case arg.data != nil:
			printed := strings.Join(slices.Collect(arg.format(arg.data)), ",")
			if again, err := arg.parse(printed); err != nil || !bytes.Equal(again, arg.data) {
				t.Errorf("%q prints as %q, which reads as %x, %v; want %x", text, printed, again, err, arg.data)
			}
		}
	})
}
