package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/opencl/opencl/cl"
)

const (
	jobVariable = "OPENCL_BENCH_JOB" // a job's size in bytes, and whether staging is on
	jobCount    = 12
)

// firstJobs shows whether making the staging memory slows a new process down.
func firstJobs() {
	const rounds = 3
	for _, size := range []int{16 * mib, 64 * mib} {
		// Element k holds the total times of jobs 1 to k+1.
		var ours, unstaged [jobCount]contender
		for round := range 2 * rounds {
			staged, totals := round%2 == 0, &unstaged
			if staged {
				totals = &ours
			}
			cmd := self(context.Background(), "first-jobs")
			cmd.Env = append(cmd.Env, fmt.Sprint(jobVariable, "=", size, " ", staged))
			line, _ := firstLine(cmd)
			var times [jobCount]float64
			check(json.Unmarshal([]byte(line), &times))
			for k, t := range times {
				totals[k].name, totals[k].times = "staging off", append(totals[k].times, t)
			}
		}
		lag := func(k int) float64 {
			a, b := paired(&ours[k], &unstaged[k])
			return a / b
		}
		worst := 0
		for k := range jobCount {
			if lag(k) > lag(worst) {
				worst = k
			}
		}
		work := "a new process's first k jobs (upload " + sizeName(size) + ", launch, read): "
		report(compare(fmt.Sprint(work, "the worst k, ", worst+1), &ours[worst], &unstaged[worst], within(1.15)),
			compare(fmt.Sprint(work, "k = ", jobCount), &ours[jobCount-1], &unstaged[jobCount-1], noTarget))
	}
}

// runFirstJobs prints how many nanoseconds after the start of the first each job ended.
func runFirstJobs() error {
	var size int
	var staged bool
	must(fmt.Sscan(os.Getenv(jobVariable), &size, &staged))
	opts := []cl.Option{cl.Prefer(*deviceFlag)}
	if !staged {
		opts = append(opts, cl.WithStaging(cl.StagingOff))
	}
	c := must(cl.Open(opts...))
	q, advance := c.Queue(), must(c.BuildKernel(embeddedText("kernels.cl"), "advance"))
	in, out := ordinary(size), ordinary(size)
	var ends [jobCount]time.Duration
	start := time.Now()
	for k := range ends {
		b := must(cl.Upload(q, in))
		check(q.Launch(advance, cl.Range(size/4), b))
		check(b.Read(q, out))
		b.Release()
		ends[k] = time.Since(start)
	}
	check(json.NewEncoder(os.Stdout).Encode(ends))
	return c.Close()
}
