package cl_test

import (
	"errors"
	"fmt"
	"image"
	"runtime"
	"testing"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
)

var errNoInput = errors.New("no input")

// failed runs a command behind a user event, and fails that.
func failed(t *testing.T, c *cl.Context, command func(after *cl.Event) (*cl.Event, error)) {
	t.Helper()
	gate := must(c.NewUserEvent())(t)
	e := must(command(gate.Event()))(t)
	check(t, gate.Fail(errNoInput))
	wantError(t, e.Wait(t.Context()), errNoInput)
}

func TestFailureIsLocal(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, add := c.Queue(), suiteKernel(t, c, "add")
		a, b, bystander := must(cl.NewBuffer[int32](c, 1))(t), must(cl.NewBuffer[int32](c, 1))(t), must(cl.NewBuffer[int32](c, 1))(t)
		first, second, never := must(c.NewUserEvent())(t), must(c.NewUserEvent())(t), must(c.NewUserEvent())(t)
		ran := must(q.LaunchAsync(add, cl.Range(1).After(first.Event()), a, 1))(t)
		lost := must(q.LaunchAsync(add, cl.Range(1).After(second.Event(), never.Event()), b, 2))(t)
		follows := must(must(c.NewQueue())(t).Marker(lost))(t)
		check(t, q.Launch(add, cl.Range(1), bystander, 3))

		check(t, second.Fail(errNoInput))
		wantError(t, lost.Wait(t.Context()), errNoInput, "wait list") // although the launch ahead is still held
		wantError(t, follows.Wait(t.Context()), errNoInput)
		check(t, first.Complete())
		check(t, ran.Wait(t.Context()))
		wantContents(t, q, a, []int32{1})
		wantContents(t, q, bystander, []int32{3})
		check(t, errors.Join(q.Finish(), never.Complete()))
	})
}

func TestFailureSticksToTheBytes(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, q2, add, got := c.Queue(), must(c.NewQueue())(t), suiteKernel(t, c, "add"), make([]int32, 2)
		b, copied := must(cl.NewBuffer[int32](c, 6))(t), must(cl.NewBuffer[int32](c, 6))(t)
		failed(t, c, func(after *cl.Event) (*cl.Event, error) { return b.FillAtAsync(q, 9, 2, 4, after) })
		check(t, b.Read(q2, got))
		wantSlice(t, got, []int32{0, 0})
		for _, err := range []error{
			b.ReadAt(q2, got, 1), errOf(b.ReadAtAsync(q, got, 4)), errOf(b.Map(q, cl.MapRead)), copied.Copy(q, b), copied.Read(q2, got),
			b.ReadRect(q, got, cl.Rect{Width: 1, Height: 2, From: cl.Corner{RowPitch: 3}}), must(cl.View[byte](b))(t).ReadAt(q, make([]byte, 1), 23),
		} {
			wantError(t, err, errNoInput, "would have written")
		}

		check(t, b.WriteAt(q, []int32{1, 2}, 2))
		wantError(t, b.Read(q, make([]int32, 6)), errNoInput)
		check(t, b.FillAt(q2, 3, 4, 2))
		wantContents(t, q, b, []int32{0, 0, 1, 2, 3, 3})

		// A kernel may read any of its buffer, and would have written any.
		wantError(t, q.Launch(add, cl.Range(1), copied, 1), errNoInput, "kernel add")
		m := must(copied.Map(q, cl.MapOverwrite))(t)
		copy(m.Data(), ramp[int32](0, 6))
		check(t, m.Unmap())
		wantContents(t, q, copied, ramp[int32](0, 6))

		failed(t, c, func(after *cl.Event) (*cl.Event, error) { return q.LaunchAsync(add, cl.Range(1).After(after), b, 1) })
		b.Release()
		wantContents(t, q, must(cl.NewBuffer[int32](c, 6))(t), make([]int32, 6))
	})
}

func TestFailureSticksToAnImage(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		if !c.Device().Info().ImageSupport {
			t.Skip("the device has no images")
		}
		q, picture := c.Queue(), image.NewRGBA(image.Rect(0, 0, 2, 2))
		img := must(cl.UploadImage(q, picture))(t)
		pixel := cl.Box{Width: 1, Height: 1}
		failed(t, c, func(after *cl.Event) (*cl.Event, error) {
			return cl.WriteImageAsync(q, img, pixel, make([]byte, 4), after)
		})
		wantError(t, img.Download(q, picture), errNoInput)
		check(t, img.Upload(q, picture))
		check(t, img.Download(q, picture))
	})
}

func TestFailedBarrierTakesWhatItHoldsBack(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		test := func(q *cl.Queue) {
			var gates [2]*cl.UserEvent
			var fills [3]*cl.Event
			for i := range gates {
				gates[i] = must(c.NewUserEvent())(t)
				must(q.Barrier(gates[i].Event()))(t).OnComplete(func(error) {})
				fills[i] = must(must(cl.NewBuffer[int32](c, 1))(t).FillAsync(q, 1))(t)
			}
			check(t, gates[1].Fail(errNoInput))
			wantError(t, fills[1].Wait(t.Context()), errNoInput, "barrier")
			late := must(cl.NewBuffer[int32](c, 1))(t)
			if fills[2] = must(late.FillAsync(q, 2))(t); fills[2].Status() != cl.StatusQueued {
				t.Errorf("behind the first barrier a fill is %v", fills[2].Status())
			}
			check(t, gates[0].Complete())
			check(t, errors.Join(fills[0].Wait(t.Context()), fills[2].Wait(t.Context()), q.Finish()))
			wantContents(t, q, late, []int32{2})
		}
		test(c.Queue())
		test(outOfOrderQueue(t, c))
	})
}

