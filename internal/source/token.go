package source

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// splice joins each line that ends in a backslash to the next, which is the first
// thing that C does. origin maps a position in the result to one in text.
func splice(text string) (joined string, origin func(int) int) {
	var b strings.Builder
	var places, removed []int // of each splice in the result, and the bytes gone up to there
	copied := 0
	for i := 0; ; {
		n := strings.IndexByte(text[i:], '\\')
		if n < 0 {
			break
		}
		at := i + n
		rest := strings.TrimLeft(text[at+1:], spaces) // compilers allow them here
		if i = at + 1; strings.HasPrefix(rest, "\n") {
			b.WriteString(text[copied:at])
			i = len(text) - len(rest) + 1
			copied, places, removed = i, append(places, b.Len()), append(removed, i-b.Len())
		}
	}
	if copied == 0 {
		return text, func(i int) int { return i }
	}
	b.WriteString(text[copied:])
	return b.String(), func(i int) int {
		if n, _ := slices.BinarySearch(places, i+1); n > 0 {
			return i + removed[n-1]
		}
		return i
	}
}

func spliced(text string) string {
	joined, _ := splice(text)
	return joined
}

// continued reports whether the last line of text ends in a backslash.
func continued(text string) bool {
	return strings.HasSuffix(strings.TrimRight(strings.TrimSuffix(text, "\n"), spaces), `\`)
}

const spaces = " \t\f\v"

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\f' || c == '\v' }

// isWordByte reports whether c can be part of an identifier or a number.
func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= utf8.RuneSelf || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// word returns the identifier or number that s starts with.
func word(s string) string {
	for i := range len(s) {
		universal := s[i] == '\\' && i+1 < len(s) && s[i+1]|0x20 == 'u' // as in \u00e9
		if !isWordByte(s[i]) && !universal {
			return s[:i]
		}
	}
	return s
}

func isIdentifier(s string) bool { return s != "" && (s[0] < '0' || s[0] > '9') && word(s) == s }

// skipOpaque returns the position after the comment or literal at i in spliced
// text, or i if none starts there. An unclosed literal ends with its line, as the
// apostrophe in a line of prose under "#if 0" does.
func skipOpaque(text string, i int) (end int, closed bool) {
	switch rest := text[i:]; {
	case strings.HasPrefix(rest, "/*"):
		n := strings.Index(rest[2:], "*/")
		if n < 0 {
			return len(text), false
		}
		return i + n + 4, true
	case strings.HasPrefix(rest, "//"):
		return lineEnd(text, i), true
	case rest[0] == '"' || rest[0] == '\'':
		for i++; i < len(text); i++ {
			switch text[i] {
			case rest[0]:
				return i + 1, true
			case '\n':
				return i, true
			case '\\':
				i++
			}
		}
		return len(text), true
	}
	return i, true
}

// lineEnd returns the position of the first newline from i.
func lineEnd(text string, i int) int {
	if n := strings.IndexByte(text[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(text)
}

// skipBlank returns the first position from i that is not white space or part
// of a closed comment.
func skipBlank(text string, i int) int {
	for i < len(text) {
		switch c := text[i]; {
		case c == '\n' || isSpace(c):
			i++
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

// A token is a word, a literal, "##", "..." or one byte of punctuation.
type token struct {
	text    string
	at      int  // its position in the text, or -1 if a macro made it
	spaced  bool // white space comes before it
	painted bool // it names a macro that was being expanded, and so stays as it is
}

// bytesPerToken is a low estimate, for making room.
const bytesPerToken = 4

var longPunctuation = [...][2]string{
	{"##", "##"}, {"...", "..."}, {"%:%:", "##"}, {"%:", "#"}, {"<%", "{"}, {"%>", "}"}, {"<:", "["}, {":>", "]"},
}

// appendTokens appends the tokens of spliced text from the position i on.
func appendTokens(tokens []token, text string, i int) []token {
	for {
		start := skipBlank(text, i)
		if start >= len(text) {
			return tokens
		}
		t := token{at: start, spaced: start > i}
		i, _ = skipOpaque(text, start)
		i = max(i, start+len(word(text[start:])), start+1)
		t.text = text[start:i]
		if strings.IndexByte("#.%<:", text[start]) >= 0 {
			for _, long := range longPunctuation {
				if strings.HasPrefix(text[start:], long[0]) {
					t.text, i = long[1], start+len(long[0])
					break
				}
			}
		}
		tokens = append(tokens, t)
	}
}

func tokensOf(text string) []token { return appendTokens(nil, text, 0) }

// spell writes tokens out again.
func spell(tokens []token) string {
	var b strings.Builder
	for i, t := range tokens {
		if t.spaced && i > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(t.text)
	}
	return b.String()
}

// canPaste reports whether "##" could make name of two or more pieces. If open
// is set, a longer word that starts with name also counts.
func canPaste(name string, open bool, pieces map[string]bool) bool {
	reached := make([]bool, len(name)+1)
	reached[0] = true
	for from := range len(name) {
		if !reached[from] {
			continue
		}
		for to := from + 1; to <= len(name); to++ {
			reached[to] = reached[to] || to-from < len(name) && pieces[name[from:to]]
		}
		for piece := range pieces {
			if !open || from == 0 {
				break
			}
			if strings.HasPrefix(piece, name[from:]) {
				return true
			}
		}
	}
	return reached[len(name)] || open && pieces[name]
}
