package cl

// Number is the Go types that stand for OpenCL C's scalars: int8 for char, uint8
// for uchar, and so on up to int64 for long, float32, float64 and [Half].
type Number interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~float32 | ~float64
}

// Vec2 is a vector such as float2.
type Vec2[T Number] [2]T

// Vec3 is a vector such as float3. As on the device, it takes the room of four
// numbers; the last is padding.
type Vec3[T Number] [4]T

// Vec4 is a vector such as float4.
type Vec4[T Number] [4]T

// Vec8 is a vector such as float8.
type Vec8[T Number] [8]T

// Vec16 is a vector such as float16.
type Vec16[T Number] [16]T
