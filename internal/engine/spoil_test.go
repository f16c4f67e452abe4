package engine

import (
	"errors"
	"math/rand/v2"
	"testing"
)

func TestSpoilsAgreeWithAByteMap(t *testing.T) {
	random, causes := rand.New(rand.NewPCG(1, 1)), []error{nil, nil, errors.New("a"), errors.New("b")}
	var s *spoil
	var want [40]error
	anyRegion := func() region {
		offset := random.IntN(len(want))
		return region{offset, random.IntN(len(want) - offset + 1)}
	}
	for range 5000 {
		r, cause := anyRegion(), causes[random.IntN(len(causes))]
		s = s.with(r, cause)
		for i := range r.size {
			want[r.offset+i] = cause
		}
		var expected error
		r = anyRegion()
		for i := r.offset; i < r.end() && expected == nil; i++ {
			expected = want[i]
		}
		if got := s.causeIn(r); !errors.Is(got, expected) {
			t.Fatalf("%v is spoiled by %v, want %v", r, got, expected)
		}
	}
}

func (s *spoil) depth() int {
	if s == nil {
		return 0
	}
	return 1 + max(s.before.depth(), s.after.depth())
}

func TestSpoilsStayShallowInAnyOrder(t *testing.T) {
	const n = 20_000
	cause := errors.New("a")
	var rising, falling *spoil
	mended := newSpoil(region{0, 2 * n}, cause)
	for i := range n {
		rising = rising.with(region{2 * i, 1}, cause)
		falling = falling.with(region{2 * (n - i), 1}, cause)
		mended = mended.with(region{2 * i, 1}, nil)
	}
	if deepest := max(rising.depth(), falling.depth(), mended.depth()); deepest > 100 { // about 35 is usual
		t.Errorf("a tree of %d regions is %d deep", n, deepest)
	}
}
