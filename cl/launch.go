package cl

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/opencl/opencl/internal/engine"
)

// Launch runs k once for each work-item of r, and returns without waiting.
//
// It takes all of the kernel's arguments, and checks them against its signature:
//
//   - for a pointer to global or constant memory, a [Buffer] or [SVM] of the same
//     number type (a Buffer[byte] serves any pointer), or [Null];
//   - for a pointer to local memory, a [Local];
//   - for a number, a vector or a struct, a value of a Go type with the same layout.
//     A narrower number is widened. An int, uint or float64 is converted to the
//     declared type, if its value fits;
//   - an [Image], a [Sampler] or a [Pipe].
//
// A launch sets only the arguments that have changed. Unless it has to be ordered
// by an event, as on an out-of-order queue, it allocates nothing. The queue makes one
// event for every 4,096 commands, and waits if it is several of those ahead of the device.
func (q *Queue) Launch(k *Kernel, r NDRange, args ...any) error {
	return noEvent(q.launch(k, &r, args, false))
}

// LaunchAsync is a [Queue.Launch] that has an event.
func (q *Queue) LaunchAsync(k *Kernel, r NDRange, args ...any) (*Event, error) {
	return q.launch(k, &r, args, true)
}

func (q *Queue) launch(user *Kernel, r *NDRange, args []any, evented bool) (*Event, error) {
	if q == nil || q.ctx == nil {
		return nil, errNil("queue")
	}
	if user == nil || user.ctx != q.ctx {
		return nil, q.locate(user.self().belongsTo(q.ctx.core, "kernel"))
	}
	k := user.inner
	k.mu.Lock()
	poor, err := k.prepare(user, q.device, r, args)
	if err != nil {
		k.mu.Unlock()
		return nil, q.locate(err)
	}
	k.command.Evented, k.command.Work = evented, k.work+k.plan.work
	e, err := q.inner.Submit(&k.command) // which unlocks the kernel
	runtime.KeepAlive(user)
	runtime.KeepAlive(args)
	runtime.KeepAlive(q)
	if poor > 0 {
		k.ctx.logger.Warn("the range has no good work-group size; use Local with RoundUp, and skip the extra work-items in the kernel",
			"kernel", k.signature.Name, "range", fmt.Sprint(sizes(r.global, r.dims)), "best size", poor, "at", callSite().String())
	}
	if err != nil {
		return nil, q.locate(k.blame(err))
	}
	if !evented {
		return nil, nil
	}
	return q.result(e, nil)
}

// prepare checks a launch and makes the kernel's command ready. In debug mode it
// returns the size of the work-groups if the range is new and leaves only small ones.
func (k *kernel) prepare(user *Kernel, d *Device, r *NDRange, args []any) (poor int, err error) {
	if !user.live() {
		return 0, released("kernel " + k.signature.Name)
	}
	if len(args) != len(k.slots) {
		return 0, k.errCount(len(args))
	}
	if k.plan.on == nil || k.plan.on.device != d || r.shape != k.given {
		if poor, err = k.makePlan(d, &r.shape); err != nil {
			return 0, err
		}
	}
	if c := &k.command; len(r.after)+len(c.After) > 0 {
		clear(c.After)
		if c.After, err = appendWaitList(c.After[:0], r.after); err != nil {
			return 0, k.blame(err)
		}
	}
	if k.exposed || k.batch.Len() > 0 { // the last launch was refused
		k.forgetArguments()
	}
	return poor, k.setArguments(args)
}

func (k *kernel) errCount(got int) error {
	params := k.signature.Params
	missing := ""
	if got < len(params) && params[got].Name != "" {
		missing = fmt.Sprintf(": %s is missing", params[got].Name)
	}
	return invalidf("kernel %v takes %d arguments, and got %d%s", k.signature, len(params), got, missing)
}

// blame names the kernel in a command's error, and the argument if one was the cause.
func (k *kernel) blame(err error) error {
	if use := new(engine.UseError); errors.As(err, &use) {
		return k.errArgument(use.Index, use.Err)
	}
	return fmt.Errorf("kernel %s: %w", k.signature.Name, err)
}

// Send makes the kernel the [engine.Op] of the launch that it has prepared.
func (k *kernel) Send(s *engine.Step, uses []engine.Use) error { return k.send(s, uses, &k.plan) }

// send sets the memory objects, which are known to be live while the queue is
// locked, and enqueues the kernel. All that crosses into C once.
func (k *kernel) send(s *engine.Step, uses []engine.Use, p *plan) error {
	for i := range uses {
		if slot, arg := &k.slots[uses[i].Index], uses[i].Argument(); slot.memory != arg {
			k.setMemory(slot, arg)
		}
	}
	if p.count == 0 {
		return k.runBatch()
	}
	for i := range p.pieces[:p.count] {
		r := &p.pieces[i]
		var local, offset *[3]int
		if r.localDims != 0 {
			local = &r.local
		}
		if r.offsetDims != 0 {
			offset = &r.offset
		}
		k.batch.EnqueueNDRangeKernel(s.Queue, k.handle, uint32(r.dims), offset, &r.global, local, s.Wait, s.Event())
		if err := s.Done(k.runBatch()); err != nil {
			if local != nil && local[0]*local[1]*local[2] > p.on.MaxSize {
				err = invalidf("%w: %w", r.errGroupSize(p.on), err)
			}
			return err
		}
	}
	return nil
}

func (k *kernel) runBatch() error {
	done, err := k.batch.Run()
	if err != nil {
		if done < len(k.batched) {
			err = &engine.UseError{Err: err, Index: k.batched[done]}
		}
		k.forgetArguments()
	}
	k.batched = k.batched[:0]
	return err
}

// A heldLaunch is a launch that waits in Go, with a copy of its arguments.
type heldLaunch struct {
	k      *kernel
	plan   plan
	values []heldValue
}

type heldValue struct {
	index uint32
	size  int
	word  uint64 // holds a value of up to 8 bytes
	value unsafe.Pointer
}

// Detach copies the prepared launch. The driver checks its values now, so that a
// mistake is an error of the call.
func (k *kernel) Detach() (engine.Op, error) {
	if err := k.runBatch(); err != nil {
		return nil, err
	}
	h := &heldLaunch{k, k.plan, make([]heldValue, 0, len(k.slots)-len(k.command.Uses))}
	for i := range k.slots {
		s := &k.slots[i]
		if s.how == passMemory {
			continue
		}
		h.values = append(h.values, heldValue{index: s.index, size: s.givenSize, word: s.out})
		switch v := &h.values[len(h.values)-1]; s.how {
		case passBytes:
			v.value = startOf(slices.Clone(s.bytes))
		case passLocal, passNull:
		default:
			v.value = unsafe.Pointer(&v.word)
		}
	}
	return h, nil
}

func (h *heldLaunch) Send(s *engine.Step, uses []engine.Use) error {
	k := h.k
	k.forgetArguments()
	defer k.forgetArguments()
	for _, v := range h.values {
		k.addArgument(v.index, v.size, v.value)
	}
	if err := k.send(s, uses, &h.plan); err != nil {
		return k.blame(err)
	}
	return nil
}
