package cl

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

// A queue is the driver's queue and the timeline of its commands, numbered from 1.
//
// mu is held while a command is enqueued, and is never held while waiting for
// anything that a user event could delay. The order of locks is kernel or
// core.setting, core.handoff, queue, completion.
type queue struct {
	mu sync.Mutex

	ctx                   *core
	drv                   api.Driver
	handle                api.CommandQueue // needs mu: see replaceIfBroken
	config                queueConfig
	device                *Device
	outOfOrder, profiling bool
	spins                 bool // the driver burns a core while it waits

	seq     uint64        // the last command enqueued
	flushed atomic.Uint64 // every command up to here has been sent to the device
	done    atomic.Uint64 // every command up to here is known to have ended
	// backlog is a hash of the work since the host last caught up, or 0 for none.
	backlog uint64
	pace    pace

	pending    []*completion // the commands that have events, in order; all of them if out of order
	sweepAt    int
	failed     []*completion // for the next Finish
	drainErr   error         // likewise
	hadFailure bool          // since the last Finish, reported or not
	barrier    *completion   // the last one, if out of order

	watchUntil uint64 // the last command that the watcher is wanted for
	watching   bool
	finishing  sync.WaitGroup // callers of clFinish, which runs without mu
	destroyed  bool

	cmd command
	_   [cacheLine]byte
}

func (c *core) newQueue(cfg queueConfig) (*queue, error) {
	d, err := c.own(cfg.device)
	if err != nil {
		return nil, err
	}
	q := &queue{
		ctx: c, drv: c.drv, device: d, config: cfg, sweepAt: minSweep,
		outOfOrder: cfg.properties&api.QueueOutOfOrderExecModeEnable != 0,
		profiling:  cfg.properties&api.QueueProfilingEnable != 0,
		spins:      d.quirks().SpinsWhileWaiting(),
	}
	q.cmd.q = q
	if q.outOfOrder && d.info().QueueProperties&api.QueueOutOfOrderExecModeEnable == 0 {
		return nil, d.unsupported("out-of-order queues")
	}
	properties := []api.QueueProperties{api.QueueProperties(api.QueuePropertiesInfo), api.QueueProperties(cfg.properties), 0}
	if c.version.AtLeast(2, 0) {
		q.handle, err = c.drv.CreateCommandQueueWithProperties(c.handle, d.handle, properties)
	}
	// The OpenCL library may be older than the platform, as Wine's is.
	if !c.version.AtLeast(2, 0) || errors.Is(err, errors.ErrUnsupported) {
		q.handle, err = c.drv.CreateCommandQueue(c.handle, d.handle, cfg.properties)
	}
	return q, err
}

// service returns the queue for the library's own commands, which must not wait
// behind the user's. It is on the first device, and is destroyed last of all.
func (c *core) service() (*queue, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.serviceQueue == nil {
		q, err := c.newQueue(queueConfig{device: c.devices[0]})
		if err != nil {
			return nil, err
		}
		c.serviceQueue, c.running[q] = q, struct{}{}
	}
	return c.serviceQueue, nil
}

// retire destroys the queue once its commands have ended.
func (q *queue) retire() {
	destroy := func() { q.ctx.failLater(q.destroy()) }
	q.mu.Lock()
	idle := q.done.Load() == q.seq
	q.mu.Unlock()
	if idle {
		destroy()
	} else {
		q.ctx.busy.Go(destroy)
	}
}

func (q *queue) destroy() error {
	err := q.finish()
	q.mu.Lock()
	q.destroyed = true
	q.reached(q.seq)
	late := slices.Clone(q.pending) // markers that other queues have asked for meanwhile
	q.mu.Unlock()
	concludeAll(late)
	q.finishing.Wait()
	q.ctx.mu.Lock()
	delete(q.ctx.running, q)
	q.ctx.mu.Unlock()
	return cmp.Or(err, q.drv.ReleaseCommandQueue(q.handle))
}

// finish drains the queue and returns the first failure that is news.
func (q *queue) finish() error {
	q.drain()
	q.mu.Lock()
	defer q.mu.Unlock()
	err := q.drainErr
	var first error
	for _, e := range q.failed {
		if !e.reported.Swap(true) && first == nil {
			first = e.err
		}
	}
	if q.hadFailure && errors.Is(err, clerrors.ExecStatusErrorForEventsInWaitList) {
		err = nil // NVIDIA's clFinish repeats what the event has said
	}
	q.failed, q.hadFailure, q.drainErr = nil, false, nil
	return cmp.Or(first, err)
}

