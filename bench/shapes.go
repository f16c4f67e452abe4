package main

// #include "plain.h"
import "C"

import (
	"context"
	"image"
	"image/draw"
	"math/rand/v2"
	"time"
	"unsafe"

	"github.com/opencl/opencl/cl"
)

// imagesAndRects times the transfers that have rows.
func imagesAndRects() {
	r := openDevice()
	defer r.close()
	r.warmStaging()
	frame := image.Rect(0, 0, 3840, 2160)
	attempt("a 4K image", func() {
		picture := &image.RGBA{Pix: ordinary(4 * frame.Dx() * frame.Dy()), Stride: 4 * frame.Dx(), Rect: frame}
		img := must(cl.UploadImage(r.q, picture))
		defer img.Release()
		r.finish()
		handle := C.uintptr_t(img.Handle())
		contest("write and read a 4K RGBA image",
			repeated("cl", func() { check(img.Upload(r.q, picture)); check(img.Download(r.q, picture)) }),
			rival{inC("C", func(n C.int) C.failure {
				return C.plain_image(r.plain, handle, C.size_t(frame.Dx()), C.size_t(frame.Dy()), unsafe.Pointer(&picture.Pix[0]), n)
			}), r.onGPU(timesAsFast(2))})
	})
	attempt("a 4K JPEG", func() {
		photo := image.NewYCbCr(frame, image.YCbCrSubsampleRatio420)
		for i := range photo.Y {
			photo.Y[i] = byte(48 + rand.N(160))
		}
		for i := range photo.Cb {
			photo.Cb[i], photo.Cr[i] = byte(112+rand.N(32)), byte(112+rand.N(32))
		}
		ready := &image.RGBA{Pix: ordinary(4 * frame.Dx() * frame.Dy()), Stride: 4 * frame.Dx(), Rect: frame}
		contest("`UploadImage` of a 4K `image.YCbCr`", repeated("cl", func() { must(cl.UploadImage(r.q, photo)).Release() }),
			rival{repeated("`draw.Draw` first", func() {
				rgba := image.NewRGBA(frame)
				draw.Draw(rgba, frame, photo, image.Point{}, draw.Src)
				must(cl.UploadImage(r.q, rgba)).Release()
			}), timesAsFast(5)},
			rival{repeated("an `image.RGBA`", func() { must(cl.UploadImage(r.q, ready)).Release() }), noTarget})
	})

	const width, height, pitch = 16_388, 4095, 20_000
	host := ordinary(pitch * height)
	r.withBuffer(host, func(b *cl.Buffer[byte]) {
		rect, handle := cl.Rect{Width: width, Height: height, From: cl.Corner{RowPitch: pitch}, To: cl.Corner{RowPitch: pitch}}, C.uintptr_t(b.Handle())
		for _, d := range []direction{write, read} {
			move := b.ReadRect
			if d == write {
				move = b.WriteRect
			}
			contest(d.call("Rect")+" of 64 MiB", repeated("cl", func() { check(move(r.q, host, rect)) }),
				rival{inC("C", func(n C.int) C.failure {
					return C.plain_rect(r.plain, handle, cBool(d == write), unsafe.Pointer(&host[0]), width, height, pitch, n)
				}), r.onGPU(timesAsFast(2))})
		}
	})
}

// asyncTransfers times transfers of an ordinary slice that are enqueued while a kernel runs.
func asyncTransfers() {
	r := openDevice()
	defer r.close()
	r.warmStaging()
	spin, x, other := r.kernel("spin"), must(cl.NewBuffer[uint32](r.Context, 1)), must(r.NewQueue())
	turns, host := r.turnsFor(3*time.Millisecond), ordinary(90*mib)
	r.withBuffer(host, func(b *cl.Buffer[byte]) {
		handle := C.uintptr_t(b.Handle())
		for _, d := range []direction{write, read} {
			move := b.ReadAsync
			if d == write {
				move = b.WriteAsync
			}
			on := func(name string, q *cl.Queue) *contender {
				return repeated(name, func() {
					check(r.q.Launch(spin, cl.Range(1), x, turns))
					check(r.q.Flush())
					check(must(move(q, host)).Wait(context.Background()))
					r.finish()
				})
			}
			contest(d.call("Async")+" of 90 MiB behind a kernel of 3 ms", on("cl", r.q), rival{inC("C", func(n C.int) C.failure {
				return C.plain_move_behind(r.plain, C.cl_uint(turns), handle, cBool(d == write), unsafe.Pointer(&host[0]), C.size_t(len(host)), n)
			}), r.onGPU(timesAsFast(1.5))})
			contest(d.call("Async")+" of 90 MiB on a second queue, beside that kernel", on("cl", other), rival{on("behind it", r.q), noTarget})
		}
	})
}
