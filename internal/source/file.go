package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/opencl/opencl/internal/textfile"
)

// A Folder is a place that holds files. It is plain data.
type Folder struct {
	FS   fs.FS // nil for the disk
	Path string
}

// A File is a decoded file or fragment. It does not change, so goroutines may
// share it.
type File struct {
	name       string  // as messages show it
	folder     *Folder // where it lies; nil for a fragment
	info       fs.FileInfo
	text       string // ends in a newline
	directives []directive
	closed     bool   // no comment is open at the end
	guard      string // the macro of an #ifndef around the whole file
	once       bool   // has #pragma once
}

// FromString makes a File of text, which messages call name.
func FromString(name, text string) (*File, error) {
	text, err := textfile.Decode(text, MaxSize)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	return newFile(name, text), nil
}

// Open reads the file called name in the folder. If there is none, the error
// matches fs.ErrNotExist.
func (d Folder) Open(name string) (*File, error) {
	name = d.join(name)
	f, err := d.open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // Only read.
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, fmt.Errorf("%s is a folder: %w", name, fs.ErrNotExist)
	}
	text, err := textfile.Read(f, MaxSize)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	file := newFile(name, text)
	dir, _ := filepath.Split(name)
	file.folder, file.info = &Folder{d.FS, dir}, info
	return file, nil
}

// join names a file in the folder. On disk it leaves ".." to the system, which
// follows links first.
func (d Folder) join(name string) string {
	switch {
	case d.FS != nil:
		return path.Join(filepath.ToSlash(d.Path), name)
	case filepath.IsAbs(name) || d.Path == "" || d.Path == ".":
		return name
	case os.IsPathSeparator(d.Path[len(d.Path)-1]):
		return d.Path + name
	}
	return d.Path + "/" + name
}

func (d Folder) open(name string) (fs.File, error) {
	if d.FS == nil {
		f, err := os.Open(name)
		if errors.Is(err, syscall.ENOTDIR) {
			return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
		}
		return f, err
	}
	if !fs.ValidPath(name) {
		return nil, fmt.Errorf("%s is outside the file system: %w", name, fs.ErrNotExist)
	}
	return d.FS.Open(name)
}

func newFile(name, text string) *File {
	text = unwrap(withPlainSpaces(text))
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	if continues(text, len(text)-1) {
		text += "\n"
	}
	f := &File{name: name, text: text}
	f.directives, f.closed = scan(text)
	f.once = slices.ContainsFunc(f.directives, directive.isOnce)
	f.guard = f.findGuard()
	return f
}

// findGuard recognises "#ifndef X, #define X, ..., #endif" with nothing outside.
func (f *File) findGuard() string {
	ds := f.directives
	if len(ds) < 3 {
		return ""
	}
	name, negated := ds[0].tests()
	if name == "" || !negated || ds[1].name != "define" || word(ds[1].args) != name {
		return ""
	}
	depth := 0
	for i, d := range ds {
		depth += d.nesting()
		if depth == 0 && i < len(ds)-1 || depth == 1 && d.isElse() {
			return ""
		}
	}
	if depth != 0 || skipBlank(f.text, 0) != ds[0].start || skipBlank(f.text, ds[len(ds)-1].end) != len(f.text) {
		return ""
	}
	return name
}

// same reports whether f and g are one file, perhaps reached by two paths.
func (f *File) same(g *File) bool {
	if f == g {
		return true
	}
	if f.folder == nil || g.folder == nil || f.text != g.text {
		return false
	}
	return f.name == g.name || os.SameFile(f.info, g.info)
}
