package source

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// flags are the compiler's options, sorted by what they mean for includes.
type flags struct {
	rest      []string // all but -I, as they were written
	folders   []string
	defines   []directive
	readFiles bool // one makes the compiler read files that we do not follow
}

func parseFlags(text string) (flags, error) {
	var f flags
	words, err := splitFlags(text)
	if err != nil {
		return f, err
	}
	for i := 0; i < len(words); i++ {
		flag, start := words[i], i
		if (flag == "-I" || flag == "-D" || flag == "-U") && i+1 < len(words) {
			i++
			flag += words[i]
		}
		switch {
		case flag == "-I":
			return f, fmt.Errorf("compiler flags %.200q: no folder follows -I", text)
		case strings.HasPrefix(strings.TrimPrefix(flag, `"`), "-I"):
			f.folders = append(f.folders, strings.ReplaceAll(flag, `"`, "")[2:])
			continue
		case strings.HasPrefix(flag, "-D"):
			f.defines = append(f.defines, flagDefine(flag[2:]))
		case strings.HasPrefix(flag, "-U"):
			f.defines = append(f.defines, directive{name: "undef", args: flag[2:]})
		case strings.HasPrefix(flag, "-i") || strings.HasPrefix(flag, "--include") || strings.HasPrefix(flag, "@") ||
			strings.HasPrefix(flag, "-Xclang") || strings.HasPrefix(flag, "-Wp,"):
			f.readFiles = true
		}
		f.rest = append(f.rest, words[start:i+1]...)
	}
	return f, nil
}

// flagDefine returns the directive that -D stands for.
func flagDefine(operand string) directive {
	name, value, ok := strings.Cut(operand, "=")
	if !ok {
		value = "1"
	}
	return directive{name: "define", args: name + " " + strings.ReplaceAll(value, `\"`, `"`)}
}

// splitFlags cuts text at the white space outside double quotes.
func splitFlags(text string) ([]string, error) {
	quoted, previous := false, ' '
	var words []string
	start := 0
	for i, c := range text + " " {
		switch {
		case c == 0:
			return nil, fmt.Errorf("compiler flags %.200q hold a NUL byte", text)
		case c == '"' && previous != '\\':
			quoted = !quoted
		case !quoted && strings.ContainsRune(" \t\r\n", c):
			if i > start {
				words = append(words, text[start:i])
			}
			start = i + 1
		}
		previous = c
	}
	if quoted {
		return nil, fmt.Errorf("compiler flags %.200q: a quote is not closed", text)
	}
	return words, nil
}

// includeFlags returns -I for each of folders that is on disk. PoCL refuses any
// path with a space, so such a path is made relative if that avoids the space.
func includeFlags(folders []Folder) []string {
	const space = " \t\r\n"
	here, _ := filepath.Abs(".")
	var flags []string
	for _, folder := range folders {
		path, err := filepath.Abs(folder.Path)
		if folder.FS != nil || err != nil || strings.Contains(path, `"`) {
			continue
		}
		if relative, err := filepath.Rel(here, path); err == nil && strings.ContainsAny(path, space) {
			path = relative
		}
		if path = filepath.ToSlash(path); strings.ContainsAny(path, space) {
			path = `"` + path + `"`
		}
		if flag := "-I " + path; !slices.Contains(flags, flag) {
			flags = append(flags, flag)
		}
	}
	return flags
}
