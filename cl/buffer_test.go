package cl_test

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"
	"weak"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
	clerrors "github.com/opencl/opencl/errors"
)

func TestTransfersAtOffsets(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, b := c.Queue(), must(cl.NewBuffer[int16](c, 8))(t)
		check(t, b.WriteAt(q, []int16{1, 2, 3}, 5))
		check(t, b.Write(q, []int16{9}))
		wantContents(t, q, b, []int16{9, 0, 0, 0, 0, 1, 2, 3})
		got := make([]int16, 2)
		check(t, b.ReadAt(q, got, 6))
		wantSlice(t, got, []int16{2, 3})

		wantError(t, b.Read(q, make([]int16, 9)), cl.ErrInvalid, "read of 9", "past the end")
		wantError(t, b.WriteAt(q, got, 7), cl.ErrInvalid, "write of 2", "offset 7")
		wantError(t, b.ReadAt(q, got, -1), cl.ErrInvalid, "negative")
		wantError(t, b.ReadAt(q, got, math.MaxInt), cl.ErrInvalid, "past the end")
		b.Release()
		b.Release()
		wantError(t, b.Read(q, got), cl.ErrReleased, "buffer")
		wantError(t, b.Read(q, nil), cl.ErrReleased)
	})
}

func TestEmptyBuffers(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q := c.Queue()
		b := must(cl.Upload(q, []float32{}))(t)
		check(t, errors.Join(b.Read(q, nil), b.Write(q, nil), b.Fill(q, 1), b.Copy(q, b), b.ReadRect(q, nil, cl.Rect{}), b.CopyRect(q, b, cl.Rect{})))
		check(t, must(b.ReadAsync(q, nil))(t).Wait(t.Context()))
		check(t, must(b.CopyAsync(q, b))(t).Wait(t.Context()))
		m := must(b.Map(q, cl.MapRead))(t)
		if n := len(m.Data()) + must(b.Sub(0, 0))(t).Len() + must(cl.WrapSlice[int32](c, nil))(t).Len() + len(must(cl.NewPinned[int32](c, 0))(t).Data()); n != 0 {
			t.Errorf("empty things hold %d elements", n)
		}
		check(t, m.Unmap())
	})
}

func TestRecycledBufferReadsAsZeros(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, add := c.Queue(), suiteKernel(t, c, "add")
		for _, firstUse := range []func(b *cl.Buffer[int32]) []int32{
			func(*cl.Buffer[int32]) []int32 { return repeat[int32](0, 99) },
			func(b *cl.Buffer[int32]) []int32 {
				check(t, b.Write(q, []int32{5}))
				return append([]int32{5}, repeat[int32](0, 98)...)
			},
			func(b *cl.Buffer[int32]) []int32 {
				check(t, q.Launch(add, cl.Range(99), b, int32(1)))
				return repeat[int32](1, 99)
			},
			func(b *cl.Buffer[int32]) []int32 {
				check(t, must(b.Sub(0, 98))(t).Fill(q, 3))
				return append(repeat[int32](3, 98), 0)
			},
		} {
			size := 100
			if on(c, "Oclgrind") { // where a block serves only its own size
				size = 99
			}
			must(cl.Upload(q, repeat[int32](-1, size)))(t).Release()
			hits := c.PoolStats().Hits
			b := must(cl.NewBuffer[int32](c, 99))(t)
			if c.PoolStats().Hits != hits+1 {
				t.Fatal("the block was not reused")
			}
			wantContents(t, q, b, firstUse(b))
		}
	})
}

func TestZeroingIsSkipped(t *testing.T) {
	fake := newFake(t)
	c := open(t, cl.WithDriver(fake))
	q, data := c.Queue(), ramp[int32](0, 16)
	up := must(cl.Upload(q, data))(t)
	check(t, must(cl.NewBuffer[int32](c, 16))(t).Write(q, data))
	check(t, must(cl.NewBuffer[int32](c, 16))(t).Copy(q, up))
	check(t, must(cl.NewBuffer[int32](c, 16, cl.NoZero()))(t).Read(q, data))
	if n := fake.Count("clEnqueueFillBuffer"); n != 0 {
		t.Errorf("%d buffers were zeroed for nothing", n)
	}
}

