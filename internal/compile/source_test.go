package compile_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/compile"
	"github.com/opencl/opencl/internal/progcache"
	"github.com/opencl/opencl/internal/source"
	"github.com/opencl/opencl/internal/testcl"
)

// These programs add up a number, and show it in the type of a parameter, so that
// nothing needs to run.
const (
	sumStart = "enum { SUM = 1\n"
	sumEnd   = "\n};\nkernel void k(global char (*p)[SUM]) {}\n"
)

func sumIn(typeName string) string {
	_, bound, _ := strings.Cut(typeName, "[")
	return strings.TrimRight(bound, "]*")
}

// plainSum builds as a C program would.
func plainSum(t *testing.T, c *cl.Context, flags string, fragments ...string) (sum string, err error) {
	drv := c.Driver()
	p := must(drv.CreateProgramWithSource(c.Handle(), fragments))(t)
	defer func() { check(t, drv.ReleaseProgram(p)) }()
	if err := drv.BuildProgram(p, nil, "-w -cl-kernel-arg-info "+flags, nil); err != nil {
		return "", err
	}
	k := must(drv.CreateKernel(p, "k"))(t)
	defer func() { check(t, drv.ReleaseKernel(k)) }()
	return sumIn(must(api.InfoString(func(out []byte) (int, error) { return drv.GetKernelArgInfo(k, 0, api.KernelArgTypeName, out) }))(t)), nil
}

func sumOf(t *testing.T, p *cl.Program) string {
	return sumIn(must(p.Signatures())(t)[0].Params[0].Type)
}

// oddities are ways to include the file @, or to seem to.
var oddities = []string{
	"#warning see kernels/*.h\n#include \"@\"\n/* */",
	"#if 0\n#error see kernels/*.h\n#endif\n#include \"@\"\n/* */\n#endif",
	"#pragma mark a/*b\n#include \"@\"\n/* */",
	"/* x *\\\n/\n#include \"@\"\n/* */",
	"/\\\n* x\n#include \"@\"\n*/ /\\\n/ \\ \n#include \"@\"",
	"\\ \n#include \"@\"",
	"%\\\n: /*\n*/ inc\\\nlude \\\n<.//@>",
	"// ??/\n#include \"@\"\n??=include \"@\"",
	"\u3000#include \"@\"",
	"#undef H\n#define H \"@\"\n#pragma push_macro(\"H\")\n#undef H\n#define H \"empty.h\"\n#pragma pop_macro(\"H\")\n#include H",
	"#undef H\n#define H \"@\"\n_Pragma(\"push_macro(\\\"H\\\")\")\n#undef H\n#define H \"empty.h\"\n_Pragma(\"pop_macro(\\\"H\\\")\")\n#include H",
	"#pragma push_macro(\"G3\")\n#include \"@\"\n#pragma pop_macro(\"G3\")\n#include \"@\"",
	"#define DO(x) _Pragma(#x)\nDO(push_macro(\"G3\"))\n#include \"@\"\nDO(pop_macro(\"G3\"))\n#include \"@\"",
	"+ 5 _Pragma(\"once\") + __LINE__\n#include \"@\"",
	"#ifdef A\n_Pragma(\"once\")\n#endif\n#include \"@\"",
	"#define ONCE _Pragma(\"once\")\nONCE\n#include \"@\"",
	"#define DROP(x)\nDROP(_Pragma(\"once\"))\n#include \"@\"",
	"#undef H$1\n#undef H\n#define H$1 \"@\"\n#define H \"empty.h\"\n#include H$1",
	"#undef é\n#define é\n#ifdef \\u00e9\n#include \"@\"\n#endif\n#undef \\u00e9\n#ifndef é\n#include \"@\"\n#endif",
	"#define STR(...) #__VA_ARGS__\n#define APPLY(f, x) f(x)\n#include APPLY(STR, @)",
	"#undef H\n#ifndef CLK_ADDRESS_NONE\n#define CLK_ADDRESS_NONE\n#define H \"empty.h\"\n#else\n#define H \"@\"\n#endif\n#include H",
	"#ifndef CLK_FILTER_LINEAR\n#define CLK_FILTER_LINEAR\n#else\n#include \"@\"\n#endif",
	"#undef H\n#if __OPENCL_VERSION__ > 100\n#define H \"@\"\n#endif\n#include H\n#include \"@\"",
	"#undef H\n#ifndef FROM_OUTSIDE\n#define FROM_OUTSIDE\n#define H \"empty.h\"\n#else\n#define H \"@\"\n#endif\n#include H",
	"# 500 \"other.cl\"\n#include \"@\"\n+ __LINE__",
	"#define LINE 700\n#line LINE\n#include \"@\"\n+ __LINE__",
	"+ __INCLUDE_LEVEL__\n#include \"@\"",
	"#if __has_include(\"@\") && !__has_include(<gone.h>)\n#include \"@\"\n#endif",
	"#import \"@\"\n#import \"@\"",
	"#include \"sub/near.h\"\n#include <@>",
	"// #include \"gone.h\" on __DATE__\n#include \"@\"",
}

