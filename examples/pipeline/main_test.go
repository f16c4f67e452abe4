package main

import (
	"context"
	"errors"
	"testing"

	"github.com/opencl/opencl/internal/testcl"
)

func collatz(n uint64) (steps uint64) {
	for ; n > 1; steps++ {
		if n%2 == 0 {
			n /= 2
		} else {
			n = 3*n + 1
		}
	}
	return steps
}

func TestStreamsInOrderUntilCancelled(t *testing.T) {
	const chunk, chunks = 50, 7
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	var seen uint64
	err := stream(ctx, testcl.Open(t), chunk, func(n, steps uint64) {
		if seen++; n != seen || steps != collatz(seen) {
			t.Fatalf("got %d steps for %d, want %d for %d", steps, n, collatz(seen), seen)
		}
		if seen == chunk*chunks {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) || seen != chunk*chunks {
		t.Errorf("stopped after %d numbers with %v, want %d and a cancellation", seen, err, chunk*chunks)
	}
}
