// Package pixel converts Go images to 8-bit RGBA, with the same result as
// image/draw. It has its own loops for the types that the standard decoders
// return, and uses all processors for a large image.
package pixel

import (
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// ToRGBA fills dst, which has src's bounds, with src's pixels. It returns an
// error for an image of a standard type whose fields contradict each other.
func ToRGBA(dst *image.RGBA, src image.Image) error {
	bounds := dst.Rect
	var row func(to []byte, y int)
	switch m := src.(type) {
	case *image.YCbCr:
		row = func(to []byte, y int) { yCbCrRow(to, m, y) }
	case *image.Paletted:
		var err error
		if row, err = palettedRows(m); err != nil {
			return err
		}
	case *image.RGBA64:
		row = func(to []byte, y int) { rgba64Row(to, m.Pix[m.PixOffset(bounds.Min.X, y):]) }
	case *image.NRGBA64:
		row = func(to []byte, y int) { nrgba64Row(to, m.Pix[m.PixOffset(bounds.Min.X, y):]) }
	case *image.CMYK, *image.NYCbCrA, *image.Alpha, *image.Alpha16:
		row = func(_ []byte, y int) {
			line := image.Rect(bounds.Min.X, y, bounds.Max.X, y+1)
			draw.Draw(dst, line, src, line.Min, draw.Src)
		}
	default:
		// A type that we do not know may not be safe to read from several goroutines.
		draw.Draw(dst, bounds, src, bounds.Min, draw.Src)
		return nil
	}
	var broken atomic.Bool
	rowSize := 4 * bounds.Dx()
	InBands(bounds.Dy(), rowSize, func(first, end int) {
		// Only an index past the end of a slice can panic here.
		defer func() { broken.CompareAndSwap(false, recover() != nil) }()
		for y := first; y < end; y++ {
			row(dst.Pix[y*dst.Stride:][:rowSize], bounds.Min.Y+y)
		}
	})
	if broken.Load() {
		return fmt.Errorf("the %T lacks the data or the colours for its %d×%d pixels", src, bounds.Dx(), bounds.Dy())
	}
	return nil
}

// InBands calls work for ranges of rows that together cover the height, on
// several goroutines if the rows are many, and returns when all have.
func InBands(height, rowSize int, work func(first, end int)) {
	const bandSize = 256 << 10 // bytes: several times what it costs to wake a thread
	rows := max(bandSize/max(rowSize, 1), 1)
	var next atomic.Int64
	take := func() {
		for {
			first := int(next.Add(1)-1) * rows
			if first >= height {
				return
			}
			work(first, min(first+rows, height))
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), height/rows) - 1 {
		helpers.Go(take)
	}
	take()
	helpers.Wait()
}

func palettedRows(m *image.Paletted) (func(to []byte, y int), error) {
	if len(m.Palette) == 0 {
		return func(to []byte, _ int) { clear(to) }, nil
	}
	if slices.Contains(m.Palette, nil) {
		return nil, errors.New("the palette has a nil colour")
	}
	colours := make([]uint32, len(m.Palette))
	for i, c := range m.Palette {
		r, g, b, a := c.RGBA()
		colours[i] = binary.LittleEndian.Uint32([]byte{byte(r >> 8), byte(g >> 8), byte(b >> 8), byte(a >> 8)})
	}
	return func(to []byte, y int) {
		for x, index := range part(m.Pix, m.PixOffset(m.Rect.Min.X, y), len(to)/4) {
			binary.LittleEndian.PutUint32(to[4*x:4*x+4], colours[index])
		}
	}, nil
}

// part returns n bytes of s, and panics if s is too short, whatever its capacity.
func part(s []byte, first, n int) []byte { return slices.Clip(s)[first : first+n] }

func rgba64Row(to, from []byte) {
	for ; len(to) >= 4; to, from = to[4:], from[8:] {
		v := binary.LittleEndian.Uint64(from) & 0x00ff00ff00ff00ff // the high byte of each channel
		v = (v | v>>8) & 0x0000ffff0000ffff
		binary.LittleEndian.PutUint32(to, uint32(v|v>>16))
	}
}

func nrgba64Row(to, from []byte) {
	for ; len(to) >= 4; to, from = to[4:], from[8:] {
		v := binary.BigEndian.Uint64(from)
		r, g, b, a := uint32(v>>48), uint32(v>>32)&0xffff, uint32(v>>16)&0xffff, uint32(v)&0xffff
		if a != 0xffff {
			r, g, b = r*a/0xffff, g*a/0xffff, b*a/0xffff
		}
		binary.LittleEndian.PutUint32(to, r>>8|g>>8<<8|b>>8<<16|a>>8<<24)
	}
}
