package source_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/opencl/opencl/internal/source"
	"github.com/opencl/opencl/internal/testenv"
)

// here makes the preprocessor say where it believes itself to be.
const here = "at __FILE__ __LINE__\n"

var preprocessorCases = map[string]tree{
	"nested folders":  {"k.cl": "#include \"s/a.h\"\n" + here, "s/a.h": here + "#include \"b.h\"\n" + here, "s/b.h": here, "b.h": "wrong"},
	"twice, no guard": {"k.cl": "#include \"a.h\"\n#include \"a.h\"\n" + here, "a.h": "x"},
	"guarded cycle":   {"k.cl": "#include \"a.h\"\n" + here, "a.h": "#if !defined(A_H)\n#define A_H 1\n#include \"a.h\"\n" + here + "#endif"},
	"partial guard":   {"k.cl": `#include "a.h"`, "a.h": "#ifndef A_H\n#define A_H\n#include \"a.h\"\n#endif\n" + here},
	"guard undefined": {"k.cl": "#include \"a.h\"\n#undef A_H\n#include \"a.h\"", "a.h": "#ifndef A_H\n#define A_H\n" + here + "#endif"},
	"once":            {"k.cl": "#ifdef A\n#include \"a.h\"\n#endif\n" + here + "#include \"a.h\"\n#include \"./a.h\"", "a.h": "#pragma once // c\n#include \"a.h\"\n" + here},
	"dead branches":   {"k.cl": "#if 0\ndon't\n#include \"gone\"\n#elif A > 5\n#include <gone>\n#elif A\n#include \"a.h\"\n#else\n" + here + "#endif\n" + here, "a.h": "\n\n\n" + here},
	"comments":        {"k.cl": "// #include \"gone\"\n/*\n#include \"gone\"\n*/\n// \\\n#include \"gone\"\n\"/*\"\n /* c */ # include /* \n */ \"a.h\" // c\n" + here, "a.h": here},
	"continued":       {"k.cl": "#inc\\\nlude \\\n \"a.h\"\n#define S(define) \\\n#define\n" + here, "a.h": "// no newline"},
	"computed":        {"k.cl": "#ifndef H\n#define H \"a.h\"\n#endif\n#define G H\n#include G\n" + here, "a.h": here},
	"stringified":     {"k.cl": "#define S(x) #x\n#define X(x) S(x)\n#define CAT(a, b) a ## b\n#define DIR s\n#include X(DIR/CAT(a, 1).h)", "s/a1.h": here},
	"itself":          {"k.cl": "#ifndef T\n#define T\n#include __FILE__\n#else\n" + here + "#endif\n" + here},
	"own line":        {"k.cl": "#line 50 \"gen.y\"\n#include \"a.h\"\n" + here, "a.h": here},
	"digraph":         {"k.cl": "%:ifdef A\n%:include \"a.h\"\n#endif\n" + here, "a.h": here},
	"once operator":   {"k.cl": "#include \"a.h\"\n#include \"a.h\"\n" + here, "a.h": "_Pragma(\"once\") // c\n" + here},
	"once anywhere":   {"k.cl": "#include \"a.h\"\n#include \"a.h\"\n" + here, "a.h": "x _Pragma(\"once\") " + here},
	"pushed":          {"k.cl": "#define H \"a.h\"\n#pragma push_macro(\"H\")\n#undef H\n#pragma pop_macro(\"H\")\n#include H", "a.h": here},
	"spliced comment": {"k.cl": "/* *\\\n/\n\\ \n#include \"a.h\"\n/* */" + here, "a.h": here},
	"odd name":        {"k.cl": "#define H \"gone\"\n#define H$é \"a.h\"\n#include H$é", "a.h": here},
	"has_include":     {"k.cl": "#if __has_include(\"a.h\") && !__has_include(\"gone\")\n" + here + "#endif\n" + here, "a.h": ""},
}

// preprocessor returns a function that gives the tokens that the C compiler's
// preprocessor makes of k.cl in a folder.
func preprocessor(t *testing.T) func(dir, flag string) string {
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("runs the C compiler")
	}
	cc, err := exec.LookPath(cmp.Or(os.Getenv("CC"), "cc"))
	if err != nil {
		testenv.Missing(t, "no C compiler")
	}
	return func(dir, flag string) string {
		cmd := exec.Command(cc, "-E", "-P", "-w", "-x", "c", flag, "k.cl")
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return strings.Join(strings.Fields(string(out)), " ")
	}
}

// compare checks that the prepared text, alone in a folder, means what the
// tree does, with and without a macro that only the "device" knows.
func compare(t *testing.T, cpp func(dir, flag string) string, files tree) error {
	p, err := files.prepare(source.Options{})
	if err != nil || !p.Complete {
		return fmt.Errorf("complete: %v, error: %w", p.Complete, err)
	}
	original, prepared := files.write(t), tree{"k.cl": p.Text}.write(t)
	for _, flag := range []string{"-DA", "-UA"} {
		if got, want := cpp(prepared, flag), cpp(original, flag); got != want {
			return fmt.Errorf("with %s\n got %s\nwant %s\nfrom\n%s", flag, got, want, p.Text)
		}
	}
	return nil
}

func TestAgreesWithThePreprocessor(t *testing.T) {
	cpp := preprocessor(t)
	for name, files := range preprocessorCases {
		if err := compare(t, cpp, files); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRandomTreesAgreeWithThePreprocessor(t *testing.T) {
	cpp := preprocessor(t)
	for seed := range 25 {
		if err := compare(t, cpp, rapid.Custom(randomTree).Example(seed)); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

// randomTree draws four files. Unguarded ones include only later files, so
// that every cycle has a guard.
func randomTree(t *rapid.T) tree {
	names := []string{"k.cl", "a.h", "b.h", "c.h"}
	pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "") }
	var body func(includes []string, depth int) string
	body = func(includes []string, depth int) (text string) {
		for range 3 {
			switch kind := pick("include", "if", "#define ", "#undef "); {
			case kind == "include" && len(includes) > 0:
				text += fmt.Sprintf("#include %q\n", pick(includes...))
			case kind == "if" && depth < 2:
				text += pick("#ifdef A", "#ifndef A", "#ifdef B", "#if !defined(C)", "#if 0") + "\n" + body(includes, depth+1) +
					pick("#else", "#elif defined B", "#elif A + 0") + "\n" + body(includes, depth+1) + "#endif\n"
			case kind[0] == '#':
				text += kind + pick("B", "C") + "\n"
			}
			text += here
		}
		return text
	}
	files := tree{}
	for i, name := range names {
		switch pick("none", "guard", "once") {
		case "guard":
			files[name] = fmt.Sprintf("#ifndef G%d\n#define G%[1]d\n%s#endif\n", i, body(names[i:], 0))
		case "once":
			files[name] = fmt.Sprintf("#pragma once\n// %d\n%s", i, body(names[max(i, 1):], 0))
		default:
			files[name] = body(names[i+1:], 0)
		}
	}
	return files
}