// drain waits for the commands enqueued so far, and keeps what failed for finish.
func (q *queue) drain() {
	q.mu.Lock()
	if q.destroyed {
		q.mu.Unlock()
		return
	}
	q.finishing.Add(1)
	defer q.finishing.Done()
	var marker *completion
	var err error
	timer := q.startTimer()
	// rusticl's clFinish does not wait for commands that have been flushed.
	if q.worthSleeping() || q.done.Load() < q.seq && q.device.rusticl() {
		marker, err = q.mark()
	}
	seq, handle := q.seq, q.handle
	q.mu.Unlock()

	if marker != nil {
		_ = marker.await(context.Background())
	}
	finishErr := q.finishInDriver(handle)

	q.mu.Lock()
	timer.stop(q)
	q.drainErr = cmp.Or(q.drainErr, err, finishErr)
	waiting := slices.Clone(q.pending[:q.search(seq+1)])
	if finishErr == nil {
		q.reached(seq)
	} else {
		q.ctx.logFailure(q.flush()) // for the waits below
	}
	q.mu.Unlock()
	if len(waiting) > 0 {
		concludeAll(waiting)
		q.tidy()
	}
}

func (q *queue) finishInDriver(handle api.CommandQueue) error { return q.drv.Finish(handle) }

// reached notes that the commands up to seq have ended. It needs mu, like the
// methods down to flush.
func (q *queue) reached(seq uint64) {
	if seq > q.done.Load() {
		q.done.Store(seq)
	}
	if seq == q.seq {
		q.backlog = 0
	}
}

// search returns the index of the first pending event from command seq on.
func (q *queue) search(seq uint64) int {
	i, _ := slices.BinarySearchFunc(q.pending, seq, func(e *completion, seq uint64) int { return cmp.Compare(e.seq, seq) })
	return i
}

// push numbers a command that the driver has accepted. e is its event, or nil.
func (q *queue) push(e *completion) {
	q.seq++
	if e != nil {
		e.seq = q.seq
		q.pending = append(q.pending, e)
	}
}

// mark enqueues an event for all commands so far.
func (q *queue) mark() (*completion, error) {
	e := q.newCompletion("marker")
	e.reported.Store(true) // nobody asked for it, so its failure is no news
	if err := q.enqueueMarker(nil, &e.handle); err != nil {
		return nil, err
	}
	q.push(e)
	return e, nil
}

func (q *queue) enqueueMarker(wait []api.Event, event *api.Event) error {
	if q.ctx.version.AtLeast(1, 2) {
		return q.drv.EnqueueMarkerWithWaitList(q.handle, wait, event)
	}
	if len(wait) > 0 {
		if err := q.drv.EnqueueWaitForEvents(q.handle, wait); err != nil {
			return err
		}
	}
	return q.drv.EnqueueMarker(q.handle, event)
}

// eventFor returns a held event that completes no sooner than command seq, or
// nil if that command is known to have ended. A command gets an event only when
// one is asked for, so this may have to enqueue a marker.
func (q *queue) eventFor(seq uint64) (*completion, error) {
	if seq <= q.done.Load() {
		return nil, nil
	}
	later := q.pending[q.search(seq):]
	if q.outOfOrder {
		if len(later) > 0 && later[0].seq == seq && later[0].hold() {
			return later[0], nil
		}
		return nil, nil
	}
	for _, e := range later {
		if e.hold() {
			return e, nil
		}
		if e.err == nil { // a failed command may have ended before its turn
			return nil, nil
		}
	}
	e, err := q.mark()
	if err == nil {
		e.hold()
	}
	return e, err
}

// cover makes sure that a pending event stands for the commands so far.
func (q *queue) cover() error {
	e, err := q.eventFor(q.seq)
	if e != nil {
		e.drop()
	}
	return err
}

func (q *queue) flush() error {
	// Oclgrind runs commands inside the flush, and would wait there for a user event.
	if q.ctx.gates.Load() > 0 && q.device.oclgrind() {
		return nil
	}
	if err := q.submit(); err != nil {
		return err
	}
	q.flushed.Store(q.seq)
	return nil
}

func (q *queue) submit() error {
	if q.destroyed {
		return nil
	}
	return q.drv.Flush(q.handle)
}

func (q *queue) flushAll() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.flush()
}

// submitted reports whether command seq needs no flush.
func (q *queue) submitted(seq uint64) bool { return seq <= q.flushed.Load() || seq <= q.done.Load() }

// flushTo makes sure that command seq is on its way to the device.
func (q *queue) flushTo(seq uint64) error {
	if q.submitted(seq) {
		return nil
	}
	return q.flushAll()
}
