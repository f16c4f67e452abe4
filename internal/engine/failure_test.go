package engine

import (
	"errors"
	"math/rand/v2"
	"testing"
)

func TestSpoilsAgreeWithAByteMap(t *testing.T) {
	random, causes := rand.New(rand.NewPCG(1, 1)), []error{nil, nil, errors.New("a"), errors.New("b")}
	var s spoils
	var want [40]error
	anyRegion := func() region {
		offset := random.IntN(len(want))
		return region{offset, random.IntN(len(want) - offset + 1)}
	}
	for range 5000 {
		r, cause := anyRegion(), causes[random.IntN(len(causes))]
		s.set(r, cause)
		for i := range r.size {
			want[r.offset+i] = cause
		}
		var got, expected error
		r = anyRegion()
		if first, end := s.within(r); first < end {
			got = s[first].cause
		}
		for i := r.offset; i < r.end() && expected == nil; i++ {
			expected = want[i]
		}
		if !errors.Is(got, expected) {
			t.Fatalf("%v is spoiled by %v, want %v; the list is %v", r, got, expected, s)
		}
	}
}
