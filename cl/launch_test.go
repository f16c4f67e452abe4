package cl_test

import (
	"math"
	"slices"
	"testing"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
)

func TestSaxpy(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, k, xs := c.Queue(), suiteKernel(t, c, "saxpy"), ramp[float32](0, 1000)
		x, y := must(cl.Upload(q, xs))(t), must(cl.NewBuffer[float32](c, len(xs)))(t)
		check(t, q.Launch(k, cl.Range(len(xs)), y, x, float32(2), int32(len(xs))))
		check(t, q.Launch(k, cl.Range(len(xs)).Local(16).RoundUp(), y, x, float32(0.5), int32(len(xs))))
		x.Release()
		k.Release()
		for i := range xs {
			xs[i] *= 2.5
		}
		wantContents(t, q, y, xs)
	})
}

func TestRanges(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, k := c.Queue(), suiteKernel(t, c, "coordinates")
		for _, test := range []struct {
			r           cl.NDRange
			size, first [3]int
		}{
			{cl.Range(7).Offset(3), [3]int{7}, [3]int{3}},
			{cl.Range(4, 6).Local(2, 3), [3]int{4, 6}, [3]int{}},
			{cl.Range(3, 4, 2).Local(2, 2, 2).RoundUp().Offset(1, 2, 3), [3]int{4, 4, 2}, [3]int{1, 2, 3}},
			{cl.Range(5, 0), [3]int{}, [3]int{}},
		} {
			want := append(coordinates(test.size, test.first), 0)
			out := must(cl.NewBuffer[int32](c, len(want)))(t)
			check(t, q.Launch(k, test.r, out))
			wantContents(t, q, out, want)
		}

		fours, out := suiteKernel(t, c, "in_fours"), must(cl.NewBuffer[int32](c, 8))(t)
		check(t, q.Launch(fours, cl.Range(7).RoundUp(), out))
		wantContents(t, q, out, repeat[int32](4, 8))
		wantError(t, q.Launch(fours, cl.Range(8).Local(2), out), cl.ErrInvalid, "requires [4 1 1]")

		limit := c.Device().Info().MaxWorkGroupSize
		for want, r := range map[string]cl.NDRange{
			"does not divide the range 10": cl.Range(10).Local(4),
			"exceeds the kernel's limit":   cl.Range(2 * limit).Local(2 * limit),
			"1 to 3 dimensions":            cl.Range(1, 1, 1, 1),
			"a range has":                  {},
			"need 2 dimensions":            cl.Range(4, 4).Local(2),
			"negative":                     cl.Range(-1),
			"not positive":                 cl.Range(4).Local(0),
			"can count":                    cl.Range(math.MaxInt/2, 4),
		} {
			wantError(t, q.Launch(k, r, out), cl.ErrInvalid, "coordinates", want)
		}
	})
}

func TestLocalMemory(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, k := c.Queue(), suiteKernel(t, c, "group_sums")
		in, sums := must(cl.Upload(q, ramp[int32](1, 24)))(t), must(cl.NewBuffer[int32](c, 3))(t)
		r := cl.Range(24).Local(8)
		wantError(t, q.Launch(k, r, sums, in, cl.Local[int32](1<<28)), cl.ErrInvalid, "local memory")
		wantError(t, q.Launch(k, r, sums, in, cl.Local[int32](-1)), cl.ErrInvalid, "negative")
		check(t, q.Launch(k, r, sums, in, cl.Local[int32](8)))
		wantContents(t, q, sums, []int32{36, 100, 164})
		wantError(t, q.Launch(k, r, sums, in, cl.Local[float32](8)), cl.ErrInvalid, "scratch", "cl.Local[int32]")
		wantError(t, q.Launch(k, r, sums, in, in), cl.ErrInvalid, "scratch", "cl.Local[int32]")
	})
}

