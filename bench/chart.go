package main

import (
	"errors"
	"fmt"
	"html"
	"math"
	"slices"
	"strconv"
	"strings"
)

// peers are the baselines that the chart shows, in the order of their bars.
var peers = []string{"C", "Boost.Compute", "PyOpenCL"}

// charted puts the comparisons of c with the peers in the chart, under a short label.
func (c *contender) charted(label string) *contender {
	c.label = label
	return c
}

// A job is one label of the chart, with a bar for each peer.
type job struct {
	label string
	bars  []row
}

func chartJobs(rows []row) (jobs []job) {
	for _, r := range rows {
		if r.Label == "" || r.Speed <= 0 || !slices.Contains(peers, r.Rival) {
			continue
		}
		i := slices.IndexFunc(jobs, func(j job) bool { return j.label == r.Label })
		if i < 0 {
			i, jobs = len(jobs), append(jobs, job{label: r.Label})
		}
		jobs[i].bars = append(jobs[i].bars, r)
		slices.SortStableFunc(jobs[i].bars, func(a, b row) int { return slices.Index(peers, a.Rival) - slices.Index(peers, b.Rival) })
	}
	return jobs
}

// The chart has a background of its own, so it can be read on a page whose theme is not the system's.
const chartStyle = `<style>
text { font: 13px system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; fill: #1f2328 }
.title { font-size: 16px; font-weight: 600 }
.note { font-size: 12px; fill: #59636e }
.ratio { font-weight: 600 }
.card { fill: #ffffff; stroke: #d1d9e0 }
.grid { stroke: #e6eaee }
.even { stroke: #59636e }
.peer0 { fill: #0072b2 } .peer1 { fill: #e69f00 } .peer2 { fill: #009e73 }
@media (prefers-color-scheme: dark) {
text { fill: #e6edf3 }
.note { fill: #9198a1 }
.card { fill: #0d1117; stroke: #3d444d }
.grid { stroke: #262c36 }
.even { stroke: #9198a1 }
.peer0 { fill: #4aa3df }
}
</style>`

// The chart's measures, in pixels.
const (
	chartWidth = 820
	margin     = 20
	plotLeft   = 270 // the labels end before it
	plotRight  = 650 // the longest bar's text follows it
	plotTop    = 68
	barPitch   = 17
	jobGap     = 9
)

// chart draws how many times as fast cl is as each peer. The scale is logarithmic, so
// a loss goes as far to the left of 1× as a gain of the same size goes to the right.
func chart(r *results, rows []row) (string, error) {
	jobs := chartJobs(rows)
	if len(jobs) == 0 {
		return "", errors.New("none of these groups has a row for the chart")
	}
	low, high, plotBottom := -1.0, 1.0, plotTop // powers of 2
	for _, j := range jobs {
		for _, bar := range j.bars {
			low, high = min(low, math.Floor(math.Log2(bar.Speed))), max(high, math.Log2(bar.Speed))
		}
		plotBottom += len(j.bars)*barPitch + jobGap
	}
	x := func(power float64) float64 { return plotLeft + (power-low)/(high-low)*(plotRight-plotLeft) }

	var svg strings.Builder
	put := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	const title = "How many times as fast as C, Boost.Compute and PyOpenCL"
	height := plotBottom + 34
	put(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">`, chartWidth, height)
	put("<title>%s</title>\n%s", title, chartStyle)
	put(`<rect class="card" x="0.5" y="0.5" width="%d" height="%d" rx="6"/>`, chartWidth-1, height-1)
	put(`<text class="title" x="%d" y="30">%s</text>`, margin, title)
	put(`<text class="note" x="%d" y="50">%s, default settings. Right of 1×, this library is faster.</text>`, margin, html.EscapeString(r.Device))
	for power := low; power <= high; power++ {
		class := "grid"
		if power == 0 {
			class = "even"
		}
		put(`<path class="%s" d="M%.1f %dV%d"/>`, class, x(power), plotTop-4, plotBottom)
		put(`<text class="note" x="%.1f" y="%d" text-anchor="middle">%.4g×</text>`, x(power), plotBottom+16, math.Exp2(power))
	}
	y := plotTop
	for _, j := range jobs {
		put(`<text x="%d" y="%d" text-anchor="end">%s</text>`, plotLeft-10, y+len(j.bars)*barPitch/2+3, html.EscapeString(j.label))
		for _, bar := range j.bars {
			power := math.Log2(bar.Speed)
			left, right := x(min(power, 0)), x(max(power, 0))
			put(`<rect class="peer%d" x="%.1f" y="%d" width="%.1f" height="%d"/>`, slices.Index(peers, bar.Rival), left, y, max(right-left, 1), barPitch-3)
			put(`<text x="%.1f" y="%d"><tspan class="ratio">%s×</tspan> %s</text>`, right+6, y+barPitch-5, twoDigits(bar.Speed), bar.Rival)
			y += barPitch
		}
		y += jobGap
	}
	put("</svg>")
	return svg.String(), nil
}

// twoDigits writes a ratio about as exactly as it can be measured.
func twoDigits(v float64) string {
	return strconv.FormatFloat(v, 'f', max(1-int(math.Floor(math.Log10(v*1.005))), 0), 64)
}
