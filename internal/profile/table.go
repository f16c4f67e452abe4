package profile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

// A Row sums up the spans of one kind and name.
type Row struct {
	Kind          Kind
	Name          string
	Count, Bytes  int64
	Total, Median time.Duration
	Share         float64 // of the total on its side, the device's or the host's
}

// Rows returns the device's rows and then the host's, each with the largest total first.
func (r *Recorder) Rows() []Row {
	r.mu.Lock()
	tallies := make([]tally, 0, len(r.rows))
	for _, t := range r.rows {
		tallies = append(tallies, *t)
		tallies[len(tallies)-1].sample = slices.Clone(t.sample)
	}
	r.mu.Unlock()

	var totals [2]time.Duration
	for _, t := range tallies {
		totals[side(t.kind)] += t.total
	}
	rows := make([]Row, len(tallies))
	for i, t := range tallies {
		slices.Sort(t.sample)
		median := (t.sample[(len(t.sample)-1)/2] + t.sample[len(t.sample)/2]) / 2
		rows[i] = Row{t.kind, t.name, t.count, t.bytes, t.total, median, float64(t.total) / float64(max(totals[side(t.kind)], 1))}
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(side(a.Kind)-side(b.Kind), cmp.Compare(b.Total, a.Total), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return rows
}

// Format writes rows as a table, with a heading wherever the side changes.
func Format(rows []Row) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for i, r := range rows {
		if s := side(r.Kind); i == 0 || s != side(rows[i-1].Kind) {
			fmt.Fprintf(table, "%s\t\tcount\ttotal\tmedian\tshare\t%s\n", [...]string{"DEVICE", "HOST"}[s], [...]string{"GB/s", ""}[s])
		}
		name, rate := r.Name, ""
		if strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }) {
			name = strconv.Quote(name)
		}
		if r.Bytes > 0 && r.Total > 0 {
			rate = threeDigits(float64(r.Bytes) / float64(r.Total))
		}
		times := "-\t-\t-" // the driver gave none
		if r.Total > 0 {
			times = fmt.Sprintf("%s\t%s\t%.1f%%", asTime(r.Total), asTime(r.Median), 100*r.Share)
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\n", r.Kind, name, r.Count, times, rate)
	}
	_ = table.Flush() // a Builder does not fail
	var trimmed strings.Builder
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(&trimmed, strings.TrimRight(line, " \n"))
	}
	return trimmed.String()
}

func asTime(d time.Duration) string {
	if d < time.Microsecond {
		return fmt.Sprint(d.Nanoseconds(), " ns")
	}
	value, units := float64(d)/1000, []string{"µs", "ms", "s"}
	for value >= 1000 && len(units) > 1 {
		value, units = value/1000, units[1:]
	}
	return threeDigits(value) + " " + units[0]
}

func threeDigits(v float64) string {
	return strconv.FormatFloat(v, 'f', min(max(2-int(math.Floor(math.Log10(v))), 0), 3), 64)
}
