package source

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// flags are the compiler's options, sorted by what becomes of them.
type flags struct {
	rest      []string    // for the driver
	folders   []string    // of -I
	defines   []directive // the -D and -U among rest
	written   []directive // the others, which go into the text
	readFiles bool        // one of rest makes the compiler read files that we do not follow
}

var (
	// takesOperand matches the options whose operand is a word of its own. Any
	// other such word is the name of an input file to Clang, which crashes
	// rusticl and Oclgrind.
	takesOperand = regexp.MustCompile(`^-(x|s|mllvm|X\w+|i(nclude|macros|system|quote|dirafter|gc_opts)|-include)$`)
	// mayTakeOperand matches vendors' options, whose rules we do not know.
	mayTakeOperand = regexp.MustCompile(`^-(cl-(nv|intel)-|ze-)[\w-]+$`)
	readsFiles     = regexp.MustCompile(`^-(i|-include|X|Wp,|f(modules|plugin|profile)|mlink)`)
	unquote        = strings.NewReplacer(`\"`, `"`, `"`, "")
)

// parseFlags refuses what is known to crash a driver. Each splits and unquotes
// options in its own way, so a -D with a quote or a space becomes a #define.
func parseFlags(text string) (f flags, err error) {
	words, err := splitFlags(text)
	for i := 0; i < len(words) && err == nil; i++ {
		flag := unquote.Replace(words[i])
		hasNext := i+1 < len(words)
		switch {
		case flag == "":
		case strings.HasPrefix(flag, "-I") || strings.HasPrefix(flag, "-D") || strings.HasPrefix(flag, "-U"):
			operand := flag[2:]
			if operand == "" && hasNext {
				i++
				operand = unquote.Replace(words[i])
			}
			err = f.add(flag[:2], operand)
		case flag[0] != '-' || strings.Trim(flag, "-") == "":
			err = fmt.Errorf(`%.40q is not an option; put a value that has spaces in double quotes, as in -DV="1 + 2"`, flag)
		case strings.ContainsAny(flag, whiteSpace+`"`):
			err = fmt.Errorf("drivers do not agree on the quotes in %.40q", words[i])
		case takesOperand.MatchString(flag) && !hasNext:
			err = fmt.Errorf("nothing follows %s", flag)
		default:
			f.rest, f.readFiles = append(f.rest, flag), f.readFiles || readsFiles.MatchString(flag)
			if takesOperand.MatchString(flag) || hasNext && words[i+1][0] != '-' && mayTakeOperand.MatchString(flag) {
				i++
				f.rest = append(f.rest, quoteOperand(unquote.Replace(words[i])))
			}
		}
	}
	if err != nil {
		return f, fmt.Errorf("compiler flags %.200q: %w", text, err)
	}
	return f, nil
}

// add takes a -I, -D or -U.
func (f *flags) add(flag, operand string) error {
	if flag == "-I" {
		if operand == "" {
			return errors.New("no folder follows -I")
		}
		f.folders = append(f.folders, operand)
		return nil
	}
	name, value, hasValue := strings.Cut(operand, "=")
	if !hasValue {
		value = "1"
	}
	if !isMacroHead(name) {
		return fmt.Errorf("no macro's name follows %s", flag)
	}
	d := directive{name: "define", args: name + " " + value}
	if flag == "-U" {
		d = directive{name: "undef", args: name}
	}
	earlier := slices.ContainsFunc(f.written, func(w directive) bool { return word(w.args) == word(name) })
	if !earlier && flag == "-D" && !strings.ContainsAny(operand, whiteSpace+`"'\`) {
		f.defines, f.rest = append(f.defines, d), append(f.rest, flag+operand)
		return nil
	}
	f.written = append(f.written, d)
	return checkValue(name, value)
}

const whiteSpace = spaces + "\r\n"

// splitFlags cuts text at the white space outside double quotes.
func splitFlags(text string) ([]string, error) {
	quoted, previous := false, ' '
	var words []string
	start := 0
	for i, c := range text + " " {
		switch {
		case c == 0:
			return nil, errors.New("they hold a NUL byte")
		case c == '"' && previous != '\\':
			quoted = !quoted
		case !quoted && strings.ContainsRune(whiteSpace, c):
			if i > start {
				words = append(words, text[start:i])
			}
			start = i + 1
		}
		previous = c
	}
	if quoted {
		return nil, errors.New("a quote is not closed")
	}
	return words, nil
}

// CleanFlags returns the options for a build that has no source, with one space
// between them. It refuses those that [Prepare] refuses.
func CleanFlags(text string) (string, error) {
	f, err := parseFlags(text)
	return strings.Join(f.rest, " "), err
}

var clangOperand = regexp.MustCompile(`^-(I|x|mllvm|i(nclude|macros|system|quote|dirafter))$`)

// CheckForClang refuses options, as [Prepare] or [CleanFlags] wrote them, that
// would crash a driver which hands them to Clang unchecked: the operand of an
// option that Clang lacks, and any word of one letter.
func CheckForClang(text string) error {
	words, err := splitFlags(text)
	for i := 1; i < len(words); i++ {
		if w := words[i]; len(w) < 2 || w[0] != '-' && !clangOperand.MatchString(words[i-1]) {
			return fmt.Errorf("compiler flags %.200q: this driver cannot take %s %s", text, words[i-1], w)
		}
	}
	return err
}

// environmentFlags reads the options that a driver may add by itself. It is not
// known whether it will, so only the names of their macros count.
func environmentFlags(text string) (macros []string, readFiles bool) {
	f, err := parseFlags(text)
	for _, d := range slices.Concat(f.defines, f.written) {
		macros = append(macros, word(d.args))
	}
	return macros, err != nil || f.readFiles || len(f.folders) > 0
}

func quoteOperand(text string) string {
	if text == "" || strings.ContainsAny(text, whiteSpace) {
		return `"` + text + `"`
	}
	return text
}

// includeFlags returns -I for each of folders that is on disk. PoCL refuses any
// path with a space, so such a path is made relative if that avoids the space.
func includeFlags(folders []Folder) []string {
	here, _ := filepath.Abs(".")
	var flags []string
	for _, folder := range folders {
		path, err := filepath.Abs(folder.Path)
		if folder.FS != nil || err != nil || strings.Contains(path, `"`) {
			continue
		}
		if relative, err := filepath.Rel(here, path); err == nil && strings.ContainsAny(path, whiteSpace) {
			path = "./" + relative // rusticl aborts on a word of one letter
		}
		if flag := "-I " + quoteOperand(filepath.ToSlash(path)); !slices.Contains(flags, flag) {
			flags = append(flags, flag)
		}
	}
	return flags
}