func TestNumbers(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, k := c.Queue(), suiteKernel(t, c, "numbers")
		out := must(cl.NewBuffer[int64](c, 9))(t)
		sized := []any{out, int8(-1), uint8(2), int16(-3), uint16(4), int32(-5), uint32(6), int64(-7 << 40), uint64(8 << 40), float32(2.25)}
		check(t, q.Launch(k, cl.Range(1), sized...))
		wantContents(t, q, out, []int64{-1, 2, -3, 4, -5, 6, -7 << 40, 8 << 40, 9})

		check(t, q.Launch(k, cl.Range(1), out, -128, 255, -32768, uint(65535), math.MinInt32, 4294967295.0, -3.0, 1, 3))
		wantContents(t, q, out, []int64{-128, 255, -32768, 65535, math.MinInt32, math.MaxUint32, -3, 1, 12})
		check(t, q.Launch(k, cl.Range(1), out, uint8(1), int8(2), uint16(3), int16(4), uint32(5), int32(6), uint64(7), int64(8), 2))
		wantContents(t, q, out, []int64{1, 2, 3, 4, 5, 6, 7, 8, 8})
		check(t, q.Launch(k, cl.Range(1), append([]any{must(cl.NewBuffer[uint64](c, 9))(t)}, sized[1:]...)...))
		for _, bad := range []struct {
			index int
			value any
			want  string
		}{
			{1, 128, "128 does not fit in char"}, {1, -129, "-129 does not fit"}, {2, -1, "-1 does not fit in uchar"},
			{4, 65536, "does not fit in ushort"}, {5, uint(3000000000), "3000000000 does not fit in int"},
			{5, 2.5, "2.5 does not fit in int"}, {5, math.NaN(), "NaN does not fit"}, {7, 0x1p63, "does not fit in long"},
			{8, -1, "-1 does not fit in ulong"}, {9, 1e39, "does not fit in float"}, {9, 1<<24 + 1, "16777217 does not fit in float"},
			{5, float32(1), "wants int32, and got float32"}, {5, int64(1), "got int64"}, {6, int32(-1), "-1 does not fit in uint"}, {1, uint8(128), "128 does not fit in char"},
			{5, true, "got bool"}, {5, "1", "got string"}, {5, nil, "got nil"}, {7, out, "got *cl.Buffer[int64]"},
		} {
			args := slices.Clone(sized)
			args[bad.index] = bad.value
			wantError(t, q.Launch(k, cl.Range(1), args...), cl.ErrInvalid, "numbers", k.Signature().Params[bad.index].String(), bad.want)
		}
		// A refused launch has set some arguments, and must not be trusted for the next.
		check(t, q.Launch(k, cl.Range(1), sized...))
		wantContents(t, q, out, []int64{-1, 2, -3, 4, -5, 6, -7 << 40, 8 << 40, 9})
	})
}

func TestVectors(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, k := c.Queue(), suiteKernel(t, c, "shift")
		by, scale := cl.Vec3[float32]{1, 2, 3}, cl.Vec2[int32]{4, 6}
		points := must(cl.Upload(q, []cl.Vec4[float32]{{1, 1, 1, 1}}))(t)
		check(t, q.Launch(k, cl.Range(1), points, by, scale))
		check(t, q.Launch(k, cl.Range(1), points, cl.Vec3[float32]{0, 0, 1}, scale))
		wantContents(t, q, points, []cl.Vec4[float32]{{11, 21, 41, 1}})

		flat := must(cl.NewBuffer[float32](c, 4))(t)
		check(t, q.Launch(k, cl.Range(1), flat, by, scale))
		wantContents(t, q, flat, []float32{10, 20, 30, 0})
		check(t, q.Launch(k, cl.Range(1), must(cl.NewBuffer[byte](c, 16))(t), by, scale))

		wantError(t, q.Launch(k, cl.Range(1), points, [3]float32{}, scale), cl.ErrInvalid, "cl.Vec3[float32]")
		wantError(t, q.Launch(k, cl.Range(1), points, 1.0, scale), cl.ErrInvalid, "cl.Vec3[float32]")
		wantError(t, q.Launch(k, cl.Range(1), must(cl.NewBuffer[cl.Vec2[float32]](c, 2))(t), by, scale), cl.ErrInvalid, "got *cl.Buffer[cl.Vec2[float32]]")
		unaligned := must(cl.WrapSlice(c, make([]float32, 64)[1:]))(t)
		wantError(t, q.Launch(k, cl.Range(1), unaligned, by, scale), cl.ErrInvalid, "aligned to 16")
	})
}

