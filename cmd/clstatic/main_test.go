package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestParseArgs(t *testing.T) {
	output, b, err := parseArgs([]string{"-trimpath", "--tags", "a,b", "-ldflags", "-X main.o=1", "-o=my app", "./o"})
	if err != nil || output != "my app" || *b.tags != "a,b" {
		t.Fatalf("output %q, build %+v, error %v", output, b, err)
	}
	if want := []string{"-trimpath", "-ldflags", "-X main.o=1", "./o"}; !slices.Equal(b.args, want) {
		t.Errorf("go build gets %q, want %q", b.args, want)
	}
	for args, want := range map[string]string{
		".":          "with -o",
		"-o":         "-o needs a value",
		"-o x -tags": "-tags needs a value",
		"-h":         "help requested",
	} {
		if _, _, err := parseArgs(strings.Fields(args)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want %q", args, err, want)
		}
	}
}

func needGo(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("builds programs")
	}
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip(err)
	}
}

func TestTagsComeFromFlagElseGOFLAGS(t *testing.T) {
	needGo(t)
	t.Setenv("GOFLAGS", "-tags=a,b")
	spaced, empty := "c d", ""
	for want, b := range map[string]build{"a b": {}, "c d": {tags: &spaced}, "": {tags: &empty}} {
		if got, err := b.userTags(); err != nil || strings.Join(got, " ") != want {
			t.Errorf("got tags %q, %v; want %q", got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	needGo(t)
	output := filepath.Join(t.TempDir(), "app")
	for _, tc := range []struct{ goos, output, pkg, want string }{
		{"windows", output, ".", "only Linux"},
		{"linux", t.TempDir(), ".", "is a folder"},
		{"linux", output, "unicode/utf8", "one main package"},
		{"linux", output, "./testdata/purego", "behind //go:build !noopencl"},
	} {
		t.Setenv("GOOS", tc.goos)
		if err := pack(tc.output, build{args: []string{tc.pkg}}); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("got error %v, want %q", err, tc.want)
		}
	}
	if _, err := os.Stat(output); err == nil {
		t.Error("a refused build left an output file")
	}
}
