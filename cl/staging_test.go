package cl_test

import (
	"math/rand/v2"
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
