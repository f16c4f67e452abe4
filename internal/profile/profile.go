// Package profile records how long things took, and reports that as a table and
// as a Chrome trace. It makes no driver calls: package cl feeds it.
//
// Its memory is capped. The table counts everything, with a sample of each row's
// times for the median. The trace keeps only the latest [MaxSpans] spans.
package profile

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// MaxSpans is the most spans that a trace keeps. They take about 10 MB.
	MaxSpans = 200_000

	maxRows    = 1000 // with names of their own; the rest share one for each kind
	maxSamples = 1000 // of a row's times
	otherName  = "(others)"
)

// A Kind is a sort of work, as users see it.
type Kind = string

// Kernels and transfers run on the device, and the rest on the host.
const (
	Kernel   Kind = "kernel"
	Transfer Kind = "transfer"
	Build    Kind = "build"
	Wait     Kind = "wait"
)

// side returns 0 for the device and 1 for the host.
func side(k Kind) int {
	if k == Build || k == Wait {
		return 1
	}
	return 0
}

var epoch = time.Now()

// Now reads the clock of every span in this process.
func Now() time.Duration { return time.Since(epoch) }

// A Span is one piece of work.
type Span struct {
	Kind       Kind
	Name       string
	Track      *Track // nil for the host
	Bytes      int64
	Start, End time.Duration // by [Now]
}

// A Recorder collects the spans of one context. It is safe for concurrent use.
type Recorder struct {
	title  string
	number int64 // among the recorders of this process, from 1
	tracks atomic.Int64

	mu    sync.Mutex // guards the fields below
	rows  map[rowKey]*tally
	last  *tally // the row of the last span, which is often that of the next
	spans []kept // a ring, once it is full
	added int64
}

var recorders atomic.Int64

// New returns a recorder whose part of a trace has the given title.
func New(title string) *Recorder {
	return &Recorder{title: title, number: recorders.Add(1), rows: map[rowKey]*tally{}}
}

type rowKey struct {
	kind Kind
	name string
}

// A tally sums up the spans of one kind and name. Its key never changes.
type tally struct {
	rowKey
	count, bytes int64
	total        time.Duration
	sample       []time.Duration
}

// A kept is a span in the form that the trace keeps.
type kept struct {
	row         *tally
	track       *Track
	bytes       int64
	start, took time.Duration
}

// Add records a span.
func (r *Recorder) Add(s Span) {
	took := max(s.End-s.Start, 0)
	r.mu.Lock()
	defer r.mu.Unlock()
	if key := (rowKey{s.Kind, s.Name}); r.last == nil || r.last.rowKey != key {
		r.last = r.rowLocked(key)
	}
	row := r.last
	row.count, row.bytes, row.total = row.count+1, row.bytes+s.Bytes, row.total+took
	if len(row.sample) < maxSamples {
		row.sample = append(row.sample, took)
	} else if i := rand.Int64N(row.count); i < maxSamples {
		row.sample[i] = took // so that every span so far is as likely to be in the sample
	}
	k := kept{row, s.Track, s.Bytes, s.Start, took}
	if len(r.spans) < MaxSpans {
		r.spans = append(r.spans, k)
	} else {
		r.spans[r.added%MaxSpans] = k
	}
	r.added++
}

func (r *Recorder) rowLocked(key rowKey) *tally {
	row := r.rows[key]
	if row == nil && len(r.rows) >= maxRows {
		key.name = otherName
		row = r.rows[key]
	}
	if row == nil {
		row = &tally{rowKey: key}
		r.rows[key] = row
	}
	return row
}
