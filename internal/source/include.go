package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A file may be inside itself this many times. If its recursion ends by
// conditions that we can follow, more is taken for a cycle; if not, the rest is
// left to the driver.
const (
	maxRecursion      = 16
	maxBlindRecursion = 3
)

// include puts a file in place of the directive d.
func (in *inliner) include(c *cursor, d directive) error {
	if in.reached() == no {
		// Should that judgement be wrong, the build fails and is not stale.
		if in.noGuesses {
			in.leaveToDriver(c.folder)
		} else {
			in.replace(c, d, "#error "+Guess)
		}
		return nil
	}
	if in.includes++; in.includes > MaxIncludes {
		in.unmodelled = in.unmodelled || len(in.volatile) > 0 // guards then save nothing
		return c.errorf(d, "the program has more than the limit of %d includes; give its headers guards", MaxIncludes)
	}
	name, angled, literal := headerName(d.args)
	if !literal {
		e := in.newExpander(filepath.Base(c.File.name), 1<<13)
		e.plain, in.computed = in.assume, true
		expanded := spell(e.expand(nil, tokensOf(d.args)))
		var valid bool
		if name, angled, valid = headerName(expanded); !valid || in.noGuesses || strings.Contains(expanded, unknown) {
			in.leaveToDriver(c.folder)
			return nil
		}
	}
	f, err := in.find(c.File, name, angled)
	if errors.Is(err, fs.ErrNotExist) && (angled || in.blind || !literal && len(in.assumed) > 0) {
		// It may be one of the compiler's own, or in a folder that only the driver knows.
		if in.reached() == yes || in.noGuesses {
			in.leaveToDriver(c.folder)
		} else {
			in.replace(c, d, "#error "+Guess)
		}
		return nil
	}
	if err == nil {
		nested := in.nesting(f)
		if nested >= maxBlindRecursion && in.reached() == maybe {
			in.leaveToDriver(c.folder)
			return nil
		}
		err = in.admit(f, nested)
	}
	switch {
	case err != nil && in.reached() == yes:
		return c.errorf(d, "include %q: %w", name, err)
	case err != nil:
		in.replace(c, d, "#error "+quote(fmt.Sprintf("include %s: %v", name, err)))
		return nil
	}
	in.cut(c, d)
	implied := len(in.implied)
	if err := in.file(f); err != nil {
		return err
	}
	if len(in.branches) > c.depth {
		in.implied = in.implied[:implied]
	}
	in.line(c, d.next)
	return nil
}

// nesting counts the times that f is being written.
func (in *inliner) nesting(f *File) (n int) {
	for _, outer := range in.stack {
		if f.same(outer) {
			n++
		}
	}
	return n
}

// admit checks that f can be put in place without harm to the text around it.
func (in *inliner) admit(f *File, nested int) error {
	if nested >= maxRecursion {
		names := []string{f.name}
		for _, outer := range slices.Backward(in.stack) {
			if names = append(names, outer.name); f.same(outer) {
				break
			}
		}
		slices.Reverse(names)
		return fmt.Errorf("include cycle %s; add an include guard or #pragma once", strings.Join(names, " -> "))
	}
	if len(in.stack) >= MaxDepth {
		return fmt.Errorf("includes nest deeper than the limit of %d", MaxDepth)
	}
	if !f.closed {
		return fmt.Errorf("%s ends inside a comment", f.name)
	}
	depth := 0
	for _, d := range f.directives {
		if depth += d.nesting(); depth < 0 || depth == 0 && d.isElse() {
			return fmt.Errorf("%s:%d: #%s without #if", f.name, d.line, d.name)
		}
	}
	if depth > 0 {
		return fmt.Errorf("%s lacks an #endif", f.name)
	}
	return nil
}

// leaveToDriver notes that the compiler will read a file by itself, which it
// may have to find in from.
func (in *inliner) leaveToDriver(from *Folder) {
	in.incomplete = true
	if from != nil {
		in.driverFolders = append(in.driverFolders, *from)
	}
	in.forget()
}

// headerName takes apart the "name" or <name> that text starts with.
func headerName(text string) (name string, angled, ok bool) {
	if strings.HasPrefix(text, "<") {
		name, _, ok = strings.Cut(text[1:], ">")
		return name, true, ok
	}
	if strings.HasPrefix(text, `"`) {
		name, _, ok = strings.Cut(text[1:], `"`)
	}
	return name, false, ok
}

type lookup struct {
	from *Folder
	name string
}

type found struct {
	file *File
	err  error
}

// find looks for an include of from as a C compiler does: beside from unless
// the name is in angle brackets, then in the include folders.
func (in *inliner) find(from *File, name string, angled bool) (*File, error) {
	name = strings.ReplaceAll(name, `\`, "/") // as written on Windows
	var folders []*Folder
	if !angled && from.folder != nil {
		folders = append(folders, from.folder)
	}
	for i := range in.search {
		folders = append(folders, &in.search[i])
	}
	var tried []string
	for _, folder := range folders {
		if f, err := in.read(folder, name); !errors.Is(err, fs.ErrNotExist) {
			return f, err
		}
		tried = append(tried, cmp.Or(folder.Path, "."))
	}
	return nil, fmt.Errorf("%w in %q; add its folder to the include folders", fs.ErrNotExist, slices.Compact(tried))
}

// read opens a file once, however many of its neighbours include it.
func (in *inliner) read(folder *Folder, name string) (*File, error) {
	result, ok := in.found[lookup{folder, name}]
	if !ok {
		result.file, result.err = folder.Open(name)
		if result.err == nil && !strings.Contains(name, "/") {
			result.file.folder = folder
		}
		if f := result.file; result.err == nil {
			in.needsInlining, in.unmodelled = in.needsInlining || f.foreign, in.unmodelled || f.unmodelled
		}
		in.found[lookup{folder, name}] = result
	}
	return result.file, result.err
}

const hasInclude = "__has_include"

var hasIncludeCall = regexp.MustCompile(hasInclude + `\w*\s*\(\s*("[^"]*"|<[^>]*>)?\s*\)?`)

// answerHasInclude replaces each __has_include in d with its answer, since the
// compiler does not know our folders.
func (in *inliner) answerHasInclude(c *cursor, d directive) {
	args := hasIncludeCall.ReplaceAllStringFunc(d.args, func(call string) string {
		_, operand, _ := strings.Cut(call, "(")
		name, angled, literal := headerName(strings.TrimSpace(operand))
		if in.includes++; !literal || word(call) != hasInclude || in.includes > MaxIncludes {
			in.leaveToDriver(c.folder)
			return call
		}
		switch _, err := in.find(c.File, name, angled); {
		case !errors.Is(err, fs.ErrNotExist):
			return "1"
		case angled || in.blind: // the driver may know of it
			in.leaveToDriver(c.folder)
			return call
		}
		return "0"
	})
	in.replace(c, d, "#"+d.name+" "+args)
}
