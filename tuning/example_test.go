package tuning_test

import (
	"fmt"
	"log"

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
