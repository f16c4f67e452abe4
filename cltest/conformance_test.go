package cltest_test

import (
	"errors"
	"testing"
	"unsafe"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/testenv"
)

// likePoCL runs a test on the fake and, to hold the fake to a real driver, on
// PoCL. Other drivers answer some of these mistakes with a crash.
func likePoCL(t *testing.T, test func(*rig)) {
	t.Run("fake", func(t *testing.T) { test(newRig(t)) })
	t.Run("PoCL", func(t *testing.T) {
		d, err := api.Open("")
		var platforms []api.PlatformID
		if err == nil {
			platforms, err = api.List(d.GetPlatformIDs)
		}
		if errors.Is(err, clerrors.ErrUnavailable) {
			testenv.Missing(t, err.Error())
		}
		first := must(d.ForPlatform(must(platforms, err)[0]))
		name := must(api.InfoString(func(b []byte) (int, error) { return first.GetPlatformInfo(platforms[0], api.PlatformName, b) }))
		if name != "Portable Computing Language" {
			t.Skipf("the first platform is %s", name)
		}
		r := &rig{t: t}
		r.open(d)
		test(r)
	})
}

var rgba8 = &api.ImageFormat{ImageChannelOrder: api.RGBA, ImageChannelDataType: api.UnormInt8}

func (r *rig) subBuffer(m api.Mem, flags api.MemFlags, origin, size int) (api.Mem, error) {
	return r.CreateSubBuffer(m, flags, api.BufferCreateTypeRegion, unsafe.Pointer(&api.BufferRegion{Origin: origin, Size: size}))
}

func TestRefusals(t *testing.T) {
	likePoCL(t, func(r *rig) {
		host := make([]int32, 1024)
		c, q, m, k, unset := r.context, r.queue, r.buffer(host...), r.adder(r.buffer(host...), 1), r.add()
		hidden := r.mem(r.CreateBuffer(c, api.MemReadOnly|api.MemHostNoAccess, 4096, nil))
		image := r.mem(r.CreateImage(c, 0, rgba8, &api.ImageDesc{ImageType: api.MemObjectImage2D, ImageWidth: 4, ImageHeight: 4}, nil))
		other := keep(r, r.ReleaseContext)(r.CreateContext(nil, []api.DeviceID{r.device}, nil))
		foreign := r.mem(r.CreateBuffer(other, 0, 4, nil))
		set, built := r.gate(), r.program(source)
		r.ok(r.SetUserEventStatus(set, api.Complete))
		r.kernelOf(built, "", "add")

		for name, c := range map[string]struct {
			err  error
			want clerrors.Code
		}{
			"unknown query":     {failure(r.GetDeviceInfo(r.device, 1, nil)), clerrors.InvalidValue},
			"short answer":      {failure(r.GetDeviceInfo(r.device, api.DeviceName, make([]byte, 1))), clerrors.InvalidValue},
			"no such device":    {failure(r.GetDeviceIDs(r.platform, api.DeviceTypeAccelerator, nil)), clerrors.DeviceNotFound},
			"context property":  {failure(r.CreateContext([]api.ContextProperties{7, 7, 0}, []api.DeviceID{r.device}, nil)), clerrors.InvalidProperty},
			"empty buffer":      {failure(r.CreateBuffer(c, 0, 0, nil)), clerrors.InvalidBufferSize},
			"two accesses":      {failure(r.CreateBuffer(c, api.MemReadOnly|api.MemWriteOnly, 4, nil)), clerrors.InvalidValue},
			"no host memory":    {failure(r.CreateBuffer(c, api.MemUseHostPtr, 4, nil)), clerrors.InvalidHostPtr},
			"idle host memory":  {failure(r.CreateBuffer(c, 0, 4, ptr(host))), clerrors.InvalidHostPtr},
			"misaligned part":   {failure(r.subBuffer(m, 0, 4, 4)), clerrors.MisalignedSubBufferOffset},
			"part past the end": {failure(r.subBuffer(m, 0, 2048, 4096)), clerrors.InvalidValue},
			"part with more":    {failure(r.subBuffer(hidden, api.MemReadWrite, 0, 4)), clerrors.InvalidValue},
			"read past the end": {r.EnqueueReadBuffer(q, m, true, 4093, 4, ptr(host), nil, nil), clerrors.InvalidValue},
			"read of hidden":    {r.EnqueueReadBuffer(q, hidden, true, 0, 4, ptr(host), nil, nil), clerrors.InvalidOperation},
			"read of foreign":   {r.EnqueueReadBuffer(q, foreign, true, 0, 4, ptr(host), nil, nil), clerrors.InvalidContext},
			"null event":        {r.EnqueueReadBuffer(q, m, true, 0, 4, ptr(host), []api.Event{0}, nil), clerrors.InvalidEventWaitList},
			"overlapping copy":  {r.EnqueueCopyBuffer(q, m, m, 0, 4, 8, nil, nil), clerrors.MemCopyOverlap},
			"odd pattern":       {r.EnqueueFillBuffer(q, m, make([]byte, 3), 0, 6, nil, nil), clerrors.InvalidValue},
			"unaligned fill":    {r.EnqueueFillBuffer(q, m, make([]byte, 4), 2, 4, nil, nil), clerrors.InvalidValue},
			"not mapped":        {r.EnqueueUnmapMemObject(q, m, ptr(host), nil, nil), clerrors.InvalidValue},
			"past the row":      {r.EnqueueReadImage(q, image, true, &[3]int{2}, &[3]int{3, 1, 1}, 0, 0, ptr(host), nil, nil), clerrors.InvalidValue},
			"event set twice":   {r.SetUserEventStatus(set, api.Complete), clerrors.InvalidOperation},
			"not profiled":      {failure(r.GetEventProfilingInfo(set, api.ProfilingCommandEnd, nil)), clerrors.ProfilingInfoNotAvailable},
			"unknown option":    {r.BuildProgram(r.program(source), nil, "-nonsense", nil), clerrors.InvalidBuildOptions},
			"#error":            {r.BuildProgram(r.program("#error no"), nil, "", nil), clerrors.BuildProgramFailure},
			"build in use":      {r.BuildProgram(built, nil, "", nil), clerrors.InvalidOperation},
			"not built":         {failure(r.CreateKernel(r.program(source), "add")), clerrors.InvalidProgramExecutable},
			"kernel name":       {failure(r.CreateKernel(built, "sub")), clerrors.InvalidKernelName},
			"argument index":    {setArg(r, k, 2, int32(0)), clerrors.InvalidArgIndex},
			"argument size":     {setArg(r, k, 1, int64(0)), clerrors.InvalidArgSize},
			"unset argument":    {r.launch(unset, 1), clerrors.InvalidKernelArgs},
			"dimensions":        {r.EnqueueNDRangeKernel(q, k, 0, nil, &[3]int{1}, nil, nil, nil), clerrors.InvalidWorkDimension},
			"uneven groups":     {r.EnqueueNDRangeKernel(q, k, 1, nil, &[3]int{10}, &[3]int{4}, nil, nil), clerrors.InvalidWorkGroupSize},
		} {
			if !errors.Is(c.err, c.want) {
				r.t.Errorf("%s: error %v, want %v", name, c.err, c.want)
			}
		}
	})
}

