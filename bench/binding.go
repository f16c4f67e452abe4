package main

/*
#include "plain.h"

static cl_int thin_set_arg(cl_kernel k, cl_uint index, size_t size, const void *value) {
	return ocl.SetKernelArg(k, index, size, value);
}

static cl_int thin_enqueue(cl_command_queue q, cl_kernel k, cl_uint dims, const size_t *offset, const size_t *global,
		const size_t *local, cl_uint n, const cl_event *wait, cl_event *event) {
	return ocl.EnqueueNDRangeKernel(q, k, dims, offset, global, local, n, wait, event);
}
*/
import "C"

import (
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/opencl/opencl/api"
)

// A binding is a Go library that has one function for each of OpenCL's.
type binding struct {
	name    string
	setArg  func(index uint32, size uintptr, value unsafe.Pointer) int32
	enqueue func(items *uintptr) int32
}

func (r *rig) cgoBinding() binding {
	queue, kernel := r.plain.queue, r.plain.eight
	return binding{
		"cgo",
		func(index uint32, size uintptr, value unsafe.Pointer) int32 {
			return int32(C.thin_set_arg(kernel, C.cl_uint(index), C.size_t(size), value))
		},
		func(items *uintptr) int32 {
			return int32(C.thin_enqueue(queue, kernel, 1, nil, (*C.size_t)(unsafe.Pointer(items)), nil, 0, nil, nil))
		},
	}
}

func (r *rig) registerFuncBinding() binding {
	var setArg func(kernel uintptr, index uint32, size uintptr, value unsafe.Pointer) int32
	var enqueue func(queue, kernel uintptr, dims uint32, offset, global, local *uintptr, n uint32, wait, event *uintptr) int32
	library := must(purego.Dlopen(r.library, purego.RTLD_NOW))
	purego.RegisterLibFunc(&setArg, library, "clSetKernelArg")
	purego.RegisterLibFunc(&enqueue, library, "clEnqueueNDRangeKernel")
	queue, kernel := uintptr(unsafe.Pointer(r.plain.queue)), uintptr(unsafe.Pointer(r.plain.eight))
	return binding{
		"RegisterFunc",
		func(index uint32, size uintptr, value unsafe.Pointer) int32 {
			return setArg(kernel, index, size, value)
		},
		func(items *uintptr) int32 { return enqueue(queue, kernel, 1, nil, items, nil, 0, nil, nil) },
	}
}

// launchThrough is plain_launch for a binding.
func (r *rig) launchThrough(b binding, style launchStyle) *contender {
	// The values escape to the heap, so a careful user allocates them once.
	v := new(struct {
		buffers [6]uintptr
		items   uintptr
		f       float32
		i, j    int32
	})
	v.items = 1
	for i, m := range r.plain.small {
		v.buffers[i] = uintptr(unsafe.Pointer(m))
	}
	return timed(b.name+style.suffix(), func(n int) {
		var status int32
		for v.i = 0; v.i < int32(n); v.i++ {
			if style != setChanged || v.i == 0 {
				if style == changeAll {
					v.j, v.f = v.i, float32(v.i)
				}
				for i := range uint32(3) {
					status |= b.setArg(i, unsafe.Sizeof(uintptr(0)), unsafe.Pointer(&v.buffers[3*uint32(v.j&1)+i]))
				}
				status |= b.setArg(3, 4, unsafe.Pointer(&v.f)) | b.setArg(4, 4, unsafe.Pointer(&v.f))
				status |= b.setArg(5, 4, unsafe.Pointer(&v.j)) | b.setArg(6, 4, unsafe.Pointer(&v.j))
			}
			status |= b.setArg(7, 4, unsafe.Pointer(&v.i))
			if status |= b.enqueue(&v.items); status != 0 {
				failf("a launch through %s failed", b.name)
			}
		}
	}).then(r.finishPlain)
}

// launchInBatch makes a launch's calls through api.Batch with no checks at all,
// which is the least that cl can cost.
func (r *rig) launchInBatch(style launchStyle) *contender {
	queue, kernel := api.CommandQueue(unsafe.Pointer(r.plain.queue)), api.Kernel(unsafe.Pointer(r.plain.eight))
	b, items, value := api.NewBatch(r.Driver()), &[3]int{1}, new(uint64)
	first := uint32(7)
	if style == changeAll {
		first = 0
	}
	return timed("api.Batch", func(n int) {
		for range n {
			for i := first; i < 8; i++ {
				b.SetKernelArg(kernel, i, 4, unsafe.Pointer(value))
			}
			b.EnqueueNDRangeKernel(queue, kernel, 1, nil, items, nil, nil, nil)
			must(b.Run())
		}
	})
}
