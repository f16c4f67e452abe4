package cltest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// The limits keep the fake's own memory flat through a long test.
const (
	maxCalls   = 10_000
	maxMisuses = 100
)

type history struct {
	counts map[string]int
	recent []string
}

func (h *history) add(call string) {
	if h.counts == nil {
		h.counts = map[string]int{}
	}
	h.counts[call]++
	h.counts[""]++
	if len(h.recent) == 2*maxCalls {
		h.recent = slices.Delete(h.recent, 0, maxCalls)
	}
	h.recent = append(h.recent, call)
}

// Count returns how often the call of that C name has been made, failures
// included. The empty name stands for all calls.
func (d *Driver) Count(call string) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.history.counts[call]
}

// Calls returns the C names of the last 10,000 calls, oldest first.
func (d *Driver) Calls() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.history.recent[max(0, len(d.history.recent)-maxCalls):])
}

// Handles describes each object that has been created and not yet released,
// as in "memory object 0x1040 from clCreateBuffer".
func (d *Driver) Handles() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	var held []string
	for _, handle := range slices.Sorted(maps.Keys(d.handles.live)) {
		if o := d.handles.live[handle]; o.refs > 0 && !o.permanent {
			held = append(held, fmt.Sprintf("%v from %s", o, o.origin))
		}
	}
	return held
}

// Check reports each handle that is still held, and the first 100 mistakes
// that a real driver may answer with a crash or a hang: a handle or a kernel's
// argument used after its release, a kernel that panics or gets a mapped
// buffer, a wait for a queue that nobody flushes. Call it at the end of a test.
func (d *Driver) Check() error {
	d.mu.Lock()
	errs := slices.Clone(d.misuses)
	d.mu.Unlock()
	for _, h := range d.Handles() {
		errs = append(errs, errors.New("cltest: leaked "+h))
	}
	return errors.Join(errs...)
}

func (d *Driver) misuse(format string, args ...any) {
	if len(d.misuses) < maxMisuses {
		d.misuses = append(d.misuses, fmt.Errorf("cltest: "+format, args...))
	}
}
