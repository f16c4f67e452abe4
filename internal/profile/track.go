package profile

import (
	"sync"
	"time"
)

// A Track is one queue's line in a trace. It also puts the device's times on the host's clock.
type Track struct {
	number int64 // among its recorder's tracks, from 1
	device string

	mu      sync.Mutex    // guards the fields below
	offset  time.Duration // the host's clock less the device's
	aligned bool          // offset has been set
	last    Counters      // of the last command
}

// NewTrack returns a track for a queue of the named device.
func (r *Recorder) NewTrack(device string) *Track {
	return &Track{number: r.tracks.Add(1), device: device}
}

// Counters are the times of a command by the device's clock.
type Counters struct {
	Queued, Started, Ended time.Duration
	// SinceLast says that the command is a marker, which stands for all since the last one ended.
	SinceLast bool
}

// OnHost returns when a command ran, by [Now]. The driver took the command at some time
// from before to after, and c.Queued is that same moment by the device's clock.
//
// So each command bounds the offset between the clocks. The offset moves only as far as
// a bound forces it to, which follows a clock that drifts, and keeps the gaps between commands.
func (t *Track) OnHost(c Counters, before, after time.Duration) (start, end time.Duration) {
	least, most := before-c.Queued, after-c.Queued
	t.mu.Lock()
	defer t.mu.Unlock()
	offset := max(t.offset, least)
	if !t.aligned {
		offset = least
	} else if offset > most {
		offset = most
		if gap := c.Started - t.last.Ended; gap >= 0 {
			offset = max(most, t.offset-gap) // or it would start before the last one ended
		}
	}
	if c.SinceLast && t.aligned {
		c.Started = min(c.Started, t.last.Ended)
	}
	t.offset, t.aligned, t.last = offset, true, c
	return c.Started + offset, c.Ended + offset
}
