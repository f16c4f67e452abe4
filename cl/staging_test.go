package cl_test

import (
	"errors"
	"image"
	"image/draw"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
)

func TestStagedTransfers(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		const size = 5<<20 + 13
		random := rand.NewChaCha8([32]byte{1})
		queues := []*cl.Queue{c.Queue(), must(c.NewQueue())(t)}
		b, model := must(cl.NewBuffer[byte](c, size))(t), make([]byte, size)
		for i, s := range []struct{ offset, n int }{{3, 1}, {1, 1<<20 - 1}, {7, 1 << 20}, {4097, 1<<20 + 1}, {11, 4<<20 + 3}, {0, size}} {
			q, other := queues[i%2], queues[1-i%2]
			check(t, b.FillAt(other, byte(i), s.offset/2, 4)) // must come first
			copy(model[s.offset/2:], repeat(byte(i), 4))
			data, got := model[s.offset:][:s.n], make([]byte, s.n+2)
			must(random.Read(data))(t)
			if i%3 == 0 {
				must(b.WriteAtAsync(q, data, s.offset))(t)
				check(t, must(b.ReadAtAsync(other, got[1:s.n+1], s.offset))(t).Wait(t.Context()))
			} else {
				check(t, b.WriteAt(q, data, s.offset))
				check(t, b.ReadAt(other, got[1:s.n+1], s.offset))
			}
			wantSlice(t, got, append(append([]byte{0}, data...), 0))
			wantContents(t, q, b, model)
		}
		check(t, must(b.ReadAsync(queues[0], make([]byte, size)))(t).Wait(t.Context()))
		wantError(t, b.ReadAt(queues[0], model, 1), cl.ErrInvalid, "past the end")
	}, cl.WithStaging(cl.StagingAlways))
}

func TestStagedTransferReportsAFailure(t *testing.T) {
	fake := newFake(t)
	c := open(t, cl.WithDriver(fake), cl.WithStaging(cl.StagingAlways))
	q, data := c.Queue(), ramp[int32](0, 1<<20)
	b := must(cl.Upload(q, data))(t)
	for _, call := range []string{"clEnqueueReadBuffer", "clWaitForEvents"} {
		fake.FailNth(call, 2, cl.ErrOutOfResources)
		wantError(t, b.Read(q, make([]int32, len(data))), cl.ErrOutOfResources)
		wantContents(t, q, b, data)
	}
}

func TestOneLargeTransferPinsNothing(t *testing.T) {
	fake := newFake(t, cltest.TwinNVIDIA())
	c := open(t, cl.WithDriver(fake))
	must(cl.Upload(c.Queue(), make([]byte, 16<<20)))(t)
	check(t, c.Close())
	if n := fake.Count("clEnqueueMapBuffer"); n != 0 {
		t.Errorf("%d blocks were pinned", n)
	}
}

func TestStagedRectanglesAndImages(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		const width, height, depth, pitch = 700, 201, 3, 801
		q, host := c.Queue(), ramp[int32](1, pitch*height*depth+9)
		b := must(cl.NewBuffer[int32](c, len(host)))(t)
		r := cl.Rect{Width: width, Height: height, Depth: depth, From: cl.Corner{X: 9, RowPitch: pitch}, To: cl.Corner{X: 2, RowPitch: pitch - 1}}
		must(b.WriteRectAsync(q, host, r))(t)
		onDevice, back := make([]int32, len(host)), make([]int32, len(host))
		for row := range height * depth {
			copy(onDevice[2+row*(pitch-1):][:width], host[9+row*pitch:])
			copy(back[9+row*pitch:][:width], host[9+row*pitch:])
		}
		wantContents(t, q, b, onDevice)
		twin, got := must(cl.NewBuffer[int32](c, len(host)))(t), make([]int32, len(host))
		copied := must(twin.CopyRectAsync(q, b, cl.Rect{Width: width, Height: height, Depth: depth, From: r.To, To: r.To}))(t)
		r.From, r.To = r.To, r.From
		check(t, must(twin.ReadRectAsync(q, got, r, copied))(t).Wait(t.Context()))
		wantSlice(t, got, back)

		if !c.Device().Info().ImageSupport {
			return
		}
		canvas := image.NewRGBA(image.Rect(0, 0, pitch, 2*height))
		must(rand.NewChaCha8([32]byte{2}).Read(canvas.Pix))(t)
		part := canvas.SubImage(image.Rect(1, 1, width, 2*height-1))
		want, downloaded := image.NewRGBA(part.Bounds()), image.NewRGBA(part.Bounds())
		draw.Draw(want, want.Rect, part, want.Rect.Min, draw.Src)
		check(t, must(cl.UploadImage(q, part))(t).Download(q, downloaded))
		wantSlice(t, downloaded.Pix, want.Pix)
	}, cl.WithStaging(cl.StagingAlways))
}

