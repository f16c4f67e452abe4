package tuning_test

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/opencl/opencl/tuning"
)

func Example() {
	sizes, err := tuning.New(
		tuning.Size{Name: "group", Macro: "GROUP", Class: tuning.GroupSize},
		tuning.Size{Name: "tile", Macro: "TILE", Class: tuning.TileSize},
	)
	if err != nil {
		log.Fatal(err)
	}
	if err := sizes.Set("tile=64"); err != nil {
		log.Fatal(err)
	}
	gpu := tuning.Device{Platform: "NVIDIA CUDA", ComputeUnits: 80, MaxGroupSize: 1024}
	resolved, err := sizes.Resolve(gpu, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(resolved.Options())
	// Output: [-DLOCKSTEP_WIDTH=32 -DGROUP=256 -DTILE=32]
}

// One run of a program saves its sizes, and a later one loads them.
func ExampleConfig_Save() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "matmul.tuning")

	declared, err := tuning.New(tuning.Size{Name: "tile", Macro: "TILE", Class: tuning.TileSize})
	if err != nil {
		log.Fatal(err)
	}
	first, later := declared.Clone(), declared.Clone()
	if err := errors.Join(first.Set("tile=16"), first.Save(path, "found on a laptop"), later.Load(path)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(later.Settings())
	// Output: [tile=16]
}

func ExampleParse() {
	settings, err := tuning.Parse(strings.NewReader("-- a comment\ntile = 16\nunroll=many\n"), "matmul.tuning")
	fmt.Println(settings, err)
	// Output: [] matmul.tuning:3: size unroll: "many" is not a whole number
}

// Set and Load fit flag.Func, so a program's users can choose its sizes.
func ExampleConfig_Set() {
	sizes, err := tuning.New(tuning.Size{Name: "tile", Macro: "TILE", Class: tuning.TileSize})
	if err != nil {
		log.Fatal(err)
	}
	flags := flag.NewFlagSet("matmul", flag.ExitOnError)
	flags.Func("size", "set a size, as in tile=16", sizes.Set)
	flags.Func("tuning", "read sizes from a file", sizes.Load)
	if err := flags.Parse([]string{"-size", "tile=16"}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(sizes.Settings())
	// Output: [tile=16]
}
