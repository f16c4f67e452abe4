// Package selectdev chooses among OpenCL devices: it parses a preference, ranks
// the devices that meet it, and explains why each of the others does not.
//
// It works on plain values and makes no driver calls. Nothing here is changed
// by being used, so all of it is safe for concurrent use. Package cl applies it
// to the machine's devices.
package selectdev

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/opencl/opencl/internal/quirk"
)

// A Device is what selection needs to know of a device.
type Device struct {
	Name, Vendor string
	Platform     Platform
	Type         Type
	Discrete     bool // a GPU with memory of its own
	FP64         bool
	Version      Version
	Extensions   []string
}

// A Platform is what selection needs to know of a device's platform.
type Platform struct {
	Index        int // from 0, in the drivers' order
	Name, Vendor string
}

// Blacklisted returns why d is not used unless asked for, or "" for most devices.
func (d Device) Blacklisted() string { return d.identity().Unreliable() }

func (d Device) identity() quirk.Identity {
	return quirk.Identity{Platform: tidy(d.Platform.Name), CPU: d.Type&CPU != 0}
}

// class orders devices by their likely speed, fastest first.
func (d Device) class() int {
	switch {
	case d.Type&CPU != 0: // first, because a simulator claims every type
		return 4
	case d.Type&GPU != 0 && d.identity().Translated():
		return 2
	case d.Type&GPU != 0 && d.Discrete:
		return 0
	case d.Type&GPU != 0:
		return 1
	case d.Type&Accelerator != 0:
		return 3
	}
	return 5
}

// A Type is a set of kinds of device, with the bits of cl_device_type.
type Type uint64

// The kinds of device.
const (
	CPU Type = 2 << iota
	GPU
	Accelerator
	Custom
)

var typeNames = [...]string{"CPU", "GPU", "accelerator", "custom"}

// String returns the kinds' names, such as "GPU" or "CPU|GPU". The empty set,
// which as a filter lets every device through, is "any".
func (t Type) String() string {
	var names []string
	for i, name := range typeNames {
		if t&(CPU<<i) != 0 {
			names = append(names, name)
		}
	}
	if names == nil {
		return "any"
	}
	return strings.Join(names, "|")
}

// MarshalText returns the text of String.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads the text of String, in either case.
func (t *Type) UnmarshalText(text []byte) error {
	var set Type
	for word := range strings.SplitSeq(string(text), "|") {
		word = fold(word)
		known := word == "any" || word == "all"
		for i, name := range typeNames {
			if word == fold(name) {
				set, known = set|CPU<<i, true
			}
		}
		if !known {
			return fmt.Errorf("unknown device type %q: use gpu, cpu, accelerator, custom or any", word)
		}
	}
	*t = set
	return nil
}

// A Version is a version of OpenCL or of OpenCL C.
type Version struct{ Major, Minor int }

// AtLeast reports whether v is major.minor or later.
func (v Version) AtLeast(major, minor int) bool {
	return v.Major > major || v.Major == major && v.Minor >= minor
}

// String returns a text such as "1.2".
func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// MarshalText returns the text of String.
func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads the text of String.
func (v *Version) UnmarshalText(text []byte) error {
	if _, err := fmt.Sscanf(string(text), "%d.%d", &v.Major, &v.Minor); err != nil {
		return fmt.Errorf("reading %q as a version such as 1.2: %w", text, err)
	}
	return nil
}

// tidy removes the padding that drivers leave around and inside names, and the
// byte-order mark of a preference that was read from a file.
func tidy(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool {
		return r == 0 || r == '\ufeff' || unicode.IsSpace(r)
	}), " ")
}

// fold gives the form in which names are compared.
func fold(s string) string { return strings.ToLower(tidy(s)) }
