package cltest

import (
	"unsafe"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

// EnqueueReadImage implements clEnqueueReadImage.
func (d *Driver) EnqueueReadImage(q api.CommandQueue, image api.Mem, blocking bool, origin, region *[3]int, rowPitch, slicePitch int, ptr unsafe.Pointer, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueReadImage")
	e, m := d.command(d.queue(q), api.CommandReadImage, wait), d.image(image)
	d.transfer(e, m, d.pixels(e, m, origin, region), m.image.hostBox(ptr, region, rowPitch, slicePitch), blocking, event)
	return nil
}

// EnqueueWriteImage implements clEnqueueWriteImage.
func (d *Driver) EnqueueWriteImage(q api.CommandQueue, image api.Mem, blocking bool, origin, region *[3]int, rowPitch, slicePitch int, ptr unsafe.Pointer, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueWriteImage")
	e, m := d.command(d.queue(q), api.CommandWriteImage, wait), d.image(image)
	d.transfer(e, m, d.pixels(e, m, origin, region), m.image.hostBox(ptr, region, rowPitch, slicePitch), blocking, event)
	return nil
}

// EnqueueCopyImage implements clEnqueueCopyImage.
func (d *Driver) EnqueueCopyImage(q api.CommandQueue, src, dst api.Mem, srcOrigin, dstOrigin, region *[3]int, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueCopyImage")
	e, from, to := d.command(d.queue(q), api.CommandCopyImage, wait), d.image(src), d.image(dst)
	require(from.image.format == to.image.format, clerrors.ImageFormatMismatch)
	d.copyBox(e, d.pixels(e, to, dstOrigin, region), d.pixels(e, from, srcOrigin, region), event)
	return nil
}

// EnqueueCopyImageToBuffer implements clEnqueueCopyImageToBuffer.
func (d *Driver) EnqueueCopyImageToBuffer(q api.CommandQueue, src, dst api.Mem, srcOrigin, region *[3]int, dstOffset int, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueCopyImageToBuffer")
	e := d.command(d.queue(q), api.CommandCopyImageToBuffer, wait)
	from := d.pixels(e, d.image(src), srcOrigin, region)
	d.copyBox(e, shape(&from.region, 0, 0).in(d.use(e, d.buffer(dst)), &[3]int{dstOffset}), from, event)
	return nil
}

// EnqueueCopyBufferToImage implements clEnqueueCopyBufferToImage.
func (d *Driver) EnqueueCopyBufferToImage(q api.CommandQueue, src, dst api.Mem, srcOffset int, dstOrigin, region *[3]int, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueCopyBufferToImage")
	e := d.command(d.queue(q), api.CommandCopyBufferToImage, wait)
	to := d.pixels(e, d.image(dst), dstOrigin, region)
	d.copyBox(e, to, shape(&to.region, 0, 0).in(d.use(e, d.buffer(src)), &[3]int{srcOffset}), event)
	return nil
}

// EnqueueFillImage implements clEnqueueFillImage.
func (d *Driver) EnqueueFillImage(q api.CommandQueue, image api.Mem, color unsafe.Pointer, origin, region *[3]int, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueFillImage")
	e, m := d.command(d.queueSince("1.2", q), api.CommandFillImage, wait), d.image(image)
	dst, pixel := d.pixels(e, m, origin, region), pixelOf(m.image.format, hostBytes(color, 16))
	d.submit(e, false, event, func() {
		for i := range dst.rows() {
			repeat(dst.rowAt(i), pixel)
		}
	})
	return nil
}
