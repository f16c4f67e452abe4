package cl_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
	clerrors "github.com/opencl/opencl/errors"
)

// runOnce is one short-lived program: it builds, checks the answer and whether
// the cache gave it, and closes c.
func runOnce(t *testing.T, c *cl.Context, cached bool, want int32, src string, opts ...cl.BuildOption) {
	t.Helper()
	p := must(c.Build(src, opts...))(t)
	if p.Cached() != cached {
		t.Errorf("cached: %v, want %v", p.Cached(), cached)
	}
	wantAnswer(t, c.Queue(), p, want)
	check(t, c.Close())
}

// warmUp runs a program until its entry has been written, which is by its third run.
func warmUp(t *testing.T, start func() *cl.Context, src string, opts ...cl.BuildOption) {
	t.Helper()
	for range 4 {
		c := start()
		cached := must(c.Build(src, opts...))(t).Cached()
		if check(t, c.Close()); cached {
			return
		}
	}
	t.Fatal("the fourth run is not a warm one")
}

func fakeWithCache(t *testing.T, platform cltest.Platform, cache cl.Cache, opts ...cl.Option) *cl.Context {
	c, _ := openAnswering(t, platform, append(opts, cl.WithCache(cache))...)
	return c
}

func cacheEntries(t *testing.T, cache cl.Cache) []string {
	return must(filepath.Glob(filepath.Join(cache.Dir, "*")))(t)
}

const answerOne = "#define ANSWER 1\n" + answerSource

// editKeepingTime changes a file so that neither its size nor its time shows it.
func editKeepingTime(t *testing.T, path, old, new string) {
	when := must(os.Stat(path))(t).ModTime()
	check(t, os.WriteFile(path, bytes.Replace(must(os.ReadFile(path))(t), []byte(old), []byte(new), 1), 0o600))
	check(t, os.Chtimes(path, when, when))
}

func TestCacheSeesAnEditedHeader(t *testing.T) {
	dir := writeFiles(t, map[string]string{"outer.h": `#include "inner.h"`, "inner.h": "#define ANSWER 1"})
	cache, src := cl.WithCache(cl.Cache{Dir: t.TempDir()}), "#include \"outer.h\"\n"+answerSource
	runOnce(t, open(t, cache), false, 1, src, cl.IncludeDir(dir))
	warmUp(t, func() *cl.Context { return open(t, cache) }, src, cl.IncludeDir(dir))
	runOnce(t, open(t, cache), true, 1, src, cl.IncludeDir(dir))
	editKeepingTime(t, filepath.Join(dir, "inner.h"), "1", "2")
	runOnce(t, open(t, cache), false, 2, src, cl.IncludeDir(dir))
}

func TestUnknowableIncludeIsNeverStale(t *testing.T) {
	const src = "#ifdef __OPENCL_VERSION__\n#define HEADER \"a.h\"\n#endif\n#include HEADER\n" + answerSource
	dir, cache := writeFiles(t, map[string]string{"inc/a.h": "#define ANSWER 1\n"}), cl.Cache{Dir: t.TempDir()}
	t.Chdir(dir)
	dir = filepath.Join(dir, "inc")
	runOnce(t, open(t, cl.WithCache(cache)), false, 1, src, cl.IncludeDir(dir))
	editKeepingTime(t, filepath.Join(dir, "a.h"), "1", "2")
	runOnce(t, open(t, cl.WithCache(cache)), false, 2, src, cl.IncludeDir(dir))
	wantSlice(t, cacheEntries(t, cache), nil)
}

func TestCacheOnSubDevices(t *testing.T) {
	whole := open(t).Device()
	parts, err := whole.SplitEqually(1)
	if err != nil || len(parts) < 2 {
		t.Skip("the device cannot be split")
	}
	cache := cl.WithCache(cl.Cache{Dir: t.TempDir()})
	for run := range 4 {
		c := open(t, cache, cl.WithDevices(parts[:2]...))
		last := c.Queues()[1]
		all := must(c.Build(answerOne))(t)
		wantAnswer(t, last, all, 1)
		p := must(c.Build(answerSource, cl.Define("ANSWER", "2"), cl.ForDevices(last.Device())))(t)
		wantAnswer(t, last, p, 2)
		if warm := run == 3; run%3 == 0 && (all.Cached() != warm || p.Cached() != warm) {
			t.Errorf("cached: %v and %v, want %v", all.Cached(), p.Cached(), warm)
		}
		check(t, c.Close())
	}
	for _, part := range parts {
		part.Release()
	}
}

