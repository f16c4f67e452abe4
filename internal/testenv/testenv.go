// Package testenv gives tests the things that they need from the machine, and
// decides what happens when one is absent: a skip on a developer's machine, a
// failure in CI.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// Missing ends a test that lacks a driver or a tool. It skips, unless the
// variable CI is set: there everything is installed, and a skip would hide a fault.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("missing in CI: %s", reason)
	}
	t.Skip(reason)
}

// SharedLibrary compiles cSource with $CC (cc by default) and returns the path
// of the library, which is named after name and removed when the test ends.
// The flags follow the source file, so they may name libraries to link.
func SharedLibrary(t testing.TB, name, cSource string, flags ...string) string {
	t.Helper()
	cc := strings.Fields(os.Getenv("CC"))
	if len(cc) == 0 {
		if runtime.GOOS == "windows" {
			t.Skip("no C compiler: set CC to one that builds DLLs")
		}
		cc = []string{"cc"}
	}
	if _, err := exec.LookPath(cc[0]); err != nil {
		Missing(t, "no C compiler: "+err.Error())
	}

	// Not t.TempDir, which fails the test on Windows, where a loaded DLL cannot be removed.
	dir, err := os.MkdirTemp("", "testenv")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })

	source, library := filepath.Join(dir, name+".c"), filepath.Join(dir, libraryFile(name))
	if err := os.WriteFile(source, []byte(cSource), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(cc[0], slices.Concat(cc[1:], []string{"-shared", "-fPIC", "-o", library, source}, flags)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return library
}

func libraryFile(name string) string {
	switch runtime.GOOS {
	case "windows":
		return name + ".dll"
	case "darwin":
		return "lib" + name + ".dylib"
	}
	return "lib" + name + ".so"
}
