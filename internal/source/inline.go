package source

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An inliner writes files out with their includes in place.
type inliner struct {
	state
	out    strings.Builder
	search []Folder
	found  map[lookup]found
	stack  []*File // the files being written, outermost first
	once   []*File // the files seen that have #pragma once
	// implied lists the guards that the files being written are sure to have
	// defined by their end, whenever they are compiled.
	implied []string
	edits   int // directives replaced or added so far

	includes      int
	incomplete    bool
	driverFolders []Folder // of the files whose includes the driver must find
	needsFP64     bool

	onCode func(string) // if set, gets the text between directives that is sure to be compiled
}

func newInliner(defines []directive) *inliner {
	in := &inliner{found: map[lookup]found{}}
	in.macros, in.guards, in.doubted = map[string]macro{}, map[string]bool{}, map[string]bool{}
	for _, d := range defines {
		in.define(d)
	}
	return in
}

// A cursor is the inliner's place in one file.
type cursor struct {
	*File
	copied int    // the text before this has been dealt with
	name   string // what messages call the file, which #line can change
	depth  int    // the number of open conditionals around the file's unconditional text
	shift  int    // what #line has added to the line numbers
}

func (c *cursor) errorf(d directive, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", c.name, d.line+c.shift, fmt.Errorf(format, args...))
}

// file writes f, unless its guard is sure to make it empty.
func (in *inliner) file(f *File) error {
	guard := in.guardOf(f)
	if guard != "" && in.macros[guard].defined == yes {
		return nil
	}
	if in.out.Len()+len(f.text) > MaxSize {
		return fmt.Errorf("%s takes the program past the limit of %d MiB of source, includes counted", f.name, MaxSize>>20)
	}
	in.stack = append(in.stack, f)
	defer func() { in.stack = in.stack[:len(in.stack)-1] }()

	if in.doubted[guard] {
		defer in.mayBeRepeated()()
	}
	in.out.Grow(len(f.text) + 2*len(f.name) + 64)
	if f.once {
		fmt.Fprintf(&in.out, "#ifndef %s\n", guard)
	}
	c := &cursor{File: f, name: f.name, depth: len(in.branches)}
	if f.guard != "" {
		c.depth++
	}
	in.line(c, 1)
	in.edits++ // an #if of an earlier fragment may skip that #line
	code := 0
	for i, d := range f.directives {
		in.code(f.text[code:d.start])
		code = d.end
		if err := in.directive(c, i); err != nil {
			return err
		}
	}
	in.code(f.text[code:])
	in.copy(c, len(f.text))
	if f.once {
		in.out.WriteString("#endif\n")
	}
	if guard != "" {
		in.implied = append(in.implied, guard)
	}
	return nil
}

// mayBeRepeated starts a file that the compiler may have seen already, and
// returns the function that ends it. Its macros are then unknown, but its guard
// and those of its headers are defined either way. Without that, a header would
// be put in once for each path that leads to it.
func (in *inliner) mayBeRepeated() (end func()) {
	first, depth := len(in.implied), len(in.branches)
	in.open(maybe, in.edits)
	return func() {
		if len(in.branches) != depth+1 {
			return // the file has an error
		}
		sure := slices.DeleteFunc(slices.Clone(in.implied[first:]), func(guard string) bool { return in.macros[guard].defined != yes })
		in.close(in.leaveArm())
		for _, guard := range sure {
			in.set(guard, macro{defined: yes})
		}
	}
}

// guardOf returns the macro that keeps f from being compiled twice, or "".
// The compiler sees only one file, so #pragma once has to become a guard.
func (in *inliner) guardOf(f *File) string {
	if f.guard != "" {
		in.guards[f.guard] = true
	}
	if !f.once {
		return f.guard
	}
	i := slices.IndexFunc(in.once, f.same)
	if i < 0 {
		i, in.once = len(in.once), append(in.once, f)
	}
	guard := "__pragma_once_" + strconv.Itoa(i)
	in.guards[guard] = true
	return guard
}

