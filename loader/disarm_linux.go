//go:build !noopencl && linux && !android && (386 || amd64 || arm || arm64 || loong64 || ppc64le || riscv64)

package loader

import (
	"errors"
	"slices"
	"sync"
	"syscall"

	"github.com/ebitengine/purego"
)

// Drivers assume things of their process that a Go program does not give them.
// So a few of their imports from the C library are pointed at replacements:
//
//   - sigaction, because putting Go's handlers back after a call is too late
//     for a goroutine that faults during it;
//   - waitpid and wait4, which fail in a program that ignores SIGCHLD;
//   - an ICD loader's dlsym, to do the same to each driver before it starts;
//   - PoCL-Remote's reads and writes, as remote_linux.go explains.

// disarmed holds the files that were looked at.
var disarmed = struct {
	sync.Mutex
	drivers, dependencies map[string]bool
	loaders               map[library]bool
}{drivers: map[string]bool{}, dependencies: map[string]bool{}, loaders: map[library]bool{}}

var replacements = sync.OnceValue(func() (r struct{ driverSigaction, compilerSigaction, waitpid, wait4 uintptr }) {
	r.driverSigaction, r.compilerSigaction = NewCallback(driverSigaction), NewCallback(compilerSigaction)
	r.wait4 = NewCallback(driverWait)
	r.waitpid = NewCallback(func(pid int32, status *syscall.WaitStatus, options int32) uintptr {
		return driverWait(pid, status, options, nil)
	})
	return r
})

// disarm redirects the imports of a loaded OpenCL library or driver, and of
// those of its dependencies that bring a crash handler: in practice, LLVM.
// Guard repairs what it cannot reach: constructors, and libraries that a
// driver loads later.
func disarm(file string) {
	disarmed.Lock()
	defer disarmed.Unlock()
	disarmTreeLocked(file, true)
}

func disarmTreeLocked(file string, driver bool) {
	seen := disarmed.dependencies
	if driver {
		seen = disarmed.drivers
	}
	if seen[file] {
		return
	}
	seen[file] = true
	m := loadedImage(file)
	if m == nil {
		return
	}
	r := replacements()
	compiler := m.imported("sigaltstack") != 0 // the mark of a crash handler
	if compiler {
		m.redirect("sigaction", r.compilerSigaction)
	} else if driver {
		m.redirect("sigaction", r.driverSigaction)
	}
	if compiler || driver {
		m.redirect("waitpid", r.waitpid)
		m.redirect("wait4", r.wait4)
	}
	if driver {
		awaitRemote(file, m)
	}
	for _, need := range m.needs {
		disarmTreeLocked(need, false)
	}
}

// disarmDriversOf covers the drivers of an ICD loader, which loads and starts
// them all within one call. It must look into each with dlsym before it can
// start it. Redirecting dlopen would not do: that searches the caller's own paths.
func disarmDriversOf(lib library) {
	disarmed.Lock()
	defer disarmed.Unlock()
	// An ICD loader reads the vendors folder. A tracer does not.
	if m := loadedImage(lib.file()); m != nil && !disarmed.loaders[lib] && m.imported("opendir") != 0 {
		disarmed.loaders[lib] = true
		m.redirect("dlsym", NewCallback(m.dlsym))
	}
}

const rtldNext = ^uintptr(0) // RTLD_NEXT

// dlsym is the dlsym of the library m. The real one answers RTLD_DEFAULT and
// RTLD_NEXT by who calls it, which is no longer m, so this spells out m's search.
func (m *image) dlsym(handle, name uintptr) uintptr {
	scope := []library{library(handle)}
	switch handle {
	case purego.RTLD_DEFAULT:
		scope = append(scope, m.handle)
	case rtldNext:
		scope = nil
		for _, need := range m.needs {
			if dependency := loadedImage(need); dependency != nil {
				scope = append(scope, dependency.handle)
			}
		}
	default:
		disarm(library(handle).file())
	}
	for _, lib := range scope {
		if address := Call(libc().dlsym, uintptr(lib), name); address != 0 {
			return address
		}
	}
	return 0
}

// libcAction is the C library's struct sigaction.
type libcAction struct {
	handler uintptr
	_       [128]byte // the mask
	flags   uint32
}

// compilerSigaction reports success and the old action, but installs no crash
// handler over Go's.
func compilerSigaction(number int32, act, old uintptr) uintptr {
	sig := syscall.Signal(number)
	if sig != syscall.SIGFPE && !installsPageFaultHandler(sig, act) && slices.Contains(watched[:], sig) {
		act = 0
	}
	return driverSigaction(number, act, old)
}

// driverSigaction makes the handlers that drivers need safe for Go.
func driverSigaction(number int32, act, old uintptr) uintptr {
	sig := syscall.Signal(number)
	switch {
	case sig == syscall.SIGFPE && act != 0:
		before := currentAction(sig)
		defer func() { setAction(sig, divisionAction(before, currentAction(sig))) }()
	case installsPageFaultHandler(sig, act):
		defer chainHandler(sig, at[libcAction](act).handler)
		act = 0
	}
	return Call(libc().sigaction, uintptr(sig), act, old)
}

func installsPageFaultHandler(sig syscall.Signal, act uintptr) bool {
	return sig == syscall.SIGSEGV && act != 0 && handlesPageFaults(uintptr(at[libcAction](act).flags))
}

// chainHandler installs a handler that calls Go's, with Go's flags and mask.
// Guards that are running leave it in place.
func chainHandler(sig syscall.Signal, handler uintptr) {
	handlers.Lock()
	defer handlers.Unlock()
	if handlers.guards == 0 {
		handlers.wanted[sig] = currentAction(sig)
	}
	handlers.wanted[sig].handler = handler
	setAction(sig, handlers.wanted[sig])
}

// driverWait is wait4. When SIGCHLD is ignored the kernel discards a child's
// status, and a wait for it ends with ECHILD. PoCL runs a linker at a kernel's
// first launch, and aborts on that error. So it is told that the child
// succeeded; if it did not, PoCL finds no output.
func driverWait(pid int32, status *syscall.WaitStatus, options int32, usage *syscall.Rusage) uintptr {
	child, err := syscall.Wait4(int(pid), status, int(options), usage)
	var errno syscall.Errno
	switch {
	case !errors.As(err, &errno):
		return uintptr(child)
	case errno == syscall.ECHILD && pid > 0 && currentAction(syscall.SIGCHLD).handler == ignoreHandler:
		if status != nil {
			*status = 0
		}
		return uintptr(pid)
	}
	return cResult(0, errno)
}

// cResult returns a system call's outcome as the C library would: the value, or -1 with errno set.
func cResult(value uintptr, errno syscall.Errno) uintptr {
	if errno == 0 {
		return value
	}
	*at[int32](Call(libc().errno)) = int32(errno)
	return ^uintptr(0)
}
