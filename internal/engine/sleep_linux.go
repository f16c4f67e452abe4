package engine

import (
	"syscall"
	"time"
)

// sleep is time.Sleep without its rounding up to a millisecond on Linux.
func sleep(d time.Duration) {
	t := syscall.NsecToTimespec(int64(d))
	_ = syscall.Nanosleep(&t, nil) // waking early costs one more poll
}
