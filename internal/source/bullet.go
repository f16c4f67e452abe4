package source

import "strings"

const wrapper = "MSTRINGIFY"

// unwrap undoes the form in which Bullet keeps kernels, so that C++ can
// include them as string literals: MSTRINGIFY( code ); with a written-out \n
// where a directive ends. Lines and columns stay where they were. Other text
// comes back unchanged.
func unwrap(text string) string {
	i := skipBlank(text, 0)
	if word(text[i:]) != wrapper {
		return text
	}
	out := []byte(text)
	for word(text[i:]) == wrapper {
		open := skipBlank(text, i+len(wrapper))
		end := unwrapBlock(text, out, open)
		if end < 0 {
			return text // the compiler will point at it
		}
		copy(out[i:], strings.Repeat(" ", len(wrapper)))
		out[open], out[end] = ' ', ' '
		if i = skipBlank(text, end+1); strings.HasPrefix(text[i:], ";") {
			out[i] = ' '
			i = skipBlank(text, i+1)
		}
	}
	return "#ifndef GUID_ARG\n#define GUID_ARG\n#endif\n#line 1\n" + string(out)
}

// unwrapBlock rewrites in out each \n between the parenthesis at open and its
// partner, whose position it returns; or -1.
func unwrapBlock(text string, out []byte, open int) int {
	if !strings.HasPrefix(text[open:], "(") {
		return -1
	}
	depth, lineIsBlank := 0, true
	for i := open; i < len(text); {
		if next, _ := skipOpaque(text, i); next > i {
			i = next
			continue
		}
		switch c := text[i]; {
		case strings.HasPrefix(text[i:], `\n`):
			out[i], out[i+1] = ' ', ' '
			if rest := strings.TrimLeft(text[i+2:], " \t"); !lineIsBlank && !endsLine(rest) {
				out[i+1], lineIsBlank = '\n', true
			}
			i += 2
			continue
		case c == '(':
			depth++
		case c == ')':
			if depth--; depth == 0 {
				return i
			}
		}
		lineIsBlank = i == open || text[i] == '\n' || lineIsBlank && isSpace(text[i])
		i++
	}
	return -1
}

func endsLine(s string) bool {
	return strings.HasPrefix(s, "\n") || strings.HasPrefix(s, "//") || strings.HasPrefix(s, `\n`)
}
