package ctype

import "math"

const (
	halfSign     = 0x8000
	halfInf      = 0x7c00
	halfNaN      = 0x7e00
	halfFraction = 10  // bits
	halfMinExp   = -14 // of a normal number
)

// HalfBits returns the half nearest to f, ties going to even. Beyond 65504 that
// is infinity.
func HalfBits(f float64) uint16 {
	sign := uint16(math.Float64bits(f)>>48) & halfSign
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
	return sign | uint16((exp-halfMinExp)<<halfFraction+int(units))
}

// HalfValue returns the exact value of the half with these bits.
func HalfValue(h uint16) float32 {
	sign := uint32(h&halfSign) << 16
	bits := uint32(h&^halfSign) << (23 - halfFraction)
	if h&halfInf == halfInf {
		return math.Float32frombits(sign | 0xff<<23 | bits)
	}
	// Scaling corrects the exponent's bias, for subnormal numbers too.
	return math.Float32frombits(sign|bits) * 0x1p112
}
