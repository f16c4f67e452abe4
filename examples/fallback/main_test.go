package main

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/internal/testcl"
)

func wantComputedOn(t *testing.T, want string) {
	t.Helper()
	y := []float32{10, 20, 30}
	where, err := saxpy(y, []float32{1, -2, 3}, 0.5)
	if err != nil || where != want || !slices.Equal(y, []float32{10.5, 19, 31.5}) {
		t.Errorf("got %v on %q, %v; want [10.5 19 31.5] on %q", y, where, err, want)
	}
}

func TestUsesTheDevice(t *testing.T) {
	wantComputedOn(t, testcl.Open(t).Device().Name())
}

func TestFallsBackWithoutOpenCL(t *testing.T) {
	t.Setenv("OPENCL_LIBRARY", filepath.Join(t.TempDir(), "absent"))
	wantComputedOn(t, "the host")
}

func TestReportsAMistake(t *testing.T) {
	t.Setenv("OPENCL_DEVICE", "#-1")
	if where, err := saxpy(nil, nil, 1); !errors.Is(err, cl.ErrInvalid) {
		t.Errorf("got %q, %v; want the malformed preference reported", where, err)
	}
}
