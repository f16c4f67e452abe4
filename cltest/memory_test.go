package cltest_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cltest"
	clerrors "github.com/opencl/opencl/errors"
)

func TestNewMemoryHoldsGarbage(t *testing.T) {
	r := newRig(t)
	if got := r.read(r.mem(r.CreateBuffer(r.context, 0, 64, nil))); slices.Contains(got, 0) {
		t.Errorf("a new buffer holds %v", got)
	}
}

func TestMemoryCap(t *testing.T) {
	for _, lazy := range []bool{false, true} {
		p := cltest.Default()
		p.Devices[0].Memory, p.Devices[0].LazyAllocation = 100, lazy
		r := newRig(t, p)
		touch := func(m api.Mem) error { return r.EnqueueFillBuffer(r.queue, m, []byte{0}, 0, 1, nil, nil) }
		first := must(r.CreateBuffer(r.context, 0, 60, nil))
		r.ok(touch(first))
		r.ok(r.ReleaseMemObject(first)) // the fill still holds it

		second, err := r.CreateBuffer(r.context, 0, 60, nil)
		if lazy {
			err = touch(r.mem(second, err))
		}
		r.is(err, clerrors.MemObjectAllocationFailure)
		r.ok(r.Finish(r.queue))
		r.ok(touch(r.mem(r.CreateBuffer(r.context, 0, 60, nil))))
	}
}

func TestHostMemoryAgreesOnlyWhileMapped(t *testing.T) {
	r := newRig(t)
	host := []int32{1, 2}
	m := r.mem(r.CreateBuffer(r.context, api.MemUseHostPtr, 8, ptr(host)))
	r.ok(r.launch(r.adder(m, 10), 2))
	r.ok(r.Finish(r.queue))
	equal(r, host, 1, 2)

	p := must(r.EnqueueMapBuffer(r.queue, m, true, api.MapRead|api.MapWrite, 4, 4, nil, nil))
	same(r, p, ptr(host[1:]))
	equal(r, host, 1, 12)
	r.is(failure(r.EnqueueMapBuffer(r.queue, m, true, api.MapWrite, 0, 8, nil, nil)), clerrors.InvalidOperation)
	host[1] = 7
	r.ok(r.EnqueueUnmapMemObject(r.queue, m, p, nil, nil))
	equal(r, r.read(m), 11, 7)
}

func TestLaunchOnAMappedBuffer(t *testing.T) {
	r := newRig(t)
	m := r.mem(r.CreateBuffer(r.context, api.MemAllocHostPtr, 4, nil))
	must(r.EnqueueMapBuffer(r.queue, m, true, api.MapWriteInvalidateRegion, 0, 4, nil, nil))
	r.ok(r.launch(r.adder(m, 1), 1))
	r.misuse = "mapped for writing"
}

func TestDestructorWaitsForCommands(t *testing.T) {
	bubble(t, func(r *rig) {
		m := must(r.CreateBuffer(r.context, 0, 4, nil))
		var order []int
		for i := range 2 {
			r.ok(r.SetMemObjectDestructorCallback(m, func(api.Mem) { order = append(order, i) }))
		}
		r.write(r.queue, m, []int32{1})
		r.ok(r.ReleaseMemObject(m))
		equal(r, order)
		r.ok(r.Finish(r.queue))
		synctest.Wait()
		equal(r, order, 1, 0)
	})
}

func TestSVM(t *testing.T) {
	for _, fine := range []bool{false, true} {
		r := newRig(t)
		flags := api.MemReadWrite
		if fine {
			flags |= api.MemSVMFineGrainBuffer
		}
		p := must(r.SVMAlloc(r.context, api.SVMMemFlags(flags), 8, 0))
		shared, k := unsafe.Slice((*int32)(p), 2), r.add()
		r.ok(r.EnqueueSVMMemFill(r.queue, p, []byte{0}, 8, nil, nil))
		r.ok(r.EnqueueSVMMemcpy(r.queue, false, p, ptr([]int32{3}), 4, nil, nil))
		r.ok(r.SetKernelArgSVMPointer(k, 0, ptr(shared[1:])))
		r.ok(setArg(r, k, 1, int32(5)))
		r.ok(r.launch(k, 1))
		r.ok(r.Finish(r.queue))
		same(r, shared[1] == 5, fine)

		r.ok(r.EnqueueSVMMap(r.queue, true, api.MapRead, p, 8, nil, nil))
		equal(r, shared, 3, 5)
		r.ok(r.EnqueueSVMUnmap(r.queue, p, nil, nil))
		if fine {
			r.ok(r.EnqueueSVMFree(r.queue, []unsafe.Pointer{p}, nil, nil, nil))
			r.ok(r.Finish(r.queue))
		} else {
			r.ok(r.SVMFree(r.context, p))
			r.misuse = "an unfinished command uses"
		}
	}
}

func TestPipe(t *testing.T) {
	r := newRig(t)
	same(r, ask[uint32](r.GetPipeInfo, r.mem(r.CreatePipe(r.context, 0, 4, 9, nil)), api.PipeMaxPackets), 9)
	r = newRig(t, cltest.TwinNVIDIA())
	r.is(failure(r.CreatePipe(r.context, 0, 4, 9, nil)), clerrors.InvalidOperation)
}

func TestGLSharing(t *testing.T) {
	p := cltest.TwinNVIDIA()
	p.Devices[0].GLContext, p.Devices[1].GLContext = 7, 8
	r := newRig(t, p)
	vertices, pixels := []byte{1, 1, 1, 1}, make([]byte, 24)
	r.fake.GLBuffer(1, vertices)
	r.fake.GLTexture(1, 2, pixels)
	r.is(failure(r.CreateFromGLBuffer(r.context, api.MemReadWrite, 1)), clerrors.InvalidContext)

	properties := []api.ContextProperties{api.GLContextKHR, 8, api.GLXDisplayKHR, 1, 0}
	r.is(failure(r.CreateContext(properties, r.devices()[:1], nil)), clerrors.InvalidGLShareGroupReferenceKHR)
	r.context, r.device = keep(r, r.ReleaseContext)(r.CreateContext(properties, r.devices()[1:], nil)), r.devices()[1]
	r.queue = r.newQueue(0)
	r.is(failure(r.CreateFromGLBuffer(r.context, api.MemReadWrite, 2)), clerrors.InvalidGLObject)

	const texture2D = 0x0de1
	both := []api.Mem{
		r.mem(r.CreateFromGLBuffer(r.context, api.MemReadWrite, 1)),
		r.mem(r.CreateFromGLTexture(r.context, api.MemReadWrite, texture2D, 0, 1)),
	}
	k := r.adder(both[0], 0x01010101)
	r.ok(r.EnqueueAcquireGLObjects(r.queue, both, nil, nil))
	r.ok(r.launch(k, 1))
	r.ok(r.EnqueueCopyBufferToImage(r.queue, both[0], both[1], 0, &[3]int{1, 2}, &[3]int{1, 1, 1}, nil, nil))
	r.ok(r.EnqueueReleaseGLObjects(r.queue, both, nil, nil))
	r.ok(r.Finish(r.queue))
	equal(r, vertices, 2, 2, 2, 2)
	equal(r, pixels[19:], 0, 2, 2, 2, 2)

	r.is(r.launch(k, 1), clerrors.InvalidOperation)
	r.misuse = "not been acquired"
}
