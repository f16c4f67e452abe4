package clc

import (
	"regexp"
	"slices"
	"strings"
)

// A function is a macro that takes arguments.
type function struct {
	params []string
	body   string
}

var (
	wordOrPaste = regexp.MustCompile(`(\s*##\s*)?(\w+)`)
	pasteAhead  = regexp.MustCompile(`^\s*##`)
)

// parseFunction takes what follows the macro's name in its definition.
func parseFunction(text string) function {
	params, body, _ := strings.Cut(text, ")")
	return function{word.FindAllString(params, -1), body}
}

// expand replaces the macros in text, other than those being expanded already. A
// call that goes on past the line, or has a variable number of arguments, stays as it is.
func (p *preprocessor) expand(text string, active []string) string {
	var out strings.Builder
	for {
		at := word.FindStringIndex(text)
		if at == nil {
			return out.String() + text
		}
		name := text[at[0]:at[1]]
		out.WriteString(text[:at[0]])
		text = text[at[1]:]
		body, known := p.macros[name]
		if f, ok := p.functions[name]; ok {
			args, rest := splitArguments(text)
			if known = len(args) == max(len(f.params), 1); known && !slices.Contains(active, name) {
				body, text = p.substitute(f, args, active), rest
			}
		}
		if known && !slices.Contains(active, name) {
			name = p.expand(body, append(active, name))
		}
		out.WriteString(name)
	}
}

// splitArguments reads a list in parentheses from the start of text.
func splitArguments(text string) (args []string, rest string) {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "(") {
		return nil, ""
	}
	depth, start := 0, 1
	for i, c := range text {
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 || depth == 1 && c == ',' {
			args, start = append(args, strings.TrimSpace(text[start:i])), i+1
		}
		if depth == 0 {
			return args, text[start:]
		}
	}
	return nil, ""
}

// substitute puts the arguments in the body. Those beside a ## go in unexpanded.
func (p *preprocessor) substitute(f function, args, active []string) string {
	var out strings.Builder
	end := 0
	for _, m := range wordOrPaste.FindAllStringSubmatchIndex(f.body, -1) {
		out.WriteString(f.body[end:m[0]])
		end = m[1]
		text := f.body[m[4]:end]
		if i := slices.Index(f.params, text); i >= 0 {
			if text = args[i]; m[2] < 0 && !pasteAhead.MatchString(f.body[end:]) {
				text = p.expand(text, active)
			}
		}
		out.WriteString(text)
	}
	return out.String() + f.body[end:]
}
