// Package atomicfile writes the files that users ask for, such as a tuning file
// or a trace, so that a reader finds the old file or the whole new one.
package atomicfile

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write calls fill for the contents, writes them to a temporary file beside path
// and renames that. A symbolic link is followed, and a file that is replaced
// keeps its permissions. A device or a pipe, such as /dev/stdout, is written to.
func Write(path string, fill func(io.Writer) error) error {
	if f := standardStream(path); f != nil {
		return fillBuffered(f, fill)
	}
	f, target, err := create(path)
	if err != nil {
		return err
	}
	if err = fillBuffered(f, fill); target == "" {
		return cmp.Or(err, f.Close())
	}
	if err = cmp.Or(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), target)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return blame(path, err)
}

func fillBuffered(f *os.File, fill func(io.Writer) error) error {
	w := bufio.NewWriter(f)
	if err := fill(w); err != nil {
		return err
	}
	return w.Flush()
}

// standardStream returns standard output or standard error, if path leads there.
// Where the shell has sent that to a file, replacing it would lose all else that is printed.
func standardStream(path string) *os.File {
	named, err := os.Stat(path)
	if err != nil || !named.Mode().IsRegular() {
		return nil
	}
	for _, f := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := f.Stat(); err == nil && os.SameFile(named, info) {
			return f
		}
	}
	return nil
}

// Check returns the error that Write would meet at its start, and changes nothing.
// It lets long work fail before it begins.
func Check(path string) error {
	if info, err := os.Stat(path); err == nil && isStream(info) || standardStream(path) != nil {
		return nil // opening a pipe would end its reader's input
	}
	f, _, err := create(path)
	if err != nil {
		return err
	}
	return cmp.Or(f.Close(), os.Remove(f.Name()))
}

func isStream(info fs.FileInfo) bool { return !info.Mode().IsRegular() && !info.IsDir() }

// create opens the file to write, and returns the name to give it afterwards, if any.
func create(path string) (f *os.File, target string, err error) {
	info, err := os.Stat(path)
	switch {
	case err == nil && isStream(info):
		f, err = os.OpenFile(path, os.O_WRONLY, 0)
		return f, "", err
	case err == nil:
		// A rename would replace a file that is read-only, and this refuses a folder too.
		if f, err = os.OpenFile(path, os.O_WRONLY, 0); err == nil {
			target, err = filepath.EvalSymlinks(path)
			err = cmp.Or(err, f.Close())
		}
	case errors.Is(err, fs.ErrNotExist) && path != "":
		target, err = path, nil
	}
	if err == nil {
		f, err = os.OpenFile(filepath.Join(filepath.Dir(target), ".tmp-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	}
	if err == nil && info != nil {
		_ = f.Chmod(info.Mode().Perm()) // some file systems have no permissions
	}
	return f, target, blame(path, err)
}

// blame puts the user's path in an error, in place of the temporary file's.
func blame(path string, err error) error {
	if e := new(fs.PathError); errors.As(err, &e) {
		return &fs.PathError{Op: "write", Path: path, Err: e.Err}
	}
	return err
}
