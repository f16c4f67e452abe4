package quirk

// These are known from others' reports. Package cltest imitates each of them.

// FillNeedsEvent reports that clEnqueueFillBuffer leaves wrong data unless the
// call asks for an event, which may be released at once. GROMACS does so on
// macOS (its issue 4852), and see clEsperanto/CLIc#213.
func (d Driver) FillNeedsEvent() bool { return d.family == apple }

// Nanoseconds converts a counter from clGetEventProfilingInfo. On Apple silicon
// it counts Mach ticks of 125/3 ns (openmm/openmm#2489); on Intel Macs a tick is
// a nanosecond. The device's name tells them apart, since mach_timebase_info
// gives a program under Rosetta the ratio of an Intel Mac.
func (d Driver) Nanoseconds(counter uint64) uint64 {
	if d.appleSilicon {
		return counter/3*125 + counter%3*125/3
	}
	return counter
}

// BodySeesRange reports that what runs is not the kernel's source, but a Go function
// that is told the whole range and the group size. That is how package cltest works.
func (d Driver) BodySeesRange() bool { return d.fake }
