package main

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// deviceAccess asks without opening the file, which could wake the GPU. The
// group is empty unless joining it would help.
func deviceAccess(path string) (group string, err error) {
	const groupReadWrite = 0o060
	var stat unix.Stat_t
	if unix.Stat(path, &stat) == nil && stat.Gid != 0 && stat.Mode&groupReadWrite == groupReadWrite {
		group = groupName(strconv.FormatUint(uint64(stat.Gid), 10))
	}
	return group, unix.Access(path, unix.R_OK|unix.W_OK)
}

// groupName avoids os/user, which would make a build with cgo on link to libc.
func groupName(id string) string {
	groups, _ := os.ReadFile("/etc/group") // the number serves as well
	for line := range strings.Lines(string(groups)) {
		if fields := strings.Split(line, ":"); len(fields) > 2 && fields[2] == id {
			return fields[0]
		}
	}
	return id
}
