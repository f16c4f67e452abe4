package main

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/opencl/opencl/cl"
)

// profilerCost times launches and the wait for them, since the profiler reads their times afterwards.
func profilerCost() {
	for _, on := range []struct {
		name string
		opts []cl.Option
	}{
		{"", []cl.Option{cl.Prefer(*deviceFlag)}},
		{", do-nothing driver", nullOptions()},
	} {
		launches := func(name string, evented bool, opts ...cl.Option) (*contender, *cl.Context) {
			c := must(cl.Open(slices.Concat(on.opts, opts)...))
			q, k, b := c.Queue(), must(c.BuildKernel(embeddedText("kernels.cl"), "eight")), must(cl.NewBuffer[float32](c, 64))
			return timed(name, func(n int) {
				for i := range n {
					if evented {
						must(q.LaunchAsync(k, cl.Range(1), b, b, b, 0.0, 0.0, 0, 0, i))
					} else {
						check(q.Launch(k, cl.Range(1), b, b, b, 0.0, 0.0, 0, 0, i))
					}
				}
				check(q.Finish())
			}), c
		}
		ours, profiled := launches("cl", false, cl.WithProfiler(""))
		evented, second := launches("`LaunchAsync`, no profiler", true)
		plain, third := launches("`Launch`, no profiler", false)
		ours.batch = 500
		contest("launch with the profiler on"+on.name, ours, rival{evented, within(1.5)}, rival{plain, noTarget})
		if on.name != "" {
			ours.run(1_000_000)
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			heap := float64(stats.HeapAlloc) / 1e6
			report(alone("Go's heap after a million launches with the profiler on", fmt.Sprintf("%.1f MB", heap), heap, atMost(16, "≤ 16 MB")))
		}
		for _, c := range []*cl.Context{profiled, second, third} {
			check(c.Close())
		}
	}
}
