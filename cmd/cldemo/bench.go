package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/opencl/opencl/cl"
)

// A figure is one line of the benchmark's result.
type figure struct {
	Name    string  `json:"name"`
	Value   float64 `json:"value,omitzero"`
	Unit    string  `json:"unit"`
	Skipped string  `json:"skipped,omitzero"`
	Error   string  `json:"error,omitzero"`
}

func (f figure) String() string {
	switch {
	case f.Skipped != "":
		return fmt.Sprintf("%-20s skipped: %s", f.Name, f.Skipped)
	case f.Error != "":
		return fmt.Sprintf("%-20s failed: %s", f.Name, f.Error)
	}
	return fmt.Sprintf("%-20s %10.2f %s", f.Name, f.Value, f.Unit)
}

var gauges = []struct {
	name, unit string
	measure    func(*meter) (float64, error)
}{
	{"write, default", "GB/s", transferRate(defaultSlice, (*cl.Buffer[byte]).Write)},
	{"write, plain", "GB/s", transferRate(plainSlice, (*cl.Buffer[byte]).Write)},
	{"write, staged", "GB/s", transferRate(stagedSlice, (*cl.Buffer[byte]).Write)},
	{"write, pinned", "GB/s", transferRate(pinnedSlice, (*cl.Buffer[byte]).Write)},
	{"read, default", "GB/s", transferRate(defaultSlice, (*cl.Buffer[byte]).Read)},
	{"read, plain", "GB/s", transferRate(plainSlice, (*cl.Buffer[byte]).Read)},
	{"read, staged", "GB/s", transferRate(stagedSlice, (*cl.Buffer[byte]).Read)},
	{"read, pinned", "GB/s", transferRate(pinnedSlice, (*cl.Buffer[byte]).Read)},
	{"device memory", "GB/s", (*meter).memoryRate},
	{"odd length", "GB/s", (*meter).oddLengthRate},
	{"16 goroutines", "requests/s", (*meter).requestRate},
	{"launch to start", "µs", (*meter).launchLatency},
	{"launch and finish", "µs", (*meter).roundTrip},
	{"fp32", "GFLOP/s", (*meter).singleRate},
	{"fp64", "GFLOP/s", (*meter).doubleRate},
	{"sort", "million keys/s", (*meter).sortRate},
}

func benchCommand(flags *flag.FlagSet) action {
	each := flags.Duration("time", 400*time.Millisecond, "how long to measure each figure for")
	mebibytes := flags.Int("mib", 256, "the size of a transfer, in `MiB`; the device's memory is read in up to 8 times that")
	return func(a *app, _ []string) (err error) {
		if *each <= 0 || *mebibytes < 1 || *mebibytes > 1024 {
			return usagef("-time must be positive and -mib from 1 to 1024, but they are %v and %d", *each, *mebibytes)
		}
		m, err := newMeter(a.options(), *each, int64(*mebibytes)<<20)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(m.close(), err) }()
		return a.bench(m)
	}
}

func (a *app) bench(m *meter) error {
	device := m.plain.Device()
	if !a.json {
		fmt.Fprintf(a.stdout, "%s (%s), transfers of %s\n", device.Name(), device.Platform().Name(), byteSize(int64(len(m.host))))
	}
	var figures []figure
	var status error
	for i, g := range gauges {
		erase := showProgress(a.stderr, fmt.Sprintf("[%d/%d] %s...", i+1, len(gauges), g.name))
		value, err := g.measure(m)
		erase()

		f := figure{Name: g.name, Unit: g.unit}
		switch {
		case err == nil:
			f.Value = value
		case errors.As(err, new(skipped)):
			f.Skipped = err.Error()
		default:
			f.Error, status = err.Error(), exitError(exitFail)
		}
		figures = append(figures, f)
		if !a.json {
			fmt.Fprintln(a.stdout, f)
		}
	}
	if a.json {
		if err := a.printJSON(benchResult{device.Name(), device.Platform().Name(), len(m.host), figures}); err != nil {
			return err
		}
	}
	return status
}

type benchResult struct {
	Device       string   `json:"device"`
	Platform     string   `json:"platform"`
	TransferSize int      `json:"transfer_bytes"`
	Figures      []figure `json:"figures"`
}

// showProgress writes text, if w is a terminal, until erase is called. It uses no
// escape codes, which older Windows consoles would print.
func showProgress(w io.Writer, text string) (erase func()) {
	if f, ok := w.(interface{ Stat() (os.FileInfo, error) }); ok {
		if info, err := f.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
			fmt.Fprint(w, text)
			return func() { fmt.Fprintf(w, "\r%s\r", strings.Repeat(" ", len(text))) }
		}
	}
	return func() {}
}