// randomTree returns a source and three headers, with an oddity in one of them.
// A file includes only later ones. Each header has its version as "(v1)".
func randomTree(random *rand.Rand, oddity string) map[string]string {
	names := []string{"k.cl", "a.h", "b.h", "c.h"}
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	files := map[string]string{"empty.h": "", "sub/near.h": "#include \"c.h\"\n", "sub/c.h": "+ 77\n"}
	odd := random.IntN(len(names) - 1)
	for i, name := range names {
		text := fmt.Sprintf("+ %d * (v1)\n", 1000*i)
		for range 2 * min(1, len(names)-1-i) {
			include := fmt.Sprintf("#include %q\n+ __LINE__\n", pick(names[i+1:]...))
			text += pick(include, "#ifdef A\n"+include+"#endif\n", "#if !defined B\n"+include+"#else\n+ 3\n#endif\n", "#define A\n", "#undef A\n#define B\n")
		}
		if i == odd {
			text += strings.ReplaceAll(oddity, "@", "c.h") + "\n+ __LINE__\n"
		}
		switch {
		case i == 0:
			// Spliced anywhere, the rest is still the same source.
			for range 3 {
				at := random.IntN(len(text))
				if !strings.ContainsAny(text[max(0, at-2):at+1], "\\?") && text[at] < 0x80 {
					text = text[:at] + "\\\n" + text[at:]
				}
			}
			text = "#define v1 1\n#define v2 2\n" + sumStart + text + "#include \"a.h\"\n#include \"b.h\"\n#include \"a.h\"\n#include \"b.h\"" + sumEnd
		case random.IntN(3) == 0 || i == 3 && strings.Contains(oddity, "G3"):
			text = fmt.Sprintf("#ifndef G%d\n#define G%[1]d\n%s#endif\n", i, text)
		case random.IntN(3) == 0:
			text = "#pragma once\n" + text
		}
		files[name] = text
	}
	return files
}

