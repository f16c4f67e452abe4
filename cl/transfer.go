package cl

import (
	"context"
	"runtime"
	"unsafe"

	"github.com/opencl/opencl/api"
)

// Read copies the first len(dst) elements to dst, and returns when they are there.
func (b *Buffer[T]) Read(q *Queue, dst []T) error { return b.ReadAt(q, dst, 0) }

// Write copies src over the first len(src) elements. When it returns, src may be reused.
func (b *Buffer[T]) Write(q *Queue, src []T) error { return b.WriteAt(q, src, 0) }

// ReadAt is [Buffer.Read] from an offset, in elements.
func (b *Buffer[T]) ReadAt(q *Queue, dst []T, offset int) error {
	_, err := b.move(q, dst, offset, &transfer{})
	return err
}

// WriteAt is [Buffer.Write] at an offset, in elements.
func (b *Buffer[T]) WriteAt(q *Queue, src []T, offset int) error {
	_, err := b.move(q, src, offset, &transfer{toDevice: true})
	return err
}

// ReadAsync starts a [Buffer.Read] that runs after the given events. dst must
// not be touched until the event has completed.
func (b *Buffer[T]) ReadAsync(q *Queue, dst []T, after ...*Event) (*Event, error) {
	return b.ReadAtAsync(q, dst, 0, after...)
}

// WriteAsync starts a [Buffer.Write] that runs after the given events. src must
// not be changed until the event has completed; it may be dropped.
func (b *Buffer[T]) WriteAsync(q *Queue, src []T, after ...*Event) (*Event, error) {
	return b.WriteAtAsync(q, src, 0, after...)
}

// ReadAtAsync is [Buffer.ReadAsync] from an offset, in elements.
func (b *Buffer[T]) ReadAtAsync(q *Queue, dst []T, offset int, after ...*Event) (*Event, error) {
	return b.move(q, dst, offset, &transfer{async: true, after: after})
}

// WriteAtAsync is [Buffer.WriteAsync] at an offset, in elements.
func (b *Buffer[T]) WriteAtAsync(q *Queue, src []T, offset int, after ...*Event) (*Event, error) {
	return b.move(q, src, offset, &transfer{toDevice: true, async: true, after: after})
}

func (b *Buffer[T]) move(q *Queue, host []T, offset int, t *transfer) (*Event, error) {
	r := b.self()
	if err := q.usable(r, "buffer"); err != nil {
		return nil, err
	}
	if err := checkSpan(t.verb(), offset, len(host), b.n); err != nil {
		return nil, q.locate(err)
	}
	mem := r.obj.mem
	t.host, t.size, t.whole = startOf(host), len(host)*sizeOf[T](), len(host) == b.n && mem == mem.root
	t.linear = span{mem.handle, mem.offset + offset*sizeOf[T](), t.size, t.host, t.toDevice}
	return q.transfer(r, t, func(cmd *command, blocking bool) error { return cmd.move(t.linear, blocking) })
}

// A span is a run of bytes in a buffer and its place on the host.
type span struct {
	mem          api.Mem
	offset, size int
	host         unsafe.Pointer
	toDevice     bool
}

func (s span) call() string {
	if s.toDevice {
		return "clEnqueueWriteBuffer"
	}
	return "clEnqueueReadBuffer"
}

func (q *queue) move(s span, blocking bool, wait []api.Event, event *api.Event) error {
	if s.toDevice {
		return q.drv.EnqueueWriteBuffer(q.handle, s.mem, blocking, s.offset, s.size, s.host, wait, event)
	}
	return q.drv.EnqueueReadBuffer(q.handle, s.mem, blocking, s.offset, s.size, s.host, wait, event)
}

func (cmd *command) move(s span, blocking bool) error {
	return cmd.step(s.call(), cmd.q.move(s, blocking, cmd.wait, cmd.event()))
}

// A transfer is any copy between the host and the device: of a buffer, a
// rectangle or an image, blocking or not.
type transfer struct {
	toDevice bool
	async    bool
	after    []*Event
	host     unsafe.Pointer
	size     int
	whole    bool // it covers all of the allocation
	linear   span // set if it can be staged
}

func (t *transfer) verb() string {
	if t.toDevice {
		return "write"
	}
	return "read"
}

// transfer runs t, whose one step is issue. Only an async one gives an event.
func (q *Queue) transfer(r *resource, t *transfer, issue func(cmd *command, blocking bool) error) (*Event, error) {
	uses := []access{r.access(t.toDevice && t.size > 0)}
	uses[0].whole = t.whole && t.toDevice && len(t.after) == 0
	if t.size == 0 {
		if t.async {
			return q.async(uses, t.after, noSteps)
		}
		return nil, q.enqueue(uses, noSteps)
	}
	c := q.inner.ctx
	pinned := c.pinned.hold(t.host)
	if pinned != nil {
		defer pinned.drop()
	}
	staged := pinned == nil && t.linear.size > 0 && c.staging.wants(q.inner, t)
	cmd, err := q.beginTransfer(uses, t, staged)
	if err != nil {
		return nil, q.locate(err)
	}
	switch {
	case staged && cmd.unblocked():
		return q.endStaged(cmd, uses, t)
	case !t.async && (cmd.unblocked() || cmd.soonUnblocked()):
		timer := cmd.q.startTimer()
		if err = issue(cmd, true); err == nil {
			timer.stop(cmd.q)
			cmd.caughtUp()
		}
		_, err = cmd.end(uses, err)
		return nil, q.locate(err)
	}

	// The wait may be long, or depend on the user, so it happens with the queue unlocked.
	cmd.lend(t.host)
	if err = issue(cmd, false); err == nil && pinned != nil {
		pinned.holdAgain()
		cmd.last.lent = pinned
	}
	if t.async {
		return q.endAsync(cmd, uses, err)
	}
	return nil, q.locate(cmd.endAndWait(uses, err))
}

func noSteps(*command) error { return nil }

// beginTransfer is begin, but first waits out the commands ahead where that
// pays: staging needs the queue to itself, and a driver that spins would do so
// for all of that time.
func (q *Queue) beginTransfer(uses []access, t *transfer, staged bool) (*command, error) {
	if staged && t.async {
		q.inner.sweep()
	}
	cmd, err := q.begin(uses, t.after)
	if err != nil || t.async || cmd.unblocked() || cmd.q.ctx.gates.Load() > 0 {
		return cmd, err
	}
	if !staged && (!cmd.q.spins || cmd.soonUnblocked()) {
		return cmd, nil
	}
	inner, timer := cmd.q, cmd.q.startTimer()
	if err := cmd.endAndWait(nil, cmd.marker()); err != nil {
		return nil, err
	}
	inner.mu.Lock()
	timer.stop(inner)
	inner.mu.Unlock()
	runtime.KeepAlive(q)
	return q.begin(uses, nil)
}

func (cmd *command) soonUnblocked() bool {
	return cmd.q.spins && !cmd.q.outOfOrder && len(cmd.wait) == 0 && cmd.q.quick()
}

// endAndWait is end for a blocking command whose last step has an event.
func (cmd *command) endAndWait(uses []access, err error) error {
	if err == nil {
		cmd.last.reported.Store(true) // its error is the caller's, not a later Finish's
	}
	e, err := cmd.end(uses, err)
	if err != nil {
		return err
	}
	return e.wait(context.Background())
}
