// Mandelbrot draws the Mandelbrot set into a device image and saves it as a PNG.
//
//	go run ./examples/mandelbrot -o set.png
//	go run ./examples/mandelbrot -x -0.745 -y 0.113 -span 0.01
package main

import (
	"bytes"
	_ "embed"
	"flag"
	"image"
	"image/png"
	"log"
	"os"

	"github.com/opencl/opencl/cl"
)

//go:embed mandelbrot.cl
var source string

// A view is a picture's size, and the part of the complex plane that it shows.
type view struct {
	width, height int
	x, y, span    float64
	limit         int
}

func main() {
	var v view
	flag.IntVar(&v.width, "width", 1200, "width in pixels")
	flag.IntVar(&v.height, "height", 900, "height in pixels")
	flag.Float64Var(&v.x, "x", -0.7, "real part of the centre")
	flag.Float64Var(&v.y, "y", 0, "imaginary part of the centre")
	flag.Float64Var(&v.span, "span", 3.2, "width on the real axis")
	flag.IntVar(&v.limit, "limit", 500, "most iterations for a pixel")
	path := flag.String("o", "mandelbrot.png", "`file` to write")
	flag.Parse()
	if err := run(v, *path); err != nil {
		log.Fatal(err)
	}
}

func run(v view, path string) error {
	c, err := cl.Open()
	if err != nil {
		return err
	}
	defer c.Close()

	picture, err := draw(c, v)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o666)
}

func draw(c *cl.Context, v view) (image.Image, error) {
	canvas, err := c.NewImage(cl.ImageSpec{Format: cl.FormatRGBA8, Width: v.width, Height: v.height})
	if err != nil {
		return nil, err
	}
	kernel, err := c.BuildKernel(source, "mandelbrot")
	if err != nil {
		return nil, err
	}

	// A vector needs its exact type. The float64 and the int are converted to
	// the float and the int that the kernel declares.
	centre, step := cl.Vec2[float32]{float32(v.x), float32(v.y)}, v.span/float64(v.width)
	q := c.Queue()
	if err := q.Launch(kernel, cl.Range(v.width, v.height), canvas, centre, step, v.limit); err != nil {
		return nil, err
	}
	picture := image.NewRGBA(image.Rect(0, 0, v.width, v.height))
	return picture, canvas.Download(q, picture)
}