func TestBuffers(t *testing.T) {
	likePoCL(t, func(r *rig) {
		a, b := r.buffer(1, 2, 3, 4, 5, 6), r.buffer(0, 0, 0, 0, 0, 0)
		r.ok(r.EnqueueNDRangeKernel(r.queue, r.adder(a, 10), 1, &[3]int{1}, &[3]int{2}, nil, nil, nil))
		r.ok(r.EnqueueFillBuffer(r.queue, b, []byte{0xff}, 0, 4, nil, nil))
		r.ok(r.EnqueueCopyBuffer(r.queue, a, b, 0, 4, 4, nil, nil))
		r.ok(r.EnqueueCopyBufferRect(r.queue, a, b, &[3]int{4}, &[3]int{0, 1}, &[3]int{8, 2, 1}, 12, 0, 8, 0, nil, nil))
		r.ok(r.EnqueueMigrateMemObjects(r.queue, []api.Mem{b}, api.MigrateMemObjectHost, nil, nil))
		equal(r, r.read(b), -1, 1, 12, 13, 5, 6)

		column := []int32{7, 8, 0}
		r.ok(r.EnqueueWriteBufferRect(r.queue, a, true, &[3]int{8}, &[3]int{}, &[3]int{4, 2, 1}, 12, 0, 0, 0, ptr(column), nil, nil))
		r.ok(r.EnqueueReadBufferRect(r.queue, a, true, &[3]int{4}, &[3]int{}, &[3]int{4, 3, 1}, 8, 0, 0, 0, ptr(column), nil, nil))
		equal(r, column, 12, 4, 8)

		whole := r.buffer(make([]int32, 64)...)
		r.write(r.queue, r.mem(r.subBuffer(whole, 0, 128, 8)), column[:2])
		equal(r, r.read(whole)[31:35], 0, 12, 4, 0)
	})
}

