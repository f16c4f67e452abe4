package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/opencl/opencl/cl"
)

// anyLength launches with no group size, over lengths that are new in each run.
func anyLength() {
	const shortest, longest, count = 4_000_000, 16_000_000, 100
	// PoCL compiles a kernel again for each group size, and must not remember an earlier run.
	check(os.Setenv("POCL_CACHE_DIR", scratchFile("pocl-lengths")))
	r := openDevice()
	defer r.close()
	program := must(r.Build(embeddedText("lengths.cl")))
	add, guarded, add2D := must(program.Kernel("add")), must(program.Kernel("add_guarded")), must(program.Kernel("add_2d"))
	ones := make([]float32, longest)
	for i := range ones {
		ones[i] = 1
	}
	a, b := must(cl.Upload(r.q, ones)), must(cl.Upload(r.q, ones))
	r.finish()

	lengths := make([]int, count)
	for i := range lengths {
		lengths[i] = shortest + rand.IntN(longest-shortest)
	}
	// each returns a contender that goes through the lengths, and keeps the least time of each.
	each := func(name string, launch func(n int) error) (*contender, []time.Duration) {
		least := make([]time.Duration, count)
		return repeated(name, func() {
			for i, n := range lengths {
				start := time.Now()
				check(launch(n))
				r.finish()
				if took := time.Since(start); least[i] == 0 || took < least[i] {
					least[i] = took
				}
			}
		}), least
	}
	ours, ourTimes := each("cl", func(n int) error { return r.q.Launch(add, cl.Range(n), a, b) })
	byHand, handTimes := each("`Local(256).RoundUp()` and a guard", func(n int) error {
		return r.q.Launch(guarded, cl.Range(n).Local(256).RoundUp(), a, b, n)
	})
	const work = "launch over 100 random lengths of 4 to 16 million, with no group size"
	raceRounds(1, ours, byHand)
	report(compare(work+", first launches included", ours, byHand, within(1.5)))
	ours.times, byHand.times = nil, nil
	raceRounds(3, ours, byHand)
	report(compare(work, ours, byHand, within(1.15)))

	worst := 0
	for i := range lengths {
		if float64(ourTimes[i])/float64(handTimes[i]) > float64(ourTimes[worst])/float64(handTimes[worst]) {
			worst = i
		}
	}
	ours.times, byHand.times = series{float64(ourTimes[worst])}, series{float64(handTimes[worst])}
	report(compare(fmt.Sprint("the worst of those lengths: ", lengths[worst]), ours, byHand, noTarget))

	grid := func(name string, width, height int) *contender {
		return repeated(name, func() {
			check(r.q.Launch(add2D, cl.Range(width, height), a, b, width))
			r.finish()
		})
	}
	contest("launch over 4093 × 3067, with no group size", grid("cl", 4093, 3067), rival{grid("4096 × 3072", 4096, 3072), within(1.25)})
}
