package algo

import (
	"embed"
	"io/fs"
	"reflect"
	"sync/atomic"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/internal/ctype"
)

//go:embed include
var includeFiles embed.FS

// Include lets a program of your own use #include <algo/random.h>. Its kernel takes
// a [Random.Stream] as a uint4, and opens a generator for each work-item:
//
//	random_t r = random_open(stream, get_global_id(0));
//	float step = random_normal(&r);
//
// The other functions are random_uint, random_ulong, random_uniform,
// random_uniform_double and random_normal_double.
func Include() cl.BuildOption {
	files, _ := fs.Sub(includeFiles, "include") // fails only for an invalid name
	return cl.IncludeFS(files)
}

// A Random is a source of random numbers from Philox4x32-10. Each use takes a new
// stream from it, so none repeats another, and one seed gives the same bits on
// every device. It is safe for concurrent use, and is not for cryptography. The
// zero Random has the seed 0.
type Random struct {
	seed    uint64
	streams atomic.Uint64
}

// NewRandom returns a source with the given seed.
func NewRandom(seed uint64) *Random { return &Random{seed: seed} }

// Stream takes the next stream, as the argument for a kernel that uses [Include].
func (r *Random) Stream() cl.Vec4[uint32] {
	number := r.streams.Add(1) - 1
	return cl.Vec4[uint32]{uint32(r.seed), uint32(r.seed >> 32), uint32(number), uint32(number >> 32)}
}

var randomTemplate = &template{file: "random.cl", kernels: []string{""}, shape: func(d *device, _ *recipe) shape {
	return shape{group: d.groupFor(0), items: 1, least: 1 << 10}
}}

// Uniform fills dst with random numbers: floats that are at least 0 and less than
// 1, or integers over all of their range.
func Uniform[T cl.Number](q *cl.Queue, dst *cl.Buffer[T], r *Random, opts ...Option) error {
	return draw(begin("Uniform", q, 0, opts), recipe{name: "algo_uniform"}, dst, r)
}

// Normal fills dst with random numbers from the normal distribution of mean 0 and variance 1.
func Normal[T ~float32 | ~float64](q *cl.Queue, dst *cl.Buffer[T], r *Random, opts ...Option) error {
	return draw(begin("Normal", q, 0, opts), recipe{name: "algo_normal", variant: normal}, dst, r)
}

func draw[T cl.Number](c *call, r recipe, dst *cl.Buffer[T], source *Random) error {
	c.need(buffer("dst", dst), operand{name: "the source of random numbers", isNil: source == nil})
	s := ctype.ScalarOf(reflect.TypeFor[T]())
	if s == ctype.Half {
		c.refuse("it cannot draw a cl.Half; use float32")
	}
	r.template, r.item, r.value = randomTemplate, s.Unsigned().GoType(), s.Unsigned().GoType()
	if p := c.program(r); c.err == nil {
		c.each(p, ceilDiv(dst.Len(), 16/s.Size()), dst, dst.Len(), source.Stream())
	}
	return c.end()
}