func TestFillAndCopy(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, b := c.Queue(), must(cl.NewBuffer[int32](c, 8))(t)
		check(t, b.FillAt(q, 7, 1, 2))
		check(t, b.CopyAt(q, 5, b, 0, 3))
		twin := must(cl.NewBuffer[int32](c, 9))(t)
		check(t, twin.Copy(q, b))
		wantContents(t, q, twin, []int32{0, 7, 7, 0, 0, 0, 7, 7, 0})
		wantError(t, b.CopyAt(q, 2, b, 0, 3), cl.ErrInvalid, "overlap")
		wantError(t, b.Copy(q, twin), cl.ErrInvalid, "past the end")
		wantError(t, b.FillAt(q, 1, 4, 5), cl.ErrInvalid, "past the end")

		// No driver fills with a pattern of 12 bytes.
		const n = 20001
		odd := must(cl.NewBuffer[[3]float32](c, n))(t)
		check(t, odd.FillAt(q, [3]float32{1, 2, 3}, 1, n-2))
		wantContents(t, q, odd, slices.Concat([][3]float32{{}}, repeat([3]float32{1, 2, 3}, n-2), [][3]float32{{}}))
	})
}

func TestBadAllocations(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		type node struct{ Next *node }
		wantError(t, errOf(cl.NewBuffer[int](c, 1)), cl.ErrInvalid, "int32")
		wantError(t, errOf(cl.NewBuffer[[2]bool](c, 1)), cl.ErrInvalid, "bool")
		wantError(t, errOf(cl.NewBuffer[node](c, 1)), cl.ErrInvalid, "field Next", "pointer")
		wantError(t, errOf(cl.NewBuffer[struct{}](c, 1)), cl.ErrInvalid, "zero")
		wantError(t, errOf(cl.NewBuffer[int32](c, -1)), clerrors.InvalidBufferSize)
		wantError(t, errOf(cl.NewBuffer[int32](c, math.MaxInt/2)), clerrors.InvalidBufferSize)
		if limit := c.Device().Info().MaxAllocation; limit < math.MaxInt {
			wantError(t, errOf(cl.NewBuffer[byte](c, int(limit)+1)), clerrors.InvalidBufferSize)
		}
	})
}

func TestSubBuffers(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, add := c.Queue(), suiteKernel(t, c, "add")
		step := c.Device().Info().BaseAlignment / 4
		whole := must(cl.NewBuffer[int32](c, 3*step))(t)
		tail := must(whole.Sub(step, 2*step))(t)
		last := must(tail.Sub(step, step))(t)
		check(t, q.Launch(add, cl.Range(2*step), tail, int32(1)))
		check(t, q.Launch(add, cl.Range(step), last, int32(1)))
		wantContents(t, q, whole, slices.Concat(repeat[int32](0, step), repeat[int32](1, step), repeat[int32](2, step)))
		wantError(t, errOf(whole.Sub(1, 2)), cl.ErrInvalid, "byte 4", "alignment of")
		wantError(t, errOf(tail.Sub(step, step+1)), cl.ErrInvalid, "past the end")
		wantError(t, last.CopyAt(q, 0, whole, 2*step, 1), cl.ErrInvalid, "overlap")

		whole.Release()
		tail.Release()
		other := must(cl.Upload(q, repeat[int32](9, 3*step)))(t)
		defer other.Release()
		wantContents(t, q, last, repeat[int32](2, step))
		last.Release()
		eventually(t, "the parent is back in the pool", func() bool { return c.PoolStats().CachedBlocks == 1 })
	})
}

func TestOverlappingSubBuffers(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, add, step := c.Queue(), suiteKernel(t, c, "add"), c.Device().Info().BaseAlignment/4
		whole := must(cl.NewBuffer[int32](c, 4*step))(t)
		left, right := must(whole.Sub(step, 2*step))(t), must(whole.Sub(2*step, 2*step))(t)
		for i, q := range []*cl.Queue{q, q, must(c.NewQueue())(t), q} {
			check(t, q.Launch(add, cl.Range(2*step), []*cl.Buffer[int32]{left, right}[i%2], int32(1)))
		}
		got := make([]int32, 2)
		check(t, left.ReadRect(q, got, cl.Rect{Width: 1, Height: 2, From: cl.Corner{X: step - 1, RowPitch: 3}}))
		wantSlice(t, got, []int32{2, 4})
		m := must(right.MapAt(q, cl.MapRead, step-1, 2))(t)
		wantSlice(t, m.Data(), []int32{4, 2})
		wantError(t, left.Read(q, got), cl.ErrInvalid, "mapped")
		check(t, m.Unmap())

		err := q.Launch(suiteKernel(t, c, "is_null"), cl.Range(1), left, right)
		supported(t, c, !strings.Contains(c.Device().Platform().Name(), "NVIDIA"), err)
		check(t, left.Driver().EnqueueReadBuffer(q.Handle(), left.Handle(), true, 4*step, 4, unsafe.Pointer(&got[0]), nil, nil))
		wantSlice(t, got[:1], []int32{4})
	})
}

