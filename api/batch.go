package api

import (
	"unsafe"

	"github.com/opencl/opencl/loader"
)

// A Batch collects the calls of a launch, and makes them together. Crossing from
// Go into C costs several times as much as setting an argument, and a Batch
// crosses once where [loader.CallList] does. On a Driver that is not one of
// [Open]'s, such as a fake or a wrapper, it calls each method in turn.
//
// Its methods take what the [Driver]'s methods of the same name take. Nothing is
// copied: what the arguments point to must stay unchanged until Run returns.
//
// A Batch is made once and used again, and then allocates nothing. It is not
// safe for concurrent use.
type Batch struct {
	driver Driver
	native *native // driver, if it is a real platform's

	steps    []loader.Step
	entries  []entryPoint     // of each step
	pointers []unsafe.Pointer // the steps' pointer arguments, in order
	missing  bool             // the platform lacks the function of some step

	_ [128]byte // keeps another goroutine's Batch off this one's cache lines
}

// NewBatch returns an empty Batch of calls to d.
func NewBatch(d Driver) *Batch {
	const room = 16
	b := &Batch{
		driver: d, steps: make([]loader.Step, 0, room),
		entries: make([]entryPoint, 0, room), pointers: make([]unsafe.Pointer, 0, 2*room),
	}
	b.native, _ = d.(*native)
	return b
}

// SetKernelArg adds a call of clSetKernelArg.
func (b *Batch) SetKernelArg(kernel Kernel, argIndex uint32, argSize int, argValue unsafe.Pointer) {
	a := b.add(clSetKernelArg, 4)
	a[0], a[1], a[2], a[3] = uintptr(kernel), uintptr(argIndex), uintptr(argSize), uintptr(argValue)
	b.pointers = append(b.pointers, argValue)
}

// SetKernelArgSVMPointer adds a call of clSetKernelArgSVMPointer.
func (b *Batch) SetKernelArgSVMPointer(kernel Kernel, argIndex uint32, argValue unsafe.Pointer) {
	a := b.add(clSetKernelArgSVMPointer, 3)
	a[0], a[1], a[2] = uintptr(kernel), uintptr(argIndex), uintptr(argValue)
	b.pointers = append(b.pointers, argValue)
}

// EnqueueNDRangeKernel adds a call of clEnqueueNDRangeKernel.
func (b *Batch) EnqueueNDRangeKernel(commandQueue CommandQueue, kernel Kernel, workDim uint32,
	globalWorkOffset, globalWorkSize, localWorkSize *[3]int, eventWaitList []Event, event *Event,
) {
	offset, global, local := unsafe.Pointer(globalWorkOffset), unsafe.Pointer(globalWorkSize), unsafe.Pointer(localWorkSize)
	wait, out := unsafe.Pointer(dataOf(eventWaitList)), unsafe.Pointer(event)
	a := b.add(clEnqueueNDRangeKernel, 9)
	a[0], a[1], a[2] = uintptr(commandQueue), uintptr(kernel), uintptr(workDim)
	a[3], a[4], a[5] = uintptr(offset), uintptr(global), uintptr(local)
	a[6], a[7], a[8] = uintptr(len(eventWaitList)), uintptr(wait), uintptr(out)
	b.pointers = append(b.pointers, offset, global, local, wait, out)
}

// Flush adds a call of clFlush.
func (b *Batch) Flush(commandQueue CommandQueue) { b.add(clFlush, 1)[0] = uintptr(commandQueue) }

// ReleaseEvent adds a call of clReleaseEvent.
func (b *Batch) ReleaseEvent(event Event) { b.add(clReleaseEvent, 1)[0] = uintptr(event) }

// GetEventProfilingInfo adds a call of clGetEventProfilingInfo, for a counter of 64 bits.
func (b *Batch) GetEventProfilingInfo(event Event, paramName ProfilingInfo, counter *uint64) {
	a := b.add(clGetEventProfilingInfo, 5)
	a[0], a[1], a[2], a[3], a[4] = uintptr(event), uintptr(paramName), 8, uintptr(unsafe.Pointer(counter)), 0
	b.pointers = append(b.pointers, unsafe.Pointer(counter))
}

// add appends a step, and returns its arguments for the caller to fill in.
func (b *Batch) add(e entryPoint, count int) *[9]uintptr {
	n := len(b.steps)
	if n == cap(b.steps) {
		b.steps = append(b.steps, loader.Step{})
	}
	b.steps, b.entries = b.steps[:n+1], append(b.entries, e)
	s := &b.steps[n]
	s.Count = count
	if b.native != nil {
		if s.Function = b.native.function(e).address; s.Function == 0 {
			b.missing = true
		}
	}
	return &s.Args
}

// Len returns the number of calls that have been added, which is the index of the next.
func (b *Batch) Len() int { return len(b.steps) }

// Reset empties the Batch without making its calls.
func (b *Batch) Reset() {
	clear(b.pointers)
	b.steps, b.entries, b.pointers, b.missing = b.steps[:0], b.entries[:0], b.pointers[:0], false
}

// Run makes the calls in order until one fails, and empties the Batch. It returns
// how many succeeded. With an error, that is the index of the call that failed.
func (b *Batch) Run() (done int, err error) {
	switch {
	case b.native == nil || b.missing:
		done, err = b.runMethods()
	case b.native.serial != nil:
		done, err = b.outcome(b.native.serial.callList(b.steps))
	default:
		done, err = b.outcome(loader.CallList(b.steps))
	}
	b.Reset()
	return done, err
}

func (b *Batch) outcome(done int) (int, error) {
	if done < len(b.steps) {
		return done, b.entries[done].failure(b.steps[done].Status)
	}
	return done, nil
}

// runMethods makes the calls through the Driver interface.
func (b *Batch) runMethods() (int, error) {
	p := b.pointers
	for i, e := range b.entries {
		var err error
		switch a := &b.steps[i].Args; e {
		case clSetKernelArg:
			err, p = b.driver.SetKernelArg(Kernel(a[0]), uint32(a[1]), int(a[2]), p[0]), p[1:]
		case clSetKernelArgSVMPointer:
			err, p = b.driver.SetKernelArgSVMPointer(Kernel(a[0]), uint32(a[1]), p[0]), p[1:]
		case clEnqueueNDRangeKernel:
			err, p = b.driver.EnqueueNDRangeKernel(CommandQueue(a[0]), Kernel(a[1]), uint32(a[2]),
				(*[3]int)(p[0]), (*[3]int)(p[1]), (*[3]int)(p[2]), unsafe.Slice((*Event)(p[3]), a[6]), (*Event)(p[4])), p[5:]
		case clGetEventProfilingInfo:
			var value []byte
			if p[0] != nil {
				value = unsafe.Slice((*byte)(p[0]), 8)
			}
			_, err = b.driver.GetEventProfilingInfo(Event(a[0]), ProfilingInfo(a[1]), value)
			p = p[1:]
		case clFlush:
			err = b.driver.Flush(CommandQueue(a[0]))
		case clReleaseEvent:
			err = b.driver.ReleaseEvent(Event(a[0]))
		}
		if err != nil {
			return i, err
		}
	}
	return len(b.entries), nil
}
