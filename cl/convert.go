package cl

import (
	"math"
	"unsafe"
)

// from says whether a number to be converted is held as an int, a uint or a float64.
func (p *passing) from() passMode {
	switch {
	case p.how != passOtherSign:
		return p.how
	case p.to.signed():
		return passUint
	}
	return passInt
}

// widen reads an integer of any size.
func widen(src unsafe.Pointer, size int, signed bool) uint64 {
	var n int64
	switch size {
	case 1:
		n = int64(*(*int8)(src))
	case 2:
		n = int64(*(*int16)(src))
	case 4:
		n = int64(*(*int32)(src))
	default:
		n = *(*int64)(src)
	}
	if signed {
		return uint64(n)
	}
	return uint64(n) & (math.MaxUint64 >> (64 - 8*size))
}

// goNumber returns the int, uint or float64 whose bits are word.
func goNumber(from passMode, word uint64) any {
	switch from {
	case passInt:
		return int64(word)
	case passUint:
		return word
	}
	return math.Float64frombits(word)
}

// convert stores the int, uint or float64 whose bits are word as another type,
// and reports whether it fits. A float64 may be rounded to a smaller float; a
// whole number must be kept exactly.
func convert(dst unsafe.Pointer, to scalar, from passMode, word uint64) bool {
	if to >= scalarHalf {
		return convertToFloat(dst, to, from, word)
	}
	negative := from == passInt && int64(word) < 0
	if from == passFloat64 {
		f := math.Float64frombits(word)
		if f != math.Trunc(f) || f < -0x1p63 || f >= 0x1p64 {
			return false
		}
		if word, negative = uint64(f), f < 0; negative {
			word = uint64(int64(f))
		}
	}
	size := scalars[to].size
	switch size {
	case 1:
		*(*uint8)(dst) = uint8(word)
	case 2:
		*(*uint16)(dst) = uint16(word)
	case 4:
		*(*uint32)(dst) = uint32(word)
	default:
		*(*uint64)(dst) = word
	}
	largest := uint64(math.MaxUint64) >> (64 - 8*size)
	if !to.signed() {
		return !negative && word <= largest
	}
	if negative {
		word = ^word
	}
	return word <= largest>>1
}

func convertToFloat(dst unsafe.Pointer, to scalar, from passMode, word uint64) bool {
	f, exact := math.Float64frombits(word), true
	switch from {
	case passInt:
		f = float64(int64(word))
		exact = f < 0x1p63 && int64(f) == int64(word)
	case passUint:
		f = float64(word)
		exact = f < 0x1p64 && uint64(f) == word
	}
	stored := f
	switch to {
	case scalarHalf:
		*(*Half)(dst) = NewHalf(f)
		stored = float64((*Half)(dst).Float32())
	case scalarFloat:
		*(*float32)(dst) = float32(f)
		stored = float64(float32(f))
	default:
		*(*float64)(dst) = f
	}
	if from == passFloat64 {
		return math.IsInf(stored, 0) == math.IsInf(f, 0)
	}
	return exact && stored == f
}
