package main

// #include "plain.h"
import "C"

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/opencl/opencl/cl"
)

// A waiter is a contender whose use of the processor is recorded too.
type waiter struct {
	*contender
	cores series
}

func newWaiter(name string, wait func()) *waiter {
	w := new(waiter)
	w.contender = &contender{name: name, run: func(int) time.Duration {
		used, start := processorTime(), time.Now()
		wait()
		took := time.Since(start)
		w.cores = append(w.cores, float64(processorTime()-used)/float64(took))
		return took
	}}
	return w
}

func (w *waiter) load() string {
	return fmt.Sprintf("%.1f%% of a core (%.1f to %.1f)", 100*w.cores.median(), 100*w.cores.quantile(0), 100*w.cores.quantile(1))
}

// processorTime counts all the threads of the process, the driver's among them.
func processorTime() time.Duration {
	var t unix.Timespec
	check(unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &t))
	return time.Duration(t.Nano())
}

// turnsFor returns the argument that makes the kernel "spin" take so long.
func (r *rig) turnsFor(want time.Duration) uint32 {
	spin := inC("C", func(n C.int) C.failure { return C.plain_spin(r.plain, C.cl_uint(n)) })
	spin.run(1)
	for turns := 1 << 10; turns < 1<<30; turns *= 2 {
		if took := min(spin.run(turns), spin.run(turns)); took > want/10 {
			return uint32(float64(turns) * float64(want) / float64(took))
		}
	}
	failf("the kernel takes no time on this device")
	return 0
}

func longWaits() {
	r := openDevice()
	defer r.close()
	spin, x := r.kernel("spin"), must(cl.NewBuffer[uint32](r.Context, 1))
	turns := r.turnsFor(250 * time.Millisecond)
	finish := func(turns uint32) {
		check(r.q.Launch(spin, cl.Range(1), x, turns))
		r.finish()
	}
	finish(1)

	plain := newWaiter("C", func() { checkC(C.plain_spin(r.plain, C.cl_uint(turns))) })
	ours := []*waiter{
		newWaiter("`Finish`", func() { finish(turns) }),
		newWaiter("`Wait`", func() { check(must(r.q.LaunchAsync(spin, cl.Range(1), x, turns)).Wait(context.Background())) }),
		newWaiter("blocking `Read`", func() {
			check(r.q.Launch(spin, cl.Range(1), x, turns))
			check(x.Read(r.q, make([]uint32, 1)))
		}),
		newWaiter("`Finish`, when the kernel's last 40 runs were short", func() { finish(turns) }),
	}
	surprised := ours[len(ours)-1]
	long := surprised.run
	surprised.run = func(n int) time.Duration {
		for range warmRepeats {
			finish(1)
		}
		return long(n)
	}
	all := []*contender{plain.contender}
	for _, w := range ours {
		all = append(all, w.contender)
	}
	raceRounds(3, all...)

	for _, w := range ours {
		load := alone("CPU used during a 250 ms kernel: "+w.name, w.load(), w.cores.median(), r.onGPU(atMost(0.05, "≤ 5%")))
		load.Baseline = "C: " + plain.load()
		report(load, compare("time until a 250 ms kernel is seen to end: "+w.name, w.contender, plain.contender, r.onGPU(within(1.01))))
	}
}
