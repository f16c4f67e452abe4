package staging

import "unsafe"

// A Block is rows of bytes in host memory, and their place in a transfer.
type Block struct {
	Start                unsafe.Pointer
	Size                 [3]int // bytes a row, rows a slice, slices
	RowPitch, SlicePitch int    // bytes from one to the next
	Origin               [3]int // of a piece, within the whole transfer; counted like Size
}

// Packed returns a block with no gaps.
func Packed(start unsafe.Pointer, size [3]int) Block {
	return Block{Start: start, Size: size, RowPitch: size[0], SlicePitch: size[0] * size[1]}
}

// Bytes returns the size of the block less its gaps.
func (b *Block) Bytes() int { return b.Size[0] * b.Size[1] * b.Size[2] }

// A grid cuts a block into pieces of at most some size: whole slices if one fits,
// else whole rows if one fits, else parts of a row.
type grid struct {
	whole       Block
	step, count [3]int
}

func newGrid(whole Block, limit int) grid {
	g := grid{whole: whole}
	for i, n := range whole.Size {
		g.step[i] = min(max(limit, 1), n)
		g.count[i] = ceilDiv(n, g.step[i])
		limit /= n
	}
	return g
}

func (g *grid) pieces() int { return g.count[0] * g.count[1] * g.count[2] }

// piece returns the i-th piece, packed into slot.
func (g *grid) piece(i int, slot []byte) Block {
	var origin, size [3]int
	for d := range origin {
		origin[d], i = i%g.count[d]*g.step[d], i/g.count[d]
		size[d] = min(g.step[d], g.whole.Size[d]-origin[d])
	}
	p := Packed(unsafe.Pointer(&slot[0]), size)
	p.Origin = origin
	return p
}

// exchange copies between the whole block and a packed piece of it.
func (b *Block) exchange(piece Block, toPiece bool) {
	rowSize, rows := piece.Size[0], piece.Size[1]
	if b.RowPitch == rowSize { // the rows of a slice are one run
		rowSize, rows = rowSize*rows, 1
	}
	for z := range piece.Size[2] {
		for y := range rows {
			at := piece.Origin[0] + (piece.Origin[1]+y)*b.RowPitch + (piece.Origin[2]+z)*b.SlicePitch
			outer := unsafe.Slice((*byte)(unsafe.Add(b.Start, at)), rowSize)
			inner := unsafe.Slice((*byte)(unsafe.Add(piece.Start, (z*rows+y)*rowSize)), rowSize)
			if toPiece {
				copy(inner, outer)
			} else {
				copy(outer, inner)
			}
		}
	}
}
