package main

import (
	"encoding/xml"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestChartOfMergedRuns(t *testing.T) {
	against := func(name string, time float64) row {
		return compare("", took(100).charted("sort <keys>"), &contender{name: name, times: series{time}}, noTarget)
	}
	saved := func(device string, groups map[string][]row) string {
		path := filepath.Join(t.TempDir(), "run.json")
		check((&results{Device: device, Groups: groups}).save(path))
		return path
	}
	first := saved("R&D", map[string][]row{"a": {against("C", 900)}, "b": {against("Boost.Compute", 50), against("CUB", 70)}})
	second := saved("R&D", map[string][]row{"a": {against("PyOpenCL", 400), compare("", took(1), took(2), noTarget)}})
	if _, err := loadResults([]string{first, saved("other", map[string][]row{})}); err == nil {
		t.Error("figures from two devices were merged")
	}
	r := must(loadResults([]string{first, second}))

	var drawn struct {
		Rects []struct {
			X     float64 `xml:"x,attr"`
			Width float64 `xml:"width,attr"`
		} `xml:"rect"`
		Texts []struct {
			Ratio string `xml:"tspan"`
			Text  string `xml:",chardata"`
		} `xml:"text"`
	}
	check(xml.Unmarshal([]byte(must(chart(r, r.rows([]group{{name: "a"}, {name: "b"}})))), &drawn))
	var texts []string
	for _, text := range drawn.Texts[2:] {
		texts = append(texts, text.Ratio+text.Text)
	}
	if want := []string{"0.5×", "1×", "2×", "4×", "sort <keys>", "0.50× Boost.Compute", "4.0× PyOpenCL"}; !slices.Equal(texts, want) || !strings.HasPrefix(drawn.Texts[1].Text, "R&D") {
		t.Fatalf("the chart says %q, want %q", texts, want)
	}
	// The loss ends where the gain starts, and is half as long.
	loss, gain := drawn.Rects[1], drawn.Rects[2]
	if max(loss.X+loss.Width-gain.X, gain.X-loss.X-loss.Width, gain.Width-2*loss.Width, 2*loss.Width-gain.Width) > 0.3 {
		t.Errorf("the bars are %v and %v", loss, gain)
	}
	if _, err := chart(r, nil); err == nil {
		t.Error("an empty chart was drawn")
	}
}
