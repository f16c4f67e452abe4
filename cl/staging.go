package cl

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Staging says when transfers of ordinary slices go through pinned memory. A
// discrete GPU can copy only from and to that, and its driver does the extra
// copy on one thread; doing it on several is a few times as fast.
type Staging int

const (
	// StagingAuto stages large transfers on discrete GPUs. It is the default.
	StagingAuto Staging = iota
	// StagingOff leaves all transfers to the driver.
	StagingOff
	// StagingAlways stages transfers of any size on any device, for tests and measurements.
	StagingAlways
)

// WithStaging changes when transfers are staged.
func WithStaging(s Staging) Option { return func(c *config) { c.staging = s } }

const (
	// Smaller slots lose to the driver's cost for each transfer, and larger ones start late.
	slotSize     = 1 << 20
	stagingLanes = 12

	minStaged = 8 << 20
	// Pinning the lanes costs as much as a plain transfer of about 100 MiB. So a
	// first transfer is staged only from this size on; after a second large one
	// the lanes are made in the background.
	minStagedFirst = 256 << 20
	// One thread copies about as fast as the driver, so it takes several to win.
	minStagingProcs = 4
)

// A lane is one goroutine's two slots: it fills one while the device empties the other.
type lane struct {
	memory hostMemory
	slots  [2]stagingSlot
}

type stagingSlot struct {
	bytes []byte
	busy  *completion
	dst   []byte // where a read's bytes go when they have arrived
}

// A stager holds a context's lanes, from their first use until Close.
type stager struct {
	ctx   *core
	mode  Staging
	idle  chan *lane
	start sync.Once
	large atomic.Int64 // transfers seen
	made  atomic.Int32
	short atomic.Bool // the driver would not pin all the lanes
}

func (s *stager) init(c *core, mode Staging) {
	s.ctx, s.mode, s.idle = c, mode, make(chan *lane, stagingLanes)
}

// wants reports whether to stage t, if nothing is ahead of it in the queue.
func (s *stager) wants(q *queue, t *transfer) bool {
	switch {
	case s.mode != StagingAlways && (s.mode != StagingAuto || t.size < minStaged):
		return false
	case t.async && q.profiling: // no one event would have its times
		return false
	case s.mode == StagingAlways:
		s.start.Do(func() { s.makeLanes(1) })
		return s.made.Load() > 0
	case !q.device.discrete() || runtime.GOMAXPROCS(0) < minStagingProcs || s.short.Load():
		return false
	case t.size >= minStagedFirst:
		s.start.Do(func() { s.makeLanes(1) })
		return s.made.Load() > 0
	case s.large.Add(1) > 1:
		s.start.Do(func() { s.makeLanes(0) })
	}
	return s.made.Load() >= minStagingProcs
}

// makeLanes makes some lanes now, and the rest in the background.
func (s *stager) makeLanes(now int) {
	if s.ctx.admit() != nil {
		return
	}
	upTo := func(n int) {
		for int(s.made.Load()) < n && !s.short.Load() && !s.ctx.closed.Load() {
			s.addLane()
		}
	}
	upTo(now)
	go func() {
		defer s.ctx.busy.Done()
		upTo(stagingLanes)
	}()
}

func (s *stager) addLane() {
	m, err := s.ctx.pinHostMemory(2 * slotSize)
	if err != nil {
		s.ctx.logger.Warn("no pinned memory for staging; large transfers will be slower", "error", err)
		s.short.Store(true)
		return
	}
	bytes := unsafe.Slice((*byte)(m.start), 2*slotSize)
	s.idle <- &lane{m, [2]stagingSlot{{bytes: bytes[:slotSize]}, {bytes: bytes[slotSize:]}}}
	s.made.Add(1)
}

// close needs every transfer to have returned.
func (s *stager) close() {
	for range s.made.Load() {
		s.ctx.unpinHostMemory((<-s.idle).memory)
	}
}

// endStaged runs a transfer to its end, and then ends its command. That takes
// less time than NVIDIA's driver spends in the call that starts a plain async one.
func (q *Queue) endStaged(cmd *command, uses []access, t *transfer) (*Event, error) {
	err := cmd.q.ctx.staging.run(cmd.q, t.linear)
	if err == nil {
		uses[0].movedIn()
	}
	if _, err = cmd.end(nil, err); err != nil || !t.async {
		return nil, q.locate(err)
	}
	done := q.inner.newCompletion(t.linear.call())
	done.finished.Store(true)
	return &Event{inner: done, ctx: q.ctx}, nil
}

// A stagedJob hands the chunks of a span to the lanes that work on it.
type stagedJob struct {
	span
	q       *queue
	next    atomic.Int64
	drained chan struct{} // closed when no chunk is left to take
	stop    sync.Once
	err     atomic.Pointer[error]
}

func (s *stager) run(q *queue, whole span) error {
	job := &stagedJob{span: whole, q: q, drained: make(chan struct{})}
	used := make(chan *lane, stagingLanes)
	work := func() {
		select {
		case l := <-s.idle:
			job.runOn(l)
			used <- l
		case <-job.drained:
		}
	}
	var others sync.WaitGroup
	for range min(stagingLanes, runtime.GOMAXPROCS(0), (whole.size+slotSize-1)/slotSize) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	// The last writes are waited for here: threads that wait side by side fight over the driver's lock.
	for range len(used) {
		l := <-used
		job.fail(l.settle(0))
		s.idle <- l
	}
	if err := job.err.Load(); err != nil {
		return *err
	}
	return nil
}

func (j *stagedJob) runOn(l *lane) {
	var err error
	turn := 0
	for ; err == nil && j.err.Load() == nil; turn ^= 1 {
		slot := &l.slots[turn]
		if err = slot.settle(); err != nil {
			break
		}
		at := (j.next.Add(1) - 1) * slotSize
		if at >= int64(j.size) {
			break
		}
		err = j.send(slot, int(at))
	}
	j.stop.Do(func() { close(j.drained) })
	if j.fail(err); !j.toDevice {
		j.fail(l.settle(turn))
	}
}

func (j *stagedJob) fail(err error) {
	if err != nil {
		j.err.CompareAndSwap(nil, &err)
	}
}

// settle waits for both slots, the given one first.
func (l *lane) settle(first int) error {
	return cmp.Or(l.slots[first].settle(), l.slots[first^1].settle())
}

// send starts the transfer of the chunk at an offset of the span.
func (j *stagedJob) send(slot *stagingSlot, at int) error {
	chunk := unsafe.Slice((*byte)(j.host), j.size)[at:][:min(slotSize, j.size-at)]
	if j.toDevice {
		copy(slot.bytes, chunk)
	}
	e := j.q.newCompletion(j.call())
	if err := j.q.move(span{j.mem, j.offset + at, len(chunk), startOf(slot.bytes), j.toDevice}, false, nil, &e.handle); err != nil {
		return err
	}
	slot.busy = e
	if !j.toDevice {
		slot.dst = chunk
	}
	return j.q.submit()
}

// settle waits for the slot's transfer, if it has one.
func (s *stagingSlot) settle() error {
	e, dst := s.busy, s.dst
	if e == nil {
		return nil
	}
	s.busy, s.dst = nil, nil
	e.hold()
	defer e.drop()
	if e.conclude(); e.err == nil {
		copy(dst, s.bytes)
	}
	return e.err
}
