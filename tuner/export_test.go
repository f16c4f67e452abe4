package tuner

import (
	"testing"
	"time"
)

// FakeClock makes runs take as long as the returned function is told.
func FakeClock(t *testing.T) (pass func(time.Duration)) {
	var clock time.Time
	now = func() time.Time { return clock }
	t.Cleanup(func() { now = time.Now })
	return func(d time.Duration) { clock = clock.Add(d) }
}
