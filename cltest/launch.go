package cltest

import (
	"fmt"
	"iter"
	"unsafe"

	"github.com/opencl/opencl/cltest/internal/clc"
	clerrors "github.com/opencl/opencl/errors"
)

// Kernel gives the kernels of that name their body, in all programs. The body
// is called once for a launch and does the work of all its items. It runs on
// the queue's goroutine, so it may block to keep the queue busy, and may run
// for several queues at once.
//
// A panic, such as an index out of range, is the kernel's fault: the command
// fails with CL_OUT_OF_RESOURCES and [Driver.Check] reports it.
func (d *Driver) Kernel(name string, body func(*Launch)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.bodies[name] = body
}

// A Launch is one run of a kernel: its range and its arguments. It is good
// until the body returns, and may be read by several goroutines.
type Launch struct {
	// The sizes are 1 in the dimensions that the launch does not use, and Local
	// also where the caller left it to the driver.
	Global, Local, Offset [3]int

	signature clc.Kernel
	macros    map[string]string
	args      []launchArg
}

type launchArg struct {
	data  []byte
	image *image
}

// IDs yields each value that get_global_id(dim) takes.
func (l *Launch) IDs(dim int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range l.Global[dim] {
			if !yield(l.Offset[dim] + i) {
				return
			}
		}
	}
}

// Macro returns the text of a macro from the build options or the source, or
// "" if it is not defined.
func (l *Launch) Macro(name string) string { return l.macros[name] }

// ImageSize returns the size in pixels of the image that is argument i. The
// length of an array is its last dimension; those beyond are 1.
func (l *Launch) ImageSize(i int) [3]int {
	im := l.arg(i).image
	if im == nil {
		panic(fmt.Sprintf("%s is not an image", l.signature.Params[i].Name))
	}
	return im.size
}

// Fail ends the body and fails the command with code. The event's status, the
// context's error callback and the queue's next clFinish report it.
func (l *Launch) Fail(code clerrors.Code) { panic(code) }

func (l *Launch) arg(i int) launchArg {
	if i < 0 || i >= len(l.args) {
		panic(fmt.Sprintf("there is no argument %d among its %d", i, len(l.args)))
	}
	return l.args[i]
}

// Buffer returns the memory behind argument i, counted from 0: a buffer, SVM,
// local memory, or an image's tightly packed pixels. A null pointer gives nil.
// T must hold no Go pointers.
func Buffer[T any](l *Launch, i int) []T {
	data := l.arg(i).data
	if p := l.signature.Params[i]; p.Space == "private" {
		panic(fmt.Sprintf("%s is %s, not a buffer", p.Name, p.Type))
	}
	return unsafe.Slice((*T)(addressOf(data)), len(data)/int(unsafe.Sizeof(*new(T))))
}

// Scalar returns argument i, counted from 0: a number, a vector or a struct
// that was passed by value. T must have its size, and hold no Go pointers.
func Scalar[T any](l *Launch, i int) (v T) {
	data, size := l.arg(i).data, int(unsafe.Sizeof(v))
	if p := l.signature.Params[i]; p.Space != "private" || len(data) != size {
		panic(fmt.Sprintf("%s is %s, not a scalar of %d bytes", p.Name, p.Type, size))
	}
	copy(bytesAt(unsafe.Pointer(&v), size), data)
	return v
}
