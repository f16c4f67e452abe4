//go:build !((!noopencl && linux && !(mips || mipsle || mips64 || mips64le)) || (!noopencl && darwin && !ios))

package loader

func guard(f func()) { f() }
