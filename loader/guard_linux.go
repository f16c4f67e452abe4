//go:build !noopencl && !(mips || mipsle || mips64 || mips64le)

package loader

import (
	"syscall"
	"unsafe"
)

// action is the kernel's struct sigaction. Some architectures have a restorer
// before the mask, and neither is looked at.
type action struct {
	handler, flags uintptr
	rest           [3]uintptr
}

// stack is stack_t.
type stack struct {
	base  uintptr
	flags int32
	size  uintptr
}

const (
	onStack  = 0x08000000 // SA_ONSTACK
	oneShot  = 0x80000000 // SA_RESETHAND
	withInfo = 0x4        // SA_SIGINFO
	maskSize = 8
)

// These calls fail only for a bad address or signal number.

func currentAction(sig syscall.Signal) (a action) {
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(sig), 0, uintptr(unsafe.Pointer(&a)), maskSize, 0, 0)
	return a
}

func setAction(sig syscall.Signal, a action) {
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(&a)), 0, maskSize, 0, 0)
}

func currentStack() (s stack) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_SIGALTSTACK, 0, uintptr(unsafe.Pointer(&s)), 0)
	return s
}

func setStack(s stack) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_SIGALTSTACK, uintptr(unsafe.Pointer(&s)), 0, 0)
}
