package source

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

// The tests in this file decide whether a program may be cached, so they do not
// rely on the scanner: they look at all of the text, comments and literals too.

var (
	fileDirectives = []string{"include", "include_next", "import", "embed", "__include_macros"}
	fileOperators  = []string{"__has_include", "__has_include_next", "__has_embed", "incbin"}
	clockMacros    = []string{"__DATE__", "__TIME__", "__TIMESTAMP__"}

	asksIfDefined = regexp.MustCompile(`(\bifn?def|\bdefined)[ \t(]*$`)
	trigraphs     = strings.NewReplacer("??/", `\`, "??=", "#")
)

// readsOutside reports whether the compiler could read a file when it is given
// text, and whether it could read the clock.
func readsOutside(text string) (files, clock bool) {
	readings := []string{spliced(text)}
	if hasTrigraph(text) { // which compilers may or may not obey
		readings = append(readings, spliced(trigraphs.Replace(text)))
	}
	for _, text := range readings {
		for _, name := range outsideWords(text) {
			isClock := slices.Contains(clockMacros, name)
			files, clock = files || !isClock, clock || isClock
		}
		if strings.Contains(text, "##") || strings.Contains(text, "%:%:") {
			pieces := map[string]bool{}
			for _, w := range words(text) {
				pieces[w] = true
			}
			// incbin counts only in the string of an asm statement.
			pasted := func(name string) bool { return name != "incbin" && canPaste(name, false, pieces) }
			files, clock = files || slices.ContainsFunc(fileOperators, pasted), clock || slices.ContainsFunc(clockMacros, pasted)
		}
	}
	return files, clock
}

// words yields each run of ASCII letters, digits and underscores, with its position.
func words(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := 0; i < len(text); i++ {
			start := i
			for i < len(text) && asciiWord[text[i]] {
				i++
			}
			if i > start && !yield(start, text[start:i]) {
				return
			}
		}
	}
}

var asciiWord = func() (table [256]bool) {
	for c := range byte(0x80) {
		table[c] = isWordByte(c) && c != '$'
	}
	return table
}()

// outsideWords yields the words of text that could make the compiler read a file
// or the clock, with their positions.
func outsideWords(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at, w := range words(text) {
			if len(w) < len("embed") || w[0] != '_' && w[0] != 'i' && w[0] != 'e' {
				continue
			}
			found := slices.Contains(clockMacros, w) ||
				slices.Contains(fileDirectives, w) && mayFollowHash(text[:at]) ||
				slices.Contains(fileOperators, w) && !asksIfDefined.MatchString(text[max(0, at-32):at])
			if found && !yield(at, w) {
				return
			}
		}
	}
}

// mayFollowHash reports whether the name of a directive could come after text.
func mayFollowHash(text string) bool {
	text = strings.TrimRightFunc(text, func(r rune) bool { return r >= 0x80 || isSpace(byte(r)) })
	return strings.HasSuffix(text, "#") || strings.HasSuffix(text, "%:") || strings.HasSuffix(text, "*/")
}

// disarm changes the case of one letter of the words at these positions, so that
// an #include in a comment does not keep a program from the cache. Should one not
// be in a comment after all, the build fails and is not stale.
func disarm(text string, positions []int) string {
	if len(positions) == 0 {
		return text
	}
	out := []byte(text)
	for _, at := range positions {
		for out[at]|0x20 < 'a' || out[at]|0x20 > 'z' {
			at++
		}
		out[at] ^= 0x20
	}
	return string(out)
}
