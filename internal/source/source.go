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
// are sure to be reached, sure not to be, or depend on the device.
package source

import (
	"crypto/rand"
	"fmt"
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

// A Define is a macro that is set before the source. It is plain data.
type Define struct{ Name, Value string }

// Options are the inputs of a build other than its files. They are plain data.
type Options struct {
	Defines []Define
	Flags   string // the compiler's; those that add include folders are taken over
	Prelude string // declarations that go before the first file
	// Folders turns an include folder named in Flags into the places that it
	// stands for. If nil, it stands for the folder on disk.
	Folders func(path string) []Folder
	// Search and then the folders in Flags and then Fallback are searched
	// for includes.
	Search, Fallback []Folder
}

// Prepared is a program that is ready for a driver. It is plain data.
type Prepared struct {
	Text  string
	Flags string
	// Complete says that Text and Flags are all that the compiler will read.
	// It is false if an include had to be left to the driver.
	Complete bool
	// NeedsFP64 says that the source enables cl_khr_fp64 whatever the device.
	NeedsFP64 bool
}

// Prepare joins files, in order, into one program.
func Prepare(files []*File, o Options) (Prepared, error) {
	flags, err := parseFlags(o.Flags)
	if err != nil {
		return Prepared{}, err
	}
	prelude, err := prelude(o)
	if err != nil {
		return Prepared{}, err
	}
	in := newInliner(flags.defines)
	in.search = slices.Clone(o.Search)
	for _, path := range flags.folders {
		if o.Folders == nil {
			in.search = append(in.search, Folder{Path: path})
		} else {
			in.search = append(in.search, o.Folders(path)...)
		}
	}
	in.search = append(in.search, o.Fallback...)
	if flags.readFiles {
		in.leaveToDriver(nil)
	}
	if prelude != "" {
		files = append([]*File{newFile("<options>", prelude)}, files...)
	}
	for _, f := range files {
		if err := in.file(f); err != nil {
			return Prepared{}, err
		}
	}
	if in.incomplete {
		// NVIDIA's cache goes by the text alone. No two builds may share one.
		fmt.Fprintf(&in.out, "// %s\n", rand.Text())
		flags.rest = append(flags.rest, includeFlags(append(in.driverFolders, in.search...))...)
	}
	return Prepared{
		Text:      in.out.String(),
		Flags:     strings.Join(flags.rest, " "),
		Complete:  !in.incomplete,
		NeedsFP64: in.needsFP64,
	}, nil
}

var macroHead = regexp.MustCompile(`^[A-Za-z_]\w*(\([\w ,.]*\))?$`)

// prelude writes defines as directives and not as -D, which each driver
// splits and unquotes in its own way.
func prelude(o Options) (string, error) {
	var b strings.Builder
	for _, d := range o.Defines {
		if !macroHead.MatchString(d.Name) {
			return "", fmt.Errorf("define %.80q: a macro's name is a C identifier, with its parameters if it has any", d.Name)
		}
		value := strings.TrimSpace(d.Value)
		_, closed := scan(value + "\n")
		if !closed || strings.ContainsAny(value, "\r\n\x00") || strings.HasSuffix(value, `\`) {
			return "", fmt.Errorf(`define %s: the value %.80q would run past its line; it must hold no line break, NUL, open comment or final "\"`, d.Name, d.Value)
		}
		fmt.Fprintf(&b, "#undef %s\n#define %s %s\n", word(d.Name), d.Name, value)
	}
	return b.String() + o.Prelude, nil
}
