package engine

import (
	"time"

	"github.com/opencl/opencl/internal/profile"
)

// With a [Config.Recorder], every command on a user's queue gets an event, and is
// recorded when that is seen to end. A queue that is traced has a track.

// A trace is what is kept of a command until it can be recorded.
type trace struct {
	kind          profile.Kind // empty for a marker or a barrier, which is not recorded
	name          string
	bytes         int
	before, after time.Duration // the driver's calls for it lie between these
	times         Profile       // room for the event's, which saves an allocation
}

// transferNames are the words for the driver's calls in a profile. Any other call keeps its own name.
var transferNames = map[string]string{
	"clEnqueueWriteBuffer": "write", "clEnqueueWriteBufferRect": "write rect", "clEnqueueWriteImage": "write image",
	"clEnqueueReadBuffer": "read", "clEnqueueReadBufferRect": "read rect", "clEnqueueReadImage": "read image",
	"clEnqueueCopyBuffer": "copy", "clEnqueueCopyBufferRect": "copy rect", "clEnqueueCopyImage": "copy image",
	"clEnqueueCopyBufferToImage": "copy to image", "clEnqueueCopyImageToBuffer": "copy from image",
	"clEnqueueFillBuffer": "fill", "clEnqueueSVMMemFill": "fill", "clEnqueueFillImage": "fill image",
	"clEnqueueAcquireGLObjects": "acquire from OpenGL", "clEnqueueReleaseGLObjects": "release to OpenGL",
	"clEnqueueMigrateMemObjects": "migrate", "clEnqueueSVMMemcpy": "copy",
}

// nativeName stands for all that a function given to Native has enqueued.
const nativeName = "(native)"

func (c *Command) describe() (profile.Kind, string) {
	switch {
	case c.Name != "":
		return profile.Kernel, c.Name
	case c.Call == "native":
		return profile.Kernel, nativeName
	case c.Call == "marker" || c.Call == "barrier":
		return "", ""
	case c.Call == "clEnqueueSVMMemcpy" && c.toHost:
		return profile.Transfer, "read"
	case c.Call == "clEnqueueSVMMemcpy" && c.lent != nil:
		return profile.Transfer, "write"
	case transferNames[c.Call] != "":
		return profile.Transfer, transferNames[c.Call]
	}
	return profile.Transfer, c.Call
}

// startTrace follows the driver's calls for a command, which began at q.step.began.
func (q *Queue) startTrace(c *Command) *trace {
	kind, name := c.describe()
	return &trace{kind: kind, name: name, bytes: c.Bytes, before: q.step.began, after: profile.Now()}
}

// endTrace records a command that has run. One for which the driver gives no times has no length.
func (q *Queue) endTrace(t *trace, p *Profile) {
	span := profile.Span{Kind: t.kind, Name: t.name, Track: q.traced, Bytes: int64(t.bytes), Start: t.after, End: t.after}
	if p != nil && p.Ended > 3 { // rusticl 22 answers 0, 1, 2 and 3 for every command
		// Native's event is a marker behind the function's commands, and a barrier precedes them.
		counters := profile.Counters{Queued: p.Queued, Started: p.Started, Ended: p.Ended, SinceLast: t.name == nativeName}
		span.Start, span.End = q.traced.OnHost(counters, t.before, t.after)
	}
	if t.kind != "" {
		q.ctx.Recorder.Add(span)
	}
}

// traceStaged records a transfer that goes in pieces as one, by the host's clock.
// It returns what to call at the end.
func (q *Queue) traceStaged(c *Command) func() {
	if q.traced == nil {
		return func() {}
	}
	kind, name := c.describe()
	return q.traceSpan(profile.Span{Kind: kind, Name: name, Track: q.traced, Bytes: int64(c.Bytes)})
}

// traceWait returns what to call when the host's wait is over.
func (q *Queue) traceWait(name string) func() {
	if q.traced == nil {
		return func() {}
	}
	return q.traceSpan(profile.Span{Kind: profile.Wait, Name: name})
}

// traceBlocking is traceWait for a command whose caller waits for it.
func (q *Queue) traceBlocking(c *Command) func() {
	if q.traced == nil {
		return func() {}
	}
	_, name := c.describe()
	return q.traceWait(name)
}

func (q *Queue) traceSpan(s profile.Span) func() {
	s.Start = profile.Now()
	return func() {
		s.End = profile.Now()
		q.ctx.Recorder.Add(s)
	}
}

// RecordEnded records the commands that are over, and that nobody has waited for yet.
func (c *Context) RecordEnded() {
	for _, q := range c.userQueues() {
		q.sweep()
	}
}
