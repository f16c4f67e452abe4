//go:build (!noopencl && linux && !(mips || mipsle || mips64 || mips64le)) || (!noopencl && darwin && !ios)

package loader

import (
	"os/signal"
	"runtime"
	"sync"
	"syscall"
)

// watched lists the signals that LLVM takes over.
var watched = [...]syscall.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGILL, syscall.SIGTRAP, syscall.SIGABRT,
	syscall.SIGBUS, syscall.SIGFPE, syscall.SIGUSR1, syscall.SIGSEGV, syscall.SIGUSR2, syscall.SIGPIPE,
	syscall.SIGTERM, syscall.SIGXCPU, syscall.SIGXFSZ, syscall.SIGSYS,
}

const signalCount = 32 // real-time signals aside

const ignoreHandler = 1 // SIG_IGN

// handlers is what the running Guards have to preserve.
var handlers struct {
	sync.Mutex
	guards  int
	wanted  [signalCount]action
	ignored [signalCount]bool // by os/signal, when wanted was read
}

func guard(f func()) {
	runtime.LockOSThread() // the signal stack belongs to the thread
	defer runtime.UnlockOSThread()
	defer restoreStack(currentStack())
	enterGuard()
	defer leaveGuard()
	f()
}

// enterGuard reads the handlers, unless another Guard is running: its driver
// may have replaced them by now.
func enterGuard() {
	handlers.Lock()
	defer handlers.Unlock()
	if handlers.guards++; handlers.guards > 1 {
		return
	}
	for _, sig := range watched {
		handlers.wanted[sig], handlers.ignored[sig] = currentAction(sig), signal.Ignored(sig)
	}
}

func leaveGuard() {
	handlers.Lock()
	defer handlers.Unlock()
	handlers.guards--
	for _, sig := range watched {
		if now := currentAction(sig); now.handler != handlers.wanted[sig].handler {
			want := choose(sig, now)
			if want != now {
				setAction(sig, want)
			}
			handlers.wanted[sig], handlers.ignored[sig] = want, signal.Ignored(sig)
		}
	}
}

// choose decides what becomes of a signal whose handler changed under a Guard,
// be it by the driver or by the program's own use of os/signal.
func choose(sig syscall.Signal, now action) action {
	// Go has one handler for all signals, and drivers leave SIGURG alone.
	before, goAction := handlers.wanted[sig], currentAction(syscall.SIGURG)
	switch {
	case sig == syscall.SIGFPE && now.handler > ignoreHandler:
		return divisionAction(before, now)
	case sig == syscall.SIGSEGV && handlesPageFaults(uintptr(now.flags)):
		before.handler = now.handler // with Go's flags and mask
		return before
	case signal.Ignored(sig) && (now.handler == ignoreHandler || !handlers.ignored[sig]):
		return action{handler: ignoreHandler}
	case now.handler == goAction.handler, handlers.ignored[sig] && !signal.Ignored(sig):
		return goAction
	}
	return before
}

// handlesPageFaults tells from its flags that a driver's SIGSEGV handler is part
// of its normal work, and must stay. Intel's GPU driver moves shared memory to
// the host in one, and passes all other faults on to the handler before it. It
// omits SA_ONSTACK, without which Go ends the process at such a fault.
//
// A crash handler differs: it runs once, or on the signal stack, or without the
// fault's address.
func handlesPageFaults(flags uintptr) bool { return flags&(withInfo|oneShot|onStack) == withInfo }

// divisionAction settles SIGFPE after a driver has set it. PoCL's handler steps
// over a kernel's division by zero, so it stays; Go tests its divisors and needs
// no signal. LLVM's crash handler, which is good for one signal only, goes.
func divisionAction(before, now action) action {
	if now.flags&oneShot != 0 {
		return before
	}
	now.flags |= onStack // goroutines' stacks have no room for a handler
	return now
}

func restoreStack(before stack) {
	if currentStack() != before {
		setStack(before)
	}
}
