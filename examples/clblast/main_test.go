//go:build linux && (amd64 || arm64) && !noopencl

package main

import (
	"slices"
	"testing"

	"github.com/opencl/opencl/internal/testcl"
	"github.com/opencl/opencl/internal/testenv"
)

// Each round releases its buffers, and the next asks for the same sizes again.
func TestAgreesWithTheHost(t *testing.T) {
	c := testcl.Open(t)
	blas, err := loadCLBlast()
	if err != nil {
		testenv.Missing(t, err.Error())
	}
	defer blas.clearCache()
	const m, n, k = 13, 7, 21
	for range 5 {
		a, b := randomMatrix(m, k), randomMatrix(k, n)
		got, err := onDevice(blas, c.Queue(), a, b, m, n, k)
		if want := onHost(a, b, m, n, k); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	}
}
