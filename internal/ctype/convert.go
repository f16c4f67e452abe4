package ctype

import (
	"math"
	"unsafe"
)

// Load reads a number of type s as a word: the bits of an int64, a uint64 or a
// float64, whichever is of its kind.
func (s Scalar) Load(src unsafe.Pointer) uint64 {
	switch s {
	case Char:
		return uint64(*(*int8)(src))
	case Uchar:
		return uint64(*(*uint8)(src))
	case Short:
		return uint64(*(*int16)(src))
	case Ushort:
		return uint64(*(*uint16)(src))
	case Int:
		return uint64(*(*int32)(src))
	case Uint:
		return uint64(*(*uint32)(src))
	case Half:
		return math.Float64bits(float64(HalfValue(*(*uint16)(src))))
	case Float:
		return math.Float64bits(float64(*(*float32)(src)))
	}
	return *(*uint64)(src)
}

// Value returns the int64, uint64 or float64 that a word of [Scalar.Load] holds.
func (s Scalar) Value(word uint64) any {
	switch {
	case s.IsFloat():
		return math.Float64frombits(word)
	case s.IsSigned():
		return int64(word)
	}
	return word
}

// Store writes, as a number of type s, a word that was loaded from the type
// from. It reports whether the number fits. A float may be rounded to a smaller
// float; in every other case the value must be kept exactly.
func (s Scalar) Store(dst unsafe.Pointer, from Scalar, word uint64) bool {
	if s.IsFloat() {
		return s.storeFloat(dst, from, word)
	}
	negative := from.IsSigned() && int64(word) < 0
	if from.IsFloat() {
		f := math.Float64frombits(word)
		if f != math.Trunc(f) || f < -0x1p63 || f >= 0x1p64 {
			return false
		}
		if word, negative = uint64(f), f < 0; negative {
			word = uint64(int64(f))
		}
	}
	size := s.Size()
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
	if !s.IsSigned() {
		return !negative && word <= largest
	}
	if negative {
		word = ^word
	}
	return word <= largest>>1
}

func (s Scalar) storeFloat(dst unsafe.Pointer, from Scalar, word uint64) bool {
	f, exact := math.Float64frombits(word), true
	switch {
	case from.IsSigned():
		f = float64(int64(word))
		exact = f < 0x1p63 && int64(f) == int64(word)
	case !from.IsFloat():
		f = float64(word)
		exact = f < 0x1p64 && uint64(f) == word
	}
	stored := f
	switch s {
	case Half:
		*(*uint16)(dst) = HalfBits(f)
		stored = float64(HalfValue(*(*uint16)(dst)))
	case Float:
		*(*float32)(dst) = float32(f)
		stored = float64(float32(f))
	default:
		*(*float64)(dst) = f
	}
	if from.IsFloat() {
		return math.IsInf(stored, 0) == math.IsInf(f, 0)
	}
	return exact && stored == f
}
