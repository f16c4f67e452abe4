package cl_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/tuning"
)

const answerSource = "kernel void answer(global int *out) { *out = ANSWER; }\n"

// openAnswering opens a fake that can run answerSource.
func openAnswering(t testing.TB, platform cltest.Platform, opts ...cl.Option) (*cl.Context, *cltest.Driver) {
	fake := newFake(t, platform)
	fake.Kernel("answer", func(l *cltest.Launch) {
		n, _ := strconv.Atoi(l.Macro("ANSWER"))
		cltest.Buffer[int32](l, 0)[0] = int32(n)
	})
	return open(t, append(opts, cl.WithDriver(fake))...), fake
}

// openUncached opens the real driver for a test whose sources would only litter the cache.
func openUncached(t testing.TB, opts ...cl.Option) *cl.Context {
	return open(t, append(opts, cl.WithCache(cl.Cache{}))...)
}

func wantAnswer(t testing.TB, q *cl.Queue, p *cl.Program, want int32) {
	t.Helper()
	out := must(cl.NewBuffer[int32](q.Context(), 1))(t)
	check(t, q.Launch(must(p.Kernel("answer"))(t), cl.Range(1), out))
	wantContents(t, q, out, []int32{want})
}

// writeFiles writes a tree under a folder whose name is hard on compilers' options.
func writeFiles(t testing.TB, files map[string]string) string {
	dir := filepath.Join(t.TempDir(), "my kernels é世")
	for name, text := range files {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return dir
}

func utf16(t testing.TB, order unicode.Endianness, text string) string {
	return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text))(t)
}

func TestEveryKindOfSourceFindsItsIncludes(t *testing.T) {
	const main = "#include \"near.h\"\n#include <far.h>\n" + answerSource
	files := map[string]string{"src/k.cl": main, "src/near.h": "#define NEAR 1", "inc dir/far.h": "#if NEAR\n#define ANSWER 42\n#endif"}
	dir, fsys := writeFiles(t, files), fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	src, inc := filepath.Join(dir, "src"), filepath.Join(dir, "inc dir")
	c, _ := openAnswering(t, cltest.Default()) // it reads no includes by itself
	t.Chdir(src)
	for _, p := range []*cl.Program{
		must(c.Build(main, cl.IncludeDir(inc)))(t),
		must(c.Build(main, cl.IncludeFS(must(fs.Sub(fsys, "inc dir"))(t))))(t),
		must(c.BuildFragments(strings.Split(main, "\n"), cl.Flags(`-I "`+inc+`"`)))(t),
		must(c.BuildFile(filepath.Join(src, "k.cl"), cl.IncludeDir("../inc dir")))(t),
		must(c.BuildFS(fsys, "src/k.cl", cl.IncludeDir("inc dir")))(t),
		must(c.BuildFS(fsys, "src/k.cl", cl.IncludeDir(inc)))(t),
	} {
		wantAnswer(t, c.Queue(), p, 42)
	}
	wantError(t, errOf(c.Build("\n#include \"gone.h\"")), fs.ErrNotExist, "<source>:2", "gone.h")
	wantError(t, errOf(c.BuildFile("gone.cl")), fs.ErrNotExist, "gone.cl")
}

func TestSourcesAsPeopleSaveThem(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"bom.h":    "\ufeff#pragma once\r\n#define BOM \\\r\n 1\r\n\ufeffint\u00a0once(void) { return BOM * sizeof(\"\u00a0\") - 2; }",
		"le.h":     utf16(t, unicode.LittleEndian, "// é\r\n#define LE 2\r\n"),
		"be.h":     utf16(t, unicode.BigEndian, "#include \"bom.h\"\n#define BE 4"),
		"latin1.h": "/* caf\xe9 */\n#define LATIN 8 // \xa9",
		"bullet.h": "\n// A comment.\nMSTRINGIFY(\n#pragma OPENCL EXTENSION all : disable \\n\n#define SIXTEEN 16\\n\nint bullet(int x GUID_ARG) { return x * sizeof(\"\\n)\") / 3; }\n);\n",
	})
	c := openUncached(t)
	p := must(c.BuildFragments([]string{
		"\ufeff#include \"bom.h\"\r\n#include \"le.h\" // no newline",
		utf16(t, unicode.LittleEndian, "#include \"be.h\"\n#include \"latin1.h\"\n#include \"bullet.h\""),
		"\ufeff// #include \"gone.h\"\n#ifdef __cplusplus\n#include <gone>\n#endif\n#if 0\n#include \"gone.h\"\n#endif",
		"#define ANSWER (once() + LE + BE + LATIN + bullet(SIXTEEN) + 100 * sizeof(TEXT) + 10000 * sizeof(TYPE) EMPTY)",
		answerSource,
	}, cl.IncludeDir(dir), cl.Define("TEXT", `"a  \"b\" -w"`), cl.Define("TYPE", "unsigned short"), cl.Define("EMPTY", "")))(t)
	wantAnswer(t, c.Queue(), p, 31+100*int32(len(`a  "b" -w`)+1)+20000)
}

