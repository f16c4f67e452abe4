package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"runtime"
	"strings"

	"github.com/opencl/opencl/cl"
)

// Results are what one or more runs measured on one kind of device. -save and -load keep them as JSON.
type results struct {
	Device, Driver, Host string
	Commands             []string
	Groups               map[string][]row
}

// newResults says what a run is about to be measured on.
func newResults(d *cl.Device) *results {
	processor := runtime.GOARCH
	cpuinfo, _ := os.ReadFile("/proc/cpuinfo")
	if m := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(cpuinfo); m != nil {
		processor = string(m[1])
	}
	return &results{
		Device: d.Name(), Driver: fmt.Sprintf("%s, driver %s", d.Platform().Name(), d.Info().DriverVersion),
		Host:     fmt.Sprintf("%s, %d cores, %s", processor, runtime.NumCPU(), runtime.Version()),
		Commands: []string{strings.Join(append([]string{"bench"}, os.Args[1:]...), " ")},
		Groups:   map[string][]row{},
	}
}

func (r *results) save(path string) error {
	text, err := json.MarshalIndent(r, "", "\t")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o666)
}

// loadResults merges saved runs. Where several have a group, the last one counts.
func loadResults(paths []string) (*results, error) {
	var merged *results
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var r results
		if err := json.Unmarshal(text, &r); err != nil || r.Groups == nil {
			return nil, fmt.Errorf("%s is not a file from -save: %w", path, cmp.Or(err, errNoGroups))
		}
		if merged == nil {
			merged = &r
			continue
		}
		if r.Device != merged.Device {
			return nil, fmt.Errorf("%s was measured on %s, and %s on %s; figures from different devices are not merged", paths[0], merged.Device, path, r.Device)
		}
		merged.Commands = append(merged.Commands, r.Commands...)
		maps.Copy(merged.Groups, r.Groups)
	}
	return merged, nil
}

var errNoGroups = errors.New("it has no groups")

// rows returns those of the given groups, in that order.
func (r *results) rows(groups []group) (rows []row) {
	for _, g := range groups {
		rows = append(rows, r.Groups[g.name]...)
	}
	return rows
}
