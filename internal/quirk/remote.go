package quirk

import "strings"

// Remote reports that PoCL-Remote reaches the device over a network. That driver
// has so many faults that they have a package of their own: see package remote.
func (id Identity) Remote() bool { return strings.Contains(id.DeviceVersion, "pocl-remote") }

// Remote is [Identity.Remote]. Pinned memory on this machine does such a device no good.
func (d Driver) Remote() bool { return d.remote }

// ReadersPassMoves reports that memory is moved to a device for the first command
// that reads it there, and that a reader on another queue does not wait for that
// move. Seen on PoCL-Remote 6. The code is shared by all PoCL devices that have
// memory of their own (pocl_create_migration_commands).
func (d Driver) ReadersPassMoves() bool {
	return d.remote || d.family == pocl && d.major <= 6 && !d.cpu
}
