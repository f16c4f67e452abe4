//go:build !noopencl && !android && (386 || amd64 || arm || arm64)

package loader_test

import (
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/opencl/opencl/internal/testenv"
	"github.com/opencl/opencl/loader"
)

// These tests cover what drivers assume of the process that they run in.

func TestPageFaultHandlersStayAndChain(t *testing.T) {
	if inChild() {
		// A handler that a dependency installs is put right only when the Guard ends.
		stop := func() {}
		if os.Getenv("TEST_IN_DEPENDENCY") == "" {
			stop = keepFaulting(t)
		}
		platforms, err := platformsOf("")
		if err != nil {
			t.Fatal(err)
		}
		for range 2 {
			address := call(platforms[0], "clSVMAlloc", 126, platforms[0].ID)
			**(**byte)(unsafe.Pointer(&address)) = 1
			loader.Guard(func() {})
		}
		stop()
		keepFaulting(t)()
		return
	}
	const alloc = "-DSVM_ALLOC=shared_memory"
	const atStart = "-DON_START=static int once; if (!once++) shared_memory()"
	system := compile(t, "loader", "-ldl")
	for name, test := range map[string]struct {
		flags []string
		env   string
	}{
		"at the first allocation": {flags: []string{alloc, "../testdata/drivers/pagefaults.c"}},
		"at start-up":             {flags: []string{alloc, atStart, "../testdata/drivers/pagefaults.c"}},
		"by a dependency":         {flags: []string{alloc, atStart, compile(t, "pagefaults")}, env: "1"},
	} {
		t.Run(name, func(t *testing.T) {
			gpu := driver(t, "GPU", test.flags...)
			for _, library := range []string{gpu, system} {
				runChild(t, "TestPageFaultHandlersStayAndChain", "", "OPENCL_LIBRARY="+library, "TEST_LOADER_DRIVERS="+gpu, "TEST_IN_DEPENDENCY="+test.env)
			}
		})
	}
}

// A vendor's library may export the whole API and read folders, as an ICD loader does.
func TestDlsymSearchesAsTheLibraryWould(t *testing.T) {
	dependency := testenv.SharedLibrary(t, "dep", "int in_dependency, in_both = 2;")
	library := testenv.SharedLibrary(t, "vendor", `
		#define _GNU_SOURCE
		#include <dirent.h>
		#include <dlfcn.h>
		#include <stdio.h>
		int own, in_both = 1;
		static int value(void *handle, const char *name) { int *p = dlsym(handle, name); return p && !dlerror() ? *p : -1; }
		int clGetPlatformIDs(unsigned n, void **out, unsigned *count) {
			closedir(opendir("/"));
			printf("got %d %d %d,", value(RTLD_DEFAULT, "own"), value(RTLD_DEFAULT, "in_dependency"), value(RTLD_DEFAULT, "in_both"));
			printf(" %d %d\n", value(RTLD_NEXT, "own"), value(RTLD_NEXT, "in_both"));
			return -1001;
		}`, "-Wl,--no-as-needed", dependency, "-ldl")
	if got := (machine{env: []string{"OPENCL_LIBRARY=" + library}}).discover(t); !strings.Contains(got, "got 0 0 1, -1 2") {
		t.Error(got)
	}
}

// runKernelInChild runs a test again, and there runs a kernel on the real
// drivers after calling prepare. The source is new, so no cache has it.
func runKernelInChild(t *testing.T, prepare func(), body string) {
	if !inChild() {
		if out := runChild(t, t.Name(), ""); !strings.Contains(out, "ran a kernel") {
			testenv.Missing(t, "no OpenCL device: "+out)
		}
		return
	}
	prepare()
	platforms, err := platformsOf("")
	if err != nil {
		fmt.Println(err)
	}
	for _, p := range platforms {
		runOnDevice(t, p, fmt.Sprintf("%s a[0] = %d;", body, int32(time.Now().UnixNano())), 1)
	}
}

func TestKernelsRunWithSIGCHLDIgnored(t *testing.T) {
	runKernelInChild(t, func() { signal.Ignore(syscall.SIGCHLD) }, "")
}

// The limit makes glibc's threads as small as musl's.
func TestCompilersGetALargeStack(t *testing.T) {
	if os.Getenv("OPENCL_TEST_EXEC") != "" {
		t.Skip("the limit would apply to the wrapper that runs this binary")
	}
	runKernelInChild(t, func() {
		if os.Getenv("TEST_LIMITED") == "" {
			args := append([]string{"sh", "-c", `ulimit -s 128 && exec "$@"`, "sh"}, os.Args...)
			t.Fatal(syscall.Exec("/bin/sh", args, append(os.Environ(), "TEST_LIMITED=1")))
		}
	}, strings.Repeat("if (a[1] == a[0]++) a[1] = 0; else ", 200)+";")
}
