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

// A Struct is a struct or union that the source spells out. It is plain data.
type Struct struct {
	Names   []string // the words around its braces: its tag, and any typedef's name
	Members []string
}

var (
	structHead = regexp.MustCompile(`\b(?:struct|union)\b([^{};=]{0,200})\{`)
	declarator = regexp.MustCompile(`(\w+)\s*(?:[;,\[:]|__attribute__)`)
	identifier = regexp.MustCompile(`\w+`)
)

// Structs lists the outermost structs in the text, in any branch. The members
// of one that is nested count as its parent's.
func (p Prepared) Structs() []Struct {
	var structs []Struct
	for text := plain(p.Text); ; {
		head := structHead.FindStringSubmatchIndex(text)
		if head == nil {
			return structs
		}
		end := head[1]
		for depth := 1; depth > 0 && end < len(text); end++ {
			switch text[end] {
			case '{':
				depth++
			case '}':
				depth--
			}
		}
		tail, _, _ := strings.Cut(text[end:min(end+200, len(text))], ";")
		s := Struct{Names: identifier.FindAllString(text[head[2]:head[3]]+" "+tail, -1)}
		for _, match := range declarator.FindAllStringSubmatch(text[head[1]:end], -1) {
			s.Members = append(s.Members, match[1])
		}
		structs, text = append(structs, s), text[end:]
	}
}
