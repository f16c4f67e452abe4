package source

import (
	"regexp"
	"strings"
)

var simpleTypedef = regexp.MustCompile(`\btypedef\s([\w\s*]+);`)

// Typedefs returns the type that each simple typedef stands for, such as
// "float" for real, as words with one space between them and "*" as a word. It
// leaves out those that may depend on the device, and structs and arrays.
func (p Prepared) Typedefs() map[string]string {
	flags, err := parseFlags(p.Flags)
	if err != nil || !p.Complete {
		return nil
	}
	types := map[string]string{}
	in := newInliner(flags.defines)
	in.onCode = func(code string) {
		if !strings.Contains(code, "typedef") {
			return
		}
		for _, match := range simpleTypedef.FindAllStringSubmatch(plain(code), -1) {
			text, known := in.expand(match[1], "")
			words := strings.Fields(strings.ReplaceAll(text, "*", " * "))
			if !known || len(words) < 2 {
				continue
			}
			name, base := words[len(words)-1], words[:len(words)-1]
			for i, w := range base {
				if t := types[w]; t != "" && len(t) < 100 {
					base[i] = t
				}
			}
			t := strings.Join(base, " ")
			if earlier, ok := types[name]; ok && earlier != t {
				t = "" // the name is used in several scopes
			}
			types[name] = t
		}
	}
	if in.file(newFile("", p.Text)) != nil {
		return nil
	}
	return types
}
