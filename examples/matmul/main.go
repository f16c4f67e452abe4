// Matmul multiplies two matrices in tiles whose size follows the device, and can
// be set from the command line or from a tuning file.
//
//	go run ./examples/matmul
//	go run ./examples/matmul -n 2000 -size tile=16
package main

import (
	_ "embed"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/tuning"
)

//go:embed matmul.cl
var source string

// tileSize has no value of its own, so it takes the device's default for tiles.
var tileSize = tuning.Size{Name: "tile", Macro: "TILE", Class: tuning.TileSize}

func main() {
	sizes, err := tuning.New(tileSize)
	if err != nil {
		log.Fatal(err)
	}
	n := flag.Uint("n", 512, "rows and columns of each matrix")
	flag.Func("size", "set a size, as in tile=16", sizes.Set)
	flag.Func("tuning", "read sizes from a `file`", sizes.Load)
	flag.Parse()
	if err := run(int(*n), sizes); err != nil {
		log.Fatal(err)
	}
}

func run(n int, sizes *tuning.Config) error {
	c, err := cl.Open()
	if err != nil {
		return err
	}
	defer c.Close()

	m, err := newMultiplier(c, sizes)
	if err != nil {
		return err
	}
	a, b := random(n, n), random(n, n)
	for range 3 { // some drivers finish compiling at the first launch
		start := time.Now()
		if _, err := m.multiply(a, b); err != nil {
			return err
		}
		fmt.Printf("%d×%d in tiles of %d on %v: %v\n", n, n, m.tile, c.Device(), time.Since(start))
	}
	return nil
}

// A matrix is stored by rows.
type matrix struct {
	rows, cols int
	data       []float32
}

func random(rows, cols int) matrix {
	m := matrix{rows, cols, make([]float32, rows*cols)}
	for i := range m.data {
		m.data[i] = float32(rand.IntN(19) - 9)
	}
	return m
}

// A multiplier is the kernel, built for one size of tile.
type multiplier struct {
	q      *cl.Queue
	kernel *cl.Kernel
	tile   int
}

func newMultiplier(c *cl.Context, sizes *tuning.Config) (*multiplier, error) {
	program, err := c.Build(source, cl.Tune(sizes))
	if err != nil {
		return nil, err
	}
	kernel, err := program.Kernel("matmul")
	if err != nil {
		return nil, err
	}
	tile, _ := program.Sizes().Value("tile") // as built: clamped to the device's limit
	return &multiplier{c.Queue(), kernel, int(tile)}, nil
}

func (m *multiplier) multiply(a, b matrix) (matrix, error) {
	// Released buffers go to a pool, so the next product allocates nothing on the device.
	left, err := cl.Upload(m.q, a.data)
	if err != nil {
		return matrix{}, err
	}
	defer left.Release()
	right, err := cl.Upload(m.q, b.data)
	if err != nil {
		return matrix{}, err
	}
	defer right.Release()
	out, err := cl.NewBuffer[float32](m.q.Context(), a.rows*b.cols, cl.NoZero())
	if err != nil {
		return matrix{}, err
	}
	defer out.Release()

	items := cl.Range(b.cols, a.rows).Local(m.tile, m.tile).RoundUp()
	if err := m.q.Launch(m.kernel, items, out, left, right, a.rows, a.cols, b.cols); err != nil {
		return matrix{}, err
	}
	product := matrix{a.rows, b.cols, make([]float32, out.Len())}
	return product, out.Read(m.q, product.data)
}
