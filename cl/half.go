package cl

import (
	"strconv"

	"github.com/opencl/opencl/internal/ctype"
)

// A Half is a 16-bit floating-point number, OpenCL C's half, held as its bits.
// Every device can load and store them; arithmetic needs cl_khr_fp16.
type Half uint16

// NewHalf returns the Half nearest to f, ties going to even. Beyond 65504 that
// is infinity.
func NewHalf(f float64) Half { return Half(ctype.HalfBits(f)) }

// Float32 returns h's exact value.
func (h Half) Float32() float32 { return ctype.HalfValue(uint16(h)) }

func (h Half) String() string { return strconv.FormatFloat(float64(h.Float32()), 'g', -1, 32) }