func TestCacheKey(t *testing.T) {
	cache, one := cl.Cache{Dir: t.TempDir()}, cl.Define("ANSWER", "1")
	for _, cached := range []bool{false, true} {
		for _, edit := range []func(*cltest.Platform){
			func(*cltest.Platform) {},
			func(p *cltest.Platform) { p.Devices[0].DriverVersion = "2" },
			func(p *cltest.Platform) { p.Devices[0].Name = "Another GPU" },
			func(p *cltest.Platform) { p.Name = "Another platform" },
			func(p *cltest.Platform) { p.Version = "1.1" },
		} {
			platform := cltest.Default()
			edit(&platform)
			runOnce(t, fakeWithCache(t, platform, cache), cached, 1, answerSource, one)
		}
		runOnce(t, fakeWithCache(t, cltest.Default(), cache), cached, 2, answerSource, cl.Define("ANSWER", "2"))
		runOnce(t, fakeWithCache(t, cltest.Default(), cache), cached, 3, answerSource, cl.Flags("-DANSWER=3"))
		runOnce(t, fakeWithCache(t, cltest.Default(), cache), cached, 4, answerSource, cl.Flags("-DANSWER=4"))
		runOnce(t, fakeWithCache(t, cltest.TwinNVIDIA(), cache, cl.AllDevices()), cached, 1, answerSource, one)
	}
	if n, size, err := cache.Usage(); n != 9 || size == 0 || err != nil {
		t.Errorf("usage: %d entries, %d bytes, %v", n, size, err)
	}
	check(t, cache.Clear())
	wantSlice(t, cacheEntries(t, cache), nil)
}

func TestWarmStartKeepsSignaturesAndLog(t *testing.T) {
	const src = "#warning mind the gap\n" + answerOne
	cache := cl.Cache{Dir: t.TempDir()}
	for _, start := range []func() *cl.Context{
		func() *cl.Context { return fakeWithCache(t, cltest.TwinNVIDIA(), cache) },
		func() *cl.Context { return open(t, cl.WithCache(cache)) },
	} {
		c := start()
		cold := must(c.Build(src))(t)
		cold.Release()
		check(t, c.Close())

		warmUp(t, start, src)
		c = start()
		warm := must(c.Build(src))(t)
		if !warm.Cached() || warm.Log() != cold.Log() || isFake(c) && warm.Log() == "" {
			t.Errorf("cached: %v, log %q, want %q", warm.Cached(), warm.Log(), cold.Log())
		}
		k := must(warm.Kernel("answer"))(t)
		needSignatures(t, k)
		wantError(t, c.Queue().Launch(k, cl.Range(1), must(cl.NewBuffer[float32](c, 1))(t)), cl.ErrInvalid, "global int* out")
	}
}

func TestDamagedEntryIsReplaced(t *testing.T) {
	cache := cl.Cache{Dir: t.TempDir()}
	warmUp(t, func() *cl.Context { return open(t, cl.WithCache(cache)) }, answerOne)
	path := cacheEntries(t, cache)[0]
	whole := must(os.ReadFile(path))(t)
	flipped := slices.Clone(whole)
	flipped[len(flipped)/2] ^= 4
	for _, damaged := range [][]byte{whole[:len(whole)/2], nil, flipped} {
		check(t, os.WriteFile(path, damaged, 0o600))
		runOnce(t, open(t, cl.WithCache(cache)), false, 1, answerOne)
	}
	runOnce(t, open(t, cl.WithCache(cache)), true, 1, answerOne)
}

func TestDriverRejectsItsOwnBinary(t *testing.T) {
	cache, platform := cl.Cache{Dir: t.TempDir()}, cltest.Apple()
	platform.RejectsBinaries = true
	var log bytes.Buffer
	for range 2 {
		runOnce(t, fakeWithCache(t, platform, cache, cl.WithLogger(slog.New(slog.NewTextHandler(&log, nil)))), false, 1, answerOne)
	}
	if !strings.Contains(log.String(), "CL_INVALID_BINARY") {
		t.Errorf("the log is %q", &log)
	}
	c, fake := openAnswering(t, cltest.Apple(), cl.WithCache(cache))
	fake.FailNth("clBuildProgram", 1, clerrors.BuildProgramFailure)
	runOnce(t, c, false, 1, answerOne)
}

func TestCacheThatCannotBeWritten(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(file, nil, 0o600))
	for _, cache := range []cl.Cache{{Dir: filepath.Join(file, "below")}, {Dir: t.TempDir(), MaxSize: 10}} {
		for range 2 {
			runOnce(t, fakeWithCache(t, cltest.Default(), cache), false, 1, answerOne)
		}
		wantSlice(t, cacheEntries(t, cache), nil)
	}

	cache := cl.Cache{Dir: t.TempDir()}
	runOnce(t, fakeWithCache(t, cltest.Default(), cache), false, 1, answerOne)
	check(t, os.Chmod(cache.Dir, 0o500))
	defer func() { check(t, os.Chmod(cache.Dir, 0o700)) }()
	runOnce(t, fakeWithCache(t, cltest.Default(), cache), true, 1, answerOne)
	runOnce(t, fakeWithCache(t, cltest.Default(), cache), false, 2, answerSource, cl.Define("ANSWER", "2"))
}

