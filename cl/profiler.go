package cl

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/internal/profile"
)

// WithProfiler records every kernel, transfer and build of the context, and the host's
// waits, for [Context.Timings] and [Context.WriteTrace]. If tracePath is not empty,
// Close writes the trace to that file. Setting OPENCL_PROFILE to a path does the same
// for a program that is not changed.
//
// The contexts of one process that have the same path share the file. "{pid}" in the
// path stands for the process's ID. If the file cannot be written, Open fails.
func WithProfiler(tracePath string) Option {
	return func(c *config) { c.profiling, c.tracePath = true, tracePath }
}

// A profiler is a context's recorder and the file for its trace. Its zero value is off.
type profiler struct {
	recorder *profile.Recorder
	path     string
}

func newProfiler(cfg *config, devices []*Device) (p profiler, err error) {
	path, source := cfg.tracePath, "WithProfiler"
	if path == "" {
		path, source = os.Getenv("OPENCL_PROFILE"), "OPENCL_PROFILE"
	}
	if path != "" {
		if p.path, err = profile.TracePath(path); err != nil {
			return p, invalidf("the trace that %s asks for cannot be saved: %w", source, err)
		}
	}
	if cfg.profiling || path != "" {
		names := make([]string, len(devices))
		for i, d := range devices {
			names[i] = d.Name()
		}
		p.recorder = profile.New("OpenCL context on " + strings.Join(names, ", "))
	}
	return p, nil
}

func (p profiler) save() error {
	if p.path == "" {
		return nil
	}
	if err := p.recorder.Save(p.path); err != nil {
		return fmt.Errorf("saving the trace: %w", err)
	}
	return nil
}

// recordBuild returns what to call when a build is over. It names p after its kernels.
func (c *core) recordBuild(p *Program) func() {
	if c.profiler.recorder == nil {
		return func() {}
	}
	start := profile.Now()
	return func() {
		span := profile.Span{Kind: profile.Build, Name: "(failed)", Start: start, End: profile.Now()}
		if p.built != nil {
			var kernels string
			if c.version.AtLeast(1, 2) && !p.built.Unlinked {
				kernels, _ = api.InfoString(func(b []byte) (int, error) { return c.drv.GetProgramInfo(p.built.Handle, api.ProgramKernelNames, b) })
			}
			first, more, _ := strings.Cut(strings.TrimSuffix(kernels, ";"), ";")
			if span.Name = cmp.Or(first, "(program)"); more != "" {
				span.Name += fmt.Sprintf(" and %d more", 1+strings.Count(more, ";"))
			}
			if p.built.Cached {
				span.Name += ", from the cache"
			}
		}
		c.profiler.recorder.Add(span)
	}
}

// A Timing sums up one kernel, one kind of transfer, the builds of one program, or
// one kind of wait. It is plain data.
type Timing struct {
	Kind  string `json:"kind"` // "kernel" or "transfer" on the device; "build" or "wait" on the host
	Name  string `json:"name"`
	Count int64  `json:"count"`
	Bytes int64  `json:"bytes,omitzero"` // that the transfers have moved in all

	Total time.Duration `json:"total_ns"`
	// Median is exact up to a Count of 1,000, and is that of a random sample beyond.
	Median time.Duration `json:"median_ns"`
	// Share is Total's part of all the time on the device, or on the host, from 0 to 1.
	Share float64 `json:"share"`
}

// Timings is a table: the device's rows and then the host's, each with the largest total first.
type Timings []Timing

// String returns the table as text, with the GB/s of each kind of transfer.
func (t Timings) String() string {
	rows := make([]profile.Row, len(t))
	for i, timing := range t {
		rows[i] = profile.Row(timing)
	}
	return profile.Format(rows)
}

// Timings sums up what has ended so far, without waiting for what has not. It may be
// called at any time, after Close too. Without [WithProfiler] or OPENCL_PROFILE it is empty.
func (c *Context) Timings() (table Timings) {
	if r := c.recorded(); r != nil {
		for _, row := range r.Rows() {
			table = append(table, Timing(row))
		}
	}
	return table
}

// WriteTrace writes the latest 200,000 events that [Context.Timings] counts, as JSON in
// Chrome's trace format, which ui.perfetto.dev opens. It too may be called at any time.
func (c *Context) WriteTrace(w io.Writer) error {
	switch r := c.recorded(); {
	case c == nil || c.core == nil:
		return errNil("context")
	case w == nil:
		return c.locate(errNil("writer"))
	case r == nil:
		return c.locate(invalidf("there is no trace: the context was not opened with cl.WithProfiler or OPENCL_PROFILE"))
	default:
		return r.WriteTrace(w)
	}
}

// recorded returns the context's recorder, brought up to date, or nil.
func (c *Context) recorded() *profile.Recorder {
	if c == nil || c.core == nil || c.profiler.recorder == nil {
		return nil
	}
	if c.engine.Enter() == nil {
		defer c.engine.Leave()
		c.engine.RecordEnded()
	}
	return c.profiler.recorder
}
