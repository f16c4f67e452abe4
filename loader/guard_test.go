//go:build !noopencl && !android && !ios && (darwin || (linux && (386 || amd64 || arm || arm64)))

package loader_test

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"testing"

	"github.com/ebitengine/purego"

	"github.com/opencl/opencl/loader"
)

// crashHandler is testdata/drivers/crashhandler.c. Loaded behind Open's back, it is
// left to Guard alone.
type crashHandler struct {
	install     func() bool
	signalStack func() uintptr
	handler     func(syscall.Signal) uintptr
}

// withCrashHandler runs the test's body in a child process.
func withCrashHandler(t *testing.T, body func(crashHandler)) {
	if !inChild() {
		runChild(t, t.Name(), "", "TEST_LIBRARY="+compile(t, "crashhandler"))
		return
	}
	lib, err := purego.Dlopen(os.Getenv("TEST_LIBRARY"), purego.RTLD_NOW)
	if err != nil {
		t.Fatal(err)
	}
	var c crashHandler
	purego.RegisterLibFunc(&c.install, lib, "install")
	purego.RegisterLibFunc(&c.signalStack, lib, "signal_stack")
	purego.RegisterLibFunc(&c.handler, lib, "handler")
	body(c)
}

func TestGuardRestoresHandlersAndStack(t *testing.T) {
	withCrashHandler(t, func(c crashHandler) {
		runtime.LockOSThread()
		user, stack, division := notify(syscall.SIGUSR1), c.signalStack(), c.handler(syscall.SIGFPE)
		panicked := panics(func() {
			loader.Guard(func() {
				if !c.install() || c.signalStack() == stack {
					t.Error("the test's library installed nothing")
				}
				panic("from f")
			})
		})
		if !panicked || c.signalStack() != stack || c.handler(syscall.SIGFPE) != division {
			t.Errorf("panicked %v, signal stack %#x (was %#x), SIGFPE %#x (was %#x)",
				panicked, c.signalStack(), stack, c.handler(syscall.SIGFPE), division)
		}
		keepFaulting(t)()
		expectDelivery(t, user, syscall.SIGUSR1)
	})
}

// The second Guard starts while the driver's handlers are in, and ends last.
func TestGuardsOverlapAndNest(t *testing.T) {
	withCrashHandler(t, func(c crashHandler) {
		installed, entered, left := make(chan bool), make(chan bool), make(chan bool)
		go func() {
			loader.Guard(func() { installed <- c.install(); <-entered })
			close(left)
		}()
		<-installed
		loader.Guard(func() {
			close(entered)
			<-left
			loader.Guard(func() { c.install() })
			keepFaulting(t)()
		})
		keepFaulting(t)()
	})
}

func TestGuardKeepsNotifyAndIgnore(t *testing.T) {
	withCrashHandler(t, func(c crashHandler) {
		const ignored = 1 // SIG_IGN
		for _, install := range []func() bool{func() bool { return false }, c.install} {
			notify(syscall.SIGUSR2)
			signal.Ignore(syscall.SIGUSR1, syscall.SIGHUP)
			var user <-chan os.Signal
			loader.Guard(func() {
				user = notify(syscall.SIGUSR1)
				signal.Ignore(syscall.SIGUSR2)
				install()
			})
			expectDelivery(t, user, syscall.SIGUSR1)
			for _, sig := range []syscall.Signal{syscall.SIGUSR2, syscall.SIGHUP} {
				if c.handler(sig) != ignored {
					t.Errorf("%v is no longer ignored", sig)
				}
			}
		}
	})
}

func BenchmarkGuard(b *testing.B) {
	for b.Loop() {
		loader.Guard(func() {})
	}
}
