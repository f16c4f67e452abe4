package main

import (
	"bytes"
	"flag"
	"fmt"
	"slices"
	"text/tabwriter"

	"github.com/opencl/opencl/cl"
)

// An inventory is every platform and device, with what the flags make of each.
type inventory struct {
	Platforms []listedPlatform `json:"platforms"`

	chosen []*cl.Device // those that the flags accept, best first
	err    error        // why there are none
}

type listedPlatform struct {
	cl.PlatformInfo
	Error   string         `json:"error,omitzero"`
	Devices []listedDevice `json:"devices"`
}

type listedDevice struct {
	Index        *int          `json:"index,omitzero"` // the k of "#k"
	Default      bool          `json:"default"`
	Name         string        `json:"name"`
	Type         cl.DeviceType `json:"type"`
	Version      cl.Version    `json:"version,omitzero"`
	ComputeUnits int           `json:"compute_units,omitzero"`
	GlobalMemory int64         `json:"global_memory,omitzero"`
	Blacklisted  string        `json:"blacklisted,omitzero"`

	device *cl.Device
}

func (a *app) inventory() (*inventory, error) {
	platforms, err := cl.Platforms(a.options()...)
	if err != nil {
		return nil, err
	}
	inv := new(inventory)
	inv.chosen, inv.err = cl.Devices(a.options()...)
	numbered := a.numbered()
	for _, p := range platforms {
		listed := listedPlatform{PlatformInfo: p.Info(), Devices: []listedDevice{}}
		devices, err := p.Devices()
		if err != nil {
			listed.Error = err.Error()
		}
		for _, d := range devices {
			info := d.Info()
			entry := listedDevice{
				Default: position(inv.chosen, d) == 0, Name: info.Name, Type: info.Type, Version: info.Version,
				ComputeUnits: info.ComputeUnits, GlobalMemory: info.GlobalMemory, Blacklisted: d.Blacklisted(), device: d,
			}
			if k := position(numbered, d); k >= 0 {
				entry.Index = &k
			}
			listed.Devices = append(listed.Devices, entry)
		}
		inv.Platforms = append(inv.Platforms, listed)
	}
	return inv, nil
}

// numbered returns the devices that "#0", "#1" and so on pick. It asks the
// library, so that the numbers shown cannot drift from the ones that it takes.
func (a *app) numbered() []*cl.Device {
	var devices []*cl.Device
	for {
		next, err := cl.Devices(a.options(cl.Prefer(fmt.Sprint("#", len(devices))))...)
		if err != nil {
			return devices
		}
		devices = append(devices, next[0])
	}
}

func position(devices []*cl.Device, d *cl.Device) int {
	return slices.IndexFunc(devices, func(other *cl.Device) bool { return other.Handle() == d.Handle() })
}

// number returns "#k", or "-" for a device that no index picks.
func (d listedDevice) number() string {
	if d.Index == nil {
		return "-"
	}
	return fmt.Sprint("#", *d.Index)
}

func listCommand(*flag.FlagSet) action { return list }

func list(a *app, _ []string) error {
	inv, err := a.inventory()
	if err != nil {
		return err
	}
	if a.json {
		err = a.printJSON(inv)
	} else {
		_, err = a.stdout.Write(inv.text())
	}
	if err != nil {
		return err
	}
	return inv.err
}

func (inv *inventory) text() []byte {
	var text bytes.Buffer
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, p := range inv.Platforms {
		fmt.Fprintf(table, "Platform %d: %s (%s, OpenCL %v)\n", p.Index, p.Name, p.Vendor, p.Version)
		switch {
		case p.Error != "":
			fmt.Fprintf(table, "  %s\n", p.Error)
		case len(p.Devices) == 0:
			fmt.Fprintln(table, "  no devices")
		}
		for _, d := range p.Devices {
			fmt.Fprintf(table, "  %s\t%s\t%v, OpenCL %v, %d compute units, %s",
				d.number(), d.Name, d.Type, d.Version, d.ComputeUnits, byteSize(d.GlobalMemory))
			if d.Default {
				fmt.Fprint(table, "  (default)")
			}
			if d.Blacklisted != "" {
				fmt.Fprintf(table, "  (blacklisted: %s)", d.Blacklisted)
			}
			fmt.Fprintln(table)
		}
	}
	_ = table.Flush() // a bytes.Buffer cannot fail
	return text.Bytes()
}
