//go:build !windows && !noopencl && (windows || (darwin && !ios) || (netbsd && (amd64 || arm64)) || (linux && !android && (386 || amd64 || arm || arm64 || loong64 || ppc64le || riscv64)) || (cgo && (android || ios || (freebsd && (amd64 || arm64)) || (linux && s390x))))

package loader

import (
	"cmp"
	"runtime"
	"sync"

	"github.com/ebitengine/purego"
)

func openLibrary(name string) (library, error) {
	// dlerror's message is per thread, and purego fetches it in a second call.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	// Lazy binding, as in the ICD loaders: some drivers import functions that
	// they never call and that nothing defines.
	handle, err := purego.Dlopen(name, purego.RTLD_LAZY|purego.RTLD_LOCAL)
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
	global := library(purego.RTLD_DEFAULT)
	setvbuf, stdout := global.symbol("setvbuf"), cmp.Or(global.symbol("stdout"), global.symbol("__stdoutp"))
	if setvbuf != 0 && stdout != 0 {
		Call(setvbuf, *at[uintptr](stdout), 0, unbuffered, 0)
	}
})

// symbol returns the address of an export, or 0.
func (l library) symbol(name string) uintptr {
	address, _ := purego.Dlsym(uintptr(l), name)
	return address
}
