package cltest_test

import (
	"testing"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cltest"
	clerrors "github.com/opencl/opencl/errors"
)

func (r *rig) log(p api.Program) string {
	return must(api.InfoString(func(b []byte) (int, error) { return r.GetProgramBuildInfo(p, r.device, api.ProgramBuildLog, b) }))
}

func (r *rig) binary() []byte {
	p := r.program(source)
	r.ok(r.BuildProgram(p, nil, "-cl-kernel-arg-info", nil))
	binary := make([]byte, ask[int](r.GetProgramInfo, p, api.ProgramBinarySizes))
	room := []unsafe.Pointer{ptr(binary)}
	must(r.GetProgramInfo(p, api.ProgramBinaries, unsafe.Slice((*byte)(ptr(room)), unsafe.Sizeof(room[0]))))
	return binary
}

func (r *rig) load(binary []byte) (api.Program, error) {
	return r.CreateProgramWithBinary(r.context, []api.DeviceID{r.device}, [][]byte{binary}, nil)
}

func TestArgumentInfo(t *testing.T) {
	info := func(r *rig, k api.Kernel) error { return failure(r.GetKernelArgInfo(k, 0, api.KernelArgName, nil)) }
	reloaded := func(r *rig) api.Kernel {
		return r.kernelOf(keep(r, r.ReleaseProgram)(r.load(r.binary())), "-cl-kernel-arg-info", "add")
	}
	r := newRig(t)
	r.is(info(r, r.add()), clerrors.KernelArgInfoNotAvailable)
	r.ok(info(r, reloaded(r)))
	r = newRig(t, cltest.TwinNVIDIA())
	r.is(info(r, reloaded(r)), clerrors.KernelArgInfoNotAvailable)
}

func TestRefusedBinaries(t *testing.T) {
	r := newRig(t)
	binary := r.binary()
	r.is(failure(r.load(binary[:len(binary)/2])), clerrors.InvalidBinary)

	updated, fussy := cltest.Default(), cltest.Default()
	updated.Devices[0].DriverVersion, fussy.RejectsBinaries = "2.0", true
	r.is(failure(newRig(t, updated).load(binary)), clerrors.InvalidBinary)
	r.is(failure(newRig(t, fussy).load(binary)), clerrors.InvalidBinary)
}

func TestBuildLog(t *testing.T) {
	r := newRig(t, cltest.OpenCL11())
	p := r.program("#ifndef cl_khr_fp64\n#error no doubles\n#endif")
	r.is(r.BuildProgram(p, nil, "", nil), clerrors.BuildProgramFailure)
	same(r, r.log(p), "<source>:2:2: error: no doubles")
}

func TestCompileAndLink(t *testing.T) {
	r := newRig(t)
	object := r.program(source)
	r.ok(r.CompileProgram(object, nil, "", nil, nil, nil))
	r.is(failure(r.CreateKernel(object, "add")), clerrors.InvalidProgramExecutable)
	linked := keep(r, r.ReleaseProgram)(r.LinkProgram(r.context, nil, "", []api.Program{object}, nil))
	keep(r, r.ReleaseKernel)(r.CreateKernel(linked, "add"))

	twice, err := r.LinkProgram(r.context, nil, "", []api.Program{object, object}, nil)
	r.is(err, clerrors.LinkProgramFailure)
	same(r, r.log(keep(r, r.ReleaseProgram)(twice, nil)), "error: symbol 'add' multiply defined")
}

func TestLaunch(t *testing.T) {
	r := newRig(t)
	k := r.kernelOf(r.program("kernel void k(local int *tile, read_only image2d_t im, float2 v) {}"), `-D NAME="a b"`, "k")
	r.ok(r.SetKernelArg(k, 0, 12, nil))
	r.ok(setArg(r, k, 1, r.mem(r.CreateImage2D(r.context, 0, rgba8, 5, 6, 0, nil))))
	r.ok(setArg(r, k, 2, [2]float32{1, 2}))
	clone := keep(r, r.ReleaseKernel)(r.CloneKernel(k))

	type view struct {
		global, local, offset, image [3]int
		tile, pixels                 int
		v                            [2]float32
		macro                        string
	}
	var got view
	r.fake.Kernel("k", func(l *cltest.Launch) {
		got = view{l.Global, l.Local, l.Offset, l.ImageSize(1), len(cltest.Buffer[int32](l, 0)),
			len(cltest.Buffer[[4]byte](l, 1)), cltest.Scalar[[2]float32](l, 2), l.Macro("NAME")}
	})
	r.ok(r.EnqueueNDRangeKernel(r.queue, clone, 2, &[3]int{1, 2}, &[3]int{8, 4}, &[3]int{4, 2}, nil, nil))
	r.ok(setArg(r, clone, 2, [2]float32{})) // too late for that launch
	r.ok(r.Finish(r.queue))
	same(r, got, view{[3]int{8, 4, 1}, [3]int{4, 2, 1}, [3]int{1, 2, 0}, [3]int{5, 6, 1}, 3, 30, [2]float32{1, 2}, "a b"})

	r.is(r.launch(r.kernelOf(r.program("kernel void stranger() {}"), "", "stranger"), 1), clerrors.InvalidKernel)
	r.misuse = "stranger was launched with no Go function"
}
