package main

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/opencl/opencl/internal/testcl"
)

func TestTopMatchesAMap(t *testing.T) {
	random, records, sums := rand.New(rand.NewPCG(1, 2)), make([]record, 200), map[int32]int64{}
	for i := range records {
		r := record{random.Int32N(30), random.Int32N(1000) - 300}
		if records[i] = r; r.Cents > 0 {
			sums[r.Customer] += int64(r.Cents)
		}
	}
	want := slices.SortedFunc(maps.Keys(sums), func(a, b int32) int { return cmp.Or(cmp.Compare(sums[b], sums[a]), cmp.Compare(a, b)) })[:10]
	customers, totals := top(testcl.Open(t), records)
	if !slices.EqualFunc(want, totals, func(c int32, total int64) bool { return sums[c] == total }) || !slices.Equal(customers, want) {
		t.Errorf("got %v with %v, and want %v of %v", customers, totals, want, sums)
	}
}
