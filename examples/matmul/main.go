// Matmul multiplies two matrices in tiles whose size follows the device, and can
// be set from the command line, read from a tuning file, or found by a search.
//
//	go run ./examples/matmul
//	go run ./examples/matmul -n 2000 -size tile=16
//	go run ./examples/matmul -tune best.tuning
//	go run ./examples/matmul -tuning best.tuning
package main

import (
	_ "embed"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/tuner"
	"github.com/opencl/opencl/tuning"
)

//go:embed matmul.cl
var source string

// These sizes have no values of their own, so they take the device's defaults for their classes.
var declared = []tuning.Size{
	{Name: "tile", Macro: "TILE", Class: tuning.TileSize},
	{Name: "each", Macro: "EACH", Class: tuning.RegTileSize},
}

func main() {
	sizes, err := tuning.New(declared...)
	if err != nil {
		log.Fatal(err)
	}
	n := flag.Uint("n", 512, "rows and columns of each matrix")
	flag.Func("size", "set a size, as in tile=16", sizes.Set)
	flag.Func("tuning", "read sizes from a `file`", sizes.Load)
	best := flag.String("tune", "", "search for the best sizes, and save them to this `file`")
	flag.Parse()
	if err := run(int(*n), sizes, *best); err != nil {
		log.Fatal(err)
	}
}

func run(n int, sizes *tuning.Config, saveBest string) error {
	c, err := cl.Open()
	if err != nil {
		return err
	}
	defer c.Close()

	a, b := random(n, n), random(n, n)
	if saveBest != "" {
		if sizes, err = tune(c, sizes, a, b, tuner.Values("tile", 4, 8, 16, 32), tuner.Values("each", 1, 2, 4, 8, 16)); err != nil {
			return err
		}
		if err := sizes.Save(saveBest, fmt.Sprintf("matmul of %d×%[1]d on %v", n, c.Device())); err != nil {
			return err
		}
	}
	m, err := newMultiplier(c, sizes)
	if err != nil {
		return err
	}
	for range 3 { // some drivers finish compiling at the first launch
		start := time.Now()
		if _, err := m.multiply(a, b); err != nil {
			return err
		}
		fmt.Printf("%d×%d with tile=%d each=%d on %v: %v\n", n, n, m.tile, m.each, c.Device(), time.Since(start))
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

// A multiplier is the kernel, built with one set of sizes.
type multiplier struct {
	q          *cl.Queue
	kernel     *cl.Kernel
	tile, each int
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
	each, _ := program.Sizes().Value("each")
	return &multiplier{c.Queue(), kernel, int(tile), int(each)}, nil
}

// launch multiplies a matrix of rows × inner elements by one of inner × cols.
func (m *multiplier) launch(out, left, right *cl.Buffer[float32], rows, inner, cols int) error {
	items := cl.Range((cols+m.each-1)/m.each, (rows+m.each-1)/m.each).Local(m.tile, m.tile).RoundUp()
	return m.q.Launch(m.kernel, items, out, left, right, rows, inner, cols)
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

	if err := m.launch(out, left, right, a.rows, a.cols, b.cols); err != nil {
		return matrix{}, err
	}
	product := matrix{a.rows, b.cols, make([]float32, out.Len())}
	return product, out.Read(m.q, product.data)
}
