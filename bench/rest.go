package main

// #include "plain.h"
import "C"

import (
	"context"
	"fmt"
	"image"
	"unsafe"

	"github.com/opencl/opencl/cl"
)

// againstC reports cl's way to do something once against C's loop, with no target.
func againstC(work string, once func(), loop func(n C.int) C.failure) {
	attempt(work, func() { contest(work, repeated("cl", once), rival{inC("C", loop), noTarget}) })
}

func otherMemory() {
	r := openDevice()
	defer r.close()
	r.warmStaging()
	for _, side := range []int{32, 4096} {
		size := side * side * 4
		attempt("buffers of "+sizeName(size), func() { r.buffers(size) })
		attempt("images of "+sizeName(size), func() { r.images(side) })
		attempt("SVM of "+sizeName(size), func() { r.svm(size) })
	}
}

// touch changes mapped memory and gives it back.
func (r *rig) touch(m *cl.Mapping[uint32]) {
	m.Data()[0]++
	check(m.Unmap())
	r.finish()
}

func (r *rig) buffers(size int) {
	host := make([]uint32, size/4)
	b, other := must(cl.Upload(r.q, host)), must(cl.Upload(r.q, host))
	defer b.Release()
	defer other.Release()
	r.finish()
	handle, otherHandle := C.uintptr_t(b.Handle()), C.uintptr_t(other.Handle())
	bytes, name := C.size_t(size), sizeName(size)

	againstC("map and unmap "+name,
		func() { r.touch(must(b.Map(r.q, cl.MapReadWrite))) },
		func(n C.int) C.failure { return C.plain_map(r.plain, handle, bytes, n) })
	againstC("make and release a sub-buffer of "+name,
		func() { must(b.Sub(0, len(host))).Release() },
		func(n C.int) C.failure { return C.plain_sub_buffer(handle, bytes, n) })
	againstC("fill "+name+" and finish",
		func() { check(b.Fill(r.q, 0x01020304)); r.finish() },
		func(n C.int) C.failure { return C.plain_fill(r.plain, handle, bytes, n) })
	againstC("copy "+name+" on the device and finish",
		func() { check(other.Copy(r.q, b)); r.finish() },
		func(n C.int) C.failure { return C.plain_copy(r.plain, otherHandle, handle, bytes, n) })
	againstC("`ReadAsync` of "+name+" and `Wait`",
		func() { check(must(b.ReadAsync(r.q, host)).Wait(context.Background())) },
		func(n C.int) C.failure {
			return C.plain_move_async(r.plain, handle, unsafe.Pointer(&host[0]), bytes, n)
		})
}

func (r *rig) images(side int) {
	picture := &image.RGBA{Pix: ordinary(4 * side * side), Stride: 4 * side, Rect: image.Rect(0, 0, side, side)}
	img := must(cl.UploadImage(r.q, picture))
	defer img.Release()
	r.finish()
	handle, pixels := C.uintptr_t(img.Handle()), unsafe.Pointer(&picture.Pix[0])
	name := fmt.Sprintf("a %d×%d image", side, side)

	againstC("make, write and release "+name,
		func() { must(cl.UploadImage(r.q, picture)).Release() },
		func(n C.int) C.failure { return C.plain_new_image(r.plain, C.size_t(side), pixels, n) })
	againstC("write and read "+name,
		func() { check(img.Upload(r.q, picture)); check(img.Download(r.q, picture)) },
		func(n C.int) C.failure {
			return C.plain_image(r.plain, handle, C.size_t(side), C.size_t(side), pixels, n)
		})
}

func (r *rig) svm(size int) {
	s := must(cl.NewSVM[uint32](r.Context, size/4))
	defer s.Release()
	address, bytes, name := s.Handle(), C.size_t(size), sizeName(size)+" of SVM"

	againstC("allocate and release "+name+", no zeroing",
		func() { must(cl.NewSVM[uint32](r.Context, size/4, cl.NoZero())).Release() },
		func(n C.int) C.failure { return C.plain_new_svm(r.plain, bytes, n) })
	againstC("map and unmap "+name,
		func() { r.touch(must(s.Map(r.q, cl.MapReadWrite))) },
		func(n C.int) C.failure { return C.plain_map_svm(r.plain, address, bytes, n) })
}

func events() {
	r := openDevice()
	defer r.close()
	advance, x := r.kernel("advance"), must(cl.NewBuffer[uint32](r.Context, 1))
	chain := func(work string, length int, t target) {
		contest(work, repeated("cl", func() {
			e := must(r.q.LaunchAsync(advance, cl.Range(1), x))
			for range length - 1 {
				e = must(r.q.LaunchAsync(advance, cl.Range(1).After(e), x))
			}
			check(e.Wait(context.Background()))
		}), rival{inC("C", func(n C.int) C.failure { return C.plain_events(r.plain, C.int(length), n) }), t})
	}
	chain("launch with an event and wait", 1, noTarget)
	chain("chain 1,000 launches by their events and wait", 1000, timesAsFast(0.9))

	// This comes last, since it changes how NVIDIA's driver waits.
	againstC("launch behind a user event, complete it and finish", func() {
		gate := must(r.NewUserEvent())
		check(r.q.Launch(advance, cl.Range(1).After(gate.Event()), x))
		check(gate.Complete())
		r.finish()
	}, func(n C.int) C.failure { return C.plain_user_event(r.plain, n) })
}