func TestDefaultCache(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("OPENCL_CACHE_DIR", dir)
	c, _ := openAnswering(t, cltest.Default())
	runOnce(t, c, false, 1, answerOne)
	wantSlice(t, cacheEntries(t, cl.DefaultCache()), nil)

	t.Setenv("OPENCL_CACHE_DIR", "OFF")
	off := cl.DefaultCache()
	t.Setenv("OPENCL_CACHE_DIR", "")
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, dir)
	}
	home := cl.DefaultCache()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, "")
	}
	if homeless := cl.DefaultCache(); off.Dir != "" || homeless.Dir != "" || !strings.HasPrefix(home.Dir, dir) {
		t.Errorf("off: %v, with no home: %v, with one: %v", off, homeless, home)
	}
	runOnce(t, fakeWithCache(t, cltest.Default(), cl.DefaultCache()), false, 1, answerOne)
}

func TestEntryIsWrittenWithoutClose(t *testing.T) {
	cache := cl.Cache{Dir: t.TempDir()}
	c := fakeWithCache(t, cltest.Default(), cache)
	check(t, errOf(c.Build(answerOne)))
	if !must(c.Build(answerOne))(t).Cached() {
		t.Error("a repeated build compiled again")
	}
	check(t, errOf(c.Build(suiteSource)))
	check(t, errOf(c.Build(answerSource, cl.Define("ANSWER", "2"), cl.NoCache())))
	if must(c.Build(answerOne, cl.NoCache()))(t).Cached() || len(cacheEntries(t, cache)) != 2 {
		t.Errorf("a build with NoCache used the cache, which holds %q", cacheEntries(t, cache))
	}
}

// Asked for a binary, PoCL compiles every kernel again.
func TestEditedSourceNeverPaysForABinary(t *testing.T) {
	cache, platform := cl.WithCache(cl.Cache{Dir: t.TempDir()}), cltest.Default()
	platform.Name = "Portable Computing Language"
	for run, want := range []struct{ asked, cached bool }{{}, {}, {asked: true}, {cached: true}} {
		c, fake := openAnswering(t, platform, cache)
		p := must(c.Build(answerOne))(t)
		check(t, c.Close())
		if asked := fake.Count("clGetProgramInfo") > 0; asked != want.asked || p.Cached() != want.cached {
			t.Errorf("run %d: asked for the binary: %v, cached: %v", run+1, asked, p.Cached())
		}
	}
}

// PoCL 3 aborts if it is first asked for the binary of a running kernel that has
// a required work-group size, even through another program of the same source.
func TestEntryIsWrittenWhileKernelsRun(t *testing.T) {
	for _, attribute := range []string{"", "__attribute__((reqd_work_group_size(1, 1, 1)))"} {
		cache := cl.WithCache(cl.Cache{Dir: t.TempDir()})
		start := func() *cl.Context { return open(t, cache) }
		src := "constant int unique" + rand.Text() + " = 1;\nkernel " + attribute +
			" void spin(global volatile uint *x) { for (int i = 0; i < 20000; i++) *x += i; }"
		c := start()
		x := must(cl.NewBuffer[uint32](c, 1))(t)
		for range 4 {
			k := must(c.BuildKernel(src, "spin"))(t)
			for range 5 {
				check(t, c.Queue().Launch(k, cl.Range(1).Local(1), x))
			}
		}
		check(t, c.Close())
		warmUp(t, start, src)
	}
}

func TestEightProcessesOnOneKey(t *testing.T) {
	const asChild = "OPENCL_TEST_BUILD_ONCE"
	if os.Getenv(asChild) != "" {
		c := open(t)
		wantAnswer(t, c.Queue(), must(c.Build(answerOne))(t), 1)
		return
	}
	if testing.Short() {
		t.Skip("starts processes")
	}
	t.Setenv("OPENCL_CACHE_DIR", t.TempDir())
	c := open(t)
	t.Setenv(asChild, "1")
	results := make(chan error)
	for range 8 {
		go func() {
			out, err := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput()
			if err != nil {
				err = errors.Join(err, errors.New(string(out)))
			}
			results <- err
		}()
	}
	for range 8 {
		if err := <-results; err != nil {
			t.Error(err)
		}
	}
	warmUp(t, func() *cl.Context { return open(t) }, answerOne)
	runOnce(t, c, true, 1, answerOne)
	if files := cacheEntries(t, cl.DefaultCache()); len(files) != 1 {
		t.Errorf("the cache holds %q", files)
	}
}
