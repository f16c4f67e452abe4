package source

import (
	"slices"
	"strings"
)

// An expander replaces the macros in a computed include or a typedef. It gives
// up where the answer could depend on the device, or takes unusually long.
type expander struct {
	*state
	file   string // for __FILE__
	active []string
	budget int // bytes that it may still produce
}

// expand returns text with its macros replaced, and whether that is certain.
func (s *state) expand(text, file string) (string, bool) {
	e := expander{state: s, file: file, budget: 1 << 13}
	out := e.text(text)
	return strings.TrimSpace(out), e.budget >= 0
}

func (e *expander) text(text string) string {
	e.budget -= len(text) + 1
	var out strings.Builder
	for text != "" && e.budget >= 0 {
		name := token(text)
		text = text[len(name):]
		m, touched := e.macros[name]
		switch {
		case name == "__FILE__":
			out.WriteString(`"` + e.file + `"`)
		case m.defined == maybe || !touched && name == word(name) && (e.blind || isDrivers(name)):
			e.budget = -1
		case m.defined == no || slices.Contains(e.active, name):
			out.WriteString(name)
		default:
			body := m.text
			if strings.HasPrefix(body, "(") {
				body, text = e.call(body, text)
			}
			e.active = append(e.active, name)
			out.WriteString(strings.TrimSpace(e.text(body)))
			e.active = e.active[:len(e.active)-1]
		}
	}
	return out.String()
}

// call puts the arguments that text starts with into the body of a
// function-like macro. It also returns the text after them.
func (e *expander) call(definition, text string) (body, rest string) {
	if e.budget -= len(definition); e.budget < 0 {
		return "", ""
	}
	params, definition := list(definition)
	args, rest := list(strings.TrimSpace(text))
	if args == nil || len(args) != len(params) || slices.Contains(params, "...") {
		e.budget = -1
		return "", ""
	}
	var out []byte
	for previous := ""; definition != "" && e.budget >= 0; {
		t := token(definition)
		definition = definition[len(t):]
		value, i := t, slices.Index(params, t)
		switch {
		case t == "#" || t == "##" || isSpace(t[0]) && strings.HasPrefix(previous, "#"):
			value = ""
		case i >= 0 && previous == "#":
			value = `"` + args[i] + `"`
		case i >= 0 && (previous == "##" || strings.HasPrefix(strings.TrimSpace(definition), "##")):
			value = args[i]
		case i >= 0:
			value = e.text(args[i])
		}
		for t == "##" && len(out) > 0 && isSpace(out[len(out)-1]) {
			out = out[:len(out)-1]
		}
		out = append(out, value...)
		e.budget -= len(value)
		if !isSpace(t[0]) {
			previous = t
		}
	}
	return string(out), rest
}

// list splits the parenthesised list that text starts with. It returns nil if
// there is none.
func list(text string) (items []string, rest string) {
	if !strings.HasPrefix(text, "(") {
		return nil, text
	}
	for i, start, depth := 0, 1, 0; i < len(text); i += len(token(text[i:])) {
		switch text[i] {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 || depth == 1 && text[i] == ',' {
			items, start = append(items, strings.TrimSpace(text[start:i])), i+1
		}
		if depth == 0 {
			return items, text[i+1:]
		}
	}
	return nil, text
}

// token returns the word, literal, "##" or single byte that text starts with.
func token(text string) string {
	if strings.HasPrefix(text, "##") {
		return "##"
	}
	end, _ := skipOpaque(text, 0)
	return text[:max(end, len(word(text)), 1)]
}
