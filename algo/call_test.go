package algo

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/opencl/opencl/cl"
)

func errorOf[T any](_ T, err error) error { return err }

func TestRefusalsNameTheCauseAndWriteNothing(t *testing.T) {
	r := open(t)
	q, part := r.q, r.c.Device().Info().BaseAlignment/4
	data := noise[int32](r, 3*part)
	x, y, short := upload(r, data), upload(r, data), upload(r, data[:5])
	front, back := must(x.Sub(0, 2*part))(t), must(x.Sub(part, 2*part))(t)
	halves := must(cl.View[int16](x))(t)
	var none *cl.Buffer[int32]
	type misaligned struct {
		A int32
		B cl.Vec4[int32]
	}
	for _, c := range []struct {
		err  error
		want string
	}{
		{Sort(nil, x), "algo.Sort: the queue is nil"},
		{Sort(q, none), "keys is nil"},
		{errorOf(Sum(q, none)), "src is nil"},
		{Scan(q, none, x, Add), "dst is nil"},
		{Uniform(q, x, nil), "random numbers is nil"},
		{For(q, "y[i] = 0", Out("y", none)), "y is nil"},
		{For(q, "y[i] = v", Out("y", y), Val[any]("v", nil)), "v is nil"},
		{errorOf(Sum(q, x, Descending())), "does not take the option Descending"},
		{errorOf(Filter(q, y, x, "1", Out("z", short))), "does not take the option Out"},

		{SortPairs(q, x, short), fmt.Sprintf("keys has %d elements, and values has 5", len(data))},
		{For(q, "y[i] = s[i]", Out("y", y), In("s", short)), "the lengths disagree"},
		{errorOf(Filter(q, y, x, "s[i]", In("s", short))), "the lengths disagree"},
		{SortBy[int32](q, x, "s[i]", In("s", short)), "the lengths disagree"},
		{errorOf(ReduceByKey(q, x, y, short, upload(r, data), Add)), "the lengths disagree"},
		{For(q, "s[i] = 0", Out("s", short), Len(6)), "s is too short"},
		{For(q, "y[i] = 0", Out("y", y), Len(-1)), "negative"},
		{errorOf(MapReduce[int32](q, "i", Add)), "add Len"},
		{Scan(q, short, x, Add), "dst is too short"},
		{Map(q, short, x, "x"), "dst is too short"},

		{Scan(q, back, front, Add), "dst partly overlaps src"},
		{Map(q, halves, x, "x"), "dst partly overlaps src"},
		{For(q, "a[i] = b[i]", Out("a", front), In("b", back)), "partly overlaps"},
		{For(q, "a[i] = b[0]", Out("a", x), Table("b", x)), "b overlaps a"},
		{errorOf(Filter(q, x, x, "x > 0")), "dst overlaps src"},
		{SortPairs(q, x, x), "keys overlaps values"},
		{Histogram(q, front, x, "x"), "counts overlaps src"},
		{errorOf(ReduceByKey(q, y, y, x, x, Add)), "dstKeys overlaps dstValues"},

		{errorOf(Filter(q, y, x, " // nothing")), "the expression is empty"},
		{Scan(q, y, x, ""), "the operator is empty"},
		{errorOf(Filter(q, y, x, "x", Val("x", 1))), `"x" is taken by the element`},
		{For(q, "y[i] = 0", Out("y", y), Val("y", 1)), `"y" is taken by an earlier Out`},
		{For(q, "y[i] = 0", Out("y", y), Val("a b", 1)), "not a C identifier"},
		{For(q, "y[i] = 0", Out("y", y), Val("s", "text")), "cannot be stored on a device"},
		{For(q, "y[i] = 0", Out("y", y), Val("s", [2]int32{})), "is an array"},
		{For(q, "y[i] = 0", Out("y", y), Val("s", misaligned{})), "add the padding"},
	} {
		if !errors.Is(c.err, cl.ErrInvalid) || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("got the error %v, and want one with %q", c.err, c.want)
		}
	}
	expect(r, x, data)
	expect(r, y, data)
	expect(r, short, data[:5])
}

