package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/opencl/opencl/cl"
)

// A probe is what came of loading one library and listing its devices.
type probe struct {
	Outcome   string           `json:"outcome"`
	Error     string           `json:"error,omitzero"`
	Platforms []probedPlatform `json:"platforms,omitzero"`
}

type probedPlatform struct {
	Name    string   `json:"name"`
	Devices []string `json:"devices,omitzero"`
	Error   string   `json:"error,omitzero"`
}

const (
	probeUnsupported = "unsupported" // by this build of the program
	probeNotLoaded   = "not loaded"
	probeDied        = "died"
	probeNoPlatform  = "no platform"
	probeListed      = "listed"
)

// probeMark sets a probe's line apart from whatever a driver prints.
const probeMark = "cldemo probe: "

// probe runs probeHere in a child process.
func (d doctor) probe(library string) probe {
	c, err := runChild(context.Background(), d.limit, "doctor", "-probe", "-library="+library)
	if errors.Is(err, errNoChild) { // as in a chroot without /proc
		return probeHere(library)
	}
	var p probe
	_, line, _ := bytes.Cut(c.stdout, []byte(probeMark))
	if json.NewDecoder(bytes.NewReader(line)).Decode(&p) == nil {
		return p
	}
	if err == nil {
		err = fmt.Errorf("ended the process with status %d", c.exitCode)
	}
	// A dying driver's last words come before the Go runtime's report.
	said := strings.TrimSpace(goCrash.Split(string(c.stderr), 2)[0])
	if said != "" {
		err = fmt.Errorf("%w (it said %.300q)", err, said[strings.LastIndexByte(said, '\n')+1:])
	}
	return probe{Outcome: probeDied, Error: err.Error()}
}

func probeHere(library string) probe {
	platforms, err := cl.Platforms(cl.WithLibrary(library))
	if err != nil {
		p := probe{Outcome: probeNoPlatform, Error: err.Error()}
		if errors.Is(err, cl.ErrNoLibrary) {
			p.Outcome = probeNotLoaded
		} else if errors.Is(err, cl.ErrUnavailable) && !errors.Is(err, cl.ErrNoDriver) {
			p.Outcome = probeUnsupported
		}
		if _, reason, ok := strings.Cut(p.Error, "\n"+library+": "); ok {
			p.Error = reason
		}
		return p
	}
	p := probe{Outcome: probeListed}
	for _, platform := range platforms {
		probed := probedPlatform{Name: platform.Info().Name}
		devices, err := platform.Devices()
		if err != nil {
			probed.Error = err.Error()
		}
		for _, device := range devices {
			probed.Devices = append(probed.Devices, device.Info().Name)
		}
		p.Platforms = append(p.Platforms, probed)
	}
	return p
}

func (p probe) write(w io.Writer) error {
	line, err := json.Marshal(p)
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", probeMark, line)
	}
	return err
}

func (p probe) deviceCount() (n int) {
	for _, platform := range p.Platforms {
		n += len(platform.Devices)
	}
	return n
}

// summary lists the platforms with their devices.
func (p probe) summary() string {
	var parts []string
	for _, platform := range p.Platforms {
		devices := strings.Join(platform.Devices, ", ")
		if devices == "" {
			devices = strings.TrimSuffix("no device: "+platform.Error, ": ")
		}
		parts = append(parts, fmt.Sprintf("%s [%s]", platform.Name, devices))
	}
	return strings.Join(parts, "; ")
}
