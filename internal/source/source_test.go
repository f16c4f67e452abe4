package source_test

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/opencl/opencl/internal/source"
)

func Example() {
	folder := source.Folder{FS: fstest.MapFS{
		"k.cl":   {Data: []byte("#include \"real.h\"\nreal x;")},
		"real.h": {Data: []byte("typedef float real;")},
	}}
	f, err := folder.Open("k.cl")
	if err != nil {
		log.Fatal(err)
	}
	p, err := source.Prepare([]*source.File{f}, source.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(p.Text)
	// Output:
	// #line 1 "k.cl"
	// #line 1 "real.h"
	// typedef float real;
	// #line 2 "k.cl"
	// real x;
}

// A tree maps paths to contents. Its main file is k.cl.
type tree map[string]string

func (t tree) prepare(o source.Options) (source.Prepared, error) {
	fsys := fstest.MapFS{}
	for name, text := range t {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	f, err := source.Folder{FS: fsys}.Open("k.cl")
	if err != nil {
		return source.Prepared{}, err
	}
	o.Folders = func(path string) []source.Folder { return []source.Folder{{FS: fsys, Path: path}} }
	return source.Prepare([]*source.File{f}, o)
}

func (t tree) mustPrepare(tb testing.TB, o source.Options) source.Prepared {
	tb.Helper()
	p, err := t.prepare(o)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func (t tree) write(tb testing.TB) string {
	tb.Helper()
	dir := tb.TempDir()
	for name, text := range t {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			tb.Fatal(err)
		}
	}
	return dir
}

func TestRefusals(t *testing.T) {
	deep, bomb := tree{"k.cl": `#include "0"`}, tree{"k.cl": `#include "0"`, "40": ""}
	for i := range 300 {
		deep[fmt.Sprint(i)] = fmt.Sprintf("#include \"%d\"\n", i+1)
	}
	for i := range 40 {
		bomb[fmt.Sprint(i)] = strings.Repeat(deep[fmt.Sprint(i)], 2)
	}
	for want, files := range map[string]tree{
		`k.cl:2: include "gone.h": file does not exist`: {"k.cl": "\n#include \"gone.h\""},
		"include cycle a.h -> b.h -> a.h":               {"k.cl": `#include "a.h"`, "a.h": `#include "b.h"`, "b.h": `#include "a.h"`},
		"include cycle k.cl -> k.cl":                    {"k.cl": "#include \"k.cl\"\n#include \"k.cl\""},
		"a.h ends inside a comment":                     {"k.cl": `#include "a.h"`, "a.h": "/* x"},
		"a.h lacks an #endif":                           {"k.cl": `#include "a.h"`, "a.h": "#if 1"},
		"a.h:2: #endif without #if":                     {"k.cl": `#include "a.h"`, "a.h": "\n#endif"},
		"NUL":                                           {"k.cl": "k\x00e\x00"},
		"limit of 200":                                  deep,
		"limit of 10000 includes":                       bomb,
		"limit of 1000":                                 {"k.cl": strings.Repeat("#if A\n", 1001)},
		"limit of 64 MiB":                               {"k.cl": strings.Repeat("#include \"a.h\"\n", 70), "a.h": strings.Repeat("x", 1<<20)},
	} {
		if _, err := files.prepare(source.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if _, err := (tree{"k.cl": `#include "../up.h"`}).prepare(source.Options{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing include gives %v", err)
	}
}

func TestHugeFileIsRefused(t *testing.T) {
	dir := tree{"k.cl": ""}.write(t)
	if err := os.Truncate(filepath.Join(dir, "k.cl"), 1<<30); err != nil {
		t.Fatal(err)
	}
	if _, err := (source.Folder{Path: dir}).Open("k.cl"); err == nil || !strings.Contains(err.Error(), "limit of 64 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestBadOptions(t *testing.T) {
	for _, o := range []source.Options{
		{Defines: []source.Define{{"A B", "1"}}},
		{Defines: []source.Define{{"", "1"}}},
		{Defines: []source.Define{{"A", "1\nint x;"}}},
		{Defines: []source.Define{{"A", `1\`}}},
		{Defines: []source.Define{{"A", "1 /*"}}},
		{Flags: `-I "open`},
		{Flags: "-w -I"},
		{Flags: "-w\x00"},
	} {
		if _, err := (tree{"k.cl": ""}).prepare(o); err == nil {
			t.Errorf("%+v is accepted", o)
		}
	}
}

func TestIncludeFoldersLeaveTheFlags(t *testing.T) {
	files := tree{"k.cl": "#include <a.h>\n#include B", "my inc/a.h": "first", "other/b.h": "second"}
	p := files.mustPrepare(t, source.Options{Flags: `-w -I "my inc"  -D B=<b.h> -Iother -DS="a -I b"`})
	if p.Flags != `-w -DB=<b.h>` || !strings.Contains(p.Text, "#define S a -I b\n") || !p.Complete || !strings.Contains(p.Text, "first") || !strings.Contains(p.Text, "second") {
		t.Errorf("got %+v", p)
	}
}

func TestUnknowableIncludesNeverGiveTheSameText(t *testing.T) {
	for text, flags := range map[string]string{
		"#ifdef cl_khr_fp64\n#define H \"a.h\"\n#else\n#define H \"b.h\"\n#endif\n#include H": "",
		"#include FROM_THE_DRIVER":                        "",
		"#include <opencl-c.h>":                           "",
		"#include_next <a.h>":                             "",
		"#if N\n#include \"k.cl\"\n#endif":                "",
		"#if __has_include(H)\n#endif":                    "",
		"#define A A A\n#define H(x) H(x)\n#include H(A)": "",
		"int x;": "-include a.h",
	} {
		files, o := tree{"k.cl": text}, source.Options{Flags: flags}
		if a, b := files.mustPrepare(t, o), files.mustPrepare(t, o); a.Complete || a.Text == b.Text {
			t.Errorf("%q %q: got %+v", text, flags, a)
		}
	}
}

// Each rung of the ladder doubles the number of paths to the last header.
func TestGuardedHeadersCostOnceEach(t *testing.T) {
	for _, guard := range []string{"#ifndef __%[1]s\n#define __%[1]s\n%s#endif\n", "// %s\n#pragma once\n%s"} {
		files := tree{"k.cl": "#if A\n#include \"h0\"\n#endif\n#include \"h0\"\n", "h30": ""}
		for i := range 30 {
			h, l, r := fmt.Sprint("h", i), fmt.Sprint("l", i), fmt.Sprint("r", i)
			files[h] = fmt.Sprintf(guard, h, fmt.Sprintf("#include %q\n#include %q\n", l, r))
			files[l] = fmt.Sprintf(guard, l, fmt.Sprintf("#include \"h%d\"\n", i+1))
			files[r] = fmt.Sprintf(guard, r, fmt.Sprintf("#include \"h%d\"\n", i+1))
		}
		if p := files.mustPrepare(t, source.Options{}); len(p.Text) > 50000 || !p.Complete {
			t.Errorf("%d bytes, complete: %v", len(p.Text), p.Complete)
		}
	}
}

func TestLocate(t *testing.T) {
	p := tree{"k.cl": "one\n#include \"a.h\"\nthree", "a.h": "\ntwo"}.mustPrepare(t, source.Options{})
	log := ""
	for i, line := range strings.Split(p.Text, "\n") {
		if line != "" && line[0] != '#' {
			log += fmt.Sprintf("<kernel>:%d:5: %s ", i+1, line)
		}
	}
	if got := source.Locate(log, p.Text, "<kernel>"); got != "k.cl:1:5: one a.h:2:5: two k.cl:3:5: three " {
		t.Errorf("got %q", got)
	}
}

func FuzzPrepare(f *testing.F) {
	for _, files := range preprocessorCases {
		f.Add(files["k.cl"], files["a.h"], "-DH=<a.h> -I.")
	}
	f.Add("/* c */ MSTRINGIFY(\n#pragma x \\n\n typedef int a; );", "", "")
	f.Fuzz(func(t *testing.T, main, header, flags string) {
		files, o := tree{"k.cl": main, "a.h": header}, source.Options{Flags: flags}
		p, err := files.prepare(o)
		if err != nil {
			return
		}
		d := p.Declarations(nil)
		d.Outline()
		p.Conditionals()
		p.IgnoresGroups()("k")
		if again := files.mustPrepare(t, o); p.Complete && again != p {
			t.Errorf("two results for one input:\n%s\n%s", p.Text, again.Text)
		}
	})
}

// The time a byte should be the same at each size.
func BenchmarkPrepare(b *testing.B) {
	for _, kernels := range []int{10, 100, 1000, 10000} {
		b.Run(fmt.Sprint(kernels), func(b *testing.B) {
			var text strings.Builder
			for i := range kernels {
				fmt.Fprintf(&text, "#include \"a.h\"\n#if A\n#define N%d 1\n#endif\n// Scales x.\nkernel void k%[1]d(global real *x, real a) {\n\tsize_t i = get_global_id(0);\n\tx[i] = a * x[i] / 2;\n}\n", i)
			}
			files := tree{"k.cl": text.String(), "a.h": "#pragma once\ntypedef float real;\n"}
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				files.mustPrepare(b, source.Options{})
			}
		})
	}
}

func TestTrigraphIncludeIsFollowed(t *testing.T) {
	if p := (tree{"k.cl": `??=include "a.h"`, "a.h": "int x;"}).mustPrepare(t, source.Options{}); !strings.Contains(p.Text, "int x;") {
		t.Errorf("got %q", p.Text)
	}
}

func TestLatin1NameIsQuotedAsUTF8(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems refuse such a name")
	}
	f, err := source.Folder{Path: tree{"caf\xe9.cl": ""}.write(t)}.Open("caf\xe9.cl")
	if err != nil {
		t.Fatal(err)
	}
	if p, err := source.Prepare([]*source.File{f}, source.Options{}); err != nil || !strings.Contains(p.Text, "caf\ufffd.cl") {
		t.Errorf("got %q, %v", p.Text, err)
	}
}

func TestLinesSurviveAnIfAcrossFragments(t *testing.T) {
	files, err1 := source.FromFragments([]string{"#if 0", "\n#endif\nx"})
	p, err := source.Prepare(files, source.Options{})
	if err = errors.Join(err1, err); err != nil || !strings.HasSuffix(p.Text, "#endif\n#line 3 \"<fragment 2>\"\nx\n") {
		t.Errorf("got %q, %v", p.Text, err)
	}
}
