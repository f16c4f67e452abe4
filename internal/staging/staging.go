// Package staging copies ordinary host memory to and from a device through pinned
// memory. A discrete GPU can reach only that, and its driver does the extra copy on
// one thread, for one transfer at a time. Doing it in Go lets a large transfer use
// many cores, and lets the transfers of many goroutines overlap.
//
// The package makes no driver calls: its caller pins the memory and moves the pieces.
package staging

import (
	"runtime"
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
	Slot                // whole, through one small slot; see CopyWhole
	Lanes               // piece by piece; see Copy
)

const (
	// Memory is pinned in units. One is a lane, whose goroutine fills one half while
	// the device empties the other, or else several small slots.
	unitSize  = 2 << 20
	smallSize = 256 << 10

	maxLanes      = 16
	maxSmallUnits = 4

	// From these sizes lanes beat the driver: for a blocking transfer that has the
	// device to itself, and for one that can then overlap with kernels.
	minAlone = 8 << 20
	minAsync = 1 << 20
	// One core copies about as fast as the driver, so a lone transfer needs several.
	minProcs = 4

	// Pinning is slow, so it is paid for out of a credit that transfers earn. Both are
	// counted in bytes that the driver would move in the same time.
	unitPrice = 11 << 20
	callPrice = 128 << 10 // of a transfer of no bytes

	// crowdMemory is for how many transfers a crowd is remembered.
	crowdMemory = 32
)

// A Stager holds a context's pinned memory, from its first use until Close.
type Stager struct {
	mode Mode
	pin  func(size int) (bytes []byte, unpin func(), err error)

	idle  chan *lane
	small chan []byte

	lanes, smallUnits atomic.Int32
	credit            atomic.Int64
	refused           atomic.Bool  // the driver would not pin more
	callers           atomic.Int32 // in blocking transfers
	crowd             atomic.Int32 // above 0 if several were, of late
	copies            atomic.Int32 // calls of Copy in progress

	growing sync.Mutex
	unpin   []func()
}

// New returns a Stager that gets its memory from pin.
func New(mode Mode, pin func(size int) (bytes []byte, unpin func(), err error)) *Stager {
	return &Stager{mode: mode, pin: pin, idle: make(chan *lane, maxLanes), small: make(chan []byte, maxSmallUnits*unitSize/smallSize)}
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
// A transfer that is left to the driver earns an eighth of its time, so staging
// never costs a program much more than that. A staged one earns a part of what it saves.
func (s *Stager) Route(size int, async bool) Route {
	crowded, procs := !async && s.crowd.Load() > 0, 0
	earned := int64(size) + callPrice
	if crowded && size <= smallSize {
		if len(s.small) == 0 {
			s.grow(&s.smallUnits, maxSmallUnits, earned/8, 0, s.addSlots)
		}
		if s.smallUnits.Load() > 0 {
			return Slot
		}
	}
	enough := int32(1)
	switch {
	case s.mode == Always:
		earned = 8 * unitPrice
	case crowded && size > smallSize, async && size >= minAsync:
	case size >= minAlone && runtime.GOMAXPROCS(0) >= minProcs:
		enough = 2
	default:
		return Direct
	}
	if s.lanes.Load() < maxLanes {
		share := earned / 8
		if s.lanes.Load() >= enough {
			share = earned / 2
		}
		procs = min(runtime.GOMAXPROCS(0)+1, maxLanes)
		// A transfer that is large enough repays its own lanes.
		s.grow(&s.lanes, int32(procs), share, int64(size)/3, s.addLane)
	}
	if s.lanes.Load() < enough {
		return Direct
	}
	return Lanes
}

// grow adds to the credit, and pins as many units as that and an advance pay for.
func (s *Stager) grow(units *atomic.Int32, limit int32, earned, advance int64, add func([]byte)) {
	if units.Load() >= limit || s.refused.Load() || s.credit.Add(earned)+advance < unitPrice {
		return
	}
	if s.mode == Always { // the first callers have nothing else to use
		s.growing.Lock()
	} else if !s.growing.TryLock() {
		return
	}
	defer s.growing.Unlock()
	for units.Load() < limit && s.credit.Load()+advance >= unitPrice && !s.refused.Load() {
		bytes, unpin, err := s.pin(unitSize)
		if err != nil {
			s.refused.Store(true)
			return
		}
		s.unpin = append(s.unpin, unpin)
		s.credit.Add(-unitPrice)
		add(bytes)
		units.Add(1)
	}
}

func (s *Stager) addLane(bytes []byte) {
	s.idle <- &lane{{bytes: bytes[:unitSize/2]}, {bytes: bytes[unitSize/2:]}}
}

func (s *Stager) addSlots(bytes []byte) {
	for at := 0; at < unitSize; at += smallSize {
		s.small <- bytes[at:][:smallSize]
	}
}

// CopyWhole runs a small transfer through one slot, which move gives to the driver
// and waits for. That wait may be long, so if no slot is free it reports false at once.
func (s *Stager) CopyWhole(whole Block, toDevice bool, move func(Block) error) (used bool, err error) {
	select {
	case slot := <-s.small:
		defer func() { s.small <- slot }()
		g := newGrid(whole, smallSize)
		piece := g.piece(0, slot)
		if toDevice {
			whole.exchange(piece, true)
		}
		if err = move(piece); err == nil && !toDevice {
			whole.exchange(piece, false)
		}
		return true, err
	default:
		return false, nil
	}
}
