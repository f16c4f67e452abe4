package algo

import (
	"github.com/opencl/opencl/cl"
)

// This file launches the algorithms in which each element needs the total of
// those before it: the kernels of prefix.h and chain.h.

func prefixTemplate(file, result string, shape func(*device, *recipe) shape) *template {
	return &template{file: file, kernels: []string{""}, cpuKernels: []string{"", "_totals"}, result: result, shape: shape}
}

// prefixShape returns the shape for totals of one size, over elements of another. If
// they fit, tiles are staged with up to mostItems for each work-item.
func prefixShape(d *device, totalSize, itemSize, mostItems int) shape {
	s := shape{group: d.groupFor(totalSize), items: 11, least: 32 << 10}
	// The portable form reads the board with atomics, which cost more than plain loads.
	if s.row, s.spins = min(s.group, 64), 64; d.ptx {
		s.row, s.spins = s.group, 1<<12
	}
	// rusticl garbles structs in local memory that are not in whole words.
	if s.group > 1 && mostItems > 0 && !isOddSize(itemSize) {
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