func (in *inliner) code(text string) {
	if in.onCode != nil && in.reached() == yes {
		in.onCode(text)
	}
}

func (in *inliner) directive(c *cursor, i int) error {
	switch d := c.directives[i]; {
	case d.name == "include":
		return in.include(c, d)
	case d.name == "include_next" || d.name == "import":
		if in.reached() != no {
			in.leaveToDriver(c.folder)
		}
	case d.name == "define" || d.name == "undef":
		if strings.Contains(d.args, hasInclude) {
			in.answerHasInclude(c, d)
		}
		in.define(d)
	case d.nesting() != 0 || d.isElse():
		return in.conditional(c, i)
	case d.isOnce():
		guard := in.guardOf(c.File)
		in.define(directive{name: "define", args: guard})
		in.replace(c, d, "#define "+guard)
	case d.enablesFP64():
		in.needsFP64 = in.needsFP64 || in.reached() == yes
	case d.name == "line" && in.reached() != no:
		c.follow(d)
	}
	return nil
}

func (in *inliner) conditional(c *cursor, i int) error {
	d := c.directives[i]
	edits := in.edits
	if strings.Contains(d.args, hasInclude) {
		in.answerHasInclude(c, d)
	}
	if d.nesting() > 0 {
		if len(in.branches) >= maxBranches {
			return c.errorf(d, "conditionals nest deeper than the limit of %d", maxBranches)
		}
		in.open(in.condition(c.File, i), edits)
		return nil
	}
	if len(in.branches) == 0 {
		return nil // the compiler will point at it
	}
	b := in.leaveArm()
	// The compiler counts the lines of an arm that it skips, but skips the
	// #line that would correct the count.
	if b.edits != in.edits {
		in.copy(c, d.end)
		in.line(c, d.next)
	}
	if d.isElse() {
		in.enterArm(b, in.condition(c.File, i))
	} else {
		in.close(b)
	}
	return nil
}

// maxBranches keeps the cost of following macros linear.
const maxBranches = 1000

// follow obeys the file's own #line, so that ours continue from it.
func (c *cursor) follow(d directive) {
	number := word(d.args)
	n, err := strconv.Atoi(number)
	if err != nil {
		return
	}
	c.shift = n - d.next
	if name, err := strconv.Unquote(strings.ReplaceAll(strings.TrimSpace(d.args[len(number):]), `?\?`, "??")); err == nil {
		c.name = name
	}
}

// copy writes the file's text up to end.
func (in *inliner) copy(c *cursor, end int) {
	in.out.WriteString(c.text[c.copied:end])
	c.copied = end
}

// cut writes the file's text up to d, and drops d.
func (in *inliner) cut(c *cursor, d directive) {
	in.copy(c, d.start)
	c.copied = d.end
	in.edits++
}

// replace writes one line in place of d.
func (in *inliner) replace(c *cursor, d directive, line string) {
	in.cut(c, d)
	in.out.WriteString(line + "\n")
	in.line(c, d.next)
}

// line tells the compiler that line n of the file comes next.
func (in *inliner) line(c *cursor, n int) {
	in.out.WriteString("#line " + strconv.Itoa(n+c.shift) + " " + quote(c.name) + "\n")
}

// quote makes a C string literal of s. Compilers warn of one that is not UTF-8,
// as an old folder's name may be.
func quote(s string) string {
	b := []byte{'"'}
	for _, c := range []byte(strings.ToValidUTF8(s, "\ufffd")) {
		switch {
		case c == '"' || c == '\\' || c == '?' && b[len(b)-1] == '?': // "??" starts a trigraph
			b = append(b, '\\', c)
		case c < ' ':
			b = fmt.Appendf(b, `\%03o`, c)
		default:
			b = append(b, c)
		}
	}
	return string(append(b, '"'))
}
