package api

import (
	"errors"
	"slices"
	"testing"
	"unsafe"

	clerrors "github.com/opencl/opencl/errors"
)

// launchSpy is a user's wrapper, which must see each call of a Batch.
type launchSpy struct {
	Driver
	calls []string
}

func (s *launchSpy) SetKernelArg(k Kernel, index uint32, size int, value unsafe.Pointer) error {
	s.calls = append(s.calls, "set")
	return s.Driver.SetKernelArg(k, index, size, value)
}

func (s *launchSpy) EnqueueNDRangeKernel(q CommandQueue, k Kernel, dims uint32, offset, global, local *[3]int, wait []Event, e *Event) error {
	s.calls = append(s.calls, "enqueue")
	return s.Driver.EnqueueNDRangeKernel(q, k, dims, offset, global, local, wait, e)
}

func TestABatchLaunches(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles a kernel")
	}
	r := newRig(t)
	program := r.program(t)
	check(t, r.BuildProgram(program, nil, "-DFACTOR=3", nil))
	k := must(r.CreateKernel(program, "scale"))(t)
	defer func() { check(t, r.ReleaseKernel(k)) }()

	spy := &launchSpy{Driver: r.Driver}
	for _, d := range []Driver{r.Driver, spy} {
		b, m := NewBatch(d), r.buffer(t, []int32{1, 2, 3, 4})
		size, events := int(unsafe.Sizeof(m)), make([]Event, 2)
		b.SetKernelArg(k, 0, size, unsafe.Pointer(&m))
		b.EnqueueNDRangeKernel(r.queue, k, 1, &[3]int{1}, &[3]int{2}, &[3]int{2}, nil, &events[0])
		b.EnqueueNDRangeKernel(r.queue, k, 1, nil, &[3]int{2}, nil, events[:1], &events[1])
		if done, err := b.Run(); done != 3 || err != nil || b.Len() != 0 {
			t.Fatalf("%T: %d calls succeeded, %d are left: %v", d, done, b.Len(), err)
		}
		check(t, r.WaitForEvents(events))
		r.wantContents(t, m, 3, 18, 9, 4)

		b.ReleaseEvent(events[0])
		b.ReleaseEvent(events[1])
		b.SetKernelArg(k, 7, size, unsafe.Pointer(&m))
		b.EnqueueNDRangeKernel(r.queue, k, 1, nil, &[3]int{2}, nil, nil, nil)
		done, err := b.Run()
		if wantError(t, err, clerrors.InvalidArgIndex, "clSetKernelArg"); done != 2 {
			t.Errorf("%T: call %d failed, want 2", d, done)
		}
		r.wantContents(t, m, 3, 18, 9, 4)
	}
	if want := []string{"set", "enqueue", "enqueue", "set"}; !slices.Equal(spy.calls, want) {
		t.Errorf("the wrapper saw %v, want %v", spy.calls, want)
	}
}

func TestABatchGrowsAndAllocatesNothing(t *testing.T) {
	r := newRig(t)
	program := r.program(t)
	check(t, r.BuildProgram(program, nil, "-DFACTOR=3", nil))
	k := must(r.CreateKernel(program, "scale"))(t)
	defer func() { check(t, r.ReleaseKernel(k)) }()
	b, m := NewBatch(r.Driver), r.buffer(t, []int32{1})
	run := func() {
		for range 100 {
			b.SetKernelArg(k, 0, int(unsafe.Sizeof(m)), unsafe.Pointer(&m))
		}
		if done, err := b.Run(); done != 100 || err != nil {
			t.Fatal(done, err)
		}
	}
	b.ReleaseEvent(0)
	b.Reset()
	if n := testing.AllocsPerRun(50, run); n != 0 {
		t.Errorf("a Batch allocates %v times", n)
	}
}

func TestABatchStopsAtACallThatThePlatformLacks(t *testing.T) {
	r := newRecorder(t, description{name: "Old", version: "1.1"})
	quiet = true
	b := NewBatch(r.Driver)
	b.ReleaseEvent(1)
	b.SetKernelArgSVMPointer(1, 0, nil)
	done, err := b.Run()
	if wantError(t, err, errors.ErrUnsupported, "clSetKernelArgSVMPointer"); done != 1 {
		t.Errorf("call %d failed, want 1", done)
	}
}
