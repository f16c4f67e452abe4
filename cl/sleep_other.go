//go:build !linux

package cl

import "time"

func sleep(d time.Duration) { time.Sleep(d) }
