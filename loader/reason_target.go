//go:build !noopencl && !(windows || (darwin && !ios) || (netbsd && (amd64 || arm64)) || (linux && !android && (386 || amd64 || arm || arm64 || loong64 || ppc64le || riscv64)) || (cgo && (android || ios || (freebsd && (amd64 || arm64)) || (linux && s390x))))

package loader

import "runtime"

const noLibraries = "a Go program for " + runtime.GOOS + "/" + runtime.GOARCH +
	" cannot load native libraries (on Android, FreeBSD, iOS and linux/s390x, build with CGO_ENABLED=1)"
