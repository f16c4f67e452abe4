package main

import (
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/opencl/opencl/cmd/clstatic/internal/launcher"
)

// The launcher travels as source, so that an installed clstatic needs no copy
// of this module and can build for any architecture.
//
//go:embed internal/launcher/launcher.go internal/launcher/exec_linux.go
var launcherSource embed.FS

const packedMain = `package main

import (
	_ "embed"
	"fmt"
	"os"

	"packed/internal/launcher"
)

//go:embed dynamic
var dynamic string

//go:embed static
var static string

func init() {
	err := launcher.Program{Dynamic: dynamic, LoaderAt: %d, Static: static}.Exec()
	fmt.Fprintln(os.Stderr, os.Args[0]+": cannot start:", err)
	os.Exit(126)
}

func main() {}
`

// pack builds the program with and without OpenCL, and a launcher around both.
func pack(output string, b build) error {
	if goos := os.Getenv("GOOS"); goos != "" && goos != "linux" {
		return fmt.Errorf("GOOS=%s: only Linux programs need packing; use go build", goos)
	}
	if info, err := os.Stat(output); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder: give -o the name of a file", output)
	}
	output, err := filepath.Abs(output)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "clstatic")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	dynamic, err := buildImage(b, filepath.Join(dir, "dynamic"))
	if err != nil {
		return err
	}
	if !dynamic.needsLoader() {
		return b.run(output) // static as it is
	}
	static, err := buildImage(b, filepath.Join(dir, "static"), "noopencl", "clstatic")
	if err != nil {
		return err
	}
	if static.needsLoader() {
		return errors.New("the program is dynamically linked even without OpenCL: " +
			"leave out -buildmode=pie, and put any other use of purego behind //go:build !noopencl")
	}
	return buildLauncher(output, dir, dynamic, static)
}

func buildImage(b build, path string, tags ...string) (*image, error) {
	if err := b.run(path, tags...); err != nil {
		return nil, err
	}
	return readImage(path)
}

// buildLauncher lays out the launcher's module in dir and builds it.
func buildLauncher(output, dir string, dynamic, static *image) error {
	goarch, err := runGo(nil, "env", "GOARCH")
	if err != nil {
		return err
	}
	if !launcher.Supports(goarch) {
		return fmt.Errorf("there is no launcher for linux/%s: use go build -tags noopencl", goarch)
	}
	loaderAt, err := dynamic.reserveLoader()
	if err != nil {
		return err
	}
	if err := dynamic.enlargeStacks(); err != nil {
		return err
	}
	if err := os.CopyFS(dir, launcherSource); err != nil {
		return err
	}
	for name, data := range map[string][]byte{
		"go.mod":  []byte("module packed\n\ngo 1.25.0\n"),
		"main.go": fmt.Appendf(nil, packedMain, loaderAt),
		"dynamic": dynamic.data,
		"static":  static.data,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return err
		}
	}
	// The user's GOFLAGS and workspace describe their module, not this one.
	env := []string{"GOFLAGS=-trimpath -buildvcs=false", "GOWORK=off"}
	_, err = runGo(env, "build", "-C", dir, "-ldflags=-s -w", "-o", output)
	return err
}
