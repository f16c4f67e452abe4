package clc

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	commentOrString = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`)
	directive       = regexp.MustCompile(`^\s*#\s*(\w*)\s*(.*?)\s*$`)
	word            = regexp.MustCompile(`\w+`)
	defined         = regexp.MustCompile(`\bdefined\b\s*(?:\(\s*(\w+)\s*\)|(\w+))`)
)

// A branch is the state of one open #if.
type branch int

const (
	taking  branch = iota // in the arm that holds
	seeking               // no arm has held yet
	spent                 // an arm has held, or the enclosing one does not
)

type preprocessor struct {
	macros    map[string]string
	functions map[string]function
	branches  []branch
	file      string
	line      int
	log       strings.Builder
	failed    bool
}

func newPreprocessor(defines []string) *preprocessor {
	p := &preprocessor{macros: map[string]string{}, functions: map[string]function{}, file: "<source>"}
	for _, d := range defines {
		name, value, ok := strings.Cut(d, "=")
		if !ok {
			value = "1"
		}
		p.macros[name] = value
	}
	return p
}

// run returns the live lines of source, with their macros expanded.
func (p *preprocessor) run(source string) string {
	source = commentOrString.ReplaceAllStringFunc(source, func(s string) string {
		if s[0] != '/' {
			return s
		}
		return " " + strings.Repeat("\\\n", strings.Count(s, "\n"))
	})
	var code, logical strings.Builder
	for line := range strings.Lines(source + "\n") {
		p.line++
		line, continued := strings.CutSuffix(strings.TrimRight(line, "\r\n"), `\`)
		logical.WriteString(line)
		if continued {
			continue
		}
		if m := directive.FindStringSubmatch(logical.String()); m != nil {
			p.obey(m[1], m[2])
		} else if p.live() {
			code.WriteString(p.expand(logical.String(), nil) + "\n")
		}
		logical.Reset()
	}
	if len(p.branches) > 0 {
		p.report("error", "unterminated conditional directive")
	}
	return code.String()
}

func (p *preprocessor) live() bool {
	return len(p.branches) == 0 || p.branches[len(p.branches)-1] == taking
}

func (p *preprocessor) obey(name, text string) {
	switch name {
	case "if", "ifdef", "ifndef", "elif", "else", "endif":
		p.branch(name, text)
		return
	}
	if !p.live() {
		return
	}
	switch name {
	case "define":
		macro := word.FindString(text)
		if body := text[len(macro):]; strings.HasPrefix(body, "(") {
			p.macros[macro], p.functions[macro] = macro, parseFunction(body)
		} else {
			delete(p.functions, macro)
			p.macros[macro] = strings.TrimSpace(body)
		}
	case "undef":
		delete(p.macros, text)
		delete(p.functions, text)
	case "error", "warning":
		p.report(name, text)
	case "line":
		number, file, _ := strings.Cut(text, " ")
		if n, err := strconv.Atoi(number); err == nil {
			p.line = n - 1
		}
		if file, err := strconv.Unquote(file); err == nil {
			p.file = file
		}
	}
}

func (p *preprocessor) branch(name, text string) {
	if strings.HasPrefix(name, "if") {
		state := spent
		if p.live() {
			state = seeking
		}
		p.branches = append(p.branches, state)
	}
	last := len(p.branches) - 1
	switch {
	case last < 0:
		p.report("error", "#"+name+" without #if")
	case name == "endif":
		p.branches = p.branches[:last]
	case p.branches[last] != seeking:
		p.branches[last] = spent
	case p.holds(name, text):
		p.branches[last] = taking
	}
}

func (p *preprocessor) holds(name, text string) bool {
	_, known := p.macros[text]
	switch name {
	case "else":
		return true
	case "ifdef":
		return known
	case "ifndef":
		return !known
	}
	text = defined.ReplaceAllStringFunc(text, func(s string) string {
		m := defined.FindStringSubmatch(s)
		_, known := p.macros[m[1]+m[2]]
		return strconv.Itoa(int(truth(known)))
	})
	return evaluate(p.expand(text, nil)) != 0
}

func (p *preprocessor) report(severity, message string) {
	p.failed = p.failed || severity == "error"
	fmt.Fprintf(&p.log, "%s:%d:2: %s: %s\n", p.file, p.line, severity, message)
}