func TestMistakesShowTheExpression(t *testing.T) {
	r := open(t)
	x, y := upload(r, []int32{1}), upload(r, []int32{2})
	filter := func(text string, opts ...Option) error { return errorOf(Filter(r.q, y, x, text, opts...)) }
	mistakes := map[string]func(string) error{
		"x % 3 == limit": func(text string) error { return filter(text) },
		"(a + b":         func(text string) error { return Scan(r.q, y, x, Op(text)) },
	}
	if full {
		mistakes["if (x) {"] = func(text string) error { return For(r.q, text, Out("x", y)) }
		for _, text := range []string{"x ==", "x = 1", "x /* open", "if (x) return 1;", "unknown(x)", "x }", `"`, "x # 1", "x > 0; x < 9"} {
			mistakes[text] = func(text string) error { return filter(text) }
		}
		mistakes["int f(int x) { return y; }"] = func(text string) error { return filter("f(x)", Source(text)) }
		mistakes["#include <missing.h>"] = func(text string) error { return filter("x", Source(text)) }
	}
	for text, call := range mistakes {
		err := call(text)
		if !errors.Is(err, cl.ErrInvalid) || !strings.Contains(err.Error(), "`"+text+"`") {
			t.Errorf("%s gives the error %v", text, err)
			continue
		}
		t.Log(err)
		log := err.Error()
		if failure := new(cl.BuildError); errors.As(err, &failure) {
			log += failure.Log
		}
		if strings.Contains(log, "kernels/") || strings.Contains(log, "job") || strings.Contains(log, "<fragment") {
			t.Errorf("the error for %s shows the template: %s", text, log)
		}
	}
	expect(r, y, []int32{2})
}

func TestTypesThatTheDeviceLacks(t *testing.T) {
	r := open(t)
	type reading struct{ At, Value float64 }
	check := func(has bool, name string, call func() error) {
		if has {
			return
		}
		if err := call(); !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s gives the error %v", name, err)
		}
	}
	check(has[cl.Half](r), "cl.Half", func() error { return errorOf(Sum(r.q, upload(r, []cl.Half{0}))) })
	check(has[float64](r), "float64", func() error { return errorOf(Sum(r.q, upload(r, []float64{0}))) })
	check(has[float64](r), "float64", func() error { return SortBy[int32](r.q, upload(r, []reading{{}}), "x.At") })
	check(has[float64](r), "float64", func() error { return For(r.q, "", Len(1), Val("a", 0.5)) })
}

// A pipeline runs on sub-buffers, from several goroutines, on every kind of queue.
func TestManyGoroutinesAndQueues(t *testing.T) {
	r := open(t, cl.Debug())
	queues := []*cl.Queue{r.q, r.q, must(r.c.NewQueue())(t)}
	if q, err := r.c.NewQueue(cl.OutOfOrder()); err == nil {
		queues = append(queues, q, q)
	}
	n, margin := 70_001, r.c.Device().Info().BaseAlignment/4
	if r.slow {
		n, queues = 40, queues[2:]
	}
	var group sync.WaitGroup
	for i, q := range queues {
		data := noise[int32](r, n+2*margin)
		whole := upload(r, data)
		part := must(whole.Sub(margin, n))(t)
		t.Cleanup(part.Release)
		t.Cleanup(q.Release)
		next := queues[(i+1)%len(queues)]
		group.Go(func() {
			want, got := data[margin:margin+n], make([]int32, len(data))
			for range 2 {
				slices.Sort(want)
				for j := 1; j < n; j++ {
					want[j] += want[j-1]
				}
				if err := errors.Join(Sort(q, part), Scan(next, part, part, Add)); err != nil {
					t.Error(err)
				}
			}
			if err := whole.Read(q, got); err != nil || !slices.Equal(got, data) {
				t.Errorf("goroutine %d has a wrong result: %v", i, err)
			}
		})
	}
	group.Wait()

	// Calls that return no value do not wait.
	gate := must(r.c.NewUserEvent())(t)
	b := upload(r, []int32{3, 1, 2})
	must(r.q.Barrier(gate.Event()))(t)
	r.check(errors.Join(Sort(r.q, b), Scan(r.q, b, b, Add), gate.Complete()))
	expect(r, b, []int32{1, 3, 6})

	b.Release()
	if err := Sort(r.q, b); !errors.Is(err, cl.ErrReleased) {
		t.Errorf("a released buffer gives the error %v", err)
	}
	queues[len(queues)-1].Release()
	if err := Sort(queues[len(queues)-1], upload(r, []int32{})); !errors.Is(err, cl.ErrReleased) {
		t.Errorf("a released queue gives the error %v", err)
	}
}

