// Package testcl opens a real device for the tests of packages that are built
// on cl. It is apart from testenv, which the tests below cl import.
package testcl

import (
	"errors"
	"testing"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/internal/testenv"
)

// Open returns a context on the best device, and closes it when the test ends.
// It leaves the user's program cache alone.
// With no OpenCL it ends the test as [testenv.Missing] does.
func Open(t testing.TB, opts ...cl.Option) *cl.Context {
	t.Helper()
	c, err := cl.Open(append([]cl.Option{cl.WithCache(cl.Cache{})}, opts...)...)
	if errors.Is(err, cl.ErrUnavailable) {
		testenv.Missing(t, err.Error())
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	if c.Device().Platform().Name() == "Clover" {
		t.Skip("Clover's compiler aborts on many valid kernels")
	}
	return c
}
