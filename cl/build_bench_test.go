package cl_test

import (
	"crypto/rand"
	"slices"
	"testing"
	"time"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
)

// buildTimes collects the microseconds that each way of building takes.
type buildTimes map[string][]float64

// add times build, but not the release that it returns.
func (times buildTimes) add(name string, build func() (release func())) {
	start := time.Now()
	release := build()
	times[name] = append(times[name], time.Since(start).Seconds()*1e6)
	release()
}

// report reports and returns a median.
func (times buildTimes) report(b *testing.B, name string) float64 {
	median := slices.Sorted(slices.Values(times[name]))[len(times[name])/2]
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median, name+"-µs")
	return median
}

// buildPlainly builds a driver's program as C would.
func buildPlainly(b *testing.B, c *cl.Context, p api.Program, err error) (release func()) {
	check(b, err)
	check(b, c.Driver().BuildProgram(p, nil, "", nil))
	return func() { check(b, c.Driver().ReleaseProgram(p)) }
}

func buildPlainSource(b *testing.B, c *cl.Context, src string) (release func()) {
	p, err := c.Driver().CreateProgramWithSource(c.Handle(), []string{src})
	return buildPlainly(b, c, p, err)
}

// The plain build hits the driver's own cache; plain/warm should be 10 or more.
// Loading the binary by hand is the least that a hit could cost.
func BenchmarkWarmBuild(b *testing.B) {
	c := open(b, cl.WithCache(cl.Cache{Dir: b.TempDir()}))
	binary := must(must(c.Build(suiteSource))(b).DriverBinary(c.Device()))(b)
	eventually(b, "a build hits the cache", func() bool { return must(c.Build(suiteSource))(b).Cached() })
	buildPlainSource(b, c, suiteSource)()
	times := buildTimes{}
	for b.Loop() {
		times.add("plain", func() func() { return buildPlainSource(b, c, suiteSource) })
		times.add("warm", func() func() { return must(c.Build(suiteSource))(b).Release })
		buildPlainSource(b, c, suiteSource)() // so that both follow the same work
		times.add("binary", func() func() {
			p, err := c.Driver().CreateProgramWithBinary(c.Handle(), []api.DeviceID{c.Device().Handle()}, [][]byte{binary}, nil)
			return buildPlainly(b, c, p, err)
		})
	}
	times.report(b, "binary")
	b.ReportMetric(times.report(b, "plain")/times.report(b, "warm"), "plain/warm")
}

// No cache has seen either source; cold/plain should be 1.1 or less.
func BenchmarkColdBuild(b *testing.B) {
	cache, times := cl.WithCache(cl.Cache{Dir: b.TempDir()}), buildTimes{}
	fresh := func() string { return suiteSource + "constant int unique" + rand.Text() + " = 1;\n" }
	for b.Loop() {
		c := open(b, cache)
		buildPlainSource(b, c, fresh())() // a context's first build costs more
		times.add("plain", func() func() { return buildPlainSource(b, c, fresh()) })
		times.add("cold", func() func() { return must(c.Build(fresh()))(b).Release })
		check(b, c.Close())
	}
	b.ReportMetric(times.report(b, "cold")/times.report(b, "plain"), "cold/plain")
}
