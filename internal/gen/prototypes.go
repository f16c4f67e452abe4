package main

import "strings"

// writePrototypes gives api's tests the C declarations, from which they build a
// library that records its arguments. The system's headers lack the newer ones.
func writePrototypes(out output, r *registry, methods []*method) {
	var typedefs strings.Builder
	declared := map[string]bool{}
	var declare func(name string)
	declare = func(name string) {
		if d, ok := r.typedefs[name]; ok && !declared[name] {
			declared[name] = true
			declare(d.base)
			typedefs.WriteString("typedef " + d.text + ";\n")
		}
	}

	f := out.file("api/zprototypes_test.go")
	f.line("\nvar prototypes = [numEntryPoints]prototype{")
	for _, m := range methods {
		declare(m.head.base)
		var params []string
		for _, p := range m.cParams {
			declare(p.base)
			params = append(params, p.text)
		}
		f.line("{%q, %#v},", m.head.base+strings.Repeat("*", m.head.stars), params)
	}
	f.line("}\n\nconst typedefs = `\n%s`", typedefs.String())
}
