package pixel

import (
	"encoding/binary"
	"image"
)

// The conversion is that of JFIF, in the fixed point of color.YCbCrToRGB: a
// channel is (luma*0x10101 + its share of the chroma) >> 16, clamped to a byte.
// A table does the clamping, since branches on a photo's pixels are mispredicted.

// bias keeps a channel positive until it is clamped.
const bias = 256

// clamped holds each biased value of red, green and blue at its place in a pixel. Red's has the alpha too.
var clamped = func() (table [3][1024]uint32) {
	for i := range table[0] {
		v := uint32(min(max(i-bias, 0), 255))
		table[0][i], table[1][i], table[2][i] = v|0xff<<24, v<<8, v<<16
	}
	return table
}()

// chroma is what Cb and Cr add to each channel.
type chroma struct{ r, g, b uint32 }

func chromaOf(cb, cr byte) chroma {
	blue, red := uint32(cb)-128, uint32(cr)-128
	return chroma{bias<<16 + 91881*red, bias<<16 - 22554*blue - 46802*red, bias<<16 + 116130*blue}
}

func (c chroma) with(luma byte) uint32 {
	y := uint32(luma) * 0x10101
	return clamped[0][(y+c.r)>>16&1023] | clamped[1][(y+c.g)>>16&1023] | clamped[2][(y+c.b)>>16&1023]
}

func yCbCrRow(to []byte, m *image.YCbCr, y int) {
	x := m.Rect.Min.X
	luma := part(m.Y, m.YOffset(x, y), len(to)/4)
	one := func() {
		at := m.COffset(x, y)
		binary.LittleEndian.PutUint32(to, chromaOf(m.Cb[at], m.Cr[at]).with(luma[0]))
		to, luma, x = to[4:], luma[1:], x+1
	}
	// From a multiple of 4 that is not negative, each sample of chroma covers a whole run of pixels.
	for len(luma) > 0 && (x < 0 || x%4 != 0) {
		one()
	}
	if n := len(luma) &^ 3; n > 0 {
		first := m.COffset(x, y)
		samples := m.COffset(x+n, y) - first
		cb, cr := part(m.Cb, first, samples), part(m.Cr, first, samples)
		switch n / samples {
		case 1:
			fullChroma(to, luma, cb, cr)
		case 2:
			halfChroma(to, luma, cb, cr)
		default:
			quarterChroma(to, luma, cb, cr)
		}
		to, luma, x = to[4*n:], luma[n:], x+n
	}
	for len(luma) > 0 {
		one()
	}
}

func fullChroma(to, luma, cb, cr []byte) {
	luma, cr = luma[:len(cb)], cr[:len(cb)]
	for i := range cb {
		binary.LittleEndian.PutUint32(to[4*i:4*i+4], chromaOf(cb[i], cr[i]).with(luma[i]))
	}
}

func halfChroma(to, luma, cb, cr []byte) {
	cr = cr[:len(cb)]
	for i := range cb {
		c, from, to := chromaOf(cb[i], cr[i]), luma[2*i:2*i+2:2*i+2], to[8*i:8*i+8:8*i+8]
		binary.LittleEndian.PutUint32(to, c.with(from[0]))
		binary.LittleEndian.PutUint32(to[4:], c.with(from[1]))
	}
}

func quarterChroma(to, luma, cb, cr []byte) {
	cr = cr[:len(cb)]
	for i := range cb {
		c, to := chromaOf(cb[i], cr[i]), to[16*i:16*i+16]
		for x, y := range luma[4*i : 4*i+4] {
			binary.LittleEndian.PutUint32(to[4*x:], c.with(y))
		}
	}
}