func TestWrappedStructsMustBeAligned(t *testing.T) {
	c := open(t)
	type body struct{ Position, Velocity cl.Vec4[float32] }
	k := must(c.BuildKernel(`kernel void move(global body *b) { b->Position += b->Velocity; }`, "move", cl.DeclareStruct[body]("body")))(t)
	unaligned := must(cl.WrapSlice(c, make([]float32, 64)[1:]))(t)
	wantError(t, c.Queue().Launch(k, cl.Range(1), unaligned), cl.ErrInvalid, "aligned to 32")
}

func TestNullAndEmptyArguments(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, k, out := c.Queue(), suiteKernel(t, c, "is_null"), must(cl.NewBuffer[int32](c, 1))(t)
		for _, maybe := range []any{cl.Null{}, must(cl.NewBuffer[int32](c, 0))(t), cl.Null{}} {
			want := int32(2)
			if maybe == (cl.Null{}) {
				want = 1
			}
			check(t, q.Launch(k, cl.Range(1), out, maybe))
			wantContents(t, q, out, []int32{want})
		}
	})
}

func TestLaunchMistakes(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, k, r := c.Queue(), suiteKernel(t, c, "saxpy"), cl.Range(4)
		y, gone := must(cl.NewBuffer[float32](c, 4))(t), must(cl.NewBuffer[float32](c, 4))(t)
		gone.Release()
		reused := must(cl.NewBuffer[float32](c, 4))(t)
		other := open(t, cl.WithDevices(c.Device()))
		foreign := must(cl.NewBuffer[float32](other, 4))(t)
		a, n := float32(1), int32(4)
		type wrapper struct{ *cl.Buffer[float32] }

		check(t, q.Launch(k, r, y, reused, a, n))
		wantError(t, q.Launch(k, r, y, gone, a, n), cl.ErrReleased, "saxpy", "argument 1")
		wantError(t, q.Launch(k, r, y, foreign, a, n), cl.ErrInvalid, "argument 1", "another context")
		wantError(t, other.Queue().Launch(k, r, y, y, a, n), cl.ErrInvalid, "kernel belongs to another context")
		wantError(t, q.Launch(k, r, y, (*cl.Buffer[float32])(nil), a, n), cl.ErrInvalid, "argument 1", "nil")
		wantError(t, q.Launch(k, r, y, y, a), cl.ErrInvalid, "takes 4 arguments, and got 3")
		wantError(t, q.Launch(k, r, y, &wrapper{y}, a, n), cl.ErrInvalid, "argument 1")
		wantError(t, q.Launch(k, r, y, []float32{1}, a, n), cl.ErrInvalid, "argument 1")
		if math.MaxInt > math.MaxInt32 {
			wantError(t, q.Launch(k, r, y, int64(1), a, n), cl.ErrInvalid, "argument 1", "int64")
		}
		ints := must(cl.NewBuffer[int32](c, 4))(t)
		wantError(t, q.Launch(k, r, y, ints, a, n), cl.ErrInvalid, "global const float* x", "wants *cl.Buffer[float32], and got *cl.Buffer[int32]")
		wantError(t, q.Launch(k, r, y, y, a), cl.ErrInvalid, "n is missing")
		k.Release()
		wantError(t, q.Launch(k, r, y, y, a, n), cl.ErrReleased, "saxpy")
	})
}

