package main

// #include "plain.h"
import "C"

import (
	"fmt"

	"github.com/opencl/opencl/cl"
)

// reuse fills r's pool with blocks of mixed sizes, and returns a contender that
// takes one and gives it back, named for the number that the pool kept.
func (r *rig) reuse(blocks int) *contender {
	buffers := make([]*cl.Buffer[byte], blocks)
	for i := range buffers {
		buffers[i] = must(cl.NewBuffer[byte](r.Context, kib+i%32*64, cl.NoZero()))
	}
	for _, b := range buffers {
		b.Release()
	}
	return timed(fmt.Sprintf("%d cached blocks", r.PoolStats().CachedBlocks), func(n int) {
		for range n {
			must(cl.NewBuffer[byte](r.Context, kib, cl.NoZero())).Release()
		}
	})
}

func poolReuse() {
	const work = "allocate and release from the pool, no zeroing"
	r := openDevice()
	defer r.close()
	py := r.startPython(work)
	defer py.close()
	if theirs := py.contenders("reuse"); theirs != nil {
		contest(work, r.reuse(10), rivalsOf(theirs, timesAsFast(7))...)
	} else {
		ours := r.reuse(10)
		race(ours)
		report(alone(work, ours.times.asTime(), ours.times.median(), noTarget))
	}

	full := openDevice()
	defer full.close()
	many := full.reuse(100_000)
	contest("allocate and release from a pool of "+many.name, many, rival{r.reuse(10), within(1.25)})
}

func poolCycle() {
	const size = 64 * mib
	r := openDevice()
	defer r.close()
	advance := r.kernel("advance")
	contest("allocate 64 MiB with no zeroing, launch, finish, release", repeated("cl", func() {
		b := must(cl.NewBuffer[uint32](r.Context, size/4, cl.NoZero()))
		check(r.q.Launch(advance, cl.Range(1), b))
		r.finish()
		b.Release()
	}), rival{inC("C, no pool", func(n C.int) C.failure { return C.plain_cycle(r.plain, size, n) }), r.onGPU(timesAsFast(8))})
}
