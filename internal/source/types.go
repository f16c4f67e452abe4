package source

import (
	"regexp"
	"strings"
)

var (
	simpleTypedef      = regexp.MustCompile(`\btypedef\s([\w\s*]+);`)
	kernelHead         = regexp.MustCompile(`\b(?:__)?kernel\s[^;{}]*?\bvoid\s+(\w+)\s*\(([\w\s*,]*)\)\s*\{`)
	underscoredKeyword = regexp.MustCompile(`\b__(global|local|constant|private|read_only|write_only|const|restrict)\b`)
)

// eachMatch passes visit the groups of each match in the code that is sure to be
// compiled, and a function that gives the words of a text after its macros are
// replaced, with "*" as a word; or nil, if they may depend on the device.
func (p Prepared) eachMatch(keyword string, pattern *regexp.Regexp, visit func(groups []string, words func(string) []string)) {
	flags, err := parseFlags(p.Flags)
	if err != nil || !p.Complete {
		return
	}
	in := newInliner(flags.defines)
	words := func(text string) []string {
		if text, known := in.expand(underscoredKeyword.ReplaceAllString(text, "$1"), ""); known {
			return strings.Fields(strings.ReplaceAll(text, "*", " * "))
		}
		return nil
	}
	in.onCode = func(code string) {
		if strings.Contains(code, keyword) {
			for _, match := range pattern.FindAllStringSubmatch(plain(code), -1) {
				visit(match[1:], words)
			}
		}
	}
	_ = in.file(newFile("", p.Text)) // at worst it stops early
}

// Typedefs returns the type that each simple typedef stands for, such as
// "float" for real, as words with one space between them and "*" as a word. It
// leaves out those that may depend on the device, and structs and arrays.
func (p Prepared) Typedefs() map[string]string {
	types := map[string]string{}
	p.eachMatch("typedef", simpleTypedef, func(groups []string, expand func(string) []string) {
		words := expand(groups[0])
		if len(words) < 2 {
			return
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
	})
	return types
}

// Kernels returns the words of each parameter of the kernels that are plainly
// written and do not depend on the device.
func (p Prepared) Kernels() map[string][][]string {
	kernels := map[string][][]string{}
	p.eachMatch("kernel", kernelHead, func(groups []string, expand func(string) []string) {
		var params [][]string
		for param := range strings.SplitSeq(strings.Join(expand(groups[1]), " "), ",") {
			params = append(params, strings.Fields(param))
		}
		kernels[groups[0]] = params
	})
	return kernels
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
