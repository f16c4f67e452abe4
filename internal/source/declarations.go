package source

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Declarations are what a program declares at file scope, as far as this package
// can read it. They say what to ask the compiler, and are no facts until it has
// answered. They are plain data.
type Declarations struct {
	Types   map[string]*Type    // by names such as "real" and "struct point"
	Kernels map[string][]Member // the parameters of each
	// Functions has true for those with a body, and false for those that are only
	// declared, at file scope or in a body.
	Functions map[string]bool
	// NeedsFP64 says that the source enables cl_khr_fp64 and uses double,
	// whatever the device.
	NeedsFP64 bool
	// Doubtful says that a conditional that only the compiler can decide may
	// change a struct, a sampler or an image. See [Prepared.Conditionals].
	Doubtful bool
	// RenamesOpaque says that there may be a typedef of a sampler or an image.
	RenamesOpaque bool

	file    *File
	bodies  [][2]int // the position of each function's braces
	state   *state   // at the end of the text
	outline bool     // the file is the program's text, so a body can be left out
}

// gap stands for code under a conditional that is not decided.
const gap = unknown + "gap"

// reading returns the text in which declarations are sought.
func (p Prepared) reading() *File {
	text := spliced(p.inlined) + "\n"
	return &File{text: text, scanned: scan(text)}
}

// Conditionals returns the program's directives, and a macro for each arm of its
// conditionals, which they define if the compiler takes that arm. The code is
// left out, unless a header that the driver reads may need it.
func (p Prepared) Conditionals() (text string, macros []string) {
	var b strings.Builder
	f, copied := p.reading(), 0
	for _, d := range f.directives {
		if !p.Complete {
			b.WriteString(f.text[copied:d.start] + "\n")
			copied = d.end
		}
		if d.name == "pragma" && !d.isPragma("OPENCL") && !stackPragma.MatchString(d.args) || d.name == "warning" {
			continue
		}
		if fmt.Fprintf(&b, "#%s %s\n", d.name, d.args); d.startsArm() {
			macros = append(macros, fmt.Sprint("__arm", len(macros)))
			fmt.Fprintf(&b, "#define %s\n", macros[len(macros)-1])
		}
	}
	if !p.Complete {
		b.WriteString(f.text[copied:])
	}
	return b.String(), macros
}

// Declarations reads the program. taken says which macros of
// [Prepared.Conditionals] the compiler defined, or is nil if it was not asked.
func (p Prepared) Declarations(taken []bool) *Declarations {
	flags, _ := parseFlags(p.Flags) // Prepare wrote them
	f, in := p.reading(), newInliner(flags.defines, p.environment)
	d := &Declarations{Types: map[string]*Type{}, Kernels: map[string][]Member{}, Functions: map[string]bool{}, file: f, state: &in.state}
	d.outline = p.Text == p.inlined && !p.unmodelled
	for guard := range strings.FieldsSeq(p.guards) {
		if _, touched := in.macros[guard]; !touched {
			in.set(guard, macro{defined: no})
		}
	}
	in.arms = map[int]bool{}
	for i, directive := range f.directives {
		if directive.startsArm() && len(in.arms) < len(taken) {
			in.arms[i] = taken[len(in.arms)]
		}
		if directive.name == "include" { // the driver's to read
			f.directives[i].name = ""
		}
	}
	tokens, written := make([]token, 0, len(f.text)/bytesPerToken), []token(nil)
	e := in.newExpander("", 1<<20+8*len(f.text))
	in.onCode = func(start, end int) {
		first := len(tokens)
		written = appendTokens(written[:0], f.text[:end], start)
		tokens = e.expand(tokens, written)
		if in.reached() == maybe && len(tokens) > first {
			d.noteGap(tokens[first:])
			tokens = append(tokens[:first], token{text: gap, at: -1})
		}
	}
	_ = in.file(f) // at worst it stops early
	d.NeedsFP64 = in.enablesFP64 && slices.ContainsFunc(tokens, func(t token) bool { return strings.TrimRight(t.text, "123468") == "double" })
	d.read(tokens)
	return d
}

