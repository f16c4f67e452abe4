package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// printTables says what the rows were measured on, and prints them as Markdown.
func printTables(w io.Writer, r *results, rows []row, targets bool) {
	fmt.Fprintf(w, "Device: %s (%s). Host: %s. Command: `%s`.\n", r.Device, r.Driver, r.Host, strings.Join(r.Commands, "`, `"))
	var main, details []row
	verdicts := map[string]int{}
	for _, r := range rows {
		if r.Detail {
			details = append(details, r)
		} else {
			main = append(main, r)
			verdicts[r.Verdict]++
		}
	}
	printTable(w, "work", main, targets)
	if targets {
		fmt.Fprintf(w, "\nTargets: %d met, %d missed.\n", verdicts[met], verdicts[missed])
	}
	if len(details) > 0 {
		printTable(w, "transfer", details, targets)
	}
}

func printTable(w io.Writer, subject string, rows []row, targets bool) {
	line := func(cells ...string) {
		if !targets {
			cells = cells[:4]
		}
		for _, cell := range cells {
			fmt.Fprintf(w, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
		}
		fmt.Fprintln(w, "|")
	}
	fmt.Fprintln(w)
	line(subject, "this library", "baseline", "speed ratio", "target", "result")
	line(slices.Repeat([]string{"---"}, 6)...)
	for _, r := range rows {
		line(r.Work, r.Measured, r.Baseline, r.Ratio, r.Target, r.Verdict)
	}
}
