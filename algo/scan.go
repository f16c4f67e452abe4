package algo

import (
	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/internal/ctype"
)

var scanTemplate = prefixTemplate("scan.cl", "", func(d *device, r *recipe) shape {
	s := prefixShape(d, int(r.item.Size()), int(r.item.Size()), 63)
	if r.variant&adds != 0 { // with vectors, one core is fast enough for longer
		s.least *= 4
	}
	return s
})

// Scan sets dst[i] to the combination of src[0] to src[i] by op. dst may be src, or
// longer. Floats round the same way on every run on one device.
func Scan[T any](q *cl.Queue, dst, src *cl.Buffer[T], op Op, opts ...Option) error {
	var unused T
	return scan(begin("Scan", q, forOperator, opts), recipe{name: "algo_scan", op: op}, dst, src, unused)
}

// ExclusiveScan is like [Scan], but dst[i] combines start and the elements before
// src[i]. So dst[0] is start.
func ExclusiveScan[T any](q *cl.Queue, dst, src *cl.Buffer[T], start T, op Op, opts ...Option) error {
	return scan(begin("ExclusiveScan", q, forOperator, opts), recipe{name: "algo_exclusive_scan", op: op, variant: exclusive}, dst, src, start)
}

func scan[T any](c *call, r recipe, dst, src *cl.Buffer[T], start T) error {
	to, from := buffer("dst", dst), buffer("src", src)
	c.reads(from)
	c.writes(to)
	c.roomFor(from.n, to)
	inPlace := c.apart(to, from, true)
	r.template, r.item, r.value, r.variant = scanTemplate, from.typ, from.typ, r.variant|r.op.variant()
	r.variant |= adds.when(r.op == Add && ctype.ScalarOf(from.typ) != 0)
	c.prefix(c.program(r), from.n, int(from.typ.Size()), inPlace, dst, src, start)
	return c.end()
}
