package profile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const µs = time.Microsecond

type event struct {
	Ph, Name string
	Pid, Tid int
	Ts, Dur  float64
	Args     struct {
		Name           string
		Bytes, Dropped int64
	}
}

type trace struct {
	TraceEvents []event
	OtherData   struct{ Dropped int64 }
}

func parse(t *testing.T, text []byte) (tr trace) {
	t.Helper()
	if err := json.Unmarshal(text, &tr); err != nil {
		t.Fatalf("%v in %.2000s", err, text)
	}
	return tr
}

// spans describes each span as "process/thread: name start+length".
func (tr trace) spans() (all []string) {
	titles := map[[2]int]string{}
	for _, e := range tr.TraceEvents {
		if e.Ph == "M" && e.Args.Name != "" {
			titles[[2]int{e.Pid, e.Tid}] = e.Args.Name
		} else if e.Ph == "X" {
			all = append(all, fmt.Sprintf("%s/%s: %s %v+%v", titles[[2]int{e.Pid, 0}], titles[[2]int{e.Pid, e.Tid}], e.Name, e.Ts, e.Dur))
		}
	}
	return all
}

func traceOf(t *testing.T, r *Recorder) trace {
	t.Helper()
	var text bytes.Buffer
	if err := r.WriteTrace(&text); err != nil {
		t.Fatal(err)
	}
	return parse(t, text.Bytes())
}

func TestTable(t *testing.T) {
	r := New("")
	for _, took := range []time.Duration{100 * µs, 1000 * µs, 400 * µs} {
		r.Add(Span{Kind: Kernel, Name: "write", End: took})
	}
	r.Add(Span{Kind: Wait, Name: "Finish", End: 2 * time.Second})
	r.Add(Span{Kind: Build, Name: "a\tb.cl", Start: 5, End: 1})
	r.Add(Span{Kind: Transfer, Name: "write", Bytes: 6e6, End: 500 * µs})
	const want = `DEVICE               count  total    median  share   GB/s
kernel    write      3      1.50 ms  400 µs  75.0%
transfer  write      1      500 µs   500 µs  25.0%   12.0
HOST                 count  total    median  share
wait      Finish     1      2.00 s   2.00 s  100.0%
build     "a\tb.cl"  1      -        -       -
`
	if got := Format(r.Rows()); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestTraceKeepsNamesAndSeparatesOverlaps(t *testing.T) {
	const name = "a\"b\\c\n%s</script>"
	r := New(name)
	q := r.NewTrack(name)
	r.Add(Span{Kind: Kernel, Name: name, Track: q, Start: 1500, End: 4 * µs})
	r.Add(Span{Kind: Transfer, Name: "read", Track: q, Start: 4 * µs, End: 5 * µs})
	r.Add(Span{Kind: Wait, Name: "second", Start: 2 * µs, End: 7 * µs})
	r.Add(Span{Kind: Wait, Name: "first", Start: 1, End: 6 * µs})
	want := []string{"N/host: wait: first 0.001+5.999", "N/queue 1 on N: N 1.5+2.5", "N/host (2): wait: second 2+5", "N/queue 1 on N: read 4+1"}
	if got := strings.ReplaceAll(strings.Join(traceOf(t, r).spans(), "|"), name, "N"); got != strings.Join(want, "|") {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMemoryIsCapped(t *testing.T) {
	const n = MaxSpans + 5000
	r := New("")
	for i := range n {
		start := time.Duration(i) * µs
		r.Add(Span{Kind: Kernel, Name: "k", Start: start, End: start + time.Duration(i*1000/n)})
	}
	if row := r.Rows()[0]; row.Count != n || row.Median < 400 || row.Median > 600 {
		t.Errorf("got %+v", row)
	}
	tr := traceOf(t, r)
	if note := tr.TraceEvents[1]; note.Args.Dropped != 5000 || note.Ts != 5000 || tr.OtherData.Dropped != 5000 || len(r.spans) != MaxSpans {
		t.Errorf("it keeps %d spans, and says %+v", len(r.spans), note)
	}
	for i := range 2 * maxRows {
		r.Add(Span{Kind: Kernel, Name: fmt.Sprint(i), End: time.Second})
	}
	if rows := r.Rows(); len(rows) != maxRows+1 || rows[0].Name != otherName || rows[0].Count != maxRows+1 {
		t.Errorf("got %d rows, and first %+v", len(rows), rows[0])
	}
}

func TestDeviceTimesFollowADriftingClock(t *testing.T) {
	for _, drift := range []float64{1, 1.0005, 0.9995} {
		random, track := rand.New(rand.NewPCG(1, 2)), New("").NewTrack("")
		upTo := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
		onDevice := func(t time.Duration) time.Duration { return time.Duration(float64(t)*drift) + 1000*time.Hour }
		var now, idle, lastEnd time.Duration
		for i := range 20_000 {
			before := now + upTo(200*µs)
			queued := before + upTo(3*µs)
			now = queued + upTo(3*µs)
			started := max(queued, idle)
			idle = started + upTo(100*µs)
			start, end := track.OnHost(Counters{onDevice(queued), onDevice(started), onDevice(idle), false}, before, now)
			if (start-started).Abs() > 7*µs || start < lastEnd || start < before {
				t.Fatalf("with a drift of %v, command %d ran at %v, and is put at %v after one that ends at %v", drift, i, started, start, lastEnd)
			}
			lastEnd = end
		}
	}
}

func TestRecordersShareAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	path, err := TracePath("t-{pid}.json")
	if err != nil || !filepath.IsAbs(path) || filepath.Base(path) != fmt.Sprintf("t-%d.json", os.Getpid()) {
		t.Fatalf("got %s, %v", path, err)
	}
	save := func(title string, want ...string) {
		t.Helper()
		r := New(title)
		r.Add(Span{Kind: Build, Name: "b"})
		err := r.Save(path)
		text, readErr := os.ReadFile(path)
		if err := errors.Join(err, readErr); err != nil {
			t.Fatal(err)
		}
		for i := range want {
			want[i] += "/host: build: b 0+0"
		}
		if got := parse(t, text).spans(); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	save("1", "1")
	save("2", "1", "2")
	save("3", "1", "2", "3")
	if err := os.WriteFile(path, []byte("not ours"), 0o600); err != nil {
		t.Fatal(err)
	}
	save("4", "4")
	if _, err := TracePath(filepath.Join("absent", "t.json")); err == nil {
		t.Error("a path in a missing folder was accepted")
	}
}
