package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
	"github.com/opencl/opencl/internal/testcl"
	"github.com/opencl/opencl/tuning"
)

// The kernel works in place, so it passes only if its buffer is restored. A group of 2
// rounds differently, one of 4 is wrong, and one of 3 does not build.
const groupTrap = `
#if WG == 3
#error three will not do
#endif
kernel void k(global float *x, local float *scratch, int n) {
	int i = get_global_id(0);
	scratch[get_local_id(0)] = i < n ? x[i] * (WG == 2 ? 2.00001f : 2) : 0;
	if (i < n && get_local_size(0) != 4) x[i] = scratch[get_local_id(0)];
}`

func TestTuneSavesOnlyARightCandidate(t *testing.T) {
	testcl.Open(t)
	source, best := fileWith(t, "k.cl", groupTrap), fileWith(t, "best.tuning", "old")
	launch := []string{"-local", "WG", "-round-up", "-print", "x", source, "k", "1,2,3", "local:WG", "3"}
	var result tuneResult
	cldemo(t, nil, slices.Concat([]string{"tune", "-json", "-size", "WG=3, 1,4,2", "-o", best}, launch)...).expect(t, exitPass).decode(t, &result)
	got := map[int64]string{}
	for _, c := range result.Candidates {
		got[c.Sizes["WG"]] = c.Status + ": " + c.Error
	}
	if got[1] != "passed: " || got[2] != "passed: " || !strings.HasPrefix(got[3], "does not build") ||
		got[4] != "gives a wrong result: in x, element 0 is 1, want 2" || result.Reference["WG"] != 1 || len(result.Buffers["x"]) != 3 {
		t.Errorf("got %+v", result)
	}
	want := map[int64]string{1: "x: 2 4 6\n", 2: "x: 2.00001 4.00002 6.00003\n"}[result.Best["WG"]]
	cldemo(t, nil, slices.Concat([]string{"run", "-tuning", best}, launch)...).printed(t, want)
}

func TestTuneOnTheFake(t *testing.T) {
	source := fileWith(t, "k.cl", "#if N == 3\n#error not three\n#endif\nkernel void k(global int *x) { x[0] = N * TILE_SIZE; }")
	best := fileWith(t, "best.tuning", "old")
	tune := func(flags ...string) outcome {
		fake := cltest.New(cltest.TwinNVIDIA())
		fake.Kernel("k", func(*cltest.Launch) {})
		return cldemo(t, fake, slices.Concat([]string{"tune", "-o", best}, flags, []string{source, "k", "random:8"})...)
	}
	wantFile := func(want string) {
		t.Helper()
		if got, _ := os.ReadFile(best); !strings.HasSuffix(string(got), want) {
			t.Errorf("the file holds %q, want it to end in %q", got, want)
		}
	}
	tune("-size", "N=3").expect(t, exitFail, "not three", "no candidate passed")
	tune("-size", "N=1", "-local", "N*3").expect(t, exitFail, "fails to run", "does not divide")
	wantFile("old")
	tune("-size", "TILE_SIZE=64,4", "-tuning", fileWith(t, "t", "N=7")).expect(t, exitPass, "exceeds the device", "changed no buffer", ": tile_size=4 (")
	wantFile("\nN=7\ntile_size=4\n")

	many := strings.Repeat("1,", 70)
	for want, flags := range map[string][]string{
		"nothing to tune":           nil,
		`"" is not a whole number`:  {"-size", "N=1,,2"},
		`"-2" is not`:               {"-size", "N=1,-2"},
		`"8.5" is not`:              {"-size", "N=8.5"},
		"write NAME=":               {"-size", "N"},
		"a value twice":             {"-size", "N=1,1"},
		"given twice":               {"-size", "tile_size=1", "-size", "TILE_SIZE=2"},
		"limit of 4096":             {"-size", "N=" + strings.Repeat(many, 60) + "1"},
		`unknown size "M"`:          {"-size", "M=1,2"},
		"add -local GROUP_SIZE":     {"-size", "group_size=1,2"},
		`uses "W"`:                  {"-size", "N=1", "-local", "W"},
		"-global must say":          {"-size", "N=1", "-local", "N,N"},
		"-compare y":                {"-size", "N=1", "-compare", "y"},
		"not negative":              {"-tolerance", "nan"},
		"is negative":               {"-budget", "-1s"},
		"would replace the input":   {"-size", "N=1", "-o", source},
		filepath.Join(best, "file"): {"-size", "N=1", "-o", filepath.Join(best, "file")},
	} {
		tune(flags...).expect(t, exitUsage, want)
	}
	if o := cldemo(t, cltest.New(), "tune", "-size", "N=1,2", "absent.cl", "k").expect(t, exitFail, "absent.cl"); o.stdout != "" {
		t.Errorf("a missing file gave a ranking:\n%s", o.stdout)
	}
}

