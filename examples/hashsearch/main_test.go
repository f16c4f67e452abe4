package main

import (
	"crypto/sha256"
	"testing"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/internal/testcl"
)

func TestFindsTheLeastNonce(t *testing.T) {
	d := testcl.Open(t).Device()
	s := &search{seed: sha256.Sum256([]byte("hello")), zeros: 8, batch: 16}
	var want uint64
	for s.hash(want)[0] != 0 {
		want++
	}
	if want < 4*uint64(s.batch) {
		t.Fatalf("nonce %d comes too soon for the workers to share the search", want)
	}
	// One device twice stands in for a machine with two.
	if got, err := s.run([]*cl.Device{d, d}); err != nil || got != want {
		t.Errorf("got nonce %d, %v; want %d", got, err, want)
	}
}
