package staging

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A Mover gives the driver a piece that lies in pinned memory, and waits until it has been moved.
type Mover func(piece Block) error

// through moves the i-th piece by way of a slot.
func (g *grid) through(slot []byte, i int, toDevice bool, move Mover) error {
	piece := g.piece(i, slot)
	if toDevice {
		g.whole.exchange(piece, true)
	}
	err := move(piece)
	if err == nil && !toDevice {
		g.whole.exchange(piece, false)
	}
	return err
}

// A Slot holds all of a transfer whose route is Whole.
type Slot struct {
	Packed Block // what the driver is given
	whole  Block
	bytes  []byte
	shelf  *shelf
}

// TakeSlot returns a slot for a transfer, filled if that goes to the device. The
// others may be waiting behind kernels, so if none is free it reports false at once.
func (s *Stager) TakeSlot(whole Block, toDevice bool) (Slot, bool) {
	select {
	case bytes := <-s.small.free:
		slot := Slot{Packed(unsafe.Pointer(&bytes[0]), whole.Size), whole, bytes, &s.small}
		if toDevice {
			whole.exchange(slot.Packed, true)
			slot.whole = Block{} // which is the caller's again
		}
		return slot, true
	default:
		return Slot{}, false
	}
}

// Unpack copies what the device has written to the transfer's own memory.
func (s Slot) Unpack() { s.whole.exchange(s.Packed, false) }

// Free gives the slot back. It does not block.
func (s Slot) Free() { s.shelf.free <- s.bytes }

// Copy runs a transfer whose route is Pieces, on its share of the cores. move is
// called from several goroutines, and must wait for nothing but other pieces.
func (s *Stager) Copy(whole Block, toDevice bool, move Mover) error {
	sharers := int(max(s.copies.Add(1), s.callers.Load()))
	defer s.copies.Add(-1)
	size := whole.Bytes()
	workers := max(min(int(s.large.units.Load()), workersFor(size))/sharers, 1)
	// They all get the same number of pieces.
	pieces := ceilDiv(ceilDiv(size, unitSize), workers) * workers
	g := newGrid(whole, min(ceilDiv(ceilDiv(size, pieces), pageSize)*pageSize, unitSize))

	var next atomic.Int64
	var failure atomic.Pointer[error]
	work := func() {
		for i := int(next.Add(1) - 1); i < g.pieces() && failure.Load() == nil; i = int(next.Add(1) - 1) {
			slot := <-s.large.free
			if err := g.through(slot, i, toDevice, move); err != nil {
				failure.CompareAndSwap(nil, &err)
			}
			s.large.free <- slot
		}
	}
	var others sync.WaitGroup
	for range min(workers, g.pieces()) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

// workersFor returns how many goroutines a transfer can use. Each further one takes
// as long to wake, and saves less than the one before.
func workersFor(size int) int {
	return max(min(runtime.GOMAXPROCS(0), int(2*math.Sqrt(float64(size)/(1<<20)))), 1)
}

// pageSize is what a row is cut at multiples of, which keeps pixels whole.
const pageSize = 4096

func ceilDiv(a, b int) int { return (a + b - 1) / b }