func TestLogPointsAtTheUsersFileAndLine(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"k.cl":  "#ifdef NEVER\n#include \"bad.h\"\n#endif\n#include \"bad.h\"\nconstant int b = second;\n",
		"bad.h": "MSTRINGIFY(\n\nconstant int a = first;\n);",
	})
	c := openUncached(t)
	_, err := c.BuildFile(filepath.Join(dir, "k.cl"), cl.Define("A", "1"))
	wantError(t, err, cl.ErrBuildFailure, "é世", "bad.h:3:", "k.cl:5:", c.Device().Name())
	if failure := new(cl.BuildError); !errors.As(err, &failure) || !strings.Contains(failure.Log, "second") {
		t.Errorf("%+v holds no log", err)
	}
}

func TestWarningsOfAGoodBuild(t *testing.T) {
	c := openUncached(t)
	if on(c, "rusticl") {
		t.Skip("rusticl keeps no log of a good build")
	}
	p := must(c.BuildFragments([]string{"kernel void k(global int *x) {}", "\n#warning mind the gap"}))(t)
	if log := p.Log(); !strings.Contains(log, "mind the gap") || !strings.Contains(log, "<fragment 2>:2") {
		t.Errorf("the log is %q", log)
	}
}

func TestDumpAndLoadSource(t *testing.T) {
	c, _ := openAnswering(t, cltest.Default())
	dir := writeFiles(t, map[string]string{"a.h": "#define ANSWER 1"})
	dump := filepath.Join(dir, "dump.cl")
	p := must(c.Build("#include <a.h>\n"+answerSource, cl.IncludeDir(dir), cl.DumpSource(dump)))(t)
	if text := string(must(os.ReadFile(dump))(t)); text != p.Source() {
		t.Errorf("dumped %q, built %q", text, p.Source())
	}
	check(t, os.WriteFile(dump, []byte(strings.Replace(p.Source(), "ANSWER 1", "ANSWER 2", 1)), 0o600))
	wantAnswer(t, c.Queue(), must(c.Build("#error not this", cl.LoadSource(dump)))(t), 2)
}

func TestFP64IsRefusedByName(t *testing.T) {
	c, _ := openAnswering(t, cltest.Apple())
	const pragma = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
	wantError(t, errOf(c.Build(suiteSource, cl.RequireFP64())), errors.ErrUnsupported, "Apple M1", "fp64")
	wantError(t, errOf(c.Build(pragma+"#define REAL double2\nREAL x;")), errors.ErrUnsupported, "Apple M1", "fp64")
	wantError(t, errOf(c.Build("#error use of type 'double' requires cl_khr_fp64")), errors.ErrUnsupported, "Apple M1", "requires")
	for _, src := range []string{
		pragma + "float x; // not double",
		pragma + "#define double float\ndouble x;",
		pragma + "#ifdef cl_khr_fp64\ndouble x;\n#endif",
		"#ifdef cl_khr_fp64\n" + pragma + "#endif",
	} {
		check(t, errOf(c.Build(src)))
	}
}

func TestBuildForSomeDevices(t *testing.T) {
	c, _ := openAnswering(t, cltest.TwinNVIDIA(), cl.AllDevices())
	all := must(c.Build(answerSource, cl.Define("ANSWER", "1")))(t)
	second := must(c.Build(answerSource, cl.Define("ANSWER", "2"), cl.ForDevices(c.Devices()[1])))(t)
	for _, q := range c.Queues() {
		wantAnswer(t, q, all, 1)
	}
	wantAnswer(t, c.Queues()[1], must(c.BuildBinary(must(second.Binary())(t), cl.ForDevices(c.Devices()[1])))(t), 2)
	wantError(t, c.Queue().Launch(must(second.Kernel("answer"))(t), cl.Range(1), cl.Null{}), cl.ErrInvalid, "not built for")
	wantError(t, errOf(c.BuildBinary(must(all.Binary())(t), cl.ForDevices(c.Device()))), cl.ErrInvalid, "2 devices")
}