// noteGap looks at code that is left out. That may misplace a declaration, or lose
// one that the compiler cannot safely be asked about by name.
func (d *Declarations) noteGap(code []token) {
	depth, inTypedef := 0, false
	for _, t := range code {
		depth += bracketStep(t.text)
		inTypedef = t.text == "typedef" || inTypedef && t.text != ";"
		renames := inTypedef && IsOpaque(t.text)
		d.RenamesOpaque = d.RenamesOpaque || renames
		d.Doubtful = d.Doubtful || renames || t.text == "struct" || t.text == "union" || inTypedef && t.text == "void"
	}
	d.Doubtful = d.Doubtful || depth != 0
}

// IsOpaque reports whether name is the type of a sampler or an image.
func IsOpaque(name string) bool {
	return name == "sampler_t" || strings.HasPrefix(name, "image") && strings.HasSuffix(name, "_t") && strings.ContainsAny(name, "123")
}

// Quiet undoes any pragma of the program's that has made a warning an error.
const Quiet = "#pragma clang diagnostic ignored \"-Weverything\"\n"

// Outline returns the program's text with the bodies of its functions left out,
// which is quicker to build and needs nothing to link with; or "", if that cannot
// be done.
func (d *Declarations) Outline() string {
	if !d.outline {
		return ""
	}
	var b strings.Builder
	text, copied, directives := d.file.text, 0, d.file.directives
	for _, body := range d.bodies {
		b.WriteString(text[copied:body[0]] + "{\n" + Quiet)
		for ; len(directives) > 0 && directives[0].start < body[1]; directives = directives[1:] {
			if inner := directives[0]; inner.start > body[0] && (inner.name != "pragma" || stackPragma.MatchString(inner.args)) {
				b.WriteString(text[inner.start:inner.end])
			}
		}
		copied = body[1]
	}
	return b.String() + text[copied:]
}

// SpellOutOpaque returns the program's text with each kernel's samplers and images
// declared by their built-in types, and not through typedefs. It cannot change
// what a macro declares.
func (p Prepared) SpellOutOpaque(d *Declarations) string {
	var renamed []Member
	for _, params := range d.Kernels {
		for _, m := range params {
			if IsOpaque(m.Type.Name) && m.Spelled != m.Type.Name && m.at > 0 {
				renamed = append(renamed, m)
			}
		}
	}
	if !strings.HasPrefix(p.Text, p.inlined) {
		return p.Text
	}
	slices.SortFunc(renamed, func(a, b Member) int { return a.at - b.at })
	var b strings.Builder
	_, origin := splice(p.inlined)
	copied := 0
	for _, m := range renamed {
		b.WriteString(p.Text[copied:origin(m.at)])
		if access := m.Type.Access(); !slices.Contains(m.Qualifiers, access) && access != "" {
			b.WriteString("__" + access + " ")
		}
		b.WriteString(m.Type.Name)
		copied = origin(m.at+len(m.Spelled)-1) + 1
	}
	return b.String() + p.Text[copied:]
}

// Expand returns the name of a type, with the macros that stand at the end of the
// program replaced.
func (d *Declarations) Expand(name string) string {
	name = spell(d.state.newExpander("", 1<<10).expand(nil, tokensOf(name)))
	if short := IntegerName(strings.Fields(name)); short != "" && name != "" {
		return short
	}
	return name
}

// Undefine returns the directives that keep the program's macros from changing
// code that is added at its end. The driver's own macros stay: PoCL renames any
// member that is called like a built-in function.
func (d *Declarations) Undefine(code string) string {
	used := map[string]bool{}
	for _, t := range tokensOf(code) {
		if d.state.macros[t.text].defined != no {
			used[t.text] = true
		}
	}
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(used)) {
		b.WriteString("#undef " + name + "\n")
	}
	return b.String()
}
