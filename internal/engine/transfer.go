package engine

import (
	"context"
	"sync"

	"github.com/opencl/opencl/internal/staging"
)

// A Transfer is any copy between the host and the device: of bytes, of a
// rectangle or of pixels, blocking or not.
type Transfer struct {
	Call  string
	Use   Use           // it goes to the device if this writes
	Host  staging.Block // all of it, as it lies on the host
	After []*Event
	Async bool
	// Move makes the driver's call for all of Host, or for a piece of it that lies
	// somewhere else. If it is nil, the bytes of Use are moved as they are.
	Move func(s *Step, piece staging.Block) error
}

// A transfer is a Transfer on its way.
type transfer struct {
	Transfer
	cmd  Command
	uses [1]Use
}

// spareTransfers keeps a blocking transfer from allocating.
var spareTransfers = sync.Pool{New: func() any { return new(transfer) }}

func (t *transfer) toDevice() bool { return t.Use.has(writes) }

func (t *transfer) move(s *Step, piece staging.Block) error {
	if t.Move != nil {
		return t.Move(s, piece)
	}
	return s.Move(t.Use.mem, t.Use.offset+piece.Origin[0], piece.Size[0], piece.Start, t.toDevice())
}

// Send makes a transfer the Op of its own command.
func (t *transfer) Send(s *Step, _ []Use) error { return t.move(s, t.Host) }

// Transfer runs a transfer. Only an async one gives an event.
func (q *Queue) Transfer(given *Transfer) (*Event, error) {
	t := spareTransfers.Get().(*transfer)
	t.Transfer = *given
	e, err := q.transfer(t)
	if !t.Async && t.cmd.Bytes > 0 { // so it has run, or never will
		*t = transfer{}
		spareTransfers.Put(t)
	}
	return e, err
}

func (q *Queue) transfer(t *transfer) (e *Event, err error) {
	size, c := t.Host.Bytes(), &t.cmd
	t.uses[0] = t.Use
	*c = Command{Call: t.Call, Bytes: size, Uses: t.uses[:], After: t.After, Op: Nothing, Evented: t.Async}
	if size == 0 {
		return q.Submit(c)
	}
	c.Op, c.lent, c.toHost = t, t.Host.Start, !t.toDevice()
	host := q.ctx.host.borrow(t.Host.Start)
	if host == nil {
		return q.transferPageable(t)
	}
	if e, err = q.transferDirectly(t); e == nil {
		host.giveBack()
	} else {
		host.giveBackAfter(e)
	}
	return e, err
}

// transferDirectly gives the driver the host memory as it is.
func (q *Queue) transferDirectly(t *transfer) (*Event, error) {
	if t.Async {
		return q.Submit(&t.cmd)
	}
	t.cmd.blocking = true
	return nil, q.run(&t.cmd)
}

// transferPageable runs a transfer of ordinary memory, through pinned memory if that pays.
func (q *Queue) transferPageable(t *transfer) (*Event, error) {
	stager := q.ctx.stager
	// In the background a transfer would have no times, and raw commands could pass it.
	if !stager.Serves(q.device.Discrete) || t.Use.mem.Address != 0 || t.Async && (q.profiling || q.raw.Load() > 0) {
		return q.transferDirectly(t)
	}
	if err := q.id.Retain(); err != nil { // keeps the pinned memory from being freed
		return nil, err
	}
	defer q.id.Drop()
	if !t.Async {
		stager.Arrive()
		defer stager.Depart()
	}
	switch stager.Route(t.Host.Bytes(), t.Async) {
	case staging.Pieces:
		t.cmd.turn, t.cmd.background = t.stage, t.Async
		if t.Async {
			return q.Submit(&t.cmd)
		}
		return nil, q.run(&t.cmd)
	case staging.Whole:
		// A write fills its slot now, so no earlier command may have yet to fill its slice.
		if t.toDevice() && (q.held.Load() > 0 || q.raw.Load() > 0 || (point{q, q.fence.Load()}).mayRun()) {
			break
		}
		if slot, ok := stager.TakeSlot(t.Host, t.toDevice()); ok {
			return nil, q.transferThrough(slot, t)
		}
	}
	return q.transferDirectly(t)
}

// transferThrough runs a small blocking transfer in the queue's own order.
func (q *Queue) transferThrough(slot staging.Slot, t *transfer) error {
	t.Host, t.cmd.lent = slot.Packed, nil
	if !t.toDevice() {
		defer slot.Free()
		err := q.run(&t.cmd)
		if err == nil {
			slot.Unpack()
		}
		return err
	}
	t.cmd.Evented = true
	e, err := q.Submit(&t.cmd)
	if err != nil {
		slot.Free()
		return err
	}
	// The caller's memory is free again, so a write that has been sent needs no wait.
	if e.whenEnded(slot.Free); e.stage.Load() != sent {
		return e.Wait(context.Background())
	}
	return nil
}

// stage is the turn of a transfer that goes piece by piece through pinned memory.
// The pieces have a queue of their own, so they overlap with kernels.
func (t *transfer) stage(n *held) error {
	q, direction := n.q, downloads
	if t.toDevice() {
		direction = uploads
	}
	copier, err := q.ctx.privateQueue(q.device, direction)
	if err != nil {
		return err
	}
	if err := n.awaitSent(); err != nil {
		return err
	}
	defer q.traceStaged(&n.Command)()
	return q.ctx.stager.Copy(t.Host, t.toDevice(), func(piece staging.Block) error {
		c := &Command{Call: t.Call, Evented: true, toHost: true, Op: OpFunc(func(s *Step) error { return t.move(s, piece) })}
		copier.mu.Lock()
		e, err := copier.issue(c, nil)
		copier.mu.Unlock()
		if err != nil {
			return err
		}
		return e.Wait(context.Background())
	})
}