func TestHeldLaunchKeepsItsArguments(t *testing.T) {
	eachDriver(t, func(t *testing.T, c *cl.Context) {
		q, other, gate := c.Queue(), must(c.NewQueue())(t), must(c.NewUserEvent())(t)
		shift, sums := suiteKernel(t, c, "shift"), suiteKernel(t, c, "group_sums")
		held, free := must(cl.NewBuffer[float32](c, 4))(t), must(cl.NewBuffer[float32](c, 4))(t)
		in, total, one := must(cl.Upload(q, ramp[int32](1, 4)))(t), must(cl.NewBuffer[int32](c, 1))(t), cl.Vec2[int32]{1, 0}
		check(t, q.Launch(shift, cl.Range(1).After(gate.Event()), held, cl.Vec3[float32]{1, 2, 3}, one))
		check(t, q.Launch(sums, cl.Range(4).Local(4), total, in, cl.Local[int32](4)))
		wantError(t, q.Launch(shift, cl.Range(1), held, 1.5, one), cl.ErrInvalid, "argument 1")
		check(t, other.Launch(shift, cl.Range(1), free, cl.Vec3[float32]{10, 20, 30}, one))
		in.Release()
		sums.Release()
		check(t, gate.Complete())
		check(t, other.Launch(shift, cl.Range(1), free, cl.Vec3[float32]{10, 20, 30}, one))
		wantContents(t, q, held, []float32{1, 2, 3, 0})
		wantContents(t, q, free, []float32{20, 40, 60, 0})
		wantContents(t, q, total, []int32{10})
	})
}

func TestLongChainBehindAUserEvent(t *testing.T) {
	for _, end := range []string{"complete", "fail", "close"} {
		t.Run(end, func(t *testing.T) {
			c, n := open(t), 100_000
			if testing.Short() || raceDetector || end == "complete" && (on(c, "Oclgrind") || on(c, "rusticl")) { // which are slow to launch
				n = 2000
			}
			q, add, gate := c.Queue(), suiteKernel(t, c, "add"), must(c.NewUserEvent())(t)
			b, last := must(cl.NewBuffer[int32](c, 1))(t), gate.Event()
			for i := range n {
				if i < n/10 {
					last = must(q.LaunchAsync(add, cl.Range(1).After(last), b, 1))(t)
				} else {
					check(t, q.Launch(add, cl.Range(1), b, 1))
				}
			}
			switch end {
			case "complete":
				check(t, gate.Complete())
				wantContents(t, q, b, []int32{int32(n)})
			case "fail":
				check(t, gate.Fail(errNoInput))
				err := b.Read(q, make([]int32, 1))
				if wantError(t, err, errNoInput); len(err.Error()) > 200 {
					t.Errorf("the error has grown along the chain, to %d bytes", len(err.Error()))
				}
				wantError(t, q.Finish(), errNoInput)
			default:
				check(t, c.Close())
				wantError(t, last.Wait(t.Context()), cl.ErrReleased, "never set")
			}
			runtime.KeepAlive(gate)
		})
	}
}

func TestFaultOnTheDeviceSticks(t *testing.T) {
	for _, staging := range []cl.Staging{cl.StagingOff, cl.StagingAlways} {
		for i := range 8 {
			evented, asyncRead, otherQueue := i&1 != 0, i&2 != 0, i == 4 || i == 5 || i == 7
			t.Run(fmt.Sprint(staging, evented, asyncRead, otherQueue), func(t *testing.T) {
				fake := newFake(t)
				fake.Kernel("add", func(l *cltest.Launch) { l.Fail(cl.ErrOutOfResources) })
				c := open(t, cl.WithDriver(fake), cl.WithStaging(staging))
				q, reader, add, got := c.Queue(), c.Queue(), suiteKernel(t, c, "add"), make([]int32, 1)
				b, sound := must(cl.Upload(q, []int32{1}))(t), must(cl.Upload(q, []int32{2}))(t)
				if otherQueue {
					reader = must(c.NewQueue())(t)
				}
				if evented {
					must(q.LaunchAsync(add, cl.Range(1), b, 1))(t)
				} else {
					check(t, q.Launch(add, cl.Range(1), b, 1))
				}
				if !asyncRead {
					if b.Read(reader, got) == nil {
						t.Error("the read gave old data")
					}
				} else if e, err := b.ReadAsync(reader, got); err == nil && e.Wait(t.Context()) == nil {
					t.Error("the async read gave old data")
				}
				wantError(t, q.Finish(), cl.ErrOutOfResources)
				wantError(t, b.Read(q, got), cl.ErrOutOfResources)
				wantContents(t, q, sound, []int32{2})
				check(t, b.Write(q, []int32{3}))
				wantContents(t, q, b, []int32{3})
			})
		}
	}
}

func BenchmarkUserEvents(b *testing.B) {
	for _, n := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			c := open(b)
			for b.Loop() {
				gates := make([]*cl.UserEvent, n)
				for i := range gates {
					gates[i] = must(c.NewUserEvent())(b)
					must(c.Queue().Marker(gates[i].Event()))(b)
				}
				for _, gate := range gates {
					check(b, gate.Complete())
				}
				check(b, c.Queue().Finish())
			}
		})
	}
}
