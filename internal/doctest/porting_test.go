package doctest

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

func TestPortingListsEveryCoreCall(t *testing.T) {
	find := func(path, pattern string) (names []string) {
		text, err := os.ReadFile(filepath.Join(root, path))
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
			names = append(names, string(m[1]))
		}
		return names
	}
	core := find("api/zdriver.go", `is (cl\w+), from OpenCL \d`)
	if len(core) < 115 {
		t.Fatalf("found %d core calls in package api's comments, and OpenCL 3.1 has 115", len(core))
	}
	listed := find("docs/porting.md", "`(cl[A-Z]\\w+)`")
	for _, call := range core {
		if !slices.Contains(listed, call) {
			t.Errorf("docs/porting.md leaves out %s", call)
		}
	}
}
