package doctest

import (
	"encoding/json"
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/opencl/opencl/cl" // so that go test runs this again when the API changes
	_ "github.com/opencl/opencl/cltest"
	"github.com/opencl/opencl/internal/testenv"
)

const prelude = `package block

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"image"
	"log"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"time"
	"unsafe"

	"github.com/opencl/opencl/algo"
	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/tuner"
	"github.com/opencl/opencl/tuning"
)

var (
	c   *cl.Context
	q   *cl.Queue
	ctx context.Context
	err error

	_ = []any{embed.FS{}, errors.New, flag.Parse, fmt.Print, image.Pt, log.Print, slog.Default, os.Exit, runtime.GC, slices.Max[[]int],
		time.Now, unsafe.Sizeof(0), algo.Add, api.Open, cltest.New, clerrors.IsOutOfMemory, tuner.Tune, tuning.New}
)
`

// goFile returns a block as a file whose errors point at the page.
func goFile(path string, block passage) string {
	code := fmt.Sprintf("//line %s:%d\n%s", path, block.line, block.text)
	if _, err := parser.ParseFile(token.NewFileSet(), "", block.text, parser.PackageClauseOnly); err == nil {
		return code
	}
	return prelude + "\nfunc _() error {\n" + code + "return nil\n}\n"
}

// compile builds each block as a package of this module, in one run of the go
// command, and returns its complaints. An overlay keeps them out of the tree.
func compile(t *testing.T, pages []page) string {
	t.Helper()
	if testing.Short() {
		t.Skip("runs the go command")
	}
	if _, err := exec.LookPath("go"); err != nil {
		testenv.Missing(t, err.Error())
	}
	dir := t.TempDir()
	write := func(name string, data []byte) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}

	var packages []string
	files := map[string]string{}
	for _, p := range pages {
		path, err := filepath.Abs(p.path)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range p.blocks {
			name := fmt.Sprintf("%s-%d", filepath.Base(path), block.line)
			files[filepath.Join(name, "block.go")] = write(name+".go", []byte(goFile(path, block)))
			packages = append(packages, "./"+name)
		}
	}
	if len(packages) == 0 {
		t.Fatal("found no Go")
	}
	overlay, err := json.Marshal(map[string]any{"Replace": files})
	if err != nil {
		t.Fatal(err)
	}
	args := []string{"build", "-buildvcs=false", "-o", os.DevNull, "-overlay", write("overlay.json", overlay)}
	if out, err := exec.CommandContext(t.Context(), "go", append(args, packages...)...).CombinedOutput(); err != nil {
		return fmt.Sprintf("go build: %v\n%s", err, out)
	}
	return ""
}

func TestCodeCompiles(t *testing.T) {
	if complaints := compile(t, manual(t)); complaints != "" {
		t.Error(complaints)
	}
}

func TestErrorsPointAtThePage(t *testing.T) {
	const text = "# Title\n```go\nerr = q.Finish()\nq.Absent()\n```\n```sh\nnot Go\n```\n```go\npackage p\nvar _ = absent\n```\n"
	got := compile(t, []page{parsePage("page.md", text)})
	if !strings.Contains(got, "page.md:4:") || !strings.Contains(got, "page.md:11:") || strings.Count(got, "page.md:") != 2 {
		t.Errorf("want errors at lines 4 and 11 only, got:\n%s", got)
	}
}
