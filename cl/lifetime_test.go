package cl_test

import (
	"errors"
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
)

func TestTransferKeepsItsMapping(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, q2 := c.Queue(), must(c.NewQueue())(t)
		for _, gated := range []bool{true, false} {
			src, dst, gate := must(cl.Upload(q, ramp[int32](0, 64)))(t), must(cl.NewBuffer[int32](c, 64))(t), must(c.NewUserEvent())(t)
			if !gated {
				check(t, gate.Complete())
			}
			m := must(src.Map(q, cl.MapRead))(t)
			must(dst.WriteAsync(q2, m.Data(), gate.Event()))(t)
			check(t, m.Unmap())
			check(t, src.Fill(q, -1)) // comes after the transfer
			if gated {
				check(t, gate.Complete())
			}
			wantContents(t, q, src, repeat[int32](-1, 64))
			wantContents(t, q, dst, ramp[int32](0, 64))

			// The other way round, what is read into a mapping reaches its buffer.
			m = must(src.Map(q, cl.MapOverwrite))(t)
			must(dst.ReadAsync(q2, m.Data()))(t)
			check(t, m.Unmap())
			wantContents(t, q, src, ramp[int32](0, 64))
		}
	})
}

func TestWrappedSliceKeepsTheMemoryBeneath(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		const n = 1 << 18 // enough for the system to take the pages back
		q := c.Queue()
		use := func(data []int32, release func()) {
			b := must(cl.WrapSlice(c, data))(t)
			release()
			check(t, b.Fill(q, 7))
			wantContents(t, q, b, repeat[int32](7, n))
			b.Release()
		}
		p := must(cl.NewPinned[int32](c, n))(t)
		use(p.Data(), p.Release)
		if s, err := cl.NewFineSVM[int32](c, n); !errors.Is(err, errors.ErrUnsupported) {
			use(must(s, err)(t).Data(), s.Release)
		}
		mapped := must(cl.NewBuffer[int32](c, n))(t)
		m := must(mapped.Map(q, cl.MapReadWrite))(t)
		use(m.Data(), func() {
			check(t, m.Unmap())
			wantError(t, mapped.Fill(q, 1), cl.ErrInvalid, "is mapped")
		})
		check(t, mapped.Fill(q, 1))
		wantContents(t, q, mapped, repeat[int32](1, n))
	})
}

func TestOneBufferWrapsASliceAtATime(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, data := c.Queue(), make([]int32, 256)
		first := must(cl.WrapSlice(c, data[:128]))(t)
		wantError(t, errOf(cl.WrapSlice(c, data[127:])), cl.ErrInvalid, "overlaps")
		must(cl.WrapSlice(c, data[128:]))(t) // and dropped
		check(t, first.Fill(q, 1))
		first.Release()
		again := must(cl.WrapSlice(c, data))(t)
		check(t, again.Fill(q, 2))
		wantContents(t, q, again, repeat[int32](2, 256))
	})
}

func TestWrappedSVMIsOrderedWithIt(t *testing.T) {
	c := open(t, cl.WithDriver(newFake(t)))
	s, gate := must(cl.NewFineSVM[int32](c, 8))(t), must(c.NewUserEvent())(t)
	b := must(cl.WrapSlice(c, s.Data()[4:]))(t)
	must(s.FillAtAsync(c.Queue(), 1, 6, 2, gate.Event()))(t).OnComplete(func(error) {})
	read := must(b.ReadAsync(must(c.NewQueue())(t), make([]int32, 4)))(t)
	check(t, gate.Fail(errNoInput))
	wantError(t, read.Wait(t.Context()), errNoInput)
	check(t, b.Read(c.Queue(), make([]int32, 2)))
}

func TestReleasedBufferDoesNotShieldItsBlock(t *testing.T) {
	c := open(t, cl.WithDriver(newFake(t)))
	released := must(cl.NewBuffer[byte](c, 100))(t)
	released.Release()
	must(cl.NewBuffer[byte](c, 100))(t)
	eventually(t, "the dropped buffer is collected", func() bool { return c.PoolStats().Blocks == 0 })
	runtime.KeepAlive(released)
}

func TestConversionCannotChangeAType(t *testing.T) {
	types := []reflect.Type{
		reflect.TypeFor[*cl.Buffer[int32]](), reflect.TypeFor[*cl.Buffer[int64]](), reflect.TypeFor[*cl.SVM[int32]](), reflect.TypeFor[*cl.SVM[int64]](),
		reflect.TypeFor[*cl.Pipe[int32]](), reflect.TypeFor[*cl.Pipe[int64]](), reflect.TypeFor[*cl.Pinned[int32]](), reflect.TypeFor[*cl.Pinned[int64]](),
		reflect.TypeFor[*cl.Mapping[int32]](), reflect.TypeFor[*cl.Mapping[int64]](), reflect.TypeFor[*cl.Image](), reflect.TypeFor[*cl.Sampler](),
	}
	for i, from := range types {
		for _, to := range types[:i] {
			if from.ConvertibleTo(to) {
				t.Errorf("%v converts to %v", from, to)
			}
		}
	}
}

