package main

import (
	"bytes"
	"cmp"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/opencl/opencl/internal/testenv"
)

func TestRunsKernels(t *testing.T) {
	wantFileType(t, packedProbe(t), "statically linked")
	needOpenCL(t)
	wantOutput(t, run(t, exec.Command(packedProbe(t), "kernel")), "[11 12 13] <nil>")
}

func TestEmptyRoot(t *testing.T) {
	files := map[string]string{"/app": packedProbe(t)}
	wantOutput(t, jailed(t, files, "kernel"), "unavailable")
	wantOutput(t, jailed(t, files, "flags"), "stamped tagged")
}

func TestNoOpenCLTag(t *testing.T) {
	wantFileType(t, taggedProbe(t), "statically linked")
	wantOutput(t, run(t, exec.Command(taggedProbe(t), "kernel")), "unavailable")
	wantOutput(t, jailed(t, map[string]string{"/app": taggedProbe(t)}, "kernel"), "unavailable")
}

const driverlessLibrary = `
#include <stdio.h>
#include <pthread.h>
static void *compile(void *arg) { // as deep as a compiler goes
	for (volatile char stack[4 << 20], *p = stack + sizeof stack - 1; p > stack; p -= 1024) *p = 0;
	return arg;
}
int clGetPlatformIDs(unsigned n, void *platforms, unsigned *count) {
	pthread_t worker;
	pthread_create(&worker, NULL, compile, compile(NULL));
	pthread_join(worker, NULL);
	fputs("called through musl\n", stderr);
	return -1001;
}`

func TestMusl(t *testing.T) {
	app := packedProbe(t)
	t.Setenv("CC", tool(t, "musl-gcc"))
	library := testenv.SharedLibrary(t, "OpenCL", driverlessLibrary)
	loaders, _ := filepath.Glob("/lib/ld-musl-*.so.1")
	if len(loaders) != 1 {
		testenv.Missing(t, "musl's dynamic loader")
	}
	musl := loaders[0]

	// This shell is never run: the launcher only reads which loader it names.
	shell := filepath.Join(t.TempDir(), "sh")
	check(t, build{args: []string{"-ldflags", "-I /store/lib/ld.so", "./testdata/purego"}}.run(shell))

	plain := filepath.Join(t.TempDir(), "plain")
	check(t, build{args: []string{"-ldflags", "-I " + musl, "./testdata/probe"}}.run(plain))

	for name, files := range map[string]map[string]string{
		"linked for musl, not packed": {musl: musl, "/app": plain},
		"at its usual path":           {musl: musl},
		"where the shell says, past a stand-in for glibc": {
			"/bin/sh": shell, "/store/lib/ld.so": musl, "/lib64/ld-linux-x86-64.so.2": taggedProbe(t),
		},
	} {
		t.Run(name, func(t *testing.T) {
			files["/app"], files["/usr/lib/libOpenCL.so.1"] = cmp.Or(files["/app"], app), library
			got := jailed(t, files, "kernel")
			wantOutput(t, got, "unavailable")
			if !strings.Contains(got.stderr, "called through musl") {
				t.Errorf("the library was not called: %+v", got)
			}
		})
	}
}

// With this header, the threads that Go starts before any driver is loaded have large stacks too.
func TestStackSizeForMusl(t *testing.T) {
	packed, err := os.ReadFile(packedProbe(t))
	check(t, err)
	for ; len(packed) > 0; packed = packed[1:] {
		if !bytes.HasPrefix(packed, []byte(elf.ELFMAG)) {
			continue
		}
		if f, err := elf.NewFile(bytes.NewReader(packed)); err == nil && (&image{elf: f}).needsLoader() {
			if size := f.Progs[(&image{elf: f}).find(elf.PT_GNU_STACK)].Memsz; size != 8<<20 {
				t.Errorf("PT_GNU_STACK asks for %d bytes", size)
			}
			return
		}
	}
	t.Error("the packed file holds no dynamic program")
}

func TestDoctor(t *testing.T) {
	got := jailed(t, map[string]string{"/app": packedDemo(t)}, "doctor")
	if got.code != 3 || !strings.Contains(got.stdout, "C library") {
		t.Errorf("in an empty root: got %+v, want status 3 and the reason", got)
	}
	// Here it probes each driver in a copy of itself.
	needOpenCL(t)
	if got := run(t, exec.Command(packedDemo(t), "doctor")); got.code != 0 {
		t.Errorf("got %+v, want status 0", got)
	}
}

// 386 is the other architecture that an amd64 machine can run.
func TestGOARCH(t *testing.T) {
	needGo(t)
	if runtime.GOARCH != "amd64" {
		t.Skip("runs a 386 program")
	}
	t.Setenv("GOARCH", "386")
	app := filepath.Join(t.TempDir(), "app")
	check(t, pack(app, probe))
	wantFileType(t, app, "32-bit", "statically linked")
	wantOutput(t, run(t, exec.Command(app, "flags")), "stamped tagged")
}

func TestProgramWithoutOpenCLStaysPlain(t *testing.T) {
	needGo(t)
	app := filepath.Join(t.TempDir(), "app")
	check(t, pack(app, build{args: []string{"."}}))
	wantFileType(t, app, "statically linked", "not stripped")
}
