// Typecheck checks the types of packages, with cgo off, for every target of
// go tool dist list. It is ten times as fast as compiling, because it makes no
// code and reads only the declarations of the standard library. It does not
// see assembly or compiler directives.
//
// Usage:
//
//	go run ./scripts/typecheck PACKAGE...
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	log.SetFlags(0)
	list, err := goOutput(nil, "tool", "dist", "list")
	if err != nil {
		log.Fatal(err)
	}
	targets := strings.Fields(string(list))
	c := newChecker()
	for _, target := range targets {
		err = errors.Join(err, c.check(target, os.Args[1:]...))
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("types are right for", len(targets), "targets")
}

// A listing is what go list says of one package.
type listing struct {
	ImportPath, Dir string
	GoFiles         []string
	ImportMap       map[string]string // for the standard library's vendored packages
	Standard        bool
}

// A checker keeps parsed files from one target to the next.
type checker struct {
	fset  *token.FileSet
	files map[string]*ast.File
}

func newChecker() *checker { return &checker{token.NewFileSet(), map[string]*ast.File{}} }

func (c *checker) check(target string, patterns ...string) error {
	goos, goarch, _ := strings.Cut(target, "/")
	env := []string{"CGO_ENABLED=0", "GOOS=" + goos, "GOARCH=" + goarch}
	out, err := goOutput(env, append([]string{"list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap,Standard"}, patterns...)...)

	// go list puts each package after those that it imports.
	checked := map[string]*types.Package{"unsafe": types.Unsafe}
	for d := json.NewDecoder(bytes.NewReader(out)); err == nil && d.More(); {
		var l listing
		if err = d.Decode(&l); err == nil && l.ImportPath != "unsafe" {
			checked[l.ImportPath], err = c.checkPackage(l, goarch, checked)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", target, err)
	}
	return nil
}

func (c *checker) checkPackage(l listing, goarch string, checked map[string]*types.Package) (*types.Package, error) {
	var files []*ast.File
	for _, name := range l.GoFiles {
		path := filepath.Join(l.Dir, name)
		if c.files[path] == nil {
			file, err := parser.ParseFile(c.fset, path, nil, parser.SkipObjectResolution)
			if err != nil {
				return nil, err
			}
			c.files[path] = file
		}
		files = append(files, c.files[path])
	}
	config := types.Config{
		IgnoreFuncBodies: l.Standard,
		Sizes:            types.SizesFor("gc", goarch),
		Importer:         importer{checked, l.ImportMap},
	}
	return config.Check(l.ImportPath, c.fset, files, nil)
}

type importer struct {
	checked map[string]*types.Package
	renamed map[string]string
}

func (i importer) Import(path string) (*types.Package, error) {
	if vendored, ok := i.renamed[path]; ok {
		path = vendored
	}
	return i.checked[path], nil
}

func goOutput(env []string, args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	return cmd.Output()
}
