package staging

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// Pending waits for a piece that is on its way, and returns its error.
type Pending func() error

// A lane is one goroutine's two slots.
type lane [2]slot

type slot struct {
	bytes   []byte
	piece   Block
	pending Pending
}

// minPiece is the size below which a piece loses to the driver's cost for each call.
const minPiece = 512 << 10

// A job hands the pieces of a transfer to the lanes that work on it.
type job struct {
	grid
	toDevice bool
	start    func(Block) (Pending, error)

	next    atomic.Int64
	drained chan struct{} // closed when no piece is left to take
	stop    sync.Once
	err     atomic.Pointer[error]
}

// Copy runs a transfer for which Route has chosen lanes. start begins to move one
// piece, which must not wait for anything but the pieces before it.
func (s *Stager) Copy(whole Block, toDevice bool, start func(piece Block) (Pending, error)) error {
	sharers := int(s.copies.Add(1))
	defer s.copies.Add(-1)
	workers := max(min(int(s.lanes.Load()), runtime.GOMAXPROCS(0))/max(sharers, int(s.callers.Load())), 1)
	limit := unitSize / 2
	if whole.Bytes() < 2*workers*limit {
		limit = minPiece
	}
	j := &job{grid: newGrid(whole, limit), toDevice: toDevice, start: start, drained: make(chan struct{})}
	used := make(chan *lane, maxLanes)
	work := func() {
		select {
		case l := <-s.idle:
			j.runOn(l)
			used <- l
		case <-j.drained:
		}
	}
	var others sync.WaitGroup
	for range min(workers, j.pieces()) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	// One goroutine waits for the last writes, since they have nothing left to copy.
	for range len(used) {
		l := <-used
		j.fail(j.settleBoth(l, 0))
		s.idle <- l
	}
	if err := j.err.Load(); err != nil {
		return *err
	}
	return nil
}

func (j *job) runOn(l *lane) {
	var err error
	turn := 0
	for ; err == nil && j.err.Load() == nil; turn ^= 1 {
		if err = j.settle(&l[turn]); err != nil {
			break
		}
		i := int(j.next.Add(1) - 1)
		if i >= j.pieces() {
			break
		}
		err = j.send(&l[turn], i)
	}
	j.stop.Do(func() { close(j.drained) })
	if j.fail(err); !j.toDevice {
		j.fail(j.settleBoth(l, turn))
	}
}

func (j *job) fail(err error) {
	if err != nil {
		j.err.CompareAndSwap(nil, &err)
	}
}

func (j *job) send(s *slot, i int) (err error) {
	if s.piece = j.piece(i, s.bytes); j.toDevice {
		j.whole.exchange(s.piece, true)
	}
	s.pending, err = j.start(s.piece)
	return err
}

// settle waits for the slot's piece, if it has one.
func (j *job) settle(s *slot) error {
	if s.pending == nil {
		return nil
	}
	err := s.pending()
	if s.pending = nil; err == nil && !j.toDevice {
		j.whole.exchange(s.piece, false)
	}
	return err
}

func (j *job) settleBoth(l *lane, first int) error {
	return cmp.Or(j.settle(&l[first]), j.settle(&l[first^1]))
}
