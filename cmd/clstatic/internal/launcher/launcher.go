// Package launcher is the start-up code of a file that clstatic packs. It
// copies the build that suits the host into a memory file and replaces the
// process with it, so no parent stays behind to relay streams or signals.
//
// clstatic compiles this package's source in a module of its own, so it imports
// the standard library alone.
package launcher

import (
	"debug/elf"
	"io"
	"os"
	"strings"
)

// LoaderRoom is the number of bytes that Program.Dynamic reserves for the path
// of its dynamic loader, the closing NUL included.
const LoaderRoom = 512

// A Program holds two executables built from one source. It is never modified.
type Program struct {
	Dynamic  string // can load drivers, and needs a dynamic loader to start
	LoaderAt int64  // where Dynamic has LoaderRoom zero bytes for that loader's path
	Static   string // runs anywhere, without OpenCL
}

// An arch holds what the launcher must know of one architecture. Package
// syscall lacks both call numbers on most of them.
type arch struct {
	machine               elf.Machine
	memfdCreate, execveat uintptr
	glibc, musl           string
}

var arches = map[string]arch{
	"386":     {elf.EM_386, 356, 358, "/lib/ld-linux.so.2", "/lib/ld-musl-i386.so.1"},
	"amd64":   {elf.EM_X86_64, 319, 322, "/lib64/ld-linux-x86-64.so.2", "/lib/ld-musl-x86_64.so.1"},
	"arm":     {elf.EM_ARM, 385, 387, "/lib/ld-linux-armhf.so.3", "/lib/ld-musl-armhf.so.1"},
	"arm64":   {elf.EM_AARCH64, 279, 281, "/lib/ld-linux-aarch64.so.1", "/lib/ld-musl-aarch64.so.1"},
	"loong64": {elf.EM_LOONGARCH, 279, 281, "/lib64/ld-linux-loongarch-lp64d.so.1", "/lib/ld-musl-loongarch64.so.1"},
	"ppc64le": {elf.EM_PPC64, 360, 362, "/lib64/ld64.so.2", "/lib/ld-musl-powerpc64le.so.1"},
	"riscv64": {elf.EM_RISCV, 279, 281, "/lib/ld-linux-riscv64-lp64d.so.1", "/lib/ld-musl-riscv64.so.1"},
}

// Supports reports whether the launcher runs on linux/goarch.
func Supports(goarch string) bool {
	_, ok := arches[goarch]
	return ok
}

// hostLoader returns the path of the host's dynamic loader, or "" if it has
// none. The shell's comes first, because the host's drivers were built for that
// one: NixOS and Alpine's gcompat keep a stand-in at glibc's usual path.
func (a arch) hostLoader() string {
	for _, path := range []string{a.loaderOf("/bin/sh"), a.glibc, a.musl} {
		if _, err := os.Stat(path); err == nil && len(path) < LoaderRoom {
			return path
		}
	}
	return ""
}

// loaderOf returns the dynamic loader that a program of this architecture
// names, or "" for any other file.
func (a arch) loaderOf(program string) string {
	f, err := elf.Open(program)
	if err != nil {
		return ""
	}
	defer func() { _ = f.Close() }()
	for _, p := range f.Progs {
		if p.Type == elf.PT_INTERP && f.Machine == a.machine {
			path, _ := io.ReadAll(p.Open()) // a partial path names no file
			return strings.TrimRight(string(path), "\x00")
		}
	}
	return ""
}
