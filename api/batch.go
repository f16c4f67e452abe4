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
// safe for concurrent use. It may keep what it was last pointed to from being collected.
type Batch struct {
	driver Driver
	native *native // driver, if it is a real platform's

	count   int
	steps   []loader.Step // the first count are in use
	notes   []note        // one for each step
	missing bool          // some step has no C function

	// A launch needs these for every call, and native.function is not free.
	setArg, enqueue uintptr

	_ [128]byte // keeps another goroutine's Batch off this one's cache lines
}

// A note is what Go needs to know of a step.
type note struct {
	entry    entryPoint
	pointers [5]unsafe.Pointer // its pointer arguments, in order
}

// NewBatch returns an empty Batch of calls to d.
func NewBatch(d Driver) *Batch {
	b := &Batch{driver: d}
	b.native, _ = d.(*native)
	b.setArg, b.enqueue = b.function(clSetKernelArg), b.function(clEnqueueNDRangeKernel)
	return b
}

// SetKernelArg adds a call of clSetKernelArg.
func (b *Batch) SetKernelArg(kernel Kernel, argIndex uint32, argSize int, argValue unsafe.Pointer) {
	a, p := b.add(clSetKernelArg, b.setArg, 4)
	a[0], a[1], a[2], a[3], p[0] = uintptr(kernel), uintptr(argIndex), uintptr(argSize), uintptr(argValue), argValue
}

// SetKernelArgSVMPointer adds a call of clSetKernelArgSVMPointer.
func (b *Batch) SetKernelArgSVMPointer(kernel Kernel, argIndex uint32, argValue unsafe.Pointer) {
	a, p := b.add(clSetKernelArgSVMPointer, b.function(clSetKernelArgSVMPointer), 3)
	a[0], a[1], a[2], p[0] = uintptr(kernel), uintptr(argIndex), uintptr(argValue), argValue
}

// EnqueueNDRangeKernel adds a call of clEnqueueNDRangeKernel.
func (b *Batch) EnqueueNDRangeKernel(commandQueue CommandQueue, kernel Kernel, workDim uint32,
	globalWorkOffset, globalWorkSize, localWorkSize *[3]int, eventWaitList []Event, event *Event,
) {
	a, p := b.add(clEnqueueNDRangeKernel, b.enqueue, 9)
	p[0], p[1], p[2] = unsafe.Pointer(globalWorkOffset), unsafe.Pointer(globalWorkSize), unsafe.Pointer(localWorkSize)
	p[3], p[4] = unsafe.Pointer(dataOf(eventWaitList)), unsafe.Pointer(event)
	a[0], a[1], a[2] = uintptr(commandQueue), uintptr(kernel), uintptr(workDim)
	a[3], a[4], a[5] = uintptr(p[0]), uintptr(p[1]), uintptr(p[2])
	a[6], a[7], a[8] = uintptr(len(eventWaitList)), uintptr(p[3]), uintptr(p[4])
}

// ReleaseEvent adds a call of clReleaseEvent.
func (b *Batch) ReleaseEvent(event Event) {
	a, _ := b.add(clReleaseEvent, b.function(clReleaseEvent), 1)
	a[0] = uintptr(event)
}

// GetEventProfilingInfo adds a call of clGetEventProfilingInfo, for a counter of 64 bits.
func (b *Batch) GetEventProfilingInfo(event Event, paramName ProfilingInfo, counter *uint64) {
	a, p := b.add(clGetEventProfilingInfo, b.function(clGetEventProfilingInfo), 5)
	p[0] = unsafe.Pointer(counter)
	a[0], a[1], a[2], a[3], a[4] = uintptr(event), uintptr(paramName), 8, uintptr(p[0]), 0
}

// function returns the address of a C function, or 0 if there is none.
func (b *Batch) function(e entryPoint) uintptr {
	if b.native == nil {
		return 0
	}
	return b.native.function(e).address
}

// add appends a step, and returns its arguments for the caller to fill in.
func (b *Batch) add(e entryPoint, function uintptr, count int) (*[9]uintptr, *[5]unsafe.Pointer) {
	if b.count == len(b.steps) {
		b.grow()
	}
	s, n := &b.steps[b.count], &b.notes[b.count]
	b.count++
	s.Function, s.Count, n.entry = function, count, e
	if function == 0 {
		b.missing = true
	}
	return &s.Args, &n.pointers
}

func (b *Batch) grow() {
	more := max(len(b.steps), 16) // more than a launch needs, which keeps neighbours off its cache lines
	b.steps, b.notes = append(b.steps, make([]loader.Step, more)...), append(b.notes, make([]note, more)...)
}

// Len returns the number of calls that have been added, which is the index of the next.
func (b *Batch) Len() int { return b.count }

// Reset empties the Batch without making its calls.
func (b *Batch) Reset() { b.count, b.missing = 0, false }

// Run makes the calls in order until one fails, and empties the Batch. It returns
// how many succeeded. With an error, that is the index of the call that failed.
func (b *Batch) Run() (done int, err error) {
	switch {
	case b.count == 0:
	case b.missing:
		done, err = b.runMethods()
	case b.native.serial != nil:
		done, err = b.outcome(b.native.serial.callList(b.steps[:b.count]))
	default:
		done, err = b.outcome(loader.CallList(b.steps[:b.count]))
	}
	b.Reset()
	return done, err
}

func (b *Batch) outcome(done int) (int, error) {
	if done < b.count {
		return done, b.notes[done].entry.failure(b.steps[done].Status)
	}
	return done, nil
}

// runMethods makes the calls through the Driver interface.
func (b *Batch) runMethods() (int, error) {
	for i := range b.count {
		var err error
		switch a, p := &b.steps[i].Args, &b.notes[i].pointers; b.notes[i].entry {
		case clSetKernelArg:
			err = b.driver.SetKernelArg(Kernel(a[0]), uint32(a[1]), int(a[2]), p[0])
		case clSetKernelArgSVMPointer:
			err = b.driver.SetKernelArgSVMPointer(Kernel(a[0]), uint32(a[1]), p[0])
		case clEnqueueNDRangeKernel:
			err = b.driver.EnqueueNDRangeKernel(CommandQueue(a[0]), Kernel(a[1]), uint32(a[2]),
				(*[3]int)(p[0]), (*[3]int)(p[1]), (*[3]int)(p[2]), unsafe.Slice((*Event)(p[3]), a[6]), (*Event)(p[4]))
		case clGetEventProfilingInfo:
			var value []byte
			if p[0] != nil {
				value = unsafe.Slice((*byte)(p[0]), 8)
			}
			_, err = b.driver.GetEventProfilingInfo(Event(a[0]), ProfilingInfo(a[1]), value)
		case clReleaseEvent:
			err = b.driver.ReleaseEvent(Event(a[0]))
		}
		if err != nil {
			return i, err
		}
	}
	return b.count, nil
}
