//go:build !(!noopencl && linux && !android && (386 || amd64 || arm || arm64 || loong64 || ppc64le || riscv64))

package loader

// Only the ELF libraries of Linux are disarmed, and only its threads get larger
// stacks. Elsewhere Guard does it all.

func disarm(string) {}

func (library) file() string { return "" }

func withLargeStack(run func(func()), f func()) { run(f) }

func disarmDriversOf(library) {}
