// Package unportable compiles only on 64-bit Unix.
package unportable

import "syscall"

func _() int {
	_ = syscall.SIGUSR1
	return 1 << 40
}
