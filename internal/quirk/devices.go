package quirk

// UsesReleasedSubDevices reports that the driver's threads may read a sub-device
// after every queue and context on it is finished and released. PoCL 3.1 does
// not count a queue's reference, and crashes in its own clReleaseEvent.
func (d Driver) UsesReleasedSubDevices() bool { return d.family == pocl }
