package cltest

import (
	"cmp"
	"fmt"
	"unsafe"

	clerrors "github.com/opencl/opencl/errors"
)

// A storage is a block of device memory.
type storage struct {
	size  int
	data  []byte  // made when first needed
	payer *device // whose memory it counts against, once it does
}

func (s *storage) bytes() []byte {
	if s.data == nil {
		s.data = garbage(s.size)
	}
	return s.data
}

// charge takes the storage from the device's memory, unless that is done.
func (d *Driver) charge(s *storage, c *context, dev *device) {
	if s.payer != nil {
		return
	}
	if free := dev.Memory - *dev.used; int64(s.size) > free {
		d.notify(c, fmt.Sprintf("%s is out of memory: %d bytes wanted, %d free", dev.Name, s.size, free))
		require(false, clerrors.MemObjectAllocationFailure)
	}
	*dev.used += int64(s.size)
	s.payer = dev
}

func (s *storage) free() {
	if s.payer != nil {
		*s.payer.used -= int64(s.size)
	}
	s.data = nil
}

// garbage returns aligned memory with no zero in it.
func garbage(size int) []byte {
	b := make([]byte, size+alignment)
	skip := int(-uintptr(addressOf(b)) % alignment)
	b = b[skip : skip+size : skip+size]
	spoil(b)
	return b
}

func spoil(b []byte) { repeat(b, []byte{0xcd}) }

func repeat(b, pattern []byte) {
	for n := copy(b, pattern); n < len(b); n *= 2 {
		copy(b[n:], b[:n])
	}
}

// part returns size bytes of b from offset, or refuses the call.
func part(b []byte, offset, size int) []byte {
	require(offset >= 0 && size > 0 && size <= len(b)-offset, clerrors.InvalidValue)
	return b[offset : offset+size : offset+size]
}

// hostBytes returns the caller's memory, or refuses the call.
func hostBytes(p unsafe.Pointer, size int) []byte {
	require(p != nil && size >= 0, clerrors.InvalidValue)
	return bytesAt(p, size)
}

func overlap(a, b []byte) bool {
	i, j := uintptr(addressOf(a)), uintptr(addressOf(b))
	return i < j+uintptr(len(b)) && j < i+uintptr(len(a))
}

// A box is a rectangular region of memory: region[2] slices of region[1] rows
// of region[0] bytes. data runs from its first byte to its last.
type box struct {
	data       []byte
	region     [3]int
	row, slice int // pitches
}

func line(b []byte) box { return box{data: b, region: [3]int{len(b), 1, 1}} }

// shape checks a region and its pitches, where 0 means tightly packed.
func shape(region *[3]int, row, slice int) box {
	require(region != nil && min(region[0], region[1], region[2]) > 0, clerrors.InvalidValue)
	row = cmp.Or(row, region[0])
	slice = cmp.Or(slice, row*region[1])
	require(row >= region[0] && slice >= row*region[1], clerrors.InvalidValue)
	return box{region: *region, row: row, slice: slice}
}

func (b box) offset(at [3]int) int { return at[0] + at[1]*b.row + at[2]*b.slice }

func (b box) span() int { return b.offset([3]int{b.region[0], b.region[1] - 1, b.region[2] - 1}) }

// in places the box in memory.
func (b box) in(memory []byte, origin *[3]int) box {
	require(origin != nil && min(origin[0], origin[1], origin[2]) >= 0, clerrors.InvalidValue)
	b.data = part(memory, b.offset(*origin), b.span())
	return b
}

// at places the box in the caller's memory.
func (b box) at(p unsafe.Pointer, origin *[3]int) box {
	require(origin != nil, clerrors.InvalidValue)
	return b.in(hostBytes(p, b.offset(*origin)+b.span()), origin)
}

func (b box) rows() int { return b.region[1] * b.region[2] }

func (b box) rowAt(i int) []byte {
	return b.data[b.offset([3]int{0, i % b.region[1], i / b.region[1]}):][:b.region[0]]
}

func (b box) copyFrom(src box) {
	for i := range b.rows() {
		copy(b.rowAt(i), src.rowAt(i))
	}
}

// overlaps reports whether two boxes of one region share a byte. The rows of
// each ascend, so one pass finds out.
func (b box) overlaps(other box) bool {
	for i, j := 0, 0; i < b.rows() && j < other.rows(); {
		switch x, y := b.rowAt(i), other.rowAt(j); {
		case overlap(x, y):
			return true
		case uintptr(addressOf(x)) < uintptr(addressOf(y)):
			i++
		default:
			j++
		}
	}
	return false
}
