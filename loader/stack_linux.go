//go:build !noopencl && linux && !android && (386 || amd64 || arm || arm64 || loong64 || ppc64le || riscv64)

package loader

import (
	"runtime"
	"sync"
	"syscall"
	"unsafe"
)

// A driver runs on the stack of the thread that calls it, and its own threads
// get the C library's default. musl's is 128 KiB, which PoCL's compiler
// overflows on a chain of 60 "else if"s.
const (
	smallStack = 1 << 20 // anything less is replaced
	largeStack = 8 << 20 // glibc's usual size
)

// threadAttr has room for a pthread_attr_t. The calls on one fail only for a bad size.
type threadAttr [16]uint64

// takeStackSize returns the size that a holds, and destroys a.
func (a *threadAttr) takeStackSize() (size uintptr) {
	_ = status(processSymbol("pthread_attr_getstacksize"), uintptr(unsafe.Pointer(a)), uintptr(unsafe.Pointer(&size)))
	_ = status(processSymbol("pthread_attr_destroy"), uintptr(unsafe.Pointer(a)))
	return size
}

// enlargeStacks gives future threads a large stack if they would have got a
// small one, and reports whether it did.
var enlargeStacks = sync.OnceValue(func() bool {
	setDefault := processSymbol("pthread_setattr_default_np")
	if setDefault == 0 {
		return false
	}
	var attr threadAttr
	initialize := func() { _ = status(processSymbol("pthread_attr_init"), uintptr(unsafe.Pointer(&attr))) }
	if initialize(); attr.takeStackSize() >= smallStack {
		return false
	}
	initialize()
	defer attr.takeStackSize()
	_ = status(processSymbol("pthread_attr_setstacksize"), uintptr(unsafe.Pointer(&attr)), largeStack)
	return status(setDefault, uintptr(unsafe.Pointer(&attr))) == 0
})

// onSmallStack reports whether this thread has a small stack.
func onSmallStack() bool {
	if syscall.Gettid() == syscall.Getpid() { // the main thread's grows up to a limit
		var limit syscall.Rlimit
		return syscall.Getrlimit(syscall.RLIMIT_STACK, &limit) == nil && limit.Cur < smallStack
	}
	var attr threadAttr
	self := Call(processSymbol("pthread_self"))
	return status(processSymbol("pthread_getattr_np"), self, uintptr(unsafe.Pointer(&attr))) == 0 && attr.takeStackSize() < smallStack
}

// withLargeStack calls run(f) on a thread that has a large stack. Threads that Go
// started before enlargeStacks keep their small ones. Each of those that it
// meets stays locked while it tries the next, so in the end Go starts a new one.
func withLargeStack(run func(func()), f func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if !enlargeStacks() || !onSmallStack() {
		run(f)
		return
	}
	panicked := make(chan any)
	go func() {
		defer func() { panicked <- recover() }()
		withLargeStack(run, f)
	}()
	if value := <-panicked; value != nil {
		panic(value)
	}
}
