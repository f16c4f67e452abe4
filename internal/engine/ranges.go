package engine

import (
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A rangeIndex maps runs of addresses, which do not overlap, to values.
type rangeIndex[T comparable] struct {
	count  atomic.Int32 // spares the lock while it is empty
	mu     sync.RWMutex
	ranges []addressRange[T] // in order
}

type addressRange[T any] struct {
	start, end uintptr
	value      T
}

// search returns the first range that ends after p.
func (x *rangeIndex[T]) search(p uintptr) int {
	return sort.Search(len(x.ranges), func(i int) bool { return x.ranges[i].end > p })
}

// add enters size bytes from p, unless they overlap a range, whose value it then returns.
func (x *rangeIndex[T]) add(p unsafe.Pointer, size int, value T) (inTheWay T) {
	x.mu.Lock()
	defer x.mu.Unlock()
	r := addressRange[T]{uintptr(p), uintptr(p) + uintptr(size), value}
	i := x.search(r.start)
	if i < len(x.ranges) && x.ranges[i].start < r.end {
		return x.ranges[i].value
	}
	if size > 0 {
		x.ranges = slices.Insert(x.ranges, i, r)
		x.count.Add(1)
	}
	return inTheWay
}

func (x *rangeIndex[T]) remove(p uintptr, value T) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if i := x.search(p); i < len(x.ranges) && x.ranges[i].value == value {
		x.ranges = slices.Delete(x.ranges, i, i+1)
		x.count.Add(-1)
	}
}

// find returns the value for p, after calling found on it while it cannot be removed.
func (x *rangeIndex[T]) find(p unsafe.Pointer, found func(T)) (value T) {
	if x.count.Load() == 0 {
		return value
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	if i := x.search(uintptr(p)); i < len(x.ranges) && x.ranges[i].start <= uintptr(p) {
		value = x.ranges[i].value
		found(value)
	}
	return value
}
