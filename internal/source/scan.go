package source

import (
	"regexp"
	"strings"
)

// A directive is one preprocessor line, with the lines that continue it.
type directive struct {
	start, end int    // from the "#" to after the newline
	line, next int    // the numbers of its first line and of the line after it
	name, args string // free of comments and continuations
}

// notable marks the bytes that can start a directive, a comment or a literal,
// or end a line.
var notable = [256]bool{'#': true, '/': true, '"': true, '\'': true, '\n': true}

// scan finds the directives of text, which ends in a newline. It also reports
// whether every comment is closed.
func scan(text string) (directives []directive, closed bool) {
	line, counted := 1, 0
	lineAt := func(i int) int {
		line += strings.Count(text[counted:i], "\n")
		counted = i
		return line
	}
	for i := skipBlank(text, 0); i < len(text); i = skipBlank(text, i) {
		start := i
		if i, closed = endOfLine(text, i); !closed {
			return directives, false
		}
		if body, ok := directiveBody(text[start:i]); ok {
			name := word(body)
			directives = append(directives, directive{start, i, lineAt(start), lineAt(i), name, strings.TrimSpace(body[len(name):])})
		}
	}
	return directives, true
}

var onceOperator = regexp.MustCompile(`^_Pragma\s*\(\s*"once"\s*\)[\s;]*$`)

// directiveBody returns what follows the "#" of a logical line, however C lets
// that be spelt. An include that went unseen would leave the cache stale.
func directiveBody(line string) (body string, ok bool) {
	for _, hash := range [...]string{"#", "%:", "??="} {
		if rest, ok := strings.CutPrefix(line, hash); ok {
			return strings.TrimSpace(plain(rest)), true
		}
	}
	return "pragma once", strings.HasPrefix(line, "_Pragma") && onceOperator.MatchString(plain(line))
}

// endOfLine returns the position after the logical line that holds i.
func endOfLine(text string, i int) (end int, closed bool) {
	for ; i < len(text); i++ {
		if !notable[text[i]] {
			continue
		}
		if text[i] == '\n' && !continues(text, i) {
			return i + 1, true
		}
		next, closed := skipOpaque(text, i)
		if !closed {
			return next, false
		}
		i = max(i, next-1)
	}
	return len(text), true
}

// continues reports whether a backslash joins the next line to the one that
// ends at the newline i. Compilers allow spaces between the two.
func continues(text string, i int) bool {
	for i > 0 && isSpace(text[i-1]) {
		i--
	}
	return i > 0 && text[i-1] == '\\'
}

// skipOpaque returns the position after the comment or literal at i, or i if
// none starts there. An unclosed literal ends with its line, as the apostrophe
// in a line of prose under "#if 0" does.
func skipOpaque(text string, i int) (end int, closed bool) {
	switch rest := text[i:]; {
	case strings.HasPrefix(rest, "/*"):
		n := strings.Index(rest[2:], "*/")
		if n < 0 {
			return len(text), false
		}
		return i + n + 4, true
	case strings.HasPrefix(rest, "//"):
		for {
			n := strings.IndexByte(text[i:], '\n')
			if n < 0 {
				return len(text), true
			}
			if i += n; !continues(text, i) {
				return i, true
			}
			i++
		}
	case rest[0] == '"' || rest[0] == '\'':
		for i++; i < len(text); i++ {
			switch c := text[i]; {
			case c == rest[0]:
				return i + 1, true
			case c == '\n' && !continues(text, i):
				return i, true
			case c == '\\':
				i++
			}
		}
		return len(text), true
	}
	return i, true
}

// skipBlank returns the first position from i that is not white space or part
// of a closed comment.
func skipBlank(text string, i int) int {
	for i < len(text) {
		switch c := text[i]; {
		case c == '\n' || isSpace(c):
			i++
		case c == '\\' && strings.HasPrefix(text[i+1:], "\n"):
			i += 2
		case c == '/':
			next, closed := skipOpaque(text, i)
			if next == i || !closed {
				return i
			}
			i = next
		default:
			return i
		}
	}
	return i
}

// plain returns text with its continued lines joined and a space for each comment.
func plain(text string) string {
	if !strings.ContainsAny(text, `/\`) {
		return text
	}
	var joined, b strings.Builder
	for line := range strings.Lines(text) {
		if last := len(line) - 1; line[last] == '\n' && continues(line, last) {
			line = line[:strings.LastIndexByte(line, '\\')]
		}
		joined.WriteString(line)
	}
	text = joined.String()
	for i := 0; i < len(text); {
		next, _ := skipOpaque(text, i)
		if next > i && text[i] == '/' {
			b.WriteByte(' ')
		} else {
			next = max(next, i+1)
			b.WriteString(text[i:next])
		}
		i = next
	}
	return b.String()
}

// withPlainSpaces replaces the no-break spaces of code that was pasted from a web
// page, and the byte-order marks of files that were joined. Compilers refuse
// both, in words that do not say what they found. Literals keep theirs.
func withPlainSpaces(text string) string {
	const noBreak, mark = "\u00a0", "\ufeff"
	if !strings.Contains(text, noBreak) && !strings.Contains(text, mark) {
		return text
	}
	out := []byte(text)
	for i := 0; i < len(text); {
		for _, odd := range [...]string{noBreak, mark} {
			if strings.HasPrefix(text[i:], odd) {
				copy(out[i:], "   "[:len(odd)])
			}
		}
		next, _ := skipOpaque(text, i)
		i = max(next, i+1)
	}
	return string(out)
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\f' || c == '\v' }

// word returns the identifier or number that s starts with.
func word(s string) string {
	for i := range len(s) {
		if c := s[i]; c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') {
			return s[:i]
		}
	}
	return s
}

// nesting is 1 for a directive that opens a conditional and -1 for #endif.
func (d directive) nesting() int {
	switch d.name {
	case "if", "ifdef", "ifndef":
		return 1
	case "endif":
		return -1
	}
	return 0
}

func (d directive) isElse() bool { return d.name == "else" || strings.HasPrefix(d.name, "elif") }

func (d directive) isOnce() bool { return d.name == "pragma" && d.args == "once" }

func (d directive) enablesFP64() bool {
	return d.name == "pragma" && strings.Join(strings.Fields(d.args), "") == "OPENCLEXTENSIONcl_khr_fp64:enable"
}

// tests returns the macro that a conditional asks about, if all that it asks
// is whether that macro is defined.
func (d directive) tests() (name string, negated bool) {
	switch d.name {
	case "ifdef", "elifdef":
		return word(d.args), false
	case "ifndef", "elifndef":
		return word(d.args), true
	case "if", "elif":
		rest, negated := strings.CutPrefix(d.args, "!")
		if rest = strings.TrimSpace(rest); word(rest) == "defined" {
			if name = strings.Trim(rest[len("defined"):], "() \t"); name == word(name) {
				return name, negated
			}
		}
	}
	return "", false
}
