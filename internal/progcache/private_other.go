//go:build !unix

package progcache

import (
	"io/fs"
	"os"
)

const readFlags = os.O_RDONLY

// private trusts the folder's access list, which on Windows keeps others out of
// a user's cache folder.
func private(fs.FileInfo) bool { return true }