// Each tree is built plainly and through the cache, and again after an edit to
// each header. OPENCL_TREES asks for more of them.
func TestSourceMeansWhatItMeansToTheDriver(t *testing.T) {
	const outside = "-DFROM_OUTSIDE"
	if _, isChild := inChild(t, "POCL_EXTRA_BUILD_FLAGS="+outside, "OCLGRIND_BUILD_OPTIONS="+outside); !isChild {
		return
	}
	c := testcl.Open(t)
	trees, step := len(oddities), 19                                                   // one tree that is left to the driver, and one that is cached
	if name := c.Device().Platform().Name(); name == "rusticl" || name == "Oclgrind" { // they build in milliseconds
		trees, step = 2*len(oddities), 1
	}
	if n, err := strconv.Atoi(os.Getenv("OPENCL_TREES")); err == nil {
		trees, step = n, 1
	}
	cache, warmStarts := &compile.Cache{Folder: progcache.Cache{Dir: t.TempDir(), MaxSize: 1 << 30}}, 0
	for seed := 0; seed < trees; seed += step {
		dir, files := t.TempDir(), randomTree(rand.New(rand.NewPCG(uint64(seed), 0)), oddities[seed%len(oddities)])
		job := compile.Source{Cache: cache, Prepare: func(noGuesses bool) (source.Prepared, error) {
			o := source.Options{Flags: "-w -cl-kernel-arg-info -I " + dir, Environment: compile.Environment(), NoGuesses: noGuesses}
			return source.Prepare(must(source.FromFragments([]string{files["k.cl"]}))(t), o)
		}}
		for _, edited := range []string{"empty.h", "empty.h", "a.h", "b.h", "c.h"} {
			files[edited] = strings.Replace(files[edited], "(v1)", "(v2)", 1)
			writeFiles(t, dir, files)
			// The comment keeps the driver's own cache out of it.
			want, err := plainSum(t, c, "-I "+dir, files["k.cl"]+"// "+edited)
			if err != nil { // not every compiler takes every oddity
				t.Logf("tree %d: %v", seed, err)
				break
			}
			p, err := compile.FromSource(targetOf(c), job)
			if err != nil {
				t.Fatalf("tree %d: %+v\n%q", seed, err, files)
			}
			if got := sumIn(must(p.Kernel("k"))(t).Params[0].Type); got != want {
				t.Fatalf("tree %d, after an edit to %s: got %s, want %s; cached: %v\n%q\n%s", seed, edited, got, want, p.Cached, files, p.Text)
			}
			if p.Release(); p.Cached {
				warmStarts++
			}
		}
	}
	if warmStarts == 0 {
		t.Error("no tree was cached")
	}
}

func TestFragmentsThatRunOn(t *testing.T) {
	c := testcl.Open(t)
	fragments := []string{
		sumStart + "/* a comment\n", "#include \"gone.h\"\n", "that ends */ + 10\n",
		"#define TWO \\\n", "2 * \\", "\n100\n", "+ TWO // and \\\n", "+ 5000\n",
		"#define TWICE(x) 2 * x\n+ TWICE\n", "(1000)", sumEnd,
	}
	if got, want := sumOf(t, must(c.BuildFragments(fragments, cl.Flags("-w")))(t)), must(plainSum(t, c, "", fragments...))(t); got != want || got != "2211" {
		t.Errorf("got %s, and the driver alone %s", got, want)
	}
}

func TestPushedMacroNamesAFileThatOnlyWeCanRead(t *testing.T) {
	src := "#define H \"a.h\"\n#pragma push_macro(\"H\")\n#undef H\n#define H \"b.h\"\n#pragma pop_macro(\"H\")\n" + sumStart + "#include H\n#include H" + sumEnd
	fsys := fstest.MapFS{"k.cl": {Data: []byte(src)}, "a.h": {Data: []byte(`+ 1 _Pragma("once") + 1`)}, "b.h": {Data: []byte("+ 99")}}
	if got := sumOf(t, must(testcl.Open(t).BuildFS(fsys, "k.cl"))(t)); got != "3" {
		t.Errorf("got %s", got)
	}
}

func TestUnmodelledTextUnderAFolderWithASpace(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my kernels")
	writeFiles(t, dir, map[string]string{"k.cl": sumStart + "#warning see *.h and sub/*.h\n#include <a.h>" + sumEnd, "a.h": "+ 4"})
	p := must(testcl.Open(t).BuildFile(filepath.Join(dir, "k.cl"), cl.IncludeDir(dir), cl.Flags("-w")))(t)
	if got := sumOf(t, p); got != "5" {
		t.Errorf("got %s", got)
	}
}

func TestDateAndTimeAreNeverCached(t *testing.T) {
	c, _ := openFake(t, cltest.Default(), cl.WithCache(cl.Cache{Dir: t.TempDir()}))
	for _, test := range []struct {
		src, flags string
		cached     bool
	}{
		{"constant char when[] = __TI\\\nME__;", "", false},
		{"#define CAT(a, b) a##b\nconstant char when[] = CAT(__DA, TE__);", "", false},
		{"constant char when[] = WHEN;", "-DWHEN=__TIMESTAMP__", false},
		{"// not __DATE__, and no #include \"file\"\nconstant int important = 1;", "", true},
	} {
		check(t, errOf(c.Build(test.src, cl.Flags(test.flags))))
		if p := must(c.Build(test.src, cl.Flags(test.flags)))(t); p.Cached() != test.cached {
			t.Errorf("%q %s: cached: %v", test.src, test.flags, p.Cached())
		}
	}
}

