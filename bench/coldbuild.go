package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/opencl/opencl/cl"
)

const sourceVariable = "OPENCL_BENCH_SOURCE" // the file that buildAndExit builds

// buildAndExit is a program whose kernels someone is editing. It prints whether
// they came from the cache.
func buildAndExit() error {
	c := must(cl.Open(cl.Prefer(*deviceFlag)))
	p := must(c.BuildFile(os.Getenv(sourceVariable)))
	must(p.Kernel("step0"))
	fmt.Println(p.Cached())
	return c.Close()
}

// writeFreshSource writes kernels that no cache has seen, the driver's included.
func writeFreshSource(kernels int) {
	var src strings.Builder
	fmt.Fprintf(&src, "constant int unique%s = 1;\n", rand.Text())
	for i := range kernels {
		fmt.Fprintf(&src, `kernel void step%d(global float *x, global const float *y, int n) {
	size_t i = get_global_id(0);
	for (int j = 0; j < n; j++) x[i] = x[i] * %[1]d.5f + sqrt(y[i + j]);
}
`, i)
	}
	check(os.WriteFile(scratchFile("cold.cl"), []byte(src.String()), 0o600))
}

// runBuild times buildAndExit as a whole process.
func runBuild(cache string) (took time.Duration, warm bool) {
	cmd := self(context.Background(), "build-and-exit")
	cmd.Env = append(cmd.Env, sourceVariable+"="+scratchFile("cold.cl"), "OPENCL_CACHE_DIR="+cache)
	start := time.Now()
	line, _ := firstLine(cmd)
	return time.Since(start), line == "true"
}

// coldBuilds shows what the cache costs a source that it cannot help, and how soon
// it helps one that stays the same.
func coldBuilds() {
	cache := scratchFile("cold-cache")
	for _, size := range []struct {
		kernels int
		name    string
	}{{1, "1 kernel"}, {100, "100 kernels"}} {
		cold := func(name, cache string) *contender {
			return &contender{name: name, run: func(int) time.Duration {
				writeFreshSource(size.kernels)
				took, _ := runBuild(cache)
				return took
			}}
		}
		ours, uncached := cold("cl", cache), cold("the cache off", "off")
		raceRounds(minRounds, ours, uncached)
		report(compare("cold `Build` of "+size.name+", process start to exit", ours, uncached, within(1.25)))

		writeFreshSource(size.kernels)
		var times []string
		for warm := false; !warm && len(times) < 8; {
			var took time.Duration
			took, warm = runBuild(cache)
			times = append(times, strconv.FormatInt(took.Milliseconds(), 10))
		}
		shown := fmt.Sprintf("run %d (%s ms)", len(times), strings.Join(times, ", "))
		report(alone("the same source again: its first warm start", shown, float64(len(times)), atMost(5, "by run 5")))
	}
}
