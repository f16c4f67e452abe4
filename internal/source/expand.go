package source

import (
	"slices"
	"strings"
)

// unknown stands for tokens that depend on the device.
const unknown = "\x00"

// An expander replaces macros as C does.
type expander struct {
	*state
	file   string // for __FILE__
	active map[string]bool
	budget int // tokens that it may still handle; after that the rest is unknown
	depth  int // of arguments within arguments
	// plain, if set, is asked about each identifier that nothing has defined or
	// undefined, and says whether to take it for no macro.
	plain func(name string) bool
}

func (s *state) newExpander(file string, budget int) *expander {
	return &expander{state: s, file: file, active: map[string]bool{}, budget: budget}
}

// endOfMacro is the position of a marker among the pending tokens: the macro that
// it names may be replaced again from there on.
const endOfMacro = -2

// expand appends the tokens of pending to out, with their macros replaced. It
// uses pending up.
func (e *expander) expand(out, pending []token) []token {
	slices.Reverse(pending) // the next is the last
	for {
		t, ok := e.take(&pending)
		if !ok {
			return out
		}
		var m macro
		touched := false
		if isWordByte(t.text[0]) {
			m, touched = e.macros[t.text]
		}
		switch e.budget--; {
		case e.budget < 0 || e.depth > MaxDepth:
			clear(e.active)
			return append(out, token{text: unknown, at: -1})
		case t.text == "__FILE__":
			t.text = `"` + e.file + `"`
		case touched && !e.trusts(t.text) || m.defined == maybe,
			!touched && e.plain != nil && isIdentifier(t.text) && !e.plain(t.text):
			t.text = unknown
		case m.defined == yes && !t.painted:
			if body, ok := e.replacement(m.text, &pending); ok {
				e.active[t.text] = true
				pending = append(pending, token{text: t.text, at: endOfMacro})
				for i, b := range slices.Backward(body) {
					pending = append(pending, token{b.text, -1, i == 0 && t.spaced || i > 0 && b.spaced, b.painted})
				}
				continue
			}
		}
		out = append(out, t)
	}
}

func (e *expander) take(pending *[]token) (token, bool) {
	for len(*pending) > 0 {
		t := (*pending)[len(*pending)-1]
		*pending = (*pending)[:len(*pending)-1]
		if t.at != endOfMacro {
			t.painted = t.painted || len(e.active) > 0 && e.active[t.text]
			return t, true
		}
		delete(e.active, t.text)
	}
	return token{}, false
}

// replacement returns what a macro stands for, and takes its arguments from
// pending. It reports false for a function-like macro that is not called.
func (e *expander) replacement(definition string, pending *[]token) ([]token, bool) {
	body := tokensOf(definition)
	e.budget -= len(body)
	if !strings.HasPrefix(definition, "(") {
		return e.substitute(body, nil), true
	}
	if !e.isCall(*pending) {
		return nil, false
	}
	params, variadic, body := parameters(body)
	args, n := map[string][]token{}, 0
	for _, name := range params {
		args[name] = nil
	}
	e.take(pending)
	for depth := 0; ; {
		t, _ := e.take(pending)
		depth += parenStep(t.text)
		switch {
		case depth < 0:
			return e.substitute(body, args), true
		case depth == 0 && t.text == "," && (!variadic || n < len(params)-1):
			n++
		case n < len(params):
			args[params[n]] = append(args[params[n]], t)
		}
	}
}

func parenStep(text string) int {
	switch text {
	case "(":
		return 1
	case ")":
		return -1
	}
	return 0
}

// isCall reports whether a whole list of arguments comes next.
func (e *expander) isCall(pending []token) bool {
	depth := 0
	for _, t := range slices.Backward(pending) {
		if e.budget--; t.at != endOfMacro {
			if depth += parenStep(t.text); depth <= 0 {
				return t.text == ")" && depth == 0
			}
		}
	}
	return false
}

// parameters takes apart the definition of a function-like macro.
func parameters(definition []token) (names []string, variadic bool, body []token) {
	for i, t := range definition {
		switch {
		case t.text == ")":
			return names, variadic, definition[i+1:]
		case t.text == "...":
			if variadic = true; !isIdentifier(definition[i-1].text) {
				names = append(names, "__VA_ARGS__")
			}
		case isIdentifier(t.text):
			names = append(names, t.text)
		}
	}
	return names, variadic, nil
}

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// substitute puts arguments into a macro's body, and obeys its "#" and "##".
func (e *expander) substitute(body []token, args map[string][]token) (out []token) {
	pasting, lastEmpty := false, false
	for i := 0; i < len(body); i++ {
		t, next := body[i], ""
		if i+1 < len(body) {
			next = body[i+1].text
		}
		value, isParam := args[t.text]
		operand, nextIsParam := args[next]
		switch {
		case t.text == "##":
			pasting = true
			continue
		case t.text == "#" && nextIsParam:
			text := spell(operand)
			if !strings.Contains(text, unknown) {
				text = `"` + escapes.Replace(text) + `"`
			}
			value, i = []token{{text: text}}, i+1
		case t.text == "__VA_OPT__":
			value = []token{{text: unknown}}
		case !isParam:
			value = []token{t}
		case !pasting && next != "##":
			e.depth++
			value = e.expand(nil, slices.Clone(value))
			e.depth--
		}
		if e.budget -= len(value); e.budget < 0 {
			return []token{{text: unknown}}
		}
		first := len(out)
		switch joins := pasting && !lastEmpty && first > 0; {
		case joins && out[first-1].text == ",": // GNU C drops it before empty arguments
			if len(value) == 0 {
				out = out[:first-1]
			}
			out = append(out, value...)
		case joins && len(value) > 0:
			out[first-1] = token{text: out[first-1].text + value[0].text, spaced: out[first-1].spaced}
			e.budget -= len(out[first-1].text)
			out = append(out, value[1:]...)
		case len(value) > 0:
			out = append(out, value...)
			out[first].spaced = t.spaced
		}
		lastEmpty, pasting = len(value) == 0 && (!pasting || lastEmpty), false
	}
	return out
}