func TestFlagsGiveTheProgramOrAnError(t *testing.T) {
	c := testcl.Open(t)
	for flags, want := range map[string]string{
		`-DV="1 + 2"`: "4", `-D "V=sizeof(\"a b\")"` + "\t\n" + ` ""`: "5", `-DV=1 -UV -DV=' '+0x0 -DV=7`: "", `-DV="1" -UV -DV=7`: "8",
	} {
		p, err := c.Build(sumStart+"+ V"+sumEnd, cl.Flags(flags))
		if want == "" {
			wantError(t, err, cl.ErrInvalid, "not an option")
		} else if got := sumOf(t, must(p, err)(t)); got != want {
			t.Errorf("%s: got %s, want %s", flags, got, want)
		}
	}
	for _, flags := range []string{"-cl-nv-maxrregcount 32", "-isystem x", "-Xclang foo"} { // each suits some driver at most
		if p, err := c.Build(sumStart+sumEnd, cl.Flags(flags)); err == nil && sumOf(t, p) != "1" {
			t.Errorf("%s gives another program", flags)
		}
	}
	part := must(c.Compile(""))(t)
	for _, flags := range []string{"-D", "-D ", "-D -w", "-D=1", `-D ""`, "-U", "-I", "-x", "-include", "-", "--", "file.cl", "@file", `-w"a b"`, "-DV=1 + 2", `-DV=\`} {
		wantError(t, errOf(c.Build("", cl.Flags(flags))), cl.ErrInvalid)
		wantError(t, errOf(c.Link([]*cl.Program{part}, cl.Flags(flags))), cl.ErrInvalid)
	}
}

func TestUndefinedFunctionIsABuildError(t *testing.T) {
	c := testcl.Open(t)
	const declaration, start = "int missing(int);\n", "kernel void k(global int *x) {\n"
	for _, head := range []string{declaration + start, start + declaration} {
		_, err := c.Build(head + "*x = missing(*x); }")
		if failure := new(cl.BuildError); !errors.As(err, &failure) || !strings.Contains(failure.Log, "missing") {
			t.Errorf("got %+v", err)
		}
	}
	// Oclgrind cannot run the rotation, which is no reason to refuse the other kernel.
	check(t, errOf(c.BuildKernel("kernel void turn(global uint *x) { *x = *x << 5 | *x >> 27; }\n"+start+"}", "k")))
}

func TestOptionsAreSpacedAsAppleNeeds(t *testing.T) {
	platform := cltest.Apple()
	platform.StrictOptionSpaces = true
	c, _ := openFake(t, platform)
	for _, flags := range []string{"", " -w \t -g\n"} {
		p := must(c.Link([]*cl.Program{must(c.Compile("", cl.Flags(flags)))(t)}, cl.Flags(flags), cl.Flags("")))(t)
		check(t, errOf(c.BuildBinary(must(p.Binary())(t), cl.Flags(flags))))
	}
}

func TestRefusalUnderAnyCodeIsABuildError(t *testing.T) {
	starved := cltest.Default()
	starved.BuildFailure = clerrors.OutOfHostMemory
	for _, platform := range []cltest.Platform{cltest.TwinAMD(), starved} {
		c, fake := openFake(t, platform, cl.AllDevices())
		_, err := c.Build("#error mind the gap")
		wantError(t, err, cl.ErrBuildFailure, "mind the gap")
		if n := fake.Count("clBuildProgram"); n != 1 || cl.IsOutOfMemory(err) {
			t.Errorf("%s: %d builds for %v", cmp.Or(platform.Name, "default"), n, err)
		}
	}
}
