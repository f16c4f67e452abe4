// Package testdata holds the kernels and fixtures that the tests of several packages
// share. Those that a test binary needs on another machine are embedded.
//
//	kernels/   OpenCL C
//	formats/   files as releases have written them, which every later one must read
//	drivers/   mock drivers and libraries in C, which tests compile
package testdata

import _ "embed"

// Suite is the source of the kernels that most tests launch.
//
//go:embed kernels/suite.cl
var Suite string

// Binary1 is a result of Program.Binary in format 1: the suite's kernels, built by
// the fake's NVIDIA profile.
//
//go:embed formats/binary1.bin
var Binary1 []byte
