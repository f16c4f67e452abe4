package cl

import (
	"fmt"
	"math/bits"
	"runtime"
)

// Launch runs k once for each work-item of r, and returns without waiting.
//
// It takes all of the kernel's arguments, and checks them against its signature:
//
//   - for a pointer to global or constant memory, a [Buffer] or [SVM] of the same
//     number type (a Buffer[byte] serves any pointer), or [Null];
//   - for a pointer to local memory, a [Local];
//   - for a number, a vector or a struct, a value of the matching Go type. An int,
//     uint or float64 is converted to the declared type, if its value fits;
//   - an [Image], a [Sampler] or a [Pipe].
//
// A launch sets only the arguments that have changed. Unless it has to be ordered
// by an event, as on an out-of-order queue, it allocates nothing.
func (q *Queue) Launch(k *Kernel, r NDRange, args ...any) error {
	_, err := q.launch(k, &r, args, false)
	return err
}

// LaunchAsync is a [Queue.Launch] that has an event.
func (q *Queue) LaunchAsync(k *Kernel, r NDRange, args ...any) (*Event, error) {
	return q.launch(k, &r, args, true)
}

func (q *Queue) launch(k *Kernel, r *NDRange, args []any, async bool) (*Event, error) {
	if q == nil || q.obj == nil {
		return nil, errNil("queue")
	}
	if err := k.self().belongsTo(q.inner.ctx, "kernel"); err != nil {
		return nil, q.locate(err)
	}
	inner := k.inner
	inner.mu.Lock()
	var cmd *command
	err := inner.prepare(k, q.inner.device, &r.shape, args)
	if err == nil {
		if cmd, err = q.inner.begin(&q.ref, inner.uses, r.after); err != nil {
			err = inner.blame(err)
		}
	}
	if err != nil {
		inner.mu.Unlock()
		return nil, q.locate(err)
	}
	cmd.evented = cmd.evented || async
	err = inner.enqueue(cmd)

	// Ending a command may finish others and release things, so the kernel is unlocked first.
	cmd.record(inner.uses, err)
	inner.mu.Unlock()
	runtime.KeepAlive(k)
	runtime.KeepAlive(args)
	if async {
		return q.endAsync(cmd, nil, err)
	}
	_, err = cmd.end(nil, err)
	return nil, q.locate(err)
}

// prepare checks the range and sets the arguments, except for memory objects,
// which it lists in k.uses.
func (k *kernel) prepare(user *Kernel, d *Device, s *shape, args []any) error {
	if !user.live() {
		return released("kernel " + k.signature.Name)
	}
	if len(args) != len(k.slots) {
		return k.errCount(len(args))
	}
	if k.on == nil || k.on.device != d || *s != k.given {
		if err := k.resolve(d, s); err != nil {
			return err
		}
	}
	if k.exposed {
		for i := range k.slots {
			k.slots[i].forget()
		}
	}
	return k.setArguments(args)
}

func (k *kernel) errCount(got int) error {
	params := k.signature.Params
	missing := ""
	if got < len(params) && params[got].Name != "" {
		missing = fmt.Sprintf(": %s is missing", params[got].Name)
	}
	return invalidf("kernel %v takes %d arguments, and got %d%s", k.signature, len(params), got, missing)
}

func (k *kernel) resolve(d *Device, s *shape) error {
	on, err := k.limitsOn(d)
	if err != nil {
		return err
	}
	resolved, err := s.resolve(on)
	if err != nil {
		return invalidf("kernel %s: %w", k.signature.Name, err)
	}
	k.given, k.resolved, k.on, k.items = *s, resolved, on, resolved.items()
	return nil
}

// blame names the argument that kept a command from beginning, if one did.
func (k *kernel) blame(err error) error {
	if u, ok := err.(*unusable); ok { //nolint:errorlint // begin returns it bare
		return k.errArgument(k.memory[u.index], u.error)
	}
	return fmt.Errorf("kernel %s: %w", k.signature.Name, err)
}

// enqueue sets the memory objects, which are known to be live while the queue
// is locked, and enqueues the kernel.
func (k *kernel) enqueue(cmd *command) error {
	for i := range k.uses {
		s, mem := k.memory[i], k.uses[i].obj.mem
		if s.mem == mem {
			continue
		}
		mem, err := cmd.argumentFor(mem, k.uses)
		if err == nil && s.mem != mem {
			err = k.setMemory(s, mem)
		}
		if err != nil {
			return k.errArgument(s, err)
		}
	}
	if k.items == 0 {
		return nil
	}
	q, r := cmd.q, &k.resolved
	var local, offset *[3]int
	if r.localDims != 0 {
		local = &r.local
	}
	if r.offsetDims != 0 {
		offset = &r.offset
	}
	err := q.drv.EnqueueNDRangeKernel(q.handle, k.handle, uint32(r.dims), offset, &r.global, local, cmd.wait, cmd.event())
	if err != nil {
		if local != nil && local[0]*local[1]*local[2] > k.on.MaxSize {
			err = invalidf("%w: %w", r.errGroupSize(k.on), err)
		}
		return fmt.Errorf("kernel %s: %w", k.signature.Name, err)
	}
	q.addWork(k.work + uint64(bits.Len(uint(k.items))))
	return cmd.step("clEnqueueNDRangeKernel", nil)
}
