//go:build linux && (amd64 || arm64) && !noopencl

package main

import (
	"fmt"

	"github.com/ebitengine/purego"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/loader"
)

// From clblast_c.h.
const (
	rowMajor    = 101
	noTranspose = 111
)

// clblast holds the functions of the C library.
type clblast struct {
	sgemm func(layout, transposeA, transposeB int32, m, n, k int,
		alpha float32, a api.Mem, aOffset, aStride int, b api.Mem, bOffset, bStride int,
		beta float32, c api.Mem, cOffset, cStride int,
		queue *api.CommandQueue, event *api.Event) int32
	// clearCache releases the programs that CLBlast has built, which keep their contexts alive.
	clearCache func() int32
}

func loadCLBlast() (*clblast, error) {
	library, err := purego.Dlopen("libclblast.so.1", purego.RTLD_NOW)
	if err != nil {
		return nil, fmt.Errorf("install CLBlast (on Debian, libclblast1): %w", err)
	}
	blas := new(clblast)
	purego.RegisterLibFunc(&blas.sgemm, library, "CLBlastSgemm")
	purego.RegisterLibFunc(&blas.clearCache, library, "CLBlastClearCache")
	return blas, nil
}

// multiply enqueues c = a × b, for an m × k and a k × n matrix. Like a launch, it
// does not wait, and later commands on c are ordered after it.
func (blas *clblast) multiply(q *cl.Queue, c, a, b *cl.Buffer[float32], m, n, k int) error {
	uses := cl.Uses{Reads: []cl.Memory{a, b}, Writes: []cl.Memory{c}}
	_, err := q.Native(uses, func(h *cl.Native) error {
		queue := h.Queue()
		var status int32
		loader.Guard(func() { // the first call runs the driver's compiler
			status = blas.sgemm(rowMajor, noTranspose, noTranspose, m, n, k,
				1, h.Mem(a), 0, k, h.Mem(b), 0, n, 0, h.Mem(c), 0, n, &queue, nil)
		})
		if status != 0 {
			return fmt.Errorf("CLBlastSgemm failed with status %d", status)
		}
		return nil
	})
	return err
}
