package cltest_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cltest"
	clerrors "github.com/opencl/opencl/errors"
)

// bubble runs a test in which synctest.Wait returns once the fake is idle.
func bubble(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) { test(newRig(t)) })
}

func TestNothingRunsBeforeAFlush(t *testing.T) {
	bubble(t, func(r *rig) {
		m, host := r.buffer(0), []int32{1}
		e := r.write(r.queue, m, host)
		synctest.Wait()
		same(r, r.status(e), api.Queued)
		host[0] = 2
		r.ok(r.Flush(r.queue))
		synctest.Wait()
		same(r, r.status(e), api.Complete)
		equal(r, r.read(m), 2)
	})
}

func TestOutOfOrder(t *testing.T) {
	r := newRig(t)
	q, m := r.newQueue(api.QueueOutOfOrderExecModeEnable), r.buffer(0)
	for name, c := range map[string]struct {
		between func(first api.Event) []api.Event
		want    int32
	}{
		"nothing":     {func(api.Event) []api.Event { return nil }, 1},
		"marker":      {func(api.Event) []api.Event { r.ok(r.EnqueueMarkerWithWaitList(q, nil, nil)); return nil }, 1},
		"barrier":     {func(api.Event) []api.Event { r.ok(r.EnqueueBarrierWithWaitList(q, nil, nil)); return nil }, 2},
		"1.1 barrier": {func(api.Event) []api.Event { r.ok(r.EnqueueBarrier(q)); return nil }, 2},
		"1.1 wait":    {func(first api.Event) []api.Event { r.ok(r.EnqueueWaitForEvents(q, []api.Event{first})); return nil }, 2},
		"wait list":   {func(first api.Event) []api.Event { return []api.Event{first} }, 2},
	} {
		r.write(q, m, []int32{2}, c.between(r.write(q, m, []int32{1}))...)
		r.ok(r.Finish(q))
		if got := r.read(m)[0]; got != c.want {
			t.Errorf("with %s between them, write %d came last, want %d", name, got, c.want)
		}
	}
}

func TestWaitOnAnUnflushedQueue(t *testing.T) {
	bubble(t, func(r *rig) {
		m := r.buffer(0)
		e := r.write(r.queue, m, []int32{2}, r.write(r.newQueue(0), m, []int32{1}))
		r.ok(r.Flush(r.queue))
		time.Sleep(time.Second)
		same(r, r.status(e), api.Submitted)
		r.ok(r.WaitForEvents([]api.Event{e}))
		r.misuse = "was not flushed"
	})
}

func TestFailurePropagates(t *testing.T) {
	bubble(t, func(r *rig) {
		m, gate := r.buffer(0), r.gate()
		second := r.write(r.queue, m, []int32{2}, r.write(r.queue, m, []int32{1}, gate))
		seen := make(chan int32, 1)
		r.ok(r.SetEventCallback(second, api.Complete, func(_ api.Event, status int32) { seen <- status }))
		r.ok(r.SetUserEventStatus(gate, -1))
		r.is(r.WaitForEvents([]api.Event{second}), clerrors.ExecStatusErrorForEventsInWaitList)
		same(r, clerrors.Code(<-seen), clerrors.ExecStatusErrorForEventsInWaitList)
		equal(r, r.read(m), 0)
	})
}

func TestKernelFaults(t *testing.T) {
	r := newRig(t)
	k := r.adder(r.buffer(0), 1)
	r.ok(r.launch(k, 2))
	r.is(r.Finish(r.queue), clerrors.OutOfResources)
	r.misuse = "kernel add: runtime error: index out of range"
	if message := <-r.messages; !strings.Contains(message, r.misuse) {
		t.Errorf("the error callback got %q", message)
	}
	r.ok(r.Finish(r.queue))

	r.fake.Kernel("add", func(l *cltest.Launch) { l.Fail(clerrors.OutOfHostMemory) })
	r.ok(r.launch(k, 1))
	r.is(r.Finish(r.queue), clerrors.OutOfHostMemory)
}

func TestProfiling(t *testing.T) {
	r := newRig(t)
	q := keep(r, r.ReleaseCommandQueue)(r.CreateCommandQueueWithProperties(r.context, r.device,
		[]api.QueueProperties{api.QueueProperties(api.QueuePropertiesInfo), api.QueueProperties(api.QueueProfilingEnable), 0}))
	same(r, ask[api.Context](r.GetCommandQueueInfo, q, api.QueueContext), r.context)
	same(r, ask[api.DeviceID](r.GetCommandQueueInfo, q, api.QueueDevice), r.device)
	same(r, ask[api.CommandQueueProperties](r.GetCommandQueueInfo, q, api.QueuePropertiesInfo), api.QueueProfilingEnable)

	e := r.write(q, r.buffer(0), []int32{1})
	r.is(failure(r.GetEventProfilingInfo(e, api.ProfilingCommandEnd, nil)), clerrors.ProfilingInfoNotAvailable)
	r.ok(r.Finish(q))
	var times []uint64
	for name := api.ProfilingCommandQueued; name <= api.ProfilingCommandEnd; name++ {
		times = append(times, ask[uint64](r.GetEventProfilingInfo, e, name))
	}
	if !slices.IsSorted(times) || times[2] == times[3] {
		t.Errorf("times %v do not rise", times)
	}
}

func TestConcurrentQueues(t *testing.T) {
	r := newRig(t)
	var wg sync.WaitGroup
	var buffers []api.Mem
	for range 8 {
		q, m := r.newQueue(0), r.buffer(0)
		k := r.adder(m, 1)
		buffers = append(buffers, m)
		wg.Go(func() {
			for range 100 {
				must(0, r.EnqueueTask(q, k, nil, nil))
				must(0, r.Flush(q))
			}
			must(0, r.Finish(q))
		})
	}
	wg.Wait()
	for _, m := range buffers {
		equal(r, r.read(m), 100)
	}
}