func TestTune(t *testing.T) {
	c := openUncached(t)
	sizes := must(tuning.New(
		tuning.Size{Name: "group", Macro: "GROUP", Class: tuning.GroupSize, Value: 1 << 40},
		tuning.Size{Name: "big", Macro: "BIG", Value: 5 << 32},
	))(t)
	p := must(c.Build(answerSource, cl.Tune(sizes), cl.Define("ANSWER", "(GROUP * 1000 + LOCKSTEP_WIDTH * 10 + (BIG >> 32))")))(t)
	got, limit := p.Sizes(), int64(c.Device().Info().MaxWorkGroupSize)
	if group, _ := got.Value("group"); group != limit || got.Device.MaxGroupSize != limit {
		t.Errorf("got %+v for a limit of %d", got, limit)
	}
	wantAnswer(t, c.Queue(), p, int32(limit*1000+got.Defaults.LockstepWidth*10+5))
}

func TestCompileAndLink(t *testing.T) {
	c := openUncached(t)
	library, err := c.Compile("uint twice(uint x) { return 2 * x; }")
	if !supported(t, c, c.Device().Info().Version.AtLeast(1, 2), err) {
		return
	}
	main := must(c.Compile("uint twice(uint);\n"+answerSource, cl.Define("ANSWER", "twice(21)")))(t)
	wantError(t, errOf(main.Kernel("answer")), cl.ErrInvalid, "Link")
	p := must(c.Link([]*cl.Program{main, library}))(t)
	library.Release()
	wantAnswer(t, c.Queue(), p, 42)
	wantError(t, errOf(c.Link([]*cl.Program{main, library})), cl.ErrReleased)
	wantError(t, errOf(c.Link([]*cl.Program{p})), cl.ErrInvalid, "already linked")
}

func TestLibrariesAndFailedLinks(t *testing.T) {
	c, _ := openAnswering(t, cltest.Default())
	object := must(c.BuildBinary(must(must(c.Compile(answerSource, cl.Define("ANSWER", "3")))(t).Binary())(t)))(t)
	library := must(c.Link([]*cl.Program{object}, cl.Flags("-create-library")))(t)
	wantAnswer(t, c.Queue(), must(c.Link([]*cl.Program{library}))(t), 3)
	if _, err := c.Link([]*cl.Program{object, library}); !errors.As(err, new(*cl.BuildError)) || !strings.Contains(err.Error(), "multiply defined") {
		t.Errorf("got %v", err)
	}
}

func TestBuildMistakes(t *testing.T) {
	c, _ := openAnswering(t, cltest.Default())
	other, _ := openAnswering(t, cltest.Apple())
	var none *cl.Context
	for want, err := range map[string]error{
		"context is nil":      errOf(none.Build("")),
		"file system is nil":  errOf(c.BuildFS(nil, "k.cl")),
		"C identifier":        errOf(c.Build("", cl.Define("A=1", ""))),
		"cycle":               errOf(c.BuildFS(fstest.MapFS{"k.cl": {Data: []byte(`#include "k.cl"`)}}, "k.cl")),
		"limit of 64 MiB":     errOf(c.BuildFragments(repeat(strings.Repeat(" ", 1<<20), 1024))),
		"at least one device": errOf(c.Build("", cl.ForDevices())),
		"not one of":          errOf(c.Build("", cl.ForDevices(other.Device()))),
		"Define needs source": errOf(c.BuildBinary([]byte{1}, cl.Define("A", "1"))),
		"binary is empty":     errOf(c.BuildBinary(nil)),
		"program is nil":      errOf(c.Link([]*cl.Program{nil})),
		"declared kernel":     errOf(c.BuildKernel("", "k")),
	} {
		wantError(t, err, cl.ErrInvalid, want)
	}
	wantError(t, errOf(c.Build("", cl.Flags("-no-such-flag"))), clerrors.InvalidBuildOptions)
}

func ExampleContext_BuildFS() {
	kernels := fstest.MapFS{ // in a real program, an embed.FS
		"real.h":   {Data: []byte("typedef REAL real;")},
		"scale.cl": {Data: []byte("#include \"real.h\"\nkernel void scale(global real *x, real by) { x[get_global_id(0)] *= by; }")},
	}
	c, err := cl.Open(cl.WithDriver(cltest.New()))
	if err != nil {
		panic(err)
	}
	defer c.Close()
	p, err := c.BuildFS(kernels, "scale.cl", cl.Define("REAL", "float"))
	if err != nil {
		panic(err)
	}
	fmt.Println(p.Signatures())
	// Output: [scale(global real* x, real by)] <nil>
}
