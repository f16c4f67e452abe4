//go:build !noopencl && linux && !android && (386 || amd64 || arm || arm64 || loong64 || ppc64le || riscv64)

package loader

import (
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/ebitengine/purego"
)

// PoCL-Remote 6 has a race that only its imports can mend. A request lives on
// the stack of the call that makes it. The driver's writer thread sends it, and
// then stores the time in it. By then the reply may have come and the call
// returned, and the store corrupts that stack: four busy goroutines crash within
// a second.
//
// So a read from a socket does not return until the socket's writer has moved on:
// to its next write, or to clock_gettime, which it calls only before it sleeps.
//
// Writing through Go has a second gain. A write to a server that has died gives
// EPIPE, where SIGPIPE on the driver's own thread would end the process.

// A socketWrite is one call of write or writev.
type socketWrite struct {
	thread  int
	movedOn chan struct{}
}

// lastWrites holds, by socket, the writes whose threads have not yet moved on.
var lastWrites = struct {
	sync.Mutex
	bySocket map[int32]socketWrite
}{bySocket: map[int32]socketWrite{}}

// awaitRemote prepares for PoCL, which loads its remote module itself and looks
// into it with dlsym before it starts it.
func awaitRemote(file string, pocl *image) {
	if !strings.Contains(file, "libpocl.") || !strings.Contains(os.Getenv("POCL_DEVICES"), "remote") {
		return
	}
	pocl.redirect("dlsym", NewCallback(func(handle, name uintptr) uintptr {
		if handle == purego.RTLD_DEFAULT || handle == rtldNext {
			return pocl.dlsym(handle, name)
		}
		if equalsCString(name, "pocl_remote_init_device_ops") {
			orderRemote(loadedImage(library(handle).file()))
		}
		return Call(libc().dlsym, handle, name)
	}))
}

func orderRemote(module *image) {
	if module == nil || module.imported("clock_gettime") == 0 {
		return
	}
	clock := processSymbol("clock_gettime")
	module.redirect("clock_gettime", NewCallback(func(id, out uintptr) uintptr {
		moveOn()
		return Call(clock, id, out)
	}))
	for name, trap := range map[string]uintptr{"write": syscall.SYS_WRITE, "writev": syscall.SYS_WRITEV} {
		module.redirect(name, NewCallback(func(socket int32, data, count uintptr) uintptr {
			beginWrite(socket)
			n, errno := socketCall(trap, socket, data, count)
			if errno != 0 {
				moveOn() // the request did not go out, so no reply to it will come
			}
			return cResult(n, errno)
		}))
	}
	module.redirect("read", NewCallback(func(socket int32, data, count uintptr) uintptr {
		n, errno := socketCall(syscall.SYS_READ, socket, data, count)
		if errno == 0 && n > 0 {
			awaitWriter(socket)
		}
		return cResult(n, errno)
	}))
}

// socketCall repeats a call that one of Go's own signals has interrupted.
func socketCall(trap uintptr, socket int32, data, count uintptr) (uintptr, syscall.Errno) {
	for {
		if n, _, errno := syscall.Syscall(trap, uintptr(socket), data, count); errno != syscall.EINTR {
			return n, errno
		}
	}
}

func beginWrite(socket int32) {
	lastWrites.Lock()
	defer lastWrites.Unlock()
	if w, ok := lastWrites.bySocket[socket]; ok {
		close(w.movedOn)
	}
	lastWrites.bySocket[socket] = socketWrite{syscall.Gettid(), make(chan struct{})}
}

func moveOn() {
	thread := syscall.Gettid()
	lastWrites.Lock()
	defer lastWrites.Unlock()
	for socket, w := range lastWrites.bySocket {
		if w.thread == thread {
			close(w.movedOn)
			delete(lastWrites.bySocket, socket)
		}
	}
}

func awaitWriter(socket int32) {
	lastWrites.Lock()
	w, ok := lastWrites.bySocket[socket]
	lastWrites.Unlock()
	switch {
	case !ok:
	case w.thread == syscall.Gettid(): // the handshake, which one thread makes alone
		moveOn()
	default:
		<-w.movedOn
	}
}
