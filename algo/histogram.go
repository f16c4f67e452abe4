package algo

import (
	"math"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/internal/ctype"
)

var histogramTemplate = &template{file: "histogram.cl", kernels: []string{""}, result: "ulong", alsoAsFloat: true, shape: func(d *device, r *recipe) shape {
	return shape{group: d.groupFor(0), items: max(min(64/int(r.item.Size()), 8), 1), least: 32 << 10}
}}

// A Count is a type that [Histogram] can count in.
type Count interface {
	~int32 | ~uint32 | ~int64 | ~uint64
}

// Histogram sets counts[k] to the number of elements x of src whose bin is k. The
// bin is an expression, such as "x" or "(x - low) / width". It is rounded down, and
// an element is left out if that gives no index of counts, or is NaN.
func Histogram[C Count, T any](q *cl.Queue, counts *cl.Buffer[C], src *cl.Buffer[T], bin string, opts ...Option) error {
	c := begin("Histogram", q, forExpression, opts)
	to, from := buffer("counts", counts), buffer("src", src)
	c.reads(from)
	c.writes(to, from)
	if s := ctype.ScalarOf(to.typ); s == ctype.Int && from.n > math.MaxInt32 || s == ctype.Uint && int64(from.n) > math.MaxUint32 {
		c.refuse("%d elements could overflow a count of type %s; use int64", from.n, s.GoName())
	}
	p := c.program(recipe{template: histogramTemplate, name: "algo_histogram", item: from.typ, value: unsignedOf(to.typ.Size()), expression: bin})
	groups, chunk := p.chunks(from.n, 1<<10)
	// Each bin has a slot in local memory if they fit, and a group has enough to count.
	slots, words := to.n, to.n
	if to.n > min(p.localWords, max(2*chunk, 2<<10)) {
		slots = max(min(1<<10, p.localWords/2), 1)
		words = 2 * slots
	}
	launch := func(groups int) {
		c.launch(p, 0, groups, from.n, cl.Local[uint32](words), uint32(slots), counts, src, to.n, chunk)
	}
	if launch(0); c.err == nil { // the arguments are good, so the counts may be cleared
		c.err = counts.Fill(q, 0)
	}
	launch(groups)
	return c.end()
}
