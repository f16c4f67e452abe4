// Package source turns OpenCL C as people keep it into one self-contained
// text for a driver.
//
// It puts each included file in place of its #include, between #line
// directives that keep the compiler's messages pointing at the user's files.
// The text then determines the program, so it can be a cache's key, and no
// driver's own cache can miss a changed header. It also frees includes from the
// disk and from -I, which some drivers cannot take with a space in the path.
//
// Preprocessing proper stays with the driver: every conditional and macro is
// passed on. This package follows them only far enough to tell which includes
// are sure to be reached, sure not to be, or depend on the device. Where it meets
// something that it does not model, it leaves the includes to the driver. What it
// does assume, it has the compiler confirm: see [Guess].
//
// It also reads a program's declarations, to know what to ask the compiler about
// them ([Prepared.Declarations]), and tells which kernels ignore their
// work-groups ([Prepared.IgnoresGroups]).
package source

import (
	"crypto/rand"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// The limits on one program.
const (
	MaxSize     = 64 << 20 // bytes of a file, and of the text with its includes in place
	MaxIncludes = 10000    // #include directives followed
	MaxDepth    = 200      // includes within includes
)

// Guess is in each line that fails a build because this package guessed wrong.
// If the log has it, prepare the program again with [Options.NoGuesses].
const Guess = "__wrong_guess"

// A Define is a macro that is set before the source. It is plain data.
type Define struct{ Name, Value string }

// Options are the inputs of a build other than its files. They are plain data.
type Options struct {
	Defines     []Define
	Flags       string // the compiler's; those that add include folders are taken over
	Environment string // flags that the driver may add by itself
	Prelude     string // declarations that go before the first file
	// Folders turns an include folder named in Flags into the places that it
	// stands for. If nil, it stands for the folder on disk.
	Folders func(path string) []Folder
	// Search and then the folders in Flags and then Fallback are searched
	// for includes.
	Search, Fallback []Folder
	// NoGuesses leaves to the driver every include that took a [Guess].
	NoGuesses bool
	// NoSpacesInFolders says that the driver takes no -I with a space in its path.
	NoSpacesInFolders bool
}

// Prepared is a program that is ready for a driver. It is plain data.
type Prepared struct {
	Text  string
	Flags string
	// Assumptions goes before Text. It fails the build if the driver defines a
	// macro that was taken to be undefined in finding the includes.
	Assumptions string
	// Complete says that the compiler's result depends on nothing but the text
	// and the flags: it can read neither a file nor the clock.
	Complete bool

	inlined     string // Text with all the includes in place that could be found
	environment string
	guards      string // of the files in it, with spaces between them
	unmodelled  bool   // the compiler may read Text otherwise than the scanner
}

// Prepare joins files, in order, into one program.
func Prepare(files []*File, o Options) (Prepared, error) {
	flags, err := parseFlags(o.Flags)
	if err != nil {
		return Prepared{}, err
	}
	prelude, err := prelude(flags.written, o)
	if err != nil {
		return Prepared{}, err
	}
	if prelude != "" {
		files = append([]*File{newFile("<options>", prelude)}, files...)
	}
	in := newInliner(flags.defines, o.Environment)
	in.search, in.noGuesses = o.searchOrder(flags.folders), o.NoGuesses
	if flags.readFiles {
		in.leaveToDriver(nil)
	}
	for i := 0; i < len(files) && err == nil; i++ {
		err = in.file(files[i])
	}
	in.unmodelled = in.unmodelled || in.hasOperator && in.saysOnce
	p := Prepared{Text: in.out.String(), inlined: in.out.String(), environment: o.Environment, unmodelled: in.unmodelled}
	p.guards = strings.Join(slices.Sorted(maps.Keys(in.guards)), " ")
	unseen := " " + strings.Join(flags.rest, " ") + " " + o.Environment
	readsFiles, readsClock := readsOutside(p.Text + unseen)
	doubted := in.unmodelled
	if doubted && o.NoSpacesInFolders { // a mere doubt is no reason for a build that must fail
		doubted = !strings.Contains(strings.Join(includeFlags(append(foldersOf(files), in.search...)), ""), `"`)
	}
	switch {
	case (in.incomplete || doubted || readsFiles && err == nil) && !in.needsInlining:
		// A driver that reads some of the headers must read them all, or it would
		// not know which it has seen, nor where it found them.
		p.Text, in.driverFolders = verbatim(files), foldersOf(files)
		readsFiles, readsClock = readsOutside(p.Text + unseen)
	case err != nil:
		return Prepared{}, err
	case in.computed && len(in.assumed) > 0:
		names := slices.Sorted(maps.Keys(in.assumed))
		p.Assumptions = "#if defined " + strings.Join(names, " || defined ") + "\n#error " + Guess + "\n#endif\n"
	}
	if readsFiles = readsFiles || in.incomplete; readsFiles {
		flags.rest = append(flags.rest, includeFlags(append(in.driverFolders, in.search...))...)
	}
	if p.Complete = !readsFiles && !readsClock; !p.Complete {
		// NVIDIA's cache goes by the text alone. No two builds may share one.
		p.Text += "// " + rand.Text() + "\n"
	}
	p.Flags = strings.Join(flags.rest, " ")
	return p, nil
}

func (o Options) searchOrder(flagged []string) []Folder {
	search := slices.Clone(o.Search)
	for _, path := range flagged {
		if o.Folders == nil {
			search = append(search, Folder{Path: path})
		} else {
			search = append(search, o.Folders(path)...)
		}
	}
	return append(search, o.Fallback...)
}

// verbatim joins files as they are.
func verbatim(files []*File) string {
	var b strings.Builder
	for _, f := range files {
		b.WriteString("#line 1 " + quote(f.name) + "\n" + f.original)
	}
	return b.String()
}

func foldersOf(files []*File) (folders []Folder) {
	for _, f := range files {
		if f.folder != nil {
			folders = append(folders, *f.folder)
		}
	}
	return folders
}

var macroParameters = regexp.MustCompile(`^(\([^()\r\n\x00/"']*\))?$`)

// isMacroHead reports whether s is a macro's name, with its parameters if it has any.
func isMacroHead(s string) bool {
	name := word(s)
	return isIdentifier(name) && macroParameters.MatchString(s[len(name):])
}

func checkValue(name, value string) error {
	if strings.ContainsAny(value, "\r\n\x00") || continued(trigraphs.Replace(value)) || !scan(value+"\n").closed {
		return fmt.Errorf(`define %s: the value %.80q would run past its line; it must hold no line break, NUL, open comment or final "\"`, name, value)
	}
	return nil
}

// prelude writes defines as directives and not as -D, which each driver
// splits and unquotes in its own way.
func prelude(directives []directive, o Options) (string, error) {
	for _, d := range o.Defines {
		if !isMacroHead(d.Name) {
			return "", fmt.Errorf("define %.80q: a macro's name is a C identifier, with its parameters if it has any", d.Name)
		}
		value := strings.TrimSpace(d.Value)
		if err := checkValue(d.Name, value); err != nil {
			return "", err
		}
		directives = append(directives, directive{name: "define", args: d.Name + " " + value})
	}
	var b strings.Builder
	for _, d := range directives {
		if fmt.Fprintf(&b, "#undef %s\n", word(d.args)); d.name == "define" {
			fmt.Fprintf(&b, "#define %s\n", d.args)
		}
	}
	return b.String() + o.Prelude, nil
}
