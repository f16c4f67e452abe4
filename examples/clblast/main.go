//go:build linux && (amd64 || arm64) && !noopencl

// Clblast multiplies two matrices with CLBlast, a C library, on buffers of this
// one. It calls CLBlast through purego, so it needs no cgo.
//
//	sudo apt install libclblast1
//	go run ./examples/clblast -n 500
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"

	"github.com/opencl/opencl/cl"
)

func main() {
	n := flag.Int("n", 300, "rows and columns of each matrix")
	flag.Parse()
	if *n < 1 {
		log.Fatal("-n must be positive")
	}
	if err := run(*n); err != nil {
		log.Fatal(err)
	}
}

func run(n int) error {
	blas, err := loadCLBlast()
	if err != nil {
		return err
	}
	c, err := cl.Open()
	if err != nil {
		return err
	}
	defer c.Close()
	defer blas.clearCache()

	a, b := randomMatrix(n, n), randomMatrix(n, n)
	product, err := onDevice(blas, c.Queue(), a, b, n, n, n)
	if err != nil {
		return err
	}
	if !slices.Equal(product, onHost(a, b, n, n, n)) {
		return fmt.Errorf("the product from %s differs from the host's", c.Device())
	}
	fmt.Printf("CLBlast on %s agrees with the host on a %d × %d product\n", c.Device(), n, n)
	return nil
}

// onDevice multiplies an m × k matrix by a k × n one.
func onDevice(blas *clblast, q *cl.Queue, a, b []float32, m, n, k int) ([]float32, error) {
	left, err := cl.Upload(q, a)
	if err != nil {
		return nil, err
	}
	defer left.Release()
	right, err := cl.Upload(q, b)
	if err != nil {
		return nil, err
	}
	defer right.Release()
	result, err := cl.NewBuffer[float32](q.Context(), m*n)
	if err != nil {
		return nil, err
	}
	defer result.Release()
	if err := blas.multiply(q, result, left, right, m, n, k); err != nil {
		return nil, err
	}
	product := make([]float32, m*n)
	return product, result.Read(q, product)
}

func onHost(a, b []float32, m, n, k int) []float32 {
	product := make([]float32, m*n)
	for row := range m {
		for i := range k {
			for column := range n {
				product[row*n+column] += a[row*k+i] * b[i*n+column]
			}
		}
	}
	return product
}

// randomMatrix holds small whole numbers, whose products add up exactly in any order.
func randomMatrix(rows, columns int) []float32 {
	matrix := make([]float32, rows*columns)
	for i := range matrix {
		matrix[i] = float32(rand.IntN(9) - 4)
	}
	return matrix
}
