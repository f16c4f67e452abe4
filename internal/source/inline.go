package source

import (
	"fmt"
	"regexp"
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
	incomplete    bool     // an include is left to the driver
	driverFolders []Folder // of the files whose includes the driver must find
	unmodelled    bool     // the files may not mean the same when they are put in place
	hasOperator   bool     // there is a _Pragma, other than a plain one that says once
	saysOnce      bool     // and there is a word that could be its operand
	needsInlining bool     // an included file is one that the driver could not read
	computed      bool     // a macro has named an include

	// These are for reading a text that has been prepared.
	enablesFP64 bool                 // whatever the device
	onCode      func(start, end int) // gets the text between directives
	arms        map[int]bool         // by directive: the compiler's word on which arms it takes
}

func newInliner(defines []directive, environment string) *inliner {
	in := &inliner{state: newState(), found: map[lookup]found{}}
	for _, d := range defines {
		in.define(d)
		in.notice(d.args)
	}
	macros, readFiles := environmentFlags(environment)
	for _, name := range macros {
		in.set(name, macro{defined: maybe})
	}
	if in.notice(environment); readFiles {
		in.leaveToDriver(nil)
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
	lost   bool   // the file has numbered its lines in a way that we do not follow
}

func (c *cursor) errorf(d directive, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", c.name, d.line+c.shift, fmt.Errorf(format, args...))
}

// file writes f, unless its guard is sure to make it empty.
func (in *inliner) file(f *File) error {
	guard := in.guardOf(f)
	in.unmodelled = in.unmodelled || f.unmodelled
	if guard != "" && in.macros[guard].defined == yes && in.trusts(guard) {
		return nil
	}
	if in.out.Len()+len(f.text) > MaxSize {
		return fmt.Errorf("%s takes the program past the limit of %d MiB of source, includes counted", f.name, MaxSize>>20)
	}
	in.stack = append(in.stack, f)
	defer func() { in.stack = in.stack[:len(in.stack)-1] }()

	if in.doubted[guard] || guard != "" && (!in.trusts(guard) || in.macros[guard].defined == maybe && f.once) {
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
		in.code(f, code, d.start)
		code = d.end
		if err := in.directive(c, i); err != nil {
			return err
		}
	}
	in.code(f, code, len(f.text))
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

func (in *inliner) code(f *File, start, end int) {
	if in.reached() == no {
		return
	}
	if in.notice(f.text[start:end]); in.onCode != nil {
		in.onCode(start, end)
	}
}

// perFile lists what means something else once a file is put in place. Only a
// _Pragma that the scanner did not take for a directive can be left to say once.
var perFile = regexp.MustCompile(`\b(__INCLUDE_LEVEL__|__BASE_FILE__|system_header)\b|^once$|^"\s*once\s*"$`)

// notice looks in code, or in a macro, for what we do not model.
func (in *inliner) notice(text string) {
	text = spliced(text)
	in.hasOperator = in.hasOperator || strings.Contains(text, "_Pragma")
	if !slices.ContainsFunc([]string{"_macro", "once", "__INCLUDE", "__BASE", "system_header"}, func(hint string) bool { return strings.Contains(text, hint) }) {
		return
	}
	tokens := tokensOf(text)
	in.distrust(spell(tokens))
	for _, t := range tokens {
		if found := perFile.FindString(t.text); strings.Contains(found, "once") {
			in.saysOnce = true
		} else if found != "" {
			in.unmodelled = true
		}
	}
}

func (in *inliner) directive(c *cursor, i int) error {
	d := c.directives[i]
	switch {
	case in.reached() == no && !d.startsArm():
	case d.isPragma("push_macro") || d.isPragma("pop_macro"):
		in.pushOrPop(d)
	case !d.isOnce() && d.name != "error" && d.name != "warning" && d.name != "include":
		in.notice(d.args)
	}
	switch {
	case d.name == "include":
		return in.include(c, d)
	case d.name == "include_next" || d.name == "import":
		if in.reached() != no {
			in.leaveToDriver(c.folder)
		}
	case d.name == "define" || d.name == "undef":
		in.unmodelled = in.unmodelled || strings.Contains(word(d.args), `\`) // the name has other spellings
		if strings.Contains(d.args, hasInclude) {
			in.answerHasInclude(c, d)
			in.unmodelled = true // the answer is for the file that uses the macro
		}
		in.define(d)
	case d.nesting() != 0 || d.isElse():
		return in.conditional(c, i)
	case d.isOnce():
		guard := in.guardOf(c.File)
		in.define(directive{name: "define", args: guard})
		in.replace(c, d, "\n#define "+guard) // a _Pragma may be in the middle of a line
	case d.name == "pragma" && strings.Join(strings.Fields(d.args), "") == "OPENCLEXTENSIONcl_khr_fp64:enable":
		in.enablesFP64 = in.enablesFP64 || in.reached() == yes
	case (d.name == "line" || d.isLineMarker()) && in.reached() != no:
		c.lost = !c.follow(d) || in.reached() == maybe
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
		in.open(in.arm(c.File, i), edits)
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
		in.enterArm(b, in.arm(c.File, i))
	} else {
		in.close(b)
	}
	return nil
}

// arm judges the i-th directive of f, which starts an arm.
func (in *inliner) arm(f *File, i int) truth {
	switch taken, known := in.arms[i]; {
	case !known:
		return in.condition(f, i)
	case taken:
		return yes
	}
	return no
}

// maxBranches keeps the cost of following macros linear.
const maxBranches = 1000

// follow obeys the file's own #line, so that ours continue from it. It reports
// whether that could be done.
func (c *cursor) follow(d directive) bool {
	args := d.args
	if d.isLineMarker() {
		args = d.name + " " + args
	}
	number := word(args)
	n, err := strconv.Atoi(number)
	if err != nil {
		return false
	}
	c.shift = n - d.next
	rest := strings.TrimSpace(args[len(number):])
	name, err := strconv.Unquote(strings.ReplaceAll(rest, `?\?`, "??"))
	if err == nil {
		c.name = name
	}
	return err == nil || rest == ""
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
	in.unmodelled = in.unmodelled || c.lost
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