func TestShortLivedSubBuffers(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		const rounds = 1100 // more regions than a buffer keeps objects for
		q, add, step := c.Queue(), suiteKernel(t, c, "add"), c.Device().Info().BaseAlignment/4
		whole := must(cl.NewBuffer[int32](c, step+rounds))(t)
		for i := range rounds {
			sub := must(whole.Sub(step, 1+i))(t)
			check(t, q.Launch(add, cl.Range(1), sub, 1))
			check(t, q.Launch(add, cl.Range(1), whole, 2))
			sub.Release()
		}
		want := make([]int32, whole.Len())
		want[0], want[step] = 2*rounds, rounds
		wantContents(t, q, whole, want)
	})
}

// With no pool, the driver's buffer is released under its commands.
func TestParentOfSubBuffersIsReleasedInFlight(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		const rounds = 200
		q, add, step := c.Queue(), suiteKernel(t, c, "add"), c.Device().Info().BaseAlignment/4
		last := must(cl.NewBuffer[int32](c, 1))(t)
		for i := range rounds {
			whole := must(cl.NewBuffer[int32](c, 4*step))(t)
			sub := must(whole.Sub(step, step))(t)
			check(t, q.Launch(add, cl.Range(1), sub, i))
			check(t, last.CopyAt(q, 0, whole, step, 1))
			sub.Release()
			whole.Release()
		}
		wantContents(t, q, last, []int32{rounds - 1})
	}, cl.WithPoolLimit(0))
}

func TestConstantBufferGetsNoLargerBlock(t *testing.T) {
	c := open(t)
	q, limit := c.Queue(), int(c.Device().Info().ConstantMemory)
	if limit > 64<<20 {
		t.Skip("constant memory is no tighter than any other")
	}
	k := must(c.BuildKernel(`kernel void first(global uchar *out, constant uchar *in) { out[0] = in[0]; }`, "first"))(t)
	if got := k.Signature().Params[1].String(); got != "constant uchar* in" {
		t.Errorf("the parameter is %s", got)
	}
	large, out := must(cl.Upload(q, repeat[byte](7, limit+8)))(t), must(cl.NewBuffer[byte](c, 1))(t)
	head := must(large.Sub(0, 16))(t)
	check(t, q.Launch(k, cl.Range(1), out, head))
	wantContents(t, q, out, []byte{7})
	head.Release()
	large.Release()
	check(t, q.Launch(k, cl.Range(1), out, must(cl.Upload(q, repeat[byte](9, limit*3/4)))(t)))
	wantContents(t, q, out, []byte{9})
	if hits := c.PoolStats().Hits; hits != 0 {
		t.Errorf("the pool served %d requests", hits)
	}
}

func TestRectangles(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q := c.Queue()
		cube := must(cl.Upload(q, ramp[int16](0, 4*3*2)))(t)
		inCube := cl.Corner{X: 1, Y: 1, RowPitch: 4, SlicePitch: 12}
		got := make([]int16, 8)
		check(t, cube.ReadRect(q, got, cl.Rect{Width: 2, Height: 2, Depth: 2, From: inCube}))
		wantSlice(t, got, []int16{5, 6, 9, 10, 17, 18, 21, 22})

		grid := must(cl.NewBuffer[int16](c, 9))(t)
		check(t, grid.WriteRect(q, got, cl.Rect{Width: 1, Height: 3, From: cl.Corner{RowPitch: 2}, To: cl.Corner{RowPitch: 3}}))
		check(t, grid.CopyRect(q, cube, cl.Rect{Width: 2, Height: 2, From: inCube, To: cl.Corner{X: 1, Y: 1, RowPitch: 3}}))
		wantContents(t, q, grid, []int16{5, 0, 0, 9, 5, 6, 17, 9, 10})

		column := cl.Rect{Width: 1, Height: 3, From: cl.Corner{RowPitch: 3}, To: cl.Corner{X: 1, RowPitch: 3}}
		check(t, grid.CopyRect(q, grid, column))
		check(t, grid.CopyRect(q, grid, cl.Rect{Width: 1, Height: 2, From: cl.Corner{X: 2, Y: 1, RowPitch: 3}, To: cl.Corner{X: 1, RowPitch: 1}}))
		wantContents(t, q, grid, []int16{5, 6, 10, 9, 9, 6, 17, 17, 10})
		column.Width = 2
		wantError(t, grid.CopyRect(q, grid, column), cl.ErrInvalid, "overlap")
		wantError(t, cube.ReadRect(q, got[:7], cl.Rect{Width: 2, Height: 2, Depth: 2, From: inCube}), cl.ErrInvalid, "end of the destination")
		wantError(t, cube.ReadRect(q, got, cl.Rect{Width: 1, Height: 1, From: cl.Corner{Y: math.MaxInt, RowPitch: 4}}), cl.ErrInvalid, "end of the source")
		wantError(t, cube.WriteRect(q, got, cl.Rect{Width: 3, Height: 2, To: cl.Corner{RowPitch: 2}}), cl.ErrInvalid, "pitches")
		wantError(t, grid.CopyRect(q, cube, cl.Rect{Width: -1, Height: 1}), cl.ErrInvalid, "negative")
	})
}

