package main

import (
	_ "embed"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/opencl/opencl/algo"
	"github.com/opencl/opencl/cl"
)

var (
	//go:embed kernels/basic.cl
	basicSource string
	//go:embed kernels/fp64.cl
	fp64Source string
)

// checks is the smoke test. Each one returns a few words on what it verified.
// What a check makes is left for the last one to release.
var checks = []struct {
	name string
	run  func(*trial) (string, error)
}{
	{"build", (*trial).build},
	{"transfer", (*trial).transfer},
	{"integer", (*trial).integer},
	{"float", (*trial).float},
	{"reduction", (*trial).reduction},
	{"sort", (*trial).sort},
	{"fp64", (*trial).fp64},
	{"pool", (*trial).pool},
	{"close", (*trial).close},
}

// items is prime, so that no work-group size or alignment divides it.
const items = 4099

// A trial is one run of the checks on one device.
type trial struct {
	c       *cl.Context
	q       *cl.Queue
	program *cl.Program // nil if the build failed
}

func (t *trial) build() (detail string, err error) {
	t.program, err = t.c.Build(basicSource)
	return "the kernels compile", err
}

func kernelOf(program *cl.Program, name string) (*cl.Kernel, error) {
	if program == nil {
		return nil, skipped("the build failed")
	}
	return program.Kernel(name)
}

func (t *trial) transfer() (string, error) {
	want := generate(func(i int) int32 { return int32(i*i - 1000) })
	first, err := cl.Upload(t.q, want)
	if err != nil {
		return "", err
	}
	second, err := cl.NewBuffer[int32](t.c, items)
	if err != nil {
		return "", err
	}
	if err := second.Fill(t.q, -7); err != nil {
		return "", err
	}
	if err := verify(t.q, second, generate(func(int) int32 { return -7 }), 0); err != nil {
		return "", fmt.Errorf("after a fill: %w", err)
	}
	patch := []int32{1, 2, 3}
	copy(want[101:], patch)
	if err := first.WriteAt(t.q, patch, 101); err != nil {
		return "", err
	}
	if err := second.Copy(t.q, first); err != nil {
		return "", err
	}
	return "upload, write at an offset, copy, fill and read", verify(t.q, second, want, 0)
}

func (t *trial) integer() (string, error) {
	const seed = 0xDEADBEEF
	in := generate(func(i int) uint32 { return uint32(i) * 1_000_003 })
	want := generate(func(i int) uint32 {
		h := (in[i] ^ seed) * 2654435761
		return (h ^ h>>15) + in[i]%7
	})
	return fmt.Sprint(items, " hashes match the host's"), elementwise(t, t.program, "scramble", in, in, uint32(seed), want, 0)
}

func (t *trial) float() (string, error) { return axpy[float32](t, t.program, "saxpy", 1e-6) }

func (t *trial) fp64() (string, error) {
	if t.c.Device().Info().DoubleFP == 0 {
		return "", skipped("the device has no double precision")
	}
	program, err := t.c.Build(fp64Source)
	if err != nil {
		return "", err
	}
	return axpy[float64](t, program, "daxpy", 1e-14)
}

// axpy allows a tolerance because a device may fuse the multiplication and the addition.
func axpy[T float32 | float64](t *trial, program *cl.Program, kernel string, tolerance float64) (string, error) {
	a := T(math.Pi)
	x := generate(func(i int) T { return T(i) / 3 })
	y := generate(func(i int) T { return 1 / T(i+1) })
	want := generate(func(i int) T { return y[i] + a*x[i] })
	return fmt.Sprintf("%d results of a*x + y are within %g of the host's", items, tolerance),
		elementwise(t, program, kernel, y, x, a, want, tolerance)
}

// elementwise runs kernel(out, in, scalar) over all items and checks out.
func elementwise[T smokeElement](t *trial, program *cl.Program, kernel string, out, in []T, scalar T, want []T, tolerance float64) error {
	k, err := kernelOf(program, kernel)
	if err != nil {
		return err
	}
	result, err := cl.Upload(t.q, out)
	if err != nil {
		return err
	}
	input, err := cl.Upload(t.q, in)
	if err != nil {
		return err
	}
	if err := t.q.Launch(k, cl.Range(items), result, input, scalar); err != nil {
		return err
	}
	return verify(t.q, result, want, tolerance)
}

func (t *trial) reduction() (string, error) {
	k, err := kernelOf(t.program, "reduce")
	if err != nil {
		return "", err
	}
	limits, err := k.WorkGroup(t.c.Device())
	if err != nil {
		return "", err
	}
	group := 1 << (bits.Len(uint(min(64, max(1, limits.MaxSize)))) - 1)
	in := generate(func(i int) int32 { return int32(i%251 - 100) })
	want := make([]int32, (items+group-1)/group)
	for i, v := range in {
		want[i/group] += v
	}
	input, err := cl.Upload(t.q, in)
	if err != nil {
		return "", err
	}
	sums, err := cl.NewBuffer[int32](t.c, len(want))
	if err != nil {
		return "", err
	}
	if err := t.q.Launch(k, cl.Range(len(want)*group).Local(group), sums, input, cl.Local[int32](group), int32(items)); err != nil {
		return "", err
	}
	return fmt.Sprintf("%d work-groups of %d sum in local memory", len(want), group), verify(t.q, sums, want, 0)
}

func (t *trial) sort() (string, error) {
	if t.program == nil {
		return "", skipped("the build failed")
	}
	want := generate(func(i int) int32 { return int32(uint32(i) * 2654435761) })
	keys, err := cl.Upload(t.q, want)
	if err != nil {
		return "", err
	}
	if err := algo.Sort(t.q, keys); err != nil {
		return "", skipUnsupported(err)
	}
	slices.Sort(want)
	return fmt.Sprint("package algo puts ", items, " keys in the host's order"), verify(t.q, keys, want, 0)
}

func (t *trial) pool() (string, error) {
	used, err := cl.Upload(t.q, generate(func(int) int32 { return -1 }))
	if err != nil {
		return "", err
	}
	if err := t.q.Finish(); err != nil {
		return "", err
	}
	used.Release()
	hits := t.c.PoolStats().Hits
	fresh, err := cl.NewBuffer[int32](t.c, items)
	if err != nil {
		return "", err
	}
	if t.c.PoolStats().Hits == hits {
		return "", errors.New("a released buffer's memory was not reused")
	}
	return "released memory is reused, and reads as zeros", verify(t.q, fresh, make([]int32, items), 0)
}

func (t *trial) close() (string, error) { return "everything is released", t.c.Close() }

type smokeElement interface {
	int32 | uint32 | float32 | float64
}

func generate[T smokeElement](element func(i int) T) []T {
	values := make([]T, items)
	for i := range values {
		values[i] = element(i)
	}
	return values
}

// verify compares a buffer with the host's values, within a relative tolerance.
func verify[T smokeElement](q *cl.Queue, b *cl.Buffer[T], want []T, tolerance float64) error {
	got := make([]T, len(want))
	if err := b.Read(q, got); err != nil {
		return err
	}
	for i := range want {
		off := math.Abs(float64(got[i]) - float64(want[i]))
		if math.IsNaN(off) || off > tolerance*math.Abs(float64(want[i])) {
			return fmt.Errorf("element %d is %v, and the host has %v", i, got[i], want[i])
		}
	}
	return nil
}
