package quirk

import "strings"

// Remote reports that PoCL-Remote reaches the device over a network. That driver
// has so many faults that they have a package of their own: see package remote.
func (id Identity) Remote() bool { return strings.Contains(id.DeviceVersion, "pocl-remote") }