func TestMapping(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, add := c.Queue(), suiteKernel(t, c, "add")
		b := must(cl.NewBuffer[int32](c, 4))(t)
		check(t, q.Launch(add, cl.Range(4), b, int32(1)))
		m := must(b.MapAt(q, cl.MapReadWrite, 1, 2))(t)
		wantSlice(t, m.Data(), []int32{1, 1})
		m.Data()[1] = 7
		wantError(t, q.Launch(add, cl.Range(4), b, int32(1)), cl.ErrInvalid, "is mapped")
		wantError(t, errOf(b.Map(q, cl.MapRead)), cl.ErrInvalid, "is mapped")
		check(t, errors.Join(m.Unmap(), m.Unmap()))
		if m.Data() != nil {
			t.Error("the data is still offered after Unmap")
		}
		wantContents(t, must(c.NewQueue())(t), b, []int32{1, 1, 7, 1})

		// A mapping outlives its buffer and its queue, and Close ends it.
		q2 := must(c.NewQueue())(t)
		m = must(b.Map(q2, cl.MapOverwrite))(t)
		b.Release()
		q2.Release()
		other := must(cl.Upload(q, []int32{2, 2, 2, 2}))(t)
		copy(m.Data(), []int32{3, 3, 3, 3})
		wantContents(t, q, other, []int32{2, 2, 2, 2})
	})
}

func TestSlicesOutliveTheirDroppedOwners(t *testing.T) {
	fake := cltest.New()
	c := must(cl.Open(cl.WithDriver(fake)))(t)
	must(cl.NewPinned[int32](c, 1))(t)
	must(cl.NewFineSVM[int32](c, 1))(t)
	must(must(cl.NewBuffer[int32](c, 1))(t).Map(c.Queue(), cl.MapRead))(t)
	must(c.NewSampler(cl.SamplerSpec{}))(t)
	eventually(t, "the sampler, which has no slice, is collected", func() bool { return fake.Count("clReleaseSampler") == 1 })
	for _, call := range []string{"clEnqueueUnmapMemObject", "clSVMFree", "clReleaseMemObject", "clReleaseContext"} {
		if fake.Count(call) != 0 {
			t.Errorf("%s was called under a slice that may be in use", call)
		}
	}
}

func TestWrapSlice(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, data := c.Queue(), ramp[int32](0, 1024)
		watch := weak.Make(&data[0])
		b := must(cl.WrapSlice(c, data))(t)
		runtime.GC()
		if watch.Value() == nil {
			t.Fatal("the slice was collected under the buffer")
		}
		add := suiteKernel(t, c, "add")
		check(t, q.Launch(add, cl.Range(1024), b, int32(5)))
		wantContents(t, q, b, ramp[int32](5, 1024))
		b.Release()
		add.Release()
		eventually(t, "the slice is unpinned", func() bool { return q.Finish() == nil && watch.Value() == nil })
	})
}

func TestPinned(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, p := c.Queue(), must(cl.NewPinned[int32](c, 64))(t)
		wantSlice(t, p.Data(), make([]int32, 64))
		copy(p.Data(), ramp[int32](0, 32))
		b := must(cl.Upload(q, p.Data()[:32]))(t)
		check(t, b.Read(q, p.Data()[32:]))
		wantSlice(t, p.Data()[32:], ramp[int32](0, 32))

		gate := must(c.NewUserEvent())(t)
		must(b.WriteAsync(q, p.Data()[1:33], gate.Event()))(t)
		p.Release()
		if p.Data() != nil {
			t.Error("the data is still offered after Release")
		}
		check(t, gate.Complete())
		wantContents(t, q, b, append(ramp[int32](1, 31), 0))
	})
}

