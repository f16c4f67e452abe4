// Package conformance runs piglit's OpenCL program tests through package cl. It
// has tests only, and reads piglit's files where Debian installs them.
//
// Each case passes buffers and values of the types that its file declares, so
// an argument check that is too strict shows up as a failure. A case that does
// not pass is an error unless piglit's own cl-program-tester cannot pass it on
// the same device either.
//
// Plain go test runs a fixed sample. This runs every case, and reports on them:
//
//	OPENCL_CONFORMANCE=all go test -v -timeout 1h ./internal/conformance
package conformance
