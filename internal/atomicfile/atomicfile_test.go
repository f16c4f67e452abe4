package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func text(s string, err error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, _ = io.WriteString(w, s)
		return err
	}
}

func wantFile(t *testing.T, path, want string, files int) {
	t.Helper()
	got, err := os.ReadFile(path)
	if all, _ := os.ReadDir(filepath.Dir(path)); err != nil || string(got) != want || len(all) != files {
		t.Errorf("the file holds %.20q, want %q; the folder has %v; %v", got, want, all, err)
	}
}

func TestAFailureLeavesTheOldFile(t *testing.T) {
	path, failure := filepath.Join(t.TempDir(), "f"), errors.New("stop")
	if err := errors.Join(Check(path), Write(path, text("old", nil)), Check(path)); err != nil {
		t.Fatal(err)
	}
	if err := Write(path, text(strings.Repeat("new", 10_000), failure)); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	wantFile(t, path, "old", 1)
}

func TestPathsThatCannotBeWritten(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{dir, filepath.Join(dir, "gone", "f"), filepath.Join(dir, "gone") + string(filepath.Separator), ""} {
		for _, err := range []error{Check(path), Write(path, text("", nil))} {
			if err == nil || !strings.Contains(err.Error(), "write "+path+":") {
				t.Errorf("%q gave %v", path, err)
			}
		}
	}
}

func TestLinksPermissionsAndDevices(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links and Unix permissions")
	}
	dir := t.TempDir()
	path, link := filepath.Join(dir, "f"), filepath.Join(dir, "link")
	err := errors.Join(os.WriteFile(path, nil, 0o600), os.Symlink("f", link), Write(link, text("new", nil)),
		Check(os.DevNull), Write(os.DevNull, text("new", nil)))
	if err != nil {
		t.Fatal(err)
	}
	wantFile(t, path, "new", 2)
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
		t.Errorf("the file is now %v, %v", info.Mode(), err)
	}
}

func TestRedirectedOutputIsAddedTo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	log, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	stdout := os.Stdout
	os.Stdout = log
	_, before := log.WriteString("before, ")
	err = errors.Join(Check(path), Write(path, text("this", nil)))
	_, after := log.WriteString(", after")
	os.Stdout = stdout
	if err := errors.Join(before, err, after, log.Close()); err != nil {
		t.Fatal(err)
	}
	wantFile(t, path, "before, this, after", 1)
}
