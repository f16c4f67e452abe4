package algo

import (
	"reflect"

	"github.com/opencl/opencl/cl"
)

var (
	filterTemplate = prefixTemplate("filter.cl", "bool", func(d *device, r *recipe) shape {
		const mostItems = 31 // a word has a bit for each
		return prefixShape(d, int(r.variant.index().Size()), int(r.item.Size()), mostItems)
	})
	byKeyTemplate = prefixTemplate("bykey.cl", "", func(d *device, r *recipe) shape { return prefixShape(d, byKeyTotalSize(r), 0, 0) })
)

// Filter copies to the start of dst the elements x of src for which an expression
// is true, in order, and returns their number. dst must not overlap src. It may be
// shorter, at the cost of counting first; if it is too short, nothing is written.
// The expression may be evaluated more than once for an element.
func Filter[T any](q *cl.Queue, dst, src *cl.Buffer[T], expression string, opts ...Option) (int, error) {
	c := begin("Filter", q, forExpression, opts)
	to, from := buffer("dst", dst), buffer("src", src)
	c.reads(from)
	c.writes(to, from)
	r := recipe{template: filterTemplate, name: "algo_filter", item: from.typ, expression: expression, variant: c.indexFor(from.n)}
	kept := c.compact(c.program(r), from.n, int(r.variant.index().Size()), []operand{to}, dst, src)
	return kept, c.end()
}

// ReduceByKey combines with op the values of each run of equal keys, in order. It
// stores each run's key and result at the start of dstKeys and dstValues, and returns
// the number of runs. For one run of each key, sort first. As in [Sort], NaNs are equal.
//
// The destinations must overlap nothing. They may be shorter than keys, as in [Filter].
func ReduceByKey[K cl.Number, V any](q *cl.Queue, dstKeys *cl.Buffer[K], dstValues *cl.Buffer[V], keys *cl.Buffer[K], values *cl.Buffer[V], op Op, opts ...Option) (int, error) {
	c := begin("ReduceByKey", q, forOperator, opts)
	toK, toV, k, v := buffer("dstKeys", dstKeys), buffer("dstValues", dstValues), buffer("keys", keys), buffer("values", values)
	c.need(k, v, toK, toV)
	c.sameLength(k, v)
	c.writes(toK, k, v, toV)
	c.writes(toV, k, v)
	o := orderOf(reflect.TypeFor[K](), false)
	r := recipe{
		template: byKeyTemplate, name: "algo_reduce_by_key", item: o.bits, infinity: o.infinity, value: v.typ,
		op: op, variant: combines | c.indexFor(k.n),
	}
	runs := c.compact(c.program(r), k.n, byKeyTotalSize(&r), []operand{toK, toV}, dstKeys, dstValues, keys, values)
	return runs, c.end()
}

// byKeyTotalSize returns no less than the size of total_t in bykey.cl: a value, a
// count, and the padding that the value's alignment may need.
func byKeyTotalSize(r *recipe) int {
	size := int(r.value.Size())
	align := max(min(size&-size, 128), int(r.variant.index().Size()))
	return (ceilDiv(size, align) + 1) * align
}

// compact runs a prefix algorithm that finds how many results it has, and returns
// that number. Its last fields are where to store that, and its room. If n results
// would not fit in each destination, it counts first.
func (c *call) compact(p *program, n, totalSize int, destinations []operand, fields ...any) int {
	found := temp[uint64](c, 1, cl.NoZero())
	run := func(room int) int {
		if c.prefix(p, n, totalSize, false, append(fields, found, room)...); n == 0 {
			return 0
		}
		return int(fetch(c, found, 0))
	}
	room := n
	for _, dst := range destinations {
		room = min(room, dst.n)
	}
	if room < n {
		count := run(0)
		for _, dst := range destinations {
			c.roomFor(count, dst)
		}
	}
	return run(room)
}
