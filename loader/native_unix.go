//go:build !windows && !noopencl && (windows || (darwin && !ios) || (netbsd && (amd64 || arm64)) || (linux && !android && (386 || amd64 || arm || arm64 || loong64 || ppc64le || riscv64)) || (cgo && (android || ios || (freebsd && (amd64 || arm64)) || (linux && s390x))))

package loader

import (
	"cmp"
	"runtime"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// openLibrary loads a library. The functions of a global one join those of the
// process, as if the program had been linked against it.
func openLibrary(name string, global bool) (library, error) {
	scope := purego.RTLD_LOCAL
	if global {
		scope = purego.RTLD_GLOBAL
	}
	// dlerror's message is per thread, and purego fetches it in a second call.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	// Lazy binding, as in the ICD loaders: some drivers import functions that
	// they never call and that nothing defines.
	handle, err := purego.Dlopen(name, purego.RTLD_LAZY|scope)
	if err == nil {
		unbufferStdout()
	}
	return library(handle), err
}

// unbufferStdout makes C's standard output unbuffered, as Go's is. Drivers send
// a kernel's printf there, and Go exits without flushing it, so output to a pipe
// or a file would be lost.
var unbufferStdout = sync.OnceFunc(func() {
	const unbuffered = 2 // _IONBF
	setvbuf, stdout := processSymbol("setvbuf"), cmp.Or(processSymbol("stdout"), processSymbol("__stdoutp"))
	if setvbuf != 0 && stdout != 0 {
		Call(setvbuf, *at[uintptr](stdout), 0, unbuffered, 0)
	}
})

// symbol returns the address of an export, or 0.
func (l library) symbol(name string) uintptr {
	address, _ := purego.Dlsym(uintptr(l), name)
	return address
}

// processSymbol returns the address that a C program would get for name, or 0.
// A preloaded library comes before a linked one, and that before a global one.
func processSymbol(name string) uintptr { return library(purego.RTLD_DEFAULT).symbol(name) }

// fileOf returns the name of the loaded file that holds a function, or "".
func fileOf(fn uintptr) string {
	var info struct { // Dl_info
		file *byte
		_    [3]uintptr
	}
	if dladdr := processSymbol("dladdr"); dladdr != 0 {
		callWithPointers(dladdr, fn, uintptr(unsafe.Pointer(&info)))
	}
	return unix.BytePtrToString(info.file)
}