func TestLaunchWithoutASignature(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		binary := must(must(c.Build(suiteSource))(t).DriverBinary(c.Device()))(t)
		q, k := c.Queue(), must(must(c.BuildBinary(binary))(t).Kernel("saxpy"))(t)
		y, a, n := must(cl.Upload(q, []float32{1, 2}))(t), float32(2), int32(2)
		if k.Signature().Params[0].Kind == cl.ParamUnknown {
			wantError(t, q.Launch(k, cl.Range(2), y, y, a, 2), cl.ErrInvalid, "argument 3", "sized type")
		}
		if math.MaxInt > math.MaxInt32 {
			wantError(t, q.Launch(k, cl.Range(2), y, int64(1), a, n), cl.ErrInvalid, "argument 1", "int64")
		}
		wantError(t, q.Launch(k, cl.Range(2), y, y, y, n), cl.ErrInvalid, "argument 2", "*cl.Buffer[float32]")
		check(t, q.Launch(k, cl.Range(2), y, y, a, n))
		wantContents(t, q, y, []float32{3, 6})
	})
}

func TestLaunchSetsOnlyWhatChanged(t *testing.T) {
	fake := newFake(t)
	c := open(t, cl.WithDriver(fake), cl.WithPoolLimit(0))
	q, k := c.Queue(), suiteKernel(t, c, "add")
	launch := func(v *cl.Buffer[int32], amount, wantSet int) {
		t.Helper()
		before := fake.Count("clSetKernelArg")
		check(t, q.Launch(k, cl.Range(2), v, amount))
		if set := fake.Count("clSetKernelArg") - before; set != wantSet {
			t.Errorf("%d arguments were set, want %d", set, wantSet)
		}
	}
	v := must(cl.NewBuffer[int32](c, 2))(t)
	launch(v, 1, 2)
	launch(v, 1, 0)
	launch(v, 5, 1)
	wantContents(t, q, v, []int32{7, 7})
	if n := fake.Count("clReleaseEvent") + fake.Count("clEnqueueMarkerWithWaitList"); n > 1 {
		t.Errorf("one queue made %d events or markers; only the read may have one", n)
	}

	// The driver gives the new buffer the old one's handle.
	v.Release()
	v = must(cl.NewBuffer[int32](c, 2))(t)
	launch(v, 5, 1)
	k.Handle()
	launch(v, 5, 2)
	wantContents(t, q, v, []int32{10, 10})
}

func TestLaunchAllocatesNothing(t *testing.T) {
	c := open(t)
	q, k := c.Queue(), suiteKernel(t, c, "saxpy")
	x, y := must(cl.NewBuffer[float32](c, 4))(t), must(cl.NewBuffer[float32](c, 4))(t)
	i := 1000
	allocs := testing.AllocsPerRun(200, func() {
		i++
		check(t, q.Launch(k, cl.Range(4).Local(2), y, x, float64(i), i))
	})
	if allocs != 0 && !raceDetector {
		t.Errorf("a launch allocates %v times", allocs)
	}
}

func TestKernelQueries(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, k := c.Queue(), suiteKernel(t, c, "in_fours")
		info := must(k.WorkGroup(c.Device()))(t)
		if info.RequiredSize != [3]int{4, 1, 1} || info.MaxSize < 4 || info.PreferredMultiple < 1 {
			t.Errorf("got %+v", info)
		}
		if size, count, err := k.SubGroups(c.Device(), 4); supported(t, c, err == nil, err) && size*count < 4 {
			t.Errorf("%d sub-groups of %d do not cover 4 work-items", count, size)
		}

		clone := must(k.Clone())(t)
		k.Release()
		wantError(t, errOf(k.Clone()), cl.ErrReleased)
		out := must(cl.NewBuffer[int32](c, 4))(t)
		check(t, q.Launch(clone, cl.Range(4), out))
		wantContents(t, q, out, repeat[int32](4, 4))

		const want = "group_sums(global int* sums, global const int* in, local int* scratch)"
		if got := suiteKernel(t, c, "group_sums").Signature().String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestSubGroupsNeedSupport(t *testing.T) {
	c := open(t, cl.WithDriver(newFake(t, cltest.Apple())))
	_, _, err := suiteKernel(t, c, "add").SubGroups(c.Device(), 4)
	supported(t, c, false, err)
}
