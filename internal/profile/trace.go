package profile

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"
)

// A trace is a JSON object in Chrome's Trace Event Format: a head, the events of each
// recorder, and a tail. A recorder is shown as a process, and a track as a thread.
const traceHead = `{"traceEvents":[`

func traceTail(dropped int64) string {
	return fmt.Sprintf("\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"dropped\":%d}}\n", dropped)
}

// WriteTrace writes a trace of the spans so far.
func (r *Recorder) WriteTrace(w io.Writer) error {
	_, err := r.write(w, traceHead, 0)
	return err
}

// write writes start, the events and a tail. It returns how many spans have been
// dropped, with those that the events before these had dropped.
func (r *Recorder) write(to io.Writer, start string, droppedBefore int64) (dropped int64, err error) {
	r.mu.Lock()
	spans, dropped := slices.Clone(r.spans), r.added-int64(len(r.spans))
	r.mu.Unlock()
	slices.SortStableFunc(spans, func(a, b kept) int { return cmp.Compare(a.start, b.start) })

	w := bufio.NewWriter(to)
	fmt.Fprintf(w, "%s\n"+`{"ph":"M","name":"process_name","pid":%d,"tid":0,"args":{"name":%s}}`, start, r.number, jsonText(r.title))
	event := func(format string, args ...any) {
		fmt.Fprintf(w, ",\n"+`{"pid":%d,`, r.number)
		fmt.Fprintf(w, format, args...)
	}
	if dropped > 0 {
		event(`"tid":0,"ph":"i","s":"p","ts":%s,"name":"%d earlier events were dropped","args":{"dropped":%[2]d}}`, micros(spans[0].start), dropped)
	}
	lanes, names, threads := map[*Track]lanes{}, map[*tally][]byte{}, 0
	for _, s := range spans {
		ofTrack := lanes[s.track]
		i := ofTrack.freeAt(s.start)
		if i == len(ofTrack) {
			threads++
			ofTrack = append(ofTrack, lane{thread: threads})
			lanes[s.track] = ofTrack
			name, order := laneName(s.track, i)
			event(`"tid":%d,"ph":"M","name":"thread_name","args":{"name":%s}}`, threads, jsonText(name))
			event(`"tid":%d,"ph":"M","name":"thread_sort_index","args":{"sort_index":%d}}`, threads, order)
		}
		ofTrack[i].end = s.start + s.took
		if names[s.row] == nil {
			name := s.row.name
			if s.track == nil { // or the wait for a read would look like a second read
				name = s.row.kind + ": " + name
			}
			names[s.row] = jsonText(name)
		}
		event(`"tid":%d,"ph":"X","cat":"%s","name":%s,"ts":%s,"dur":%s`, ofTrack[i].thread, s.row.kind, names[s.row], micros(s.start), micros(s.took))
		if s.bytes > 0 {
			fmt.Fprintf(w, `,"args":{"bytes":%d}`, s.bytes)
		}
		fmt.Fprint(w, "}")
	}
	fmt.Fprint(w, traceTail(droppedBefore+dropped))
	return droppedBefore + dropped, w.Flush()
}

// Viewers cannot show spans that overlap on one thread, so a track has a lane for each
// span that is under way at once: goroutines wait together, and a queue may be out of order.
type (
	lanes []lane
	lane  struct {
		thread int
		end    time.Duration // of its last span
	}
)

const maxLanes = 256

// freeAt returns the index of the lane for a span that starts at t. It is len(l) for a new one.
func (l lanes) freeAt(t time.Duration) int {
	if i := slices.IndexFunc(l, func(l lane) bool { return l.end <= t }); i >= 0 {
		return i
	}
	return min(len(l), maxLanes-1)
}

func laneName(t *Track, lane int) (name string, order int64) {
	if name = "host"; t != nil {
		name, order = fmt.Sprintf("queue %d on %s", t.number, t.device), t.number*maxLanes
	}
	if lane > 0 {
		name += fmt.Sprintf(" (%d)", lane+1)
	}
	return name, order + int64(lane)
}

func micros(d time.Duration) string {
	d = max(d, 0)
	return fmt.Sprintf("%d.%03d", d/1000, d%1000)
}

func jsonText(s string) []byte {
	text, _ := json.Marshal(s) // a string always encodes
	return text
}
