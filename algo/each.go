package algo

import (
	"reflect"

	"github.com/opencl/opencl/cl"
)

var (
	forTemplate = &template{file: "for.cl", kernels: []string{""}, result: "void", shape: eachShape}
	mapTemplate = &template{file: "map.cl", kernels: []string{""}, result: "value_t", shape: eachShape}
)

// For runs statements once for each index i, in no particular order:
//
//	algo.For(q, "y[i] += a * x[i]", algo.Out("y", y), algo.In("x", x), algo.Val("a", a))
//
// The buffers of [In] and [Out] must have one length, unless [Len] gives it.
func For(q *cl.Queue, statements string, opts ...Option) error {
	c := begin("For", q, forExpression|optOut|optLen, opts)
	n, aliased := c.length(), false
	for i, a := range opts {
		for _, b := range opts[:i] {
			if kinds := a.kind | b.kind; a.kind&optBuffers != 0 && b.kind&optBuffers != 0 && kinds&optOut != 0 {
				aliased = c.apart(a.operand, b.operand, kinds&optTable == 0) || aliased
			}
		}
	}
	c.each(c.program(recipe{template: forTemplate, name: "algo_for", expression: statements, variant: distinct.when(!aliased)}), n)
	return c.end()
}

// Map sets dst[i] to an expression of x, which is src[i], converted to U as in C.
// dst may be src, or longer.
func Map[U, T any](q *cl.Queue, dst *cl.Buffer[U], src *cl.Buffer[T], expression string, opts ...Option) error {
	c := begin("Map", q, forExpression, opts)
	mapInto(c, "algo_map", dst, src, expression)
	return c.end()
}

func mapInto[U, T any](c *call, name string, dst *cl.Buffer[U], src *cl.Buffer[T], expression string) {
	to, from := buffer("dst", dst), buffer("src", src)
	c.reads(from)
	c.need(to)
	c.roomFor(from.n, to)
	aliased := c.apart(to, from, true)
	for _, o := range c.options {
		if o.kind&optBuffers != 0 {
			aliased = c.apart(to, o.operand, o.kind == optIn) || aliased
		}
	}
	c.each(c.program(recipe{
		template: mapTemplate, name: name, item: reflect.TypeFor[T](), value: reflect.TypeFor[U](),
		expression: expression, variant: distinct.when(!aliased),
	}), from.n, dst, src)
}

func eachShape(d *device, _ *recipe) shape { return shape{group: d.groupFor(0), items: 4, least: 1} }

// each launches a kernel of each.h for n indices.
func (c *call) each(p *program, n int, fields ...any) {
	groups := ceilDiv(n, p.group)
	switch {
	case p.group == 1:
		groups, _ = p.chunks(n, 0)
	case groups > 8*p.units: // until then, one index for each work-item keeps more of the device busy
		groups = ceilDiv(n, p.tile())
	}
	c.launch(p, 0, groups, n, fields...)
}