func TestStagedAsyncWriteOverlapsAKernel(t *testing.T) {
	s := stall(t, cltest.TwinNVIDIA(), cl.WithStaging(cl.StagingAlways))
	q, data := s.Queue(), ramp[int32](0, 1<<10)
	b := must(cl.NewBuffer[int32](s.Context, len(data)))(t)
	wrote := must(b.WriteAsync(q, data))(t)
	check(t, promptly(t, func() error { return b.Read(must(s.NewQueue())(t), make([]int32, 1)) }))
	if wrote.Status() == cl.StatusComplete {
		t.Error("on an in-order queue the write's event has passed the kernel")
	}
	s.resume()
	check(t, wrote.Wait(t.Context()))
	wantContents(t, q, b, data)
}

// A write may take its slice from an earlier read of the same in-order queue.
func TestStagedWriteWaitsForAnEarlierRead(t *testing.T) {
	s := stall(t, cltest.TwinNVIDIA(), cl.WithStaging(cl.StagingAlways))
	q, other, relay := s.Queue(), must(s.NewQueue(cl.Profiling()))(t), make([]int32, 1)
	b := must(cl.NewBuffer[int32](s.Context, 1))(t)
	must(q.Marker(must(s.busy.ReadAsync(other, relay))(t)))(t)
	must(b.WriteAsync(q, relay))(t)
	s.resume()
	wantContents(t, q, b, []int32{1})
}

// So may a small blocking one, among a crowd of others.
func TestCrowdedWriteWaitsForAnEarlierRead(t *testing.T) {
	c := open(t, cl.WithDriver(newFake(t, cltest.TwinNVIDIA())))
	q := c.Queue()
	var wg sync.WaitGroup
	for range 8 {
		a, b := must(cl.NewBuffer[int32](c, 50_000))(t), must(cl.NewBuffer[int32](c, 50_000))(t)
		wg.Go(func() {
			relay, got := make([]int32, a.Len()), make([]int32, a.Len())
			for round := range int32(40) {
				err := errors.Join(a.FillAt(q, round, 0, 1), errOf(a.ReadAsync(q, relay)), b.Write(q, relay), b.Read(q, got))
				if err != nil || got[0] != round {
					t.Errorf("round %d relayed %d, with the error %v", round, got[0], err)
					return
				}
			}
		})
	}
	wg.Wait()
}

func TestServerStagesWithinItsCap(t *testing.T) {
	fake := newFake(t, cltest.TwinNVIDIA())
	c := open(t, cl.WithDriver(fake))
	q, add := c.Queue(), suiteKernel(t, c, "add")
	var wg sync.WaitGroup
	for worker := range int32(16) {
		wg.Go(func() {
			in := ramp(worker, []int{1000, 100_000}[worker%2])
			out := make([]int32, len(in))
			for range 30 {
				b, err := cl.Upload(q, in)
				err = errors.Join(err, q.Launch(add, cl.Range(1), b, -worker), b.Read(q, out))
				if b.Release(); err != nil || out[0] != 0 || !slices.Equal(out[1:], in[1:]) {
					t.Errorf("worker %d got %v..., with the error %v", worker, out[:4], err)
					return
				}
			}
		})
	}
	wg.Wait()
	if n := fake.Count("clEnqueueMapBuffer"); n == 0 || n > 20 {
		t.Errorf("%d blocks of 2 MiB were pinned", n)
	}
}
