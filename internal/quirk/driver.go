// Package quirk knows what each driver gets wrong.
//
// It is the only place above package api that recognises a vendor. Each method
// of [Driver] is named for a behaviour, and its comment gives the evidence, so
// that callers say what they work around and not for whom.
package quirk

import (
	"regexp"
	"strconv"
	"strings"
)

// An Identity is what a platform and one of its devices say about themselves.
type Identity struct {
	Platform        string // CL_PLATFORM_NAME
	PlatformVersion string // CL_PLATFORM_VERSION
	Device          string // CL_DEVICE_NAME
	DeviceVersion   string // CL_DEVICE_VERSION
	CPU             bool
}

// A Driver is the driver of one device. The zero Driver has no quirks. Its
// methods cost a comparison, so a hot path may call them.
type Driver struct {
	family family
	major  int // of the version of PoCL, or of CUDA
	cpu    bool
	remote bool
	fake   bool // package cltest, whichever driver it imitates

	appleSilicon bool // and not an Intel Mac
}

type family uint8

const (
	other family = iota
	apple
	intelCPU
	nvidia
	oclgrind
	pocl
	rusticl
)

var ownVersion = regexp.MustCompile(`(?i)\b(?:pocl|cuda) (\d+)\.`)

// Of recognises a device's driver.
func Of(id Identity) Driver {
	d := Driver{cpu: id.CPU, remote: id.Remote(), fake: strings.HasSuffix(id.PlatformVersion, " cltest")}
	switch {
	case strings.Contains(id.Platform, "NVIDIA"):
		d.family = nvidia
	case id.Platform == "Apple":
		d.family, d.appleSilicon = apple, strings.HasPrefix(id.Device, "Apple ")
	case id.Platform == "Intel(R) OpenCL":
		d.family = intelCPU
	case id.Platform == "Oclgrind":
		d.family = oclgrind
	case id.Platform == "rusticl":
		d.family = rusticl
	case id.Platform == "Portable Computing Language":
		d.family = pocl
	}
	if m := ownVersion.FindStringSubmatch(id.PlatformVersion); m != nil {
		d.major, _ = strconv.Atoi(m[1])
	}
	return d
}
