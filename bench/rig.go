package main

// #cgo CFLAGS: -O2 -Wall
// #cgo LDFLAGS: -ldl -pthread
// #include <stdlib.h>
// #include "plain.h"
import "C"

import (
	"cmp"
	"embed"
	"errors"
	"os"
	"os/exec"
	"strings"
	"unsafe"

	"github.com/opencl/opencl/cl"
)

//go:embed embedded
var embedded embed.FS

func embeddedText(name string) string { return string(must(embedded.ReadFile("embedded/" + name))) }

// compile builds an embedded C file once in a run, and returns the result's path.
func compile(name string, flags ...string) string {
	path := scratchFile(name)
	if _, err := os.Stat(path); err == nil {
		return path
	}
	cc := exec.Command(cmp.Or(os.Getenv("CC"), "gcc"), append([]string{"-O2", "-o", path, "-xc", "-"}, flags...)...)
	cc.Stdin = strings.NewReader(embeddedText(name + ".c"))
	if out, err := cc.CombinedOutput(); err != nil {
		failf("compiling %s.c: %w: %s", name, err, out)
	}
	return path
}

func nullDriver() string { return compile("null", "-shared", "-fPIC") }

func systemLibrary() string { return cmp.Or(os.Getenv("OPENCL_LIBRARY"), "libOpenCL.so.1") }

// A rig is a context with default settings, and the baselines' own queue in it.
// With two contexts, a GPU would be timed switching between them.
type rig struct {
	*cl.Context
	q       *cl.Queue
	library string
	plain   *C.plain
	program *cl.Program
}

func openDevice() *rig { return newRig(systemLibrary(), cl.Prefer(*deviceFlag)) }

func openNull() *rig { return newRig(nullDriver(), nullOptions()...) }

func nullOptions() []cl.Option {
	return []cl.Option{cl.WithLibrary(nullDriver()), cl.PlatformIndex(0), cl.Prefer("#0")}
}

func newRig(library string, opts ...cl.Option) *rig {
	c := must(cl.Open(opts...))
	r := &rig{Context: c, q: c.Queue(), library: library, plain: new(C.plain)}
	loadPlain(library)
	checkC(C.plain_open(r.plain, C.uintptr_t(c.Handle()), C.uintptr_t(c.Device().Handle())))
	return r
}

func loadPlain(library string) {
	withCString(library, func(s *C.char) { checkC(C.plain_load(s)) })
}

func (r *rig) close() {
	C.plain_close(r.plain)
	check(r.Close())
}

// kernel returns one of kernels.cl. The first call builds that for the baselines too.
func (r *rig) kernel(name string) *cl.Kernel {
	if r.program == nil {
		source := embeddedText("kernels.cl")
		r.program = must(r.Build(source))
		withCString(source, func(s *C.char) { checkC(C.plain_kernels(r.plain, s)) })
	}
	return must(r.program.Kernel(name))
}

func (r *rig) finish()      { check(r.q.Finish()) }
func (r *rig) finishPlain() { checkC(C.plain_finish(r.plain)) }

// onGPU keeps a target to discrete GPUs.
func (r *rig) onGPU(t target) target {
	info := r.Device().Info()
	return t.only("on a GPU", info.Type == cl.GPU && !info.UnifiedMemory)
}

// inC returns a contender whose loop is a function of plain.h.
func inC(name string, loop func(n C.int) C.failure) *contender {
	return timed(name, func(n int) { checkC(loop(C.int(n))) })
}

func checkC(f C.failure) {
	if f != nil {
		check(errors.New("in C: " + C.GoString(f)))
	}
}

func withCString(s string, use func(*C.char)) {
	text := C.CString(s)
	defer C.free(unsafe.Pointer(text))
	use(text)
}

// ordinary returns a Go slice whose pages all exist, and are not the zero page.
func ordinary(size int) []byte {
	data := make([]byte, size)
	for i := 0; i < size; i += 4 * kib {
		data[i] = 1
	}
	return data
}
