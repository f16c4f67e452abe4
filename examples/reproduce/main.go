// Reproduce is the small program that goes with a report of a driver's bug. It
// is written twice: on package cl in cl.go, and on package api alone in api.go,
// where each line is one call of the C original.
//
// Both build a file, make three 1 MiB buffers over zeroed host memory, launch
// one work-group, and print the first int of the result:
//
//	go run ./examples/reproduce examples/reproduce/testdata/bins.cl
//	go run ./examples/reproduce -api examples/reproduce/testdata/bins.cl
//
// "cldemo run" does much the same with no program at all.
package main

import (
	"flag"
	"fmt"
	"log"
)

const (
	kernelName = "count_bins"
	numPoints  = 487
	numBins    = 21
	groupSize  = 256
	bufferSize = 1 << 20 // bytes
)

// hostMemory is what the three buffers are made over.
type hostMemory struct {
	points, bounds []float64
	counts         []int32
}

func newHostMemory() hostMemory {
	return hostMemory{make([]float64, bufferSize/8), make([]float64, bufferSize/8), make([]int32, bufferSize/4)}
}

func main() {
	log.SetFlags(0)
	raw := flag.Bool("api", false, "run the version that is written on package api")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: reproduce [-api] FILE.cl")
	}
	run := onCL
	if *raw {
		run = onAPI
	}
	first := make([]int32, 1)
	if err := run(flag.Arg(0), newHostMemory(), first); err != nil {
		log.Fatalf("%+v", err) // with the whole log of a failed build
	}
	fmt.Println(first[0])
}
