//go:build unix

package progcache

import (
	"io/fs"
	"os"
	"syscall"
)

// O_NONBLOCK changes nothing for a file, but spares package os the four system
// calls with which it would set and clear it.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK

// private reports whether only this user, or root, can have written a file.
func private(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && (stat.Uid == 0 || int(stat.Uid) == user) && info.Mode()&0o022 == 0
}

var user = os.Geteuid()
