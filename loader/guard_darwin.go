//go:build !noopencl && !ios

package loader

import (
	"sync"
	"syscall"
	"unsafe"
)

// action is libSystem's struct sigaction. The system call takes another
// struct, with a trampoline that only libSystem can supply.
type action struct {
	handler uintptr
	mask    uint32
	flags   int32
}

// stack is stack_t.
type stack struct {
	base, size uintptr
	flags      int32
}

const (
	onStack  = 0x1  // SA_ONSTACK
	oneShot  = 0x4  // SA_RESETHAND
	withInfo = 0x40 // SA_SIGINFO
)

var libSystem = sync.OnceValues(func() (sigaction, sigaltstack uintptr) {
	return processSymbol("sigaction"), processSymbol("sigaltstack")
})

func currentAction(sig syscall.Signal) (a action) {
	sigaction, _ := libSystem()
	callWithPointers(sigaction, uintptr(sig), 0, uintptr(unsafe.Pointer(&a)))
	return a
}

func setAction(sig syscall.Signal, a action) {
	sigaction, _ := libSystem()
	callWithPointers(sigaction, uintptr(sig), uintptr(unsafe.Pointer(&a)), 0)
}

func currentStack() (s stack) {
	_, sigaltstack := libSystem()
	callWithPointers(sigaltstack, 0, uintptr(unsafe.Pointer(&s)))
	return s
}

func setStack(s stack) {
	_, sigaltstack := libSystem()
	callWithPointers(sigaltstack, uintptr(unsafe.Pointer(&s)), 0)
}