func TestImages(t *testing.T) {
	likePoCL(t, func(r *rig) {
		pixels := []int32{1, 2, -1, 3, 4, -1} // two rows of two, padded
		desc := &api.ImageDesc{ImageType: api.MemObjectImage2D, ImageWidth: 2, ImageHeight: 2, ImageRowPitch: 12}
		flat := r.mem(r.CreateImage(r.context, api.MemCopyHostPtr, rgba8, desc, ptr(pixels)))
		desc = &api.ImageDesc{ImageType: api.MemObjectImage3D, ImageWidth: 2, ImageHeight: 2, ImageDepth: 2}
		cube := r.mem(r.CreateImage(r.context, 0, rgba8, desc, nil))
		same(r, ask[int](r.GetImageInfo, cube, api.ImageDepth), 2)

		origin, all, one := &[3]int{}, &[3]int{2, 2, 2}, &[3]int{1, 1, 1}
		r.ok(r.EnqueueFillImage(r.queue, cube, ptr([]float32{2, 0, 0.2, -1}), origin, all, nil, nil))
		r.ok(r.EnqueueCopyImage(r.queue, flat, cube, origin, &[3]int{0, 0, 1}, &[3]int{2, 2, 1}, nil, nil))
		r.ok(r.EnqueueWriteImage(r.queue, cube, true, &[3]int{1}, one, 0, 0, ptr([]int32{9}), nil, nil))
		out := r.buffer(8, 0, 0, 0, 0, 0, 0, 0)
		r.ok(r.EnqueueCopyBufferToImage(r.queue, out, cube, 0, &[3]int{0, 1}, one, nil, nil))
		r.ok(r.EnqueueCopyImageToBuffer(r.queue, cube, out, origin, all, 0, nil, nil))
		equal(r, r.read(out), 0x3300ff, 9, 8, 0x3300ff, 1, 2, 3, 4)

		p, row, _, err := r.EnqueueMapImage(r.queue, flat, true, api.MapWrite, origin, &[3]int{2, 2, 1}, nil, nil)
		r.ok(err)
		*(*int32)(unsafe.Add(p, row)) += 30
		r.ok(r.EnqueueUnmapMemObject(r.queue, flat, p, nil, nil))
		r.ok(r.EnqueueReadImage(r.queue, flat, true, origin, &[3]int{2, 2, 1}, 0, 0, ptr(pixels), nil, nil))
		equal(r, pixels[:4], 1, 2, 33, 4)

		halves := make([]uint16, 4)
		format := &api.ImageFormat{ImageChannelOrder: api.RGBA, ImageChannelDataType: api.HalfFloat}
		dot := r.mem(r.CreateImage(r.context, 0, format, &api.ImageDesc{ImageType: api.MemObjectImage1D, ImageWidth: 1}, nil))
		r.ok(r.EnqueueFillImage(r.queue, dot, ptr([]float32{1, -2.5, 0, 65504}), origin, one, nil, nil))
		r.ok(r.EnqueueReadImage(r.queue, dot, true, origin, one, 0, 0, ptr(halves), nil, nil))
		equal(r, halves, 0x3c00, 0xc100, 0, 0x7bff)

		s := keep(r, r.ReleaseSampler)(r.CreateSampler(r.context, true, api.AddressRepeat, api.FilterLinear))
		same(r, ask[api.FilterMode](r.GetSamplerInfo, s, api.SamplerFilterMode), api.FilterLinear)
	})
}

func TestSignature(t *testing.T) {
	likePoCL(t, func(r *rig) {
		k := r.kernelOf(r.program("kernel void k(global const T *restrict in, local float4 *tile, unsigned n) {}"), "-cl-kernel-arg-info -D T=short", "k")
		same(r, ask[uint32](r.GetKernelInfo, k, api.KernelNumArgs), 3)
		var got []string
		for i := range uint32(3) {
			for _, name := range []api.KernelArgInfo{api.KernelArgTypeName, api.KernelArgName} {
				got = append(got, must(api.InfoString(func(b []byte) (int, error) { return r.GetKernelArgInfo(k, i, name, b) })))
			}
		}
		equal(r, got, "short*", "in", "float4*", "tile", "uint", "n")
	})
}
