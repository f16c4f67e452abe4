//go:build !(!noopencl && ((linux && !android && (amd64 || arm64)) || (windows && amd64)))

package loader

func callList(steps []Step) int { return callEach(steps) }
