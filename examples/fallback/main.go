// Fallback computes y += a*x on an OpenCL device, or in Go on a machine that has
// none. To see the second path, name a library that does not exist:
//
//	go run ./examples/fallback
//	OPENCL_LIBRARY=/nowhere go run ./examples/fallback
package main

import (
	_ "embed"
	"errors"
	"fmt"
	"log"

	"github.com/opencl/opencl/cl"
)

//go:embed saxpy.cl
var source string

func main() {
	x, y := []float32{1, 2, 3, 4}, []float32{10, 20, 30, 40}
	where, err := saxpy(y, x, 0.5)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(y, "computed on", where)
}

// saxpy adds a*x to y, and says where it did so.
func saxpy(y, x []float32, a float32) (where string, err error) {
	c, err := cl.Open()
	if errors.Is(err, cl.ErrUnavailable) { // no library, no driver or no device
		onHost(y, x, a)
		return "the host", nil
	}
	if err != nil { // a fault, which falling back would hide
		return "", err
	}
	defer c.Close()
	return c.Device().Name(), onDevice(c, y, x, a)
}

func onHost(y, x []float32, a float32) {
	for i := range y {
		y[i] += a * x[i]
	}
}

func onDevice(c *cl.Context, y, x []float32, a float32) error {
	kernel, err := c.BuildKernel(source, "saxpy")
	if err != nil {
		return err
	}
	q := c.Queue()
	xs, err := cl.Upload(q, x)
	if err != nil {
		return err
	}
	ys, err := cl.Upload(q, y)
	if err != nil {
		return err
	}
	if err := q.Launch(kernel, cl.Range(len(y)), ys, xs, a); err != nil {
		return err
	}
	return ys.Read(q, y)
}
