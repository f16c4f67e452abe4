package algo

import (
	"reflect"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/internal/ctype"
)

// This file launches the algorithms in which each element needs the total of
// those before it: the kernels of prefix.h and chain.h.

// prefixShape returns the shape for totals of one size, over elements of another. If
// they fit, tiles are staged with up to mostItems for each work-item.
func prefixShape(d *device, totalSize, itemSize, mostItems int) shape {
	s := shape{group: d.groupFor(totalSize), items: 11, least: 32 << 10}
	// The portable form reads the board with atomics, which cost more than plain loads.
	if s.row, s.spins = min(s.group, 64), 64; d.ptx {
		s.row, s.spins = s.group, 1<<12
	}
	if s.group > 1 && mostItems > 0 {
		room := d.localMemory - d.scanMemory(s.group, totalSize) - 4<<10
		if items := min(room/itemSize/s.group, mostItems); items >= 3 {
			s.items, s.staged = (items-1)|1, true
		}
	}
	return s
}

// prefix runs p over n elements. totalSize is that of its total_t.
func (c *call) prefix(p *program, n, totalSize int, inPlace bool, fields ...any) {
	with := func(first ...any) []any { return append(first, fields...) }
	if p.group == 1 {
		groups, chunk := p.chunks(n, 0)
		totals := temp[byte](c, groups*totalSize, cl.NoZero())
		if groups > 1 {
			c.launch(p, 1, groups-1, n, with(totals, chunk)...)
		}
		c.launch(p, 0, groups, n, with(totals, chunk)...)
		return
	}
	const boardHeader = 16 // as in chain.h
	tiles := ceilDiv(n, p.tile())
	var board any = cl.Null{}
	if tiles > 1 {
		board = temp[uint64](c, boardHeader+(tiles/(p.row-1)+1)*p.row*ceilDiv(totalSize, 4))
	}
	// A group that falls back reads another's input. With no fence to tell whether
	// that has been overwritten, all totals must be on the board beforehand.
	if inPlace && tiles > 1 && !p.ptx {
		c.launch(p, 0, tiles, n, with(board, uint32(1))...)
	}
	c.launch(p, 0, tiles, n, with(board, uint32(0))...)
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

var (
	scanTemplate = &template{file: "scan.cl", kernels: []string{""}, cpuKernels: []string{"", "_totals"}, shape: func(d *device, r *recipe) shape {
		return prefixShape(d, int(r.item.Size()), int(r.item.Size()), 63)
	}}
	filterTemplate = &template{file: "filter.cl", kernels: []string{""}, cpuKernels: []string{"", "_totals"}, result: "bool", shape: func(d *device, r *recipe) shape {
		return prefixShape(d, int(r.variant.index().Size()), int(r.item.Size()), 31) // a word has a bit for each
	}}
	byKeyTemplate = &template{file: "bykey.cl", kernels: []string{""}, cpuKernels: []string{"", "_totals"}, shape: func(d *device, r *recipe) shape {
		return prefixShape(d, byKeyTotalSize(r), 0, 0)
	}}
)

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
