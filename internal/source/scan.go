package source

import (
	"regexp"
	"strings"
)

// A directive is one preprocessor line, with the lines that continue it, or a
// _Pragma("once").
type directive struct {
	start, end int    // from the "#" to after the newline
	line, next int    // the numbers of its first line and of the line at its end
	name, args string // free of comments and splices
}

// A scanned text has been read in C's phases: splices, then comments, then directives.
type scanned struct {
	directives []directive
	closed     bool // no comment is open at the end
	// unmodelled says that the compiler may read the text otherwise.
	unmodelled bool
	// commented has the position of each word in a comment that would look to
	// [readsOutside] like a directive or a macro.
	commented []int
}

// A scanner works on the spliced text.
type scanner struct {
	scanned
	original, text string
	origin         func(int) int
	line, counted  int // the original's line at the position counted
	parens         int // that are open in the code
}

// notable marks the bytes that the scanner has to look at.
var notable = [256]bool{'/': true, '"': true, '\'': true, '\n': true, '(': true, ')': true, '_': true, '?': true}

// scan finds the directives of text, which ends in a newline.
func scan(text string) scanned {
	s := scanner{original: text, line: 1}
	s.text, s.origin = splice(text)
	s.closed, s.unmodelled = true, strings.Contains(text, "??/") // a backslash, which counts even in a comment
	for i := 0; i < len(s.text); {
		i = s.logicalLine(i)
	}
	return s.scanned
}

func hasTrigraph(text string) bool {
	return strings.Contains(text, "??") && trigraph.MatchString(text)
}

var (
	trigraph     = regexp.MustCompile(`\?\?[=/'()!<>-]`)
	onceOperator = regexp.MustCompile(`^_Pragma\s*\(\s*L?"\s*once\s*"\s*\)`)
)

// logicalLine reads the line at i, and returns the position after it.
func (s *scanner) logicalLine(i int) int {
	i = s.blanks(i)
	for _, hash := range [...]string{"#", "%:", "??="} {
		if strings.HasPrefix(s.text[i:], hash) {
			return s.directive(i, i+len(hash))
		}
	}
	for i < len(s.text) {
		switch c := s.text[i]; {
		case !notable[c]:
		case c == '\n':
			return i + 1
		case c == '(':
			s.parens++
		case c == ')':
			s.parens--
		case c == '?':
			s.unmodelled = s.unmodelled || hasTrigraph(s.text[i:min(i+3, len(s.text))])
		case c != '_':
			i = max(i, s.opaque(i)-1)
		case s.parens == 0 && strings.HasPrefix(s.text[i:], "_Pragma") && (i == 0 || !isWordByte(s.text[i-1])):
			// Inside parentheses it may be an argument that a macro drops.
			if n := len(onceOperator.FindString(s.text[i:])); n > 0 {
				s.add(i, i+n, "pragma", "once")
				i += n - 1
			}
		}
		i++
	}
	return len(s.text)
}

// blanks skips spaces and comments, but not the end of the line.
func (s *scanner) blanks(i int) int {
	for i < len(s.text) {
		switch {
		case isSpace(s.text[i]):
			i++
		case strings.HasPrefix(s.text[i:], "/*") || strings.HasPrefix(s.text[i:], "//"):
			i = s.opaque(i)
		default:
			return i
		}
	}
	return i
}

// opaque is skipOpaque, and takes note of what it skips.
func (s *scanner) opaque(i int) int {
	end, closed := skipOpaque(s.text, i)
	s.closed = s.closed && closed
	switch c := s.text[i]; {
	case c == '/':
		for at := range outsideWords(s.text[i:end]) {
			s.commented = append(s.commented, s.origin(i+at))
		}
	case strings.HasSuffix(s.text[i:end], "??'"):
		s.unmodelled = true
	case i == 0:
	case c == '"' && s.text[i-1] == 'R' && strings.Contains(s.text[i:end], "("), // a raw string of C++
		c == '\'' && '0' <= s.text[i-1] && s.text[i-1] <= '9': // or a separator of its digits
		s.unmodelled = true
	}
	return end
}

// directive reads the one that starts at start, from the position i after its "#".
func (s *scanner) directive(start, i int) (end int) {
	i = s.blanks(i)
	name := word(s.text[i:])
	i += len(name)
	rest := s.text[i:lineEnd(s.text, i)]
	var args strings.Builder
	verbatim := 0
	switch trimmed := strings.TrimLeft(rest, spaces); {
	case name == "error" || name == "warning" || name == "pragma" && word(trimmed) == "mark":
		verbatim = len(rest)
	case strings.HasPrefix(name, "include") && strings.HasPrefix(trimmed, "<"):
		verbatim = strings.IndexByte(rest, '>') + 1
	}
	// No comment starts in free text or a header's name, unless an #if skips the line.
	if open := strings.LastIndex(rest[:verbatim], "/*"); open >= 0 && !strings.Contains(rest[open+2:], "*/") {
		s.unmodelled = true
	}
	args.WriteString(rest[:verbatim])
	for i += verbatim; i < len(s.text) && s.text[i] != '\n'; {
		next := i
		if c := s.text[i]; c == '/' || c == '"' || c == '\'' {
			next = s.opaque(i)
		}
		if next > i && s.text[i] == '/' {
			args.WriteByte(' ')
		} else {
			next = max(next, i+1)
			args.WriteString(s.text[i:next])
		}
		i = next
	}
	end = min(i+1, len(s.text))
	s.unmodelled = s.unmodelled || s.text[start] == '?' || hasTrigraph(args.String()[verbatim:])
	s.add(start, end, name, strings.Trim(args.String(), spaces))
	return end
}

func (s *scanner) add(start, end int, name, args string) {
	start, end = s.origin(start), s.origin(end-1)+1
	lineAt := func(i int) int {
		s.line += strings.Count(s.original[s.counted:i], "\n")
		s.counted = i
		return s.line
	}
	s.directives = append(s.directives, directive{start, end, lineAt(start), lineAt(end), name, args})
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
	joined, origin := splice(text)
	for i := 0; i < len(joined); {
		next := i
		switch joined[i] {
		case noBreak[0], mark[0]:
			for _, odd := range [...]string{noBreak, mark} {
				if at := origin(i); strings.HasPrefix(text[at:], odd) {
					copy(out[at:], "   "[:len(odd)])
				}
			}
		case '/', '"', '\'':
			next, _ = skipOpaque(joined, i)
		}
		i = max(next, i+1)
	}
	return string(out)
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

func (d directive) startsArm() bool { return d.nesting() > 0 || d.isElse() }

func (d directive) isPragma(name string) bool { return d.name == "pragma" && word(d.args) == name }

func (d directive) isOnce() bool { return d.isPragma("once") }

// isLineMarker reports whether d has the form that preprocessors write: # 12 "file".
func (d directive) isLineMarker() bool { return d.name != "" && !isIdentifier(d.name) }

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
