package api

import "math"

// The values of C that Go cannot write as constants. Do not assign to them.
var (
	NaN      = float32(math.NaN())  // CL_NAN
	Infinity = float32(math.Inf(1)) // CL_INFINITY
	HugeValF = float32(math.Inf(1)) // CL_HUGE_VALF
	HugeVal  = math.Inf(1)          // CL_HUGE_VAL
)

// ICD2TagKHR is CL_ICD2_TAG_KHR: "OPENCL31", or "CL31" on a 32-bit machine.
const ICD2TagKHR = 0x4F50454E434C3331 & math.MaxUint
