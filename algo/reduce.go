package algo

import (
	"math/bits"
	"reflect"

	"github.com/opencl/opencl/cl"
	clerrors "github.com/opencl/opencl/errors"
)

// ErrEmpty is the error of a reduction of no elements, unless it is a sum. It
// also matches [cl.ErrInvalid].
var ErrEmpty = clerrors.Invalidf("the input is empty")

var (
	reduceTemplate    = &template{file: "reduce.cl", kernels: []string{"", "_totals"}, shape: reduceShape}
	mapReduceTemplate = &template{file: "reduce.cl", kernels: []string{"", "_totals"}, result: "value_t", shape: reduceShape}
	extremeTemplate   = &template{file: "extreme.cl", kernels: []string{"", "_totals"}, shape: reduceShape}
)

// Sum returns the sum of the elements. Integers wrap around as in Go; for a wider
// sum, use [MapReduce]. A sum of floats is as accurate as a pairwise one, and the
// same on every run on one device.
func Sum[T cl.Number](q *cl.Queue, src *cl.Buffer[T], opts ...Option) (T, error) {
	return reduceBuffer(begin("Sum", q, 0, opts), "algo_sum", src, Add)
}

// Reduce combines the elements with op, in order. T may be a struct.
func Reduce[T any](q *cl.Queue, src *cl.Buffer[T], op Op, opts ...Option) (T, error) {
	return reduceBuffer(begin("Reduce", q, forOperator, opts), "algo_reduce", src, op)
}

func reduceBuffer[T any](c *call, name string, src *cl.Buffer[T], op Op) (T, error) {
	c.reads(buffer("src", src))
	r := recipe{template: reduceTemplate, name: name, item: reflect.TypeFor[T](), op: op, variant: op.variant()}
	total := reduce[T](c, r, src.Len(), src)
	return total, c.end()
}

func (op Op) variant() variant { return combines | commutes.when(op.commutes()) }

// MapReduce combines with op the values of an expression at each index i, and
// stores none of them. This is a dot product:
//
//	algo.MapReduce[float32](q, "x[i] * y[i]", algo.Add, algo.In("x", x), algo.In("y", y))
//
// The buffers of [In] must have one length, unless [Len] gives it.
func MapReduce[T any](q *cl.Queue, expression string, op Op, opts ...Option) (T, error) {
	c := begin("MapReduce", q, forExpression|optLen, opts)
	r := recipe{template: mapReduceTemplate, name: "algo_map_reduce", expression: expression, op: op, variant: op.variant()}
	total := reduce[T](c, r, c.length())
	return total, c.end()
}

// Min returns the least element, and the first index that has it. As in
// [slices.Min], a NaN wins. The two zeros are equal.
func Min[T cl.Number](q *cl.Queue, src *cl.Buffer[T], opts ...Option) (value T, index int, err error) {
	return extreme(begin("Min", q, 0, opts), src, false)
}

// Max is [Min] for the greatest element.
func Max[T cl.Number](q *cl.Queue, src *cl.Buffer[T], opts ...Option) (value T, index int, err error) {
	return extreme(begin("Max", q, 0, opts), src, true)
}

func extreme[T cl.Number](c *call, src *cl.Buffer[T], greatest bool) (value T, index int, err error) {
	c.reads(buffer("src", src))
	o := orderOf(reflect.TypeFor[T](), greatest)
	r := recipe{template: extremeTemplate, name: "algo_min_or_max", item: o.bits, infinity: o.infinity, variant: commutes | c.indexFor(src.Len())}
	// A total is a rank and an index, in one word if they fit.
	if o.bits.Size() == 8 || r.variant&wide != 0 {
		index = int(reduce[cl.Vec2[uint64]](c, r, src.Len(), src, o.flip)[1])
	} else {
		index = int(uint32(reduce[uint64](c, r, src.Len(), src, o.flip)))
	}
	value = fetch(c, src, index)
	return value, index, c.end()
}

func reduceShape(d *device, r *recipe) shape {
	size := int(r.value.Size())
	s := shape{group: d.groupFor(size), items: 16, least: 64 << 10}
	if size > 8 {
		s.items = 1 << (bits.Len(uint(max(128/size, 1))) - 1)
	}
	if r.result != "" { // an expression may be slow
		s.least = 2 << 10
	}
	return s
}

// reduce runs a recipe of reduce.h over n indices, and then over its totals until one is left.
func reduce[T any](c *call, r recipe, n int, fields ...any) (total T) {
	r.value = reflect.TypeFor[T]()
	p := c.program(r)
	// A work-item adds up its share of each tile in turn, so more tiles would lose accuracy.
	mostTiles := 16
	if r.variant&commutes == 0 {
		mostTiles = 1
	}
	var earlier any = cl.Null{}
	for kernel := 0; c.err == nil; kernel = 1 {
		groups, chunk := p.chunks(n, mostTiles)
		if kernel == 1 { // few are left, and one launch less is worth more than a full device
			chunk = max(mostTiles*p.tile(), 2)
			if p.group == 1 {
				chunk = n
			}
			groups = ceilDiv(n, chunk)
		}
		totals := temp[T](c, groups, cl.NoZero())
		c.launch(p, kernel, groups, n, append([]any{totals, earlier, chunk}, fields...)...)
		switch {
		case groups == 1:
			return fetch(c, totals, 0)
		case groups == 0 && r.op != Add && c.err == nil:
			c.err = ErrEmpty
		case groups == 0:
			return total
		}
		earlier, n = totals, groups
	}
	return total
}
