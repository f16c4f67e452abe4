package source_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/opencl/opencl/internal/source"
)

func show(t *source.Type) string {
	switch {
	case t == nil:
		return "none"
	case t.Kind == source.Pointer:
		return "*" + show(t.Elem)
	case t.Kind == source.Array:
		return "[]" + show(t.Elem)
	case t.Kind != source.Record:
		return t.Name
	}
	var members []string
	for _, m := range t.Members {
		members = append(members, m.Name+map[bool]string{true: "|", false: ":"}[m.Overlaid]+show(m.Type))
	}
	return fmt.Sprint(members)
}

func TestDeclarations(t *testing.T) {
	p := tree{"k.cl": `
		typedef REAL real; typedef /* c */ real scalar, *pointer, (*rows)[4];
		typedef long unsigned int big;
		// typedef int commented;
		#ifdef cl_khr_fp64
		typedef double wide;
		#endif
		#define PAIR(T, name, ...) T name##0, ##__VA_ARGS__;
		typedef struct tag { PAIR(real, a) PAIR(int, b, c[2]) union { int i; float f; }; } S;
		int f(void) { typedef char real; return 12345; }`,
	}.mustPrepare(t, source.Options{Flags: "-DREAL=float"})
	d := p.Declarations(nil)
	for name, want := range map[string]string{
		"real": "float", "scalar": "float", "pointer": "*float", "rows": "*[]float", "big": "ulong", "commented": "none", "wide": "none",
		"S": "[a0:float b0:int c:[]int i|int f|float]", "struct tag": "[a0:float b0:int c:[]int i|int f|float]",
	} {
		if got := show(d.Types[name]); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
	if outline := d.Outline(); d.Doubtful || strings.Contains(outline, "12345") || !strings.Contains(outline, "int f(void) {") {
		t.Errorf("doubtful: %v, outline:\n%s", d.Doubtful, outline)
	}
	if _, macros := p.Conditionals(); len(macros) != 1 || show(p.Declarations([]bool{true}).Types["wide"]) != "double" {
		t.Errorf("with the arms %v taken, wide is not double", macros)
	}
}

func TestMacroThatDoublesItselfIsCutShort(t *testing.T) {
	src := "#define TWICE(x) x x\ntypedef float real;\n" + strings.Repeat("TWICE(", 60) + "int" + strings.Repeat(")", 60)
	if got := show(tree{"k.cl": src}.mustPrepare(t, source.Options{}).Declarations(nil).Types["real"]); got != "float" {
		t.Errorf("real is %s", got)
	}
}
