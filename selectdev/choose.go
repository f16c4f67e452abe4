package selectdev

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	clerrors "github.com/opencl/opencl/errors"
)

// Criteria say which devices will do. The zero value accepts all that are not
// blacklisted.
type Criteria struct {
	Device Preference
	// Platform is a substring of the platform's name or vendor, or a pattern
	// for the whole of either in which "*" stands for any text.
	Platform      string
	PlatformIndex *int // nil accepts any
	Type          Type // 0 accepts any; asking for CPU lifts the blacklist
	FP64          bool
	Extensions    []string
	Version       Version // the oldest that will do
	// Vendor is matched like Platform, against the names and vendors of device
	// and platform. It moves devices to the front and rejects none.
	Vendor           string
	AllowBlacklisted bool
}

// Choose returns the indexes of the devices that meet c, best first: the
// preferred vendor's, then discrete GPUs, integrated GPUs, accelerators and
// CPUs, each in the order given. The GPUs of Windows' OpenCLOn12 layer follow
// the other GPUs. A preference with "#k" leaves only the k-th match in the order given.
//
// If no device is left, the error matches [clerrors.ErrNoDevice] and lists
// every device with the reason that it was passed over.
func (c Criteria) Choose(devices []Device) ([]int, error) {
	var chosen []int
	reasons := make([]string, len(devices))
	matched := 0
	for i, d := range devices {
		if reasons[i] = c.reject(d); reasons[i] != "" {
			continue
		}
		if c.Device.Indexed && c.Device.Index != matched {
			reasons[i] = fmt.Sprintf("it is match #%d, not #%d", matched, c.Device.Index)
		} else {
			chosen = append(chosen, i)
		}
		matched++
	}
	if chosen == nil {
		var list strings.Builder
		for i, d := range devices {
			fmt.Fprintf(&list, "\n\t%s (%v, %s): %s", tidy(d.Name), d.Type, tidy(d.Platform.Name), reasons[i])
		}
		if list.Len() == 0 {
			return nil, clerrors.ErrNoDevice
		}
		return nil, fmt.Errorf("%w; these were passed over:%s", clerrors.ErrNoDevice, &list)
	}
	slices.SortStableFunc(chosen, func(i, j int) int {
		a, b := devices[i], devices[j]
		return cmp.Or(c.vendorRank(a)-c.vendorRank(b), a.class()-b.class())
	})
	return chosen, nil
}

func (c Criteria) vendorRank(d Device) int {
	// AMD spells its vendor out in full, so the names count too.
	if c.Vendor == "" || matches(c.Vendor, d.Vendor, d.Name, d.Platform.Vendor, d.Platform.Name) {
		return 0
	}
	return 1
}

// RejectPlatform returns why c accepts no device of p, or "" if it may.
func (c Criteria) RejectPlatform(p Platform) string {
	switch {
	case c.PlatformIndex != nil && *c.PlatformIndex != p.Index:
		return fmt.Sprintf("the platform's index is %d, not %d", p.Index, *c.PlatformIndex)
	case !matches(c.Platform, p.Name, p.Vendor):
		return fmt.Sprintf("the platform does not match %q", c.Platform)
	}
	return ""
}

func (c Criteria) reject(d Device) string {
	if reason := c.RejectPlatform(d.Platform); reason != "" {
		return reason
	}
	switch {
	case c.Type != 0 && c.Type&d.Type == 0:
		return fmt.Sprintf("its type is not %v", c.Type)
	case !strings.Contains(fold(d.Name), fold(c.Device.Text)):
		return fmt.Sprintf("its name does not contain %q", c.Device.Text)
	case !c.AllowBlacklisted && c.Type&CPU == 0 && d.Blacklisted() != "":
		return "blacklisted: " + d.Blacklisted() + "; ask for type CPU to use it anyway"
	case !d.Version.AtLeast(c.Version.Major, c.Version.Minor):
		return fmt.Sprintf("it has OpenCL %v, and %v is required", d.Version, c.Version)
	case c.FP64 && !d.FP64:
		return "it lacks fp64"
	}
	for _, name := range c.Extensions {
		if !slices.Contains(d.Extensions, name) {
			return "it lacks " + name
		}
	}
	return ""
}