// A wrapped slice need not start where a vector could.
func TestWrappedSlices(t *testing.T) {
	inForms(t, "odd address", func(r *rig) {
		data := noise[int8](r, 20_001)[1:]
		want := slices.Clone(data)
		for i := 1; i < len(want); i++ {
			want[i] += want[i-1]
		}
		b := must(cl.WrapSlice(r.c, data))(r)
		if sum := must(Sum(r.q, b, r.form))(r); sum != want[len(want)-1] {
			r.Errorf("the sum is %d, and should be %d", sum, want[len(want)-1])
		}
		r.check(Scan(r.q, b, b, Add, r.form))
		expect(r, b, want)
	})
}

func TestPast32Bits(t *testing.T) {
	if !full || math.MaxInt == math.MaxInt32 {
		t.Skip("it takes 9 GB, and runs with OPENCL_SOAK=full on 64-bit machines")
	}
	for _, length := range []int64{1<<31 + 5, 1<<32 + 1<<20 + 5} {
		t.Run(fmt.Sprint(length), func(t *testing.T) {
			r, n := open(t), int(length)
			if r.c.Device().Info().MaxAllocation < length {
				t.Skip("the device has no buffers so large")
			}
			q, x := r.q, must(cl.NewBuffer[uint8](r.c, n, cl.NoZero()))(t)
			same := func(what string, got, want int) {
				if got != want {
					t.Errorf("%s is %d, and should be %d", what, got, want)
				}
			}
			wrong := func(b *cl.Buffer[uint8], n int, want string) int {
				return int(must(MapReduce[int64](q, "x[i] != (uchar)("+want+")", Add, In("x", b), Len(n), Val("n", n)))(t))
			}
			r.check(For(q, "x[i] = i < n - 2 ? 1 : 2", Out("x", x), Val("n", n)))
			same("the sum", int(must(Sum(q, x))(t)), (n+2)%256)
			_, at, err := Max(q, x)
			r.check(err)
			same("the place of the maximum", at, n-2)
			counts, few := upload(r, make([]int64, 3)), upload(r, make([]uint8, 2))
			r.check(Histogram(q, counts, x, "x"))
			expect(r, counts, []int64{0, length - 2, 2})

			sums := upload(r, make([]uint8, 2))
			same("the number of runs", must(ReduceByKey(q, few, sums, x, x, Add))(t), 2)
			expect(r, sums, []uint8{uint8(n - 2), 4})
			r.check(Sort(q, x, Descending()))
			same("the number of keys out of place", wrong(x, n, "i < 2 ? 2 : 1"), 0)
			r.check(Scan(q, x, x, Add))
			same("the number of wrong sums", wrong(x, n, "i ? i + 3 : 2"), 0)
			r.c.TrimPool(0)
			y := must(cl.NewBuffer[uint8](r.c, n, cl.NoZero()))(t)
			same("the number kept", must(Filter(q, y, x, "i > 0"))(t), n-1)
			same("the number of wrong elements", wrong(y, n-1, "i + 4"), 0)
		})
	}
}
