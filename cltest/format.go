package cltest

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

// channelOrders gives the component of an RGBA colour that each channel holds.
var channelOrders = map[api.ChannelOrder][]int{
	api.R:    {0},
	api.RG:   {0, 1},
	api.RGBA: {0, 1, 2, 3},
	api.BGRA: {2, 1, 0, 3},
}

// channelTypes turns a colour's component, which is the bits of a float, an int
// or a uint, into a channel's value.
var channelTypes = map[api.ChannelType]func(uint32) any{
	api.UnormInt8:     func(c uint32) any { return uint8(normalized(c, 0, math.MaxUint8)) },
	api.UnormInt16:    func(c uint32) any { return uint16(normalized(c, 0, math.MaxUint16)) },
	api.SnormInt8:     func(c uint32) any { return int8(normalized(c, -1, math.MaxInt8)) },
	api.SnormInt16:    func(c uint32) any { return int16(normalized(c, -1, math.MaxInt16)) },
	api.SignedInt8:    func(c uint32) any { return int8(min(max(int32(c), math.MinInt8), math.MaxInt8)) },
	api.SignedInt16:   func(c uint32) any { return int16(min(max(int32(c), math.MinInt16), math.MaxInt16)) },
	api.SignedInt32:   func(c uint32) any { return c },
	api.UnsignedInt8:  func(c uint32) any { return uint8(min(c, math.MaxUint8)) },
	api.UnsignedInt16: func(c uint32) any { return uint16(min(c, math.MaxUint16)) },
	api.UnsignedInt32: func(c uint32) any { return c },
	api.HalfFloat:     func(c uint32) any { return half(c) },
	api.Float:         func(c uint32) any { return c },
}

func normalized(bits uint32, least, scale float64) float64 {
	return math.RoundToEven(min(max(float64(math.Float32frombits(bits)), least), 1) * scale)
}

// half rounds a float towards zero and flushes what would be subnormal, both of
// which the specification allows for images.
func half(bits uint32) uint16 {
	sign, exponent, fraction := uint16(bits>>16)&0x8000, int(bits>>23&0xff)-127, uint16(bits>>13)&0x3ff
	switch {
	case exponent == 128:
		return sign | 0x7c00 | when[uint16](bits<<9 != 0, 0x200)
	case exponent > 15:
		return sign | 0x7bff
	case exponent < -14:
		return sign
	}
	return sign | uint16(exponent+15)<<10 | fraction
}

func supported(f api.ImageFormat) bool {
	return channelOrders[f.ImageChannelOrder] != nil && channelTypes[f.ImageChannelDataType] != nil &&
		(f.ImageChannelOrder != api.BGRA || f.ImageChannelDataType == api.UnormInt8)
}

// pixelOf encodes a colour of four 32-bit components.
func pixelOf(f api.ImageFormat, color []byte) (pixel []byte) {
	for _, i := range channelOrders[f.ImageChannelOrder] {
		pixel = append(pixel, encode(channelTypes[f.ImageChannelDataType](binary.NativeEndian.Uint32(color[4*i:])))...)
	}
	return pixel
}

func pixelSize(f api.ImageFormat) int {
	require(supported(f), clerrors.ImageFormatNotSupported)
	return len(pixelOf(f, make([]byte, 16)))
}

// GetSupportedImageFormats implements clGetSupportedImageFormats: R, RG and
// RGBA in every type that is not packed, and 8-bit BGRA.
func (d *Driver) GetSupportedImageFormats(h api.Context, _ api.MemFlags, t api.MemObjectType, formats []api.ImageFormat) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clGetSupportedImageFormats")
	c := d.context(h)
	require(api.MemObjectImage2D <= t && t <= api.MemObjectImage1DBuffer, clerrors.InvalidValue)
	if !c.any(func(dev *device) bool { return dev.Images }) {
		return 0, nil
	}
	var all []api.ImageFormat
	for _, order := range slices.Sorted(maps.Keys(channelOrders)) {
		for _, dataType := range slices.Sorted(maps.Keys(channelTypes)) {
			if f := (api.ImageFormat{ImageChannelOrder: order, ImageChannelDataType: dataType}); supported(f) {
				all = append(all, f)
			}
		}
	}
	copy(formats, all)
	return len(all), nil
}