func TestBadLengthsAreInvalid(t *testing.T) {
	c := open(t, cl.WithDriver(newFake(t)))
	for _, n := range []int{-1, math.MaxInt, int(c.Device().Info().MaxAllocation)/4 + 1} {
		for i, err := range []error{
			errOf(cl.NewBuffer[int32](c, n)), errOf(cl.NewPinned[int32](c, n)), errOf(cl.NewSVM[int32](c, n)), errOf(cl.NewFineSVM[int32](c, n)),
			errOf(cl.NewPipe[int32](c, n)), errOf(c.NewImage(cl.ImageSpec{Format: cl.FormatRGBA8, Width: n})), errOf(must(cl.NewBuffer[int32](c, 1))(t).Sub(0, n)),
		} {
			if !errors.Is(err, cl.ErrInvalid) {
				t.Errorf("constructor %d gave %v for a length of %d", i, err, n)
			}
		}
	}
}

func TestViews(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, add, step := c.Queue(), suiteKernel(t, c, "add"), c.Device().Info().BaseAlignment/4
		floats := must(cl.Upload(q, repeat[float32](1, step+3)))(t)
		bits, head, tail := must(cl.View[int32](floats))(t), must(floats.Sub(0, 2))(t), must(floats.Sub(step, 3))(t)
		check(t, must(c.NewQueue())(t).Launch(add, cl.Range(1), bits, 1<<23))
		check(t, q.Launch(add, cl.Range(1), must(cl.View[int32](head))(t), 1<<23))
		if fake, ok := c.Driver().(*cltest.Driver); ok && fake.Count("clCreateSubBuffer") > 0 {
			t.Error("a view or a prefix got a driver's object")
		}
		wantContents(t, q, head, []float32{4, 1})
		wantError(t, errOf(cl.View[int64](tail)), cl.ErrInvalid, "12 bytes")
		wantError(t, errOf(cl.View[bool](tail)), cl.ErrInvalid, "bool")
		if offset, overlap := cl.Overlap(tail, bits); offset != -4*step || !overlap {
			t.Errorf("the view starts at %d from the tail, overlapping: %v", offset, overlap)
		}
		if _, overlap := cl.Overlap(head, tail); overlap {
			t.Error("the head overlaps the tail")
		}

		triple := must(cl.View[[3]float32](tail))(t)
		for _, b := range []cl.Memory{floats, bits, head, tail} {
			b.Release()
		}
		must(cl.Upload(q, repeat[float32](9, step+3)))(t)
		wantContents(t, q, triple, [][3]float32{{1, 1, 1}})
		wantError(t, errOf(cl.View[byte](floats)), cl.ErrReleased)
	})
}

func TestSubBuffersBehindAUserEvent(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, add, step := c.Queue(), suiteKernel(t, c, "add"), c.Device().Info().BaseAlignment/4
		whole, gate := must(cl.NewBuffer[int32](c, 4*step))(t), must(c.NewUserEvent())(t)
		must(q.Barrier(gate.Event()))(t)
		for i := range 4 {
			check(t, q.Launch(add, cl.Range(2*step), must(whole.Sub((1+i%2)*step, 2*step))(t), 1))
		}
		check(t, gate.Complete())
		wantContents(t, q, whole, slices.Concat(repeat[int32](0, step), repeat[int32](2, step), repeat[int32](4, step), repeat[int32](2, step)))
	})
}

func TestSVMTransfers(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		a, err := cl.NewSVM[int32](c, 6)
		if !supported(t, c, c.Device().Info().SVM&api.DeviceSVMCoarseGrainBuffer != 0, err) {
			return
		}
		q, b, got := c.Queue(), must(cl.NewSVM[int32](c, 8))(t), make([]int32, 8)
		check(t, errors.Join(a.Write(q, []int32{1, 2}), a.FillAt(q, 5, 3, 2)))
		wrote := must(a.WriteAtAsync(must(c.NewQueue())(t), []int32{9}, 5))(t)
		copied := must(b.CopyAtAsync(q, 1, a, 0, 6, wrote))(t)
		check(t, must(b.ReadAsync(q, got, copied))(t).Wait(t.Context()))
		wantSlice(t, got, []int32{0, 1, 2, 0, 5, 5, 9, 0})
		check(t, errors.Join(errOf(a.FillAsync(q, 4)), b.Copy(q, a), b.ReadAt(q, got[:3], 5)))
		wantSlice(t, got[:3], []int32{4, 9, 0})
		wantError(t, a.Copy(q, b), cl.ErrInvalid, "past the end")
		wantError(t, b.CopyAt(q, 1, b, 0, 2), cl.ErrInvalid, "overlap")

		odd, triples := must(cl.NewSVM[[3]byte](c, 2))(t), make([][3]byte, 2)
		check(t, errors.Join(odd.Fill(q, [3]byte{1, 2, 3}), odd.Read(q, triples)))
		wantSlice(t, triples, repeat([3]byte{1, 2, 3}, 2))
	})
}

func TestSharedBuildsOnce(t *testing.T) {
	type key struct{}
	c := must(cl.Open(cl.WithDriver(newFake(t)), cl.Debug()))(t)
	wantError(t, errOf(cl.Shared(c, key{}, func() (*cl.Program, error) { return nil, errNoInput })), errNoInput)
	build := func() (*cl.Program, error) { return c.Build(suiteSource) }
	if first, second := must(cl.Shared(c, key{}, build))(t), must(cl.Shared(c, key{}, build))(t); first != second {
		t.Error("the second call built again")
	}
	check(t, c.Close()) // and reports no leak
}