func TestSVM(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, add, has := c.Queue(), suiteKernel(t, c, "add"), c.Device().Info().SVM
		if s, err := cl.NewSVM[int32](c, 4); supported(t, c, has&api.DeviceSVMCoarseGrainBuffer != 0, err) {
			m := must(s.Map(q, cl.MapReadWrite))(t)
			m.Data()[2] += 5
			check(t, m.Unmap())
			check(t, q.Launch(add, cl.Range(4), s, 1))
			m = must(s.Map(q, cl.MapRead))(t)
			wantSlice(t, m.Data(), []int32{1, 1, 6, 1})
			check(t, m.Unmap())
			check(t, q.Launch(add, cl.Range(4), s, 1))
			s.Release() // with the launch in flight
			wantError(t, q.Launch(add, cl.Range(4), s, 1), cl.ErrReleased)
		}
		if s, err := cl.NewFineSVM[int32](c, 4); supported(t, c, has&api.DeviceSVMFineGrainBuffer != 0, err) {
			s.Data()[0] = 2
			check(t, q.Launch(add, cl.Range(4), s, 1))
			check(t, q.Finish())
			wantSlice(t, s.Data(), []int32{3, 1, 1, 1})

			b, gate := must(cl.NewBuffer[int32](c, 4))(t), must(c.NewUserEvent())(t)
			must(b.WriteAsync(q, s.Data(), gate.Event()))(t)
			s.Release() // under the write
			check(t, gate.Complete())
			wantContents(t, q, b, []int32{3, 1, 1, 1})
		}
	})
}

func TestPipes(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		p, err := cl.NewPipe[int32](c, 16)
		if !supported(t, c, c.Device().Info().Pipes, err) {
			return
		}
		wantError(t, errOf(cl.NewPipe[int32](c, 0)), cl.ErrInvalid, "packets")
		if isFake(c) {
			return
		}
		prog := must(c.Build(`
			kernel void put(write_only pipe int p) { for (int i = 1; i <= 3; i++) write_pipe(p, &i); }
			kernel void take(read_only pipe int p, global int *out) { for (int i = 0; i < 3; i++) read_pipe(p, out + i); }`, cl.Flags("-cl-std=CL2.0")))(t)
		q, put, out := c.Queue(), must(prog.Kernel("put"))(t), must(cl.NewBuffer[int32](c, 3))(t)
		check(t, q.Launch(put, cl.Range(1), p))
		check(t, must(c.NewQueue())(t).Launch(must(prog.Kernel("take"))(t), cl.Range(1), p, out))
		wantContents(t, q, out, []int32{1, 2, 3})
		wantError(t, q.Launch(put, cl.Range(1), must(cl.NewPipe[float32](c, 1))(t)), cl.ErrInvalid, "*cl.Pipe[int32]")
	})
}

func TestMigration(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q := c.Queue()
		b := must(cl.Upload(q, []int32{1, 2}))(t)
		if supported(t, c, c.Device().Platform().Info().Version.AtLeast(1, 2), q.MigrateToHost(b)) {
			check(t, q.Migrate(b, b))
			wantContents(t, q, b, []int32{1, 2})
		}
		wantError(t, q.Migrate(nil), cl.ErrInvalid, "nil")
	})
}

func TestOutOfMemoryEmptiesThePool(t *testing.T) {
	for _, lazy := range []bool{false, true} {
		p := cltest.Default()
		p.Devices[0].Memory, p.Devices[0].LazyAllocation = 16<<20, lazy
		c := open(t, cl.WithDriver(newFake(t, p)), cl.WithPoolLimit(1<<30))
		var held []*cl.Buffer[byte]
		for {
			b, err := cl.NewBuffer[byte](c, 1<<20)
			if err != nil {
				if !cl.IsOutOfMemory(err) || len(held) != 16 {
					t.Fatalf("after %d buffers: %v", len(held), err)
				}
				break
			}
			held = append(held, b)
		}
		for _, b := range held {
			check(t, b.Fill(c.Queue(), 1)) // keeps the driver from freeing it at once
			b.Release()
		}
		must(cl.NewBuffer[byte](c, 3<<20))(t)
	}
}

func TestHandleIsZeroedAndEndsWithRelease(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q := c.Queue()
		must(cl.Upload(q, []int32{1, 2}))(t).Release()
		b, got := must(cl.NewBuffer[int32](c, 2))(t), []int32{9, 9}
		check(t, b.Driver().EnqueueReadBuffer(q.Handle(), b.Handle(), true, 0, 8, unsafe.Pointer(&got[0]), nil, nil))
		wantSlice(t, got, []int32{0, 0})
		if b.Release(); b.Handle() != 0 {
			t.Error("a released buffer lends its handle")
		}
	})
}
