//go:build !noopencl && linux && !android && (386 || amd64 || arm || arm64 || loong64 || ppc64le || riscv64)

package loader

import (
	"slices"
	"sync"
	"syscall"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// Putting Go's handlers back after a call is too late for a goroutine that
// faults during it. So the libraries that bring a crash handler, in practice
// those with LLVM inside, get a sigaction that does not install it.

// disarmed holds the names of the libraries that were looked at.
var disarmed struct {
	sync.Mutex
	names            map[string]bool
	sigaction, dlsym uintptr // the replacements
}

// disarm keeps a library, its dependencies and the drivers that it goes on to
// load from replacing Go's signal handlers. Guard repairs what it cannot reach:
// constructors, and libraries that a driver loads later.
func disarm(lib library) {
	link := lib.linkMap()
	if link == nil {
		return
	}
	disarmed.Lock()
	defer disarmed.Unlock()
	if disarmed.names == nil {
		disarmed.names = map[string]bool{"": true} // the program itself
		disarmed.sigaction, disarmed.dlsym = NewCallback(driverSigaction), NewCallback(loaderDlsym)
	}
	disarmTree(unix.BytePtrToString(link.name))
}

func disarmTree(name string) {
	if disarmed.names[name] {
		return
	}
	disarmed.names[name] = true
	m := loadedImage(name)
	if m == nil {
		return
	}
	if m.imported("sigaltstack") != 0 { // the mark of a crash handler
		m.redirect("sigaction", disarmed.sigaction)
	}
	for _, need := range m.needs {
		disarmTree(need)
	}
}

// disarmDriversOf covers the drivers of an ICD loader, which loads and starts
// them all within one call. It must look into each with dlsym before it can
// start it, and dlsym, unlike dlopen, does not search by who calls it.
//
// It must follow disarm(lib).
func disarmDriversOf(lib library) {
	link := lib.linkMap()
	if link == nil {
		return
	}
	// An ICD loader reads the vendors folder. A tracer does not, and may rely on RTLD_NEXT.
	if m := loadedImage(unix.BytePtrToString(link.name)); m != nil && m.imported("opendir") != 0 {
		m.redirect("dlsym", disarmed.dlsym)
	}
}

func loaderDlsym(handle, name uintptr) uintptr {
	const next = ^uintptr(0) // RTLD_NEXT
	if handle != purego.RTLD_DEFAULT && handle != next {
		disarm(library(handle))
	}
	return Call(libc().dlsym, handle, name)
}

// driverSigaction reports success and the old action, but installs nothing over
// Go's handlers, except for the one that PoCL needs.
func driverSigaction(number int32, act, old uintptr) uintptr {
	sig := syscall.Signal(number)
	switch {
	case sig == syscall.SIGFPE:
		before := currentAction(sig)
		defer func() { setAction(sig, divisionAction(before, currentAction(sig))) }()
	case slices.Contains(watched[:], sig):
		act = 0
	}
	return Call(libc().sigaction, uintptr(sig), act, old)
}