func TestOutputsDiffer(t *testing.T) {
	for _, c := range []struct {
		typ       string
		size      int
		got, want string
		tolerance float64
		text      string
	}{
		{"float", 4, "1.00001,nan", "1,nan", -1, ""},
		{"float", 4, "1.00001", "1", 0, "element 0 is 1.00001"},
		{"float3", 16, "1,2,3,4,5,7", "1,2,3,4,5,6", -1, "element 5 is 7"},
		{"half", 2, "1.001", "1", -1, ""},
		{"double", 8, "1.00001", "1", -1, "element 0"},
		{"long2", 16, "1,2,3,9007199254740993", "1,2,3,9007199254740992", 1, "element 1 is 3,9007199254740993"},
		{"int3", 16, "1,2,3", "1,2,3", -1, ""},
	} {
		outputOf := func(text string) output {
			arg, err := parseArgument(cl.Param{Kind: cl.ParamBuffer, Builtin: c.typ, Size: c.size}, text, 100)
			if err != nil {
				t.Fatal(err)
			}
			return output{arg, arg.length, arg.data}
		}
		got := outputOf(c.got)
		if got.width == 3 {
			got.data[15] = 0x7f // padding
		}
		if err := got.differs(outputOf(c.want), c.tolerance); (err == nil) != (c.text == "") || err != nil && !strings.Contains(err.Error(), c.text) {
			t.Errorf("%s %s against %s gave %v, want %q", c.typ, c.got, c.want, err, c.text)
		}
	}
}

func TestFormulas(t *testing.T) {
	sizes := tuning.Resolved{Sizes: []tuning.Size{{Name: "main.tile", Macro: "TILE", Value: 8}}}
	for f, want := range map[formula]int{
		"0": 0, " 7 ": 7, "TILE*main.tile": 64, "100 / TILE * TILE": 104,
		"1/0": -1, "OTHER": -1, "99999999999999999999": -1, "4294967296*4294967296": -1,
	} {
		if got, err := f.value(sizes); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("%q is %d, %v; want %d", f, got, err, want)
		}
	}
}

func TestRandomArguments(t *testing.T) {
	p := cl.Param{Kind: cl.ParamBuffer, Builtin: "float3", Size: 16}
	first, err := randomArgument(p, "50", 1000, 1)
	if err != nil {
		t.Fatal(err)
	}
	again, _ := randomArgument(p, "50", 1000, 1)
	other, _ := randomArgument(p, "50", 1000, 2)
	numbers := floats(output{first, 50, first.data}, single)
	if len(first.data) != 800 || slices.Min(numbers) < 0 || slices.Max(numbers) >= 1 || slices.Max(numbers) < 0.9 ||
		!slices.Equal(first.data, again.data) || slices.Equal(first.data, other.data) {
		t.Errorf("got %v", numbers)
	}
	if _, err := randomArgument(cl.Param{Kind: cl.ParamBuffer, Size: 12}, "1", 1000, 1); err == nil {
		t.Error("a struct was filled at random")
	}
}
