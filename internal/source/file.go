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
	name     string  // as messages show it
	folder   *Folder // where it lies; nil for a fragment
	info     fs.FileInfo
	original string // ends in a newline
	text     string // the original with its comments disarmed
	scanned
	guard   string // the macro of an #ifndef around the whole file
	once    bool   // has #pragma once
	foreign bool   // a driver could not read it: it is not on disk, or not plain C
}

// FromFragments makes Files of the parts of a source, each of whole lines. A part
// that ends inside a comment, a continued line or the call of a macro is joined
// to the next, since no #line can go between them.
func FromFragments(parts []string) ([]*File, error) {
	var files []*File
	var text strings.Builder
	size, first, inComment := 0, 0, false
	for i, part := range parts {
		if size += len(part); size > MaxSize {
			return nil, fmt.Errorf("the source is larger than the limit of %d MiB", MaxSize>>20)
		}
		part, err := textfile.Decode(part, MaxSize)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", fragmentName(i, len(parts)), err)
		}
		next := ""
		if i+1 < len(parts) {
			next = strings.TrimLeft(parts[i+1], spaces)
		}
		backslash := continued(trigraphs.Replace(part[max(0, len(part)-80):]))
		endedByNext := backslash && strings.IndexAny(next, "\r\n") == 0
		if inComment {
			inComment = !scan("/*" + part + "\n").closed
		} else {
			inComment = !scan(part + "\n").closed
		}
		if text.WriteString(part); !strings.HasSuffix(part, "\n") && !endedByNext && !inComment {
			text.WriteByte('\n')
		}
		if i+1 == len(parts) || !backslash && !inComment && !strings.HasPrefix(next[skipBlank(next, 0):], "(") {
			files, first = append(files, newFile(fragmentName(first, len(parts)), text.String())), i+1
			text.Reset()
		}
	}
	return files, nil
}

func fragmentName(i, of int) string {
	if of == 1 {
		return "<source>"
	}
	return fmt.Sprintf("<fragment %d>", i+1)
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
	// Drivers take CRLF and the mark of UTF-8. Whatever else changes the size is UTF-16, or ends in NUL.
	dropped := int(info.Size()) - len(text)
	file.foreign = file.foreign || d.FS != nil || dropped < 0 || dropped > strings.Count(text, "\n")+len("\ufeff")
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
	plain := unwrap(withPlainSpaces(text))
	f := &File{name: name, original: plain, foreign: plain != text}
	if !strings.HasSuffix(f.original, "\n") {
		f.original += "\n"
	}
	if continued(f.original) {
		f.original += "\n"
	}
	f.scanned = scan(f.original)
	f.text = disarm(f.original, f.commented)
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
	if depth != 0 || !isBlank(f.text[:ds[0].start]) || !isBlank(f.text[ds[len(ds)-1].end:]) {
		return ""
	}
	return name
}

func isBlank(text string) bool {
	text = spliced(text)
	return skipBlank(text, 0) == len(text)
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
