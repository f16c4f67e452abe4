package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencl/opencl/internal/testcl"
)

func eachVersion(t *testing.T, test func(t *testing.T, run func(string, hostMemory, []int32) error)) {
	if info := testcl.Open(t).Device().Info(); info.DoubleFP == 0 || info.MaxWorkGroupSize < groupSize {
		t.Skip("the kernel needs doubles and groups of 256")
	}
	t.Run("cl", func(t *testing.T) { test(t, onCL) })
	t.Run("api", func(t *testing.T) { test(t, onAPI) })
}

func TestZerosAllFallInTheFirstBin(t *testing.T) {
	eachVersion(t, func(t *testing.T, run func(string, hostMemory, []int32) error) {
		first := make([]int32, 1)
		if err := run("testdata/bins.cl", newHostMemory(), first); err != nil || first[0] != numPoints {
			t.Errorf("got %d, %v", first[0], err)
		}
	})
}

func TestCountsMatchTheHost(t *testing.T) {
	eachVersion(t, func(t *testing.T, run func(string, hostMemory, []int32) error) {
		host, random := newHostMemory(), rand.New(rand.NewPCG(1, 2))
		for i := range host.points {
			host.points[i] = random.NormFloat64()
		}
		want := make([]int32, numBins+1) // and nothing after the last bin
		for bin := range numBins {
			low := host.points[bin] // so that one point lies on the bound
			high := low + random.Float64()
			host.bounds[2*bin], host.bounds[2*bin+1] = low, high
			for _, x := range host.points[:numPoints] {
				if low <= x && x <= high {
					want[bin]++
				}
			}
		}
		got := make([]int32, len(want))
		if err := run("testdata/bins.cl", host, got); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v, %v\nwant %v", got, err, want)
		}
	})
}

func TestFailedBuildShowsTheLog(t *testing.T) {
	path := filepath.Join(t.TempDir(), "bad.cl")
	if err := os.WriteFile(path, []byte("constant int x = misspelt;"), 0o600); err != nil {
		t.Fatal(err)
	}
	eachVersion(t, func(t *testing.T, run func(string, hostMemory, []int32) error) {
		if err := run(path, newHostMemory(), nil); !strings.Contains(fmt.Sprintf("%+v", err), "misspelt") {
			t.Errorf("got %+v", err)
		}
	})
}
