// Package staging copies ordinary host memory to and from a device through pinned
// memory. A discrete GPU can reach only that, and its driver does the extra copy on
// one thread, for one transfer at a time. Doing it in Go lets a large transfer use
// many cores, and lets the transfers of many goroutines overlap.
//
// The package makes no driver calls: its caller pins the memory and moves the pieces.
package staging

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// A Mode says when transfers are staged.
type Mode int

// The modes.
const (
	Auto   Mode = iota // where it pays
	Off                // never
	Always             // on any device and at any size
)

// A Route is the way that one transfer goes.
type Route int

// The routes.
const (
	Direct Route = iota // the driver gets the caller's memory
	Whole               // through one small slot; see TakeSlot
	Pieces              // through large slots; see Copy
)

const (
	// Memory is pinned in units. Each is one large slot, or several small ones.
	// Smaller pieces would lose to the driver's cost for each call.
	unitSize  = 2 << 20
	smallSize = 256 << 10

	maxLarge      = 16
	maxSmallUnits = 4

	// From these sizes staging beats the driver: for a blocking transfer that has the
	// device to itself, and for one that can then overlap with kernels.
	minAlone = 8 << 20
	minAsync = 1 << 20
	// One core copies about as fast as the driver, so it takes several to win.
	minCores = 4

	// Pinning is slow, so it is paid for out of a credit that transfers earn. Both are
	// counted in bytes that the driver would move in the same time.
	unitPrice = 12 << 20
	callPrice = 128 << 10 // of a transfer of no bytes

	// crowdMemory is for how many transfers a crowd is remembered.
	crowdMemory = 32
)

// A Stager holds a context's pinned memory, from its first use until Close.
type Stager struct {
	mode Mode
	pin  func(size int) (bytes []byte, unpin func(), err error)

	large, small shelf
	credit       atomic.Int64
	callers      atomic.Int32 // in blocking transfers
	crowd        atomic.Int32 // above 0 if several were, of late
	copies       atomic.Int32 // calls of Copy in progress

	growing sync.Mutex
	unpin   []func()
	refused bool // the driver would not pin more
}

// A shelf holds the slots of one size.
type shelf struct {
	slotSize int
	units    atomic.Int32
	free     chan []byte
}

// New returns a Stager that gets its memory from pin.
func New(mode Mode, pin func(size int) (bytes []byte, unpin func(), err error)) *Stager {
	return &Stager{
		mode: mode, pin: pin,
		large: shelf{slotSize: unitSize, free: make(chan []byte, maxLarge)},
		small: shelf{slotSize: smallSize, free: make(chan []byte, maxSmallUnits*unitSize/smallSize)},
	}
}

// Close frees the pinned memory. Every transfer must have returned.
func (s *Stager) Close() {
	for _, unpin := range s.unpin {
		unpin()
	}
}

// Serves reports whether any transfer to such a device is staged.
func (s *Stager) Serves(discrete bool) bool { return s.mode == Always || s.mode == Auto && discrete }

// Arrive and Depart enclose a blocking transfer, so that a crowd of them is noticed.
func (s *Stager) Arrive() {
	if s.callers.Add(1) > 1 {
		s.crowd.Store(crowdMemory)
	} else if s.crowd.Load() > 0 {
		s.crowd.Add(-1)
	}
}

// Depart undoes Arrive.
func (s *Stager) Depart() { s.callers.Add(-1) }

// Route chooses the way for a transfer of size bytes, and pins what that has earned.
//
// A transfer that is left to the driver earns a twelfth of its time, so staging never
// costs a program much more than that. A staged one earns a part of what it saves.
func (s *Stager) Route(size int, async bool) Route {
	crowded, worth := !async && s.crowd.Load() > 0, int64(size)+callPrice
	if crowded && size <= smallSize {
		if len(s.small.free) == 0 {
			s.grow(&s.small, maxSmallUnits, worth/12, 0)
		}
		if s.small.units.Load() > 0 {
			return Whole
		}
	}
	if s.mode == Always {
		s.growing.Lock() // the first callers have nothing else to use
		s.pinUpTo(&s.large, int32(min(workersFor(size)+int(s.callers.Load()), maxLarge)), func() bool { return true })
		s.growing.Unlock()
		return s.routeWith(1)
	}
	if size <= smallSize || !crowded && size < minAlone && (!async || size < minAsync) {
		return Direct
	}
	cores := int32(runtime.GOMAXPROCS(0))
	if cores < minCores && !crowded && !async {
		return Direct
	}
	limit := min(max(cores, minCores), maxLarge)
	// A transfer that is large enough repays its own slots, if they are enough to stage it.
	switch advance, have := int64(size)/2, s.large.units.Load(); {
	case have >= minCores:
		s.grow(&s.large, limit, worth/4, advance/2)
	case s.credit.Load()+worth/12+advance >= int64(minCores-have)*unitPrice:
		s.grow(&s.large, limit, worth/12, advance)
	default:
		s.grow(&s.large, limit, worth/12, 0)
	}
	return s.routeWith(minCores)
}

func (s *Stager) routeWith(slots int32) Route {
	if s.large.units.Load() < slots {
		return Direct
	}
	return Pieces
}

// grow adds to the credit, and pins as many units as that and an advance pay for.
func (s *Stager) grow(sh *shelf, limit int32, earned, advance int64) {
	if sh.units.Load() < limit && s.credit.Add(earned)+advance >= unitPrice && s.growing.TryLock() {
		defer s.growing.Unlock()
		s.pinUpTo(sh, limit, func() bool { return s.credit.Load()+advance >= unitPrice })
	}
}

// pinUpTo needs growing.
func (s *Stager) pinUpTo(sh *shelf, limit int32, affordable func() bool) {
	for sh.units.Load() < limit && !s.refused && affordable() {
		bytes, unpin, err := s.pin(unitSize)
		if s.refused = err != nil; s.refused {
			return
		}
		s.unpin = append(s.unpin, unpin)
		s.credit.Add(-unitPrice)
		for slot := range slices.Chunk(bytes, sh.slotSize) {
			sh.free <- slot
		}
		sh.units.Add(1)
	}
}
