//go:build !(!noopencl && linux && !android && (386 || amd64 || arm || arm64 || loong64 || ppc64le || riscv64))

package loader

// Only the ELF libraries of Linux are disarmed. Elsewhere Guard does it all.

func disarm(library) {}

func disarmDriversOf(library) {}
