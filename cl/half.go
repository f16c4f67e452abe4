package cl

import (
	"math"
	"strconv"
)

// A Half is a 16-bit floating-point number, OpenCL C's half, held as its bits.
// Every device can load and store them; arithmetic needs cl_khr_fp16.
type Half uint16

const (
	halfSign     = 0x8000
	halfInf      = 0x7c00
	halfNaN      = 0x7e00
	halfFraction = 10  // bits
	halfMinExp   = -14 // of a normal number
)

// NewHalf returns the Half nearest to f, ties going to even. Beyond 65504 that
// is infinity.
func NewHalf(f float64) Half {
	sign := Half(math.Float64bits(f)>>48) & halfSign
	f = math.Abs(f)
	switch {
	case f != f:
		return sign | halfNaN
	case f >= 65520:
		return sign | halfInf
	}
	exp := max(math.Ilogb(f), halfMinExp)
	// The leading bit carries into the exponent, as does a fraction that rounds up.
	units := math.RoundToEven(math.Ldexp(f, halfFraction-exp))
	return sign | Half((exp-halfMinExp)<<halfFraction+int(units))
}

// Float32 returns h's exact value.
func (h Half) Float32() float32 {
	sign := uint32(h&halfSign) << 16
	bits := uint32(h&^halfSign) << (23 - halfFraction)
	if h&halfInf == halfInf {
		return math.Float32frombits(sign | 0xff<<23 | bits)
	}
	// Scaling corrects the exponent's bias, for subnormal numbers too.
	return math.Float32frombits(sign|bits) * 0x1p112
}

func (h Half) String() string { return strconv.FormatFloat(float64(h.Float32()), 'g', -1, 32) }
