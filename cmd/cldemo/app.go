package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strconv"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/selectdev"
)

// An app is one run of the program: its streams and the flags that every
// command takes.
type app struct {
	stdout, stderr io.Writer
	base           []cl.Option // a command's own options, and how tests inject a driver

	device, platform string
	library          string
	deviceType       cl.DeviceType
	json, verbose    bool
}

func (a *app) commonFlags(flags *flag.FlagSet) {
	flags.Func("device", "use the device that matches `\"[#k] [text]\"` (default $OPENCL_DEVICE, or the best)", func(s string) error {
		a.device = s
		_, err := selectdev.Parse(s)
		return err
	})
	flags.StringVar(&a.platform, "platform", a.platform, "keep to platforms whose name or vendor matches `text`; * is a wildcard (default $OPENCL_PLATFORM)")
	flags.TextVar(&a.deviceType, "type", a.deviceType, "keep to devices of this `type`: gpu, cpu or accelerator")
	flags.StringVar(&a.library, "library", a.library, "load the OpenCL library or driver at `path` and no other (default $OPENCL_LIBRARY)")
	flags.BoolVar(&a.json, "json", a.json, "print the result as JSON")
	flags.BoolVar(&a.verbose, "v", a.verbose, "log what the library does to standard error")
}

// options returns what the common flags ask of the library, followed by more.
func (a *app) options(more ...cl.Option) []cl.Option {
	flags := []cl.Option{
		cl.Prefer(a.device), cl.PreferPlatform(a.platform), cl.OfType(a.deviceType),
		cl.WithLibrary(a.library), cl.WithLogger(a.logger()),
	}
	return slices.Concat(a.base, flags, more)
}

// args returns the flags that make a child choose devices and log as a does.
func (a *app) args() []string {
	return []string{
		"-device", a.device, "-platform", a.platform, "-type", a.deviceType.String(),
		"-library", a.library, "-v=" + strconv.FormatBool(a.verbose),
	}
}

// logger writes warnings to standard error, and with -v everything.
func (a *app) logger() *slog.Logger {
	level := slog.LevelWarn
	if a.verbose {
		level = slog.LevelDebug
	}
	return slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: level}))
}

// printJSON writes v as the command's result.
func (a *app) printJSON(v any) error {
	out := json.NewEncoder(a.stdout)
	out.SetEscapeHTML(false)
	out.SetIndent("", "  ")
	return out.Encode(v)
}

// notef writes one note to standard error.
func (a *app) notef(format string, args ...any) {
	fmt.Fprintf(a.stderr, "cldemo: %s\n", fmt.Sprintf(format, args...))
}

// byteSize writes n in the largest binary unit that it fills, as in "1.5 GiB".
func byteSize(n int64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	size := float64(n)
	for size >= 1024 {
		size, units = size/1024, units[1:]
	}
	return strconv.FormatFloat(size, 'g', 4, 64) + " " + units[0]
}
