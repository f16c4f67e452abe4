package algo

import (
	"github.com/opencl/opencl/cl"
)

var (
	sortTemplate   = &template{file: "sort.cl", kernels: []string{"_small", "_count", "_offsets", "_scatter"}, shape: sortShape}
	numberTemplate = &template{file: "number.cl", kernels: []string{""}, shape: eachShape}
	gatherTemplate = &template{file: "gather.cl", kernels: []string{""}, shape: eachShape}
)

// The kernels of sortTemplate.
const (
	sortSmall = iota
	sortCount
	sortOffsets
	sortScatter
)

// As in sort.cl.
const (
	digits  = 256
	columns = digits + 16
)

// Sort sorts keys in place, in the order of [slices.Sort]: NaNs first, and the two
// zeros equal. It is stable, and takes [Descending].
func Sort[K cl.Number](q *cl.Queue, keys *cl.Buffer[K], opts ...Option) error {
	c := begin("Sort", q, optDescending, opts)
	c.need(buffer("keys", keys))
	c.radixSort(buffer("keys", keys), operand{value: cl.Null{}})
	return c.end()
}

// SortPairs is a [Sort] that moves each value along with its key. V may be a struct.
func SortPairs[K cl.Number, V any](q *cl.Queue, keys *cl.Buffer[K], values *cl.Buffer[V], opts ...Option) error {
	c := begin("SortPairs", q, optDescending, opts)
	k, v := buffer("keys", keys), buffer("values", values)
	c.need(k, v)
	c.sameLength(k, v)
	c.writes(k, v)
	sortPairs(c, k, values)
	return c.end()
}

// SortBy is a [Sort] of elements of any type. The key of an element x is an
// expression, converted to K as in C:
//
//	algo.SortBy[float32](q, orders, "x.Price * x.Count", algo.Descending())
func SortBy[K cl.Number, T any](q *cl.Queue, elements *cl.Buffer[T], key string, opts ...Option) error {
	c := begin("SortBy", q, forExpression|optDescending, opts)
	c.reads(buffer("elements", elements))
	keys := temp[K](c, elements.Len(), cl.NoZero())
	mapInto(c, "algo_sort_keys", keys, elements, key)
	sortPairs(c, buffer("keys", keys), elements)
	return c.end()
}

func sortPairs[V any](c *call, keys operand, values *cl.Buffer[V]) {
	v := buffer("values", values)
	size := v.typ.Size()
	if v.typ = unsignedOf(size); v.typ != nil {
		c.radixSort(keys, v)
		return
	}
	// Values of other sizes move once: their positions go through the sort in their place.
	n, index, word := keys.n, c.indexFor(keys.n), min(size&-size, 8)
	number := c.program(recipe{template: numberTemplate, name: "algo_sort_number", variant: index})
	gather := c.program(recipe{template: gatherTemplate, name: "algo_sort_gather", value: unsignedOf(word), variant: index})
	positions, unsorted := c.scratch(n, index.index()), temp[V](c, n, cl.NoZero())
	if c.err == nil {
		c.err = unsorted.Copy(c.q, values)
	}
	c.each(number, n, positions)
	c.radixSort(keys, operand{value: positions, typ: index.index()})
	words := int(size / word)
	c.each(gather, n*words, values, unsorted, positions, uint32(words))
}

func sortShape(d *device, r *recipe) shape {
	size, indexSize := int(r.item.Size()), int(r.variant.index().Size())
	// The larger a tile, the longer the run of each digit that it writes. Registers set the limit.
	s := shape{group: d.groupFor(2 * indexSize), items: 24, crowd: 4}
	if r.value != nil {
		size = max(size, int(r.value.Size()))
	}
	switch { // the best of those tried on an H100
	case d.ptx && r.value != nil && size <= 4:
		s.group, s.items, s.flags = 384, 27, "-cl-nv-maxrregcount=80"
	case d.ptx:
		s.items, s.flags = 40, "-cl-nv-maxrregcount=128"
	}
	// Beside the tile, a sorter_t has a count of 16 bits for each team and digit, and an offset for each digit.
	room := d.localMemory - s.group/teamSize*digits*2 - digits*indexSize - 64
	if s.group < teamSize || room < 8<<10 {
		return shape{group: 1, items: 32, least: 32 << 10}
	}
	s.items = min(s.items, room/size/s.group)
	return s
}

// radixSort sorts keys, and values if they have a type, which is an unsigned integer.
func (c *call) radixSort(keys, values operand) {
	n, o := keys.n, orderOf(keys.typ, c.given&optDescending != 0)
	r := recipe{
		template: sortTemplate, name: "algo_sort", item: o.bits, infinity: o.infinity, value: values.typ,
		variant: c.indexFor(n) | pairs.when(values.typ != nil),
	}
	p := c.program(r)
	spans, span := p.chunks(n, 64)
	var spareValues, table, tileCounts any = cl.Null{}, cl.Null{}, cl.Null{}
	spareKeys := c.scratch(n, o.bits)
	if values.typ != nil {
		spareValues = c.scratch(n, values.typ)
	}
	launch := func(kernel, groups, pass int) {
		c.launch(p, kernel, groups, n, keys.value, spareKeys, values.value, spareValues, table, tileCounts, span, o.flip, uint32(pass))
	}
	if spans <= 1 {
		launch(sortSmall, spans, 0)
		return
	}
	table = c.scratch((1+spans)*columns, r.variant.index())
	scatterers, adders := spans, 1
	if p.group > 1 {
		scatterers, adders = ceilDiv(n, p.tile()), columns/2
		tileCounts = temp[uint32](c, scatterers*digits, cl.NoZero())
	}
	for pass := range max(int(o.bits.Size()), 2) {
		launch(sortCount, spans, pass)
		launch(sortOffsets, adders, pass)
		launch(sortScatter, scatterers, pass)
		adders = min(adders, digits/2) // the other columns keep the first pass's totals
	}
}
