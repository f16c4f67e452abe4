//go:build race

package cl_test

// The race detector empties sync.Pool at random, so calls allocate.
const raceDetector = true
