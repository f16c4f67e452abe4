package cltest

import (
	"bytes"
	"math/bits"
	"time"
	"unsafe"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

// transfer submits a command that moves bytes between m and the host.
func (d *Driver) transfer(e *event, m *mem, device, host box, blocking bool, out *api.Event) {
	read := e.command == api.CommandReadBuffer || e.command == api.CommandReadBufferRect || e.command == api.CommandReadImage
	m.allowHost(read, !read)
	switch {
	case read:
		d.submit(e, blocking, out, func() { host.copyFrom(device) })
	case blocking && e.context.platform.DefersWrites:
		d.deferWrite(e, device, host, out)
	default:
		d.submit(e, blocking, out, func() { device.copyFrom(host) })
	}
}

// writeLag is how long a deferred write lingers if nothing waits for it.
const writeLag = 20 * time.Millisecond

// deferWrite is a blocking write that does the least that OpenCL 1.x asks: it
// copies the caller's data and flushes the queue.
func (d *Driver) deferWrite(e *event, device, host box, out *api.Event) {
	host.data = bytes.Clone(host.data)
	d.submit(e, false, out, func() { device.copyFrom(host) })
	e.lingers = true
	e.blockers++
	d.flush(e.queue)
	time.AfterFunc(writeLag, func() {
		d.mu.Lock()
		defer d.unlock()
		d.hurry(e)
	})
}

// hurry lets a deferred write run.
func (d *Driver) hurry(e *event) {
	if e.lingers {
		e.lingers = false
		d.unblock(e)
	}
}

// copyBox submits a command that moves bytes within the device.
func (d *Driver) copyBox(e *event, dst, src box, out *api.Event) {
	require(!dst.overlaps(src), clerrors.MemCopyOverlap)
	d.submit(e, false, out, func() { dst.copyFrom(src) })
}

// EnqueueReadBuffer implements clEnqueueReadBuffer.
func (d *Driver) EnqueueReadBuffer(q api.CommandQueue, buffer api.Mem, blocking bool, offset, size int, ptr unsafe.Pointer, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueReadBuffer")
	e, m := d.command(d.queue(q), api.CommandReadBuffer, wait), d.buffer(buffer)
	d.transfer(e, m, line(part(d.use(e, m), offset, size)), line(hostBytes(ptr, size)), blocking, event)
	return nil
}

// EnqueueWriteBuffer implements clEnqueueWriteBuffer.
func (d *Driver) EnqueueWriteBuffer(q api.CommandQueue, buffer api.Mem, blocking bool, offset, size int, ptr unsafe.Pointer, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueWriteBuffer")
	e, m := d.command(d.queue(q), api.CommandWriteBuffer, wait), d.buffer(buffer)
	d.transfer(e, m, line(part(d.use(e, m), offset, size)), line(hostBytes(ptr, size)), blocking, event)
	return nil
}

// EnqueueCopyBuffer implements clEnqueueCopyBuffer.
func (d *Driver) EnqueueCopyBuffer(q api.CommandQueue, src, dst api.Mem, srcOffset, dstOffset, size int, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueCopyBuffer")
	e := d.command(d.queue(q), api.CommandCopyBuffer, wait)
	d.copyBox(e, line(part(d.use(e, d.buffer(dst)), dstOffset, size)), line(part(d.use(e, d.buffer(src)), srcOffset, size)), event)
	return nil
}

// rect is shape for buffers, whose slices are a whole number of rows.
func rect(region *[3]int, row, slice int) box {
	b := shape(region, row, slice)
	require(b.slice%b.row == 0, clerrors.InvalidValue)
	return b
}

// EnqueueReadBufferRect implements clEnqueueReadBufferRect.
func (d *Driver) EnqueueReadBufferRect(q api.CommandQueue, buffer api.Mem, blocking bool, origin, hostOrigin, region *[3]int, row, slice, hostRow, hostSlice int, ptr unsafe.Pointer, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueReadBufferRect")
	e, m := d.command(d.queueSince("1.1", q), api.CommandReadBufferRect, wait), d.buffer(buffer)
	d.transfer(e, m, rect(region, row, slice).in(d.use(e, m), origin), rect(region, hostRow, hostSlice).at(ptr, hostOrigin), blocking, event)
	return nil
}

// EnqueueWriteBufferRect implements clEnqueueWriteBufferRect.
func (d *Driver) EnqueueWriteBufferRect(q api.CommandQueue, buffer api.Mem, blocking bool, origin, hostOrigin, region *[3]int, row, slice, hostRow, hostSlice int, ptr unsafe.Pointer, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueWriteBufferRect")
	e, m := d.command(d.queueSince("1.1", q), api.CommandWriteBufferRect, wait), d.buffer(buffer)
	d.transfer(e, m, rect(region, row, slice).in(d.use(e, m), origin), rect(region, hostRow, hostSlice).at(ptr, hostOrigin), blocking, event)
	return nil
}

// EnqueueCopyBufferRect implements clEnqueueCopyBufferRect.
func (d *Driver) EnqueueCopyBufferRect(q api.CommandQueue, src, dst api.Mem, srcOrigin, dstOrigin, region *[3]int, srcRow, srcSlice, dstRow, dstSlice int, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueCopyBufferRect")
	e := d.command(d.queueSince("1.1", q), api.CommandCopyBufferRect, wait)
	from := rect(region, srcRow, srcSlice).in(d.use(e, d.buffer(src)), srcOrigin)
	to := rect(region, dstRow, dstSlice).in(d.use(e, d.buffer(dst)), dstOrigin)
	require(src != dst || from.row == to.row || from.slice == to.slice, clerrors.InvalidValue)
	d.copyBox(e, to, from, event)
	return nil
}

// EnqueueFillBuffer implements clEnqueueFillBuffer.
func (d *Driver) EnqueueFillBuffer(q api.CommandQueue, buffer api.Mem, pattern []byte, offset, size int, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueFillBuffer")
	e := d.command(d.queueSince("1.2", q), api.CommandFillBuffer, wait)
	d.fillBytes(e, part(d.use(e, d.buffer(buffer)), offset, size), pattern, event)
	return nil
}

// fillBytes submits a fill. The caller may reuse pattern at once.
func (d *Driver) fillBytes(e *event, dst, pattern []byte, out *api.Event) {
	n := len(pattern)
	require(bits.OnesCount(uint(n)) == 1 && n <= alignment, clerrors.InvalidValue)
	require(uintptr(addressOf(dst))%uintptr(n) == 0 && len(dst)%n == 0, clerrors.InvalidValue)
	pattern = bytes.Clone(pattern)
	if out == nil && e.context.platform.FillNeedsEvent {
		spoil(pattern)
	}
	d.submit(e, false, out, func() { repeat(dst, pattern) })
}

// EnqueueMigrateMemObjects implements clEnqueueMigrateMemObjects.
func (d *Driver) EnqueueMigrateMemObjects(q api.CommandQueue, objects []api.Mem, flags api.MemMigrationFlags, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueMigrateMemObjects")
	e := d.command(d.queueSince("1.2", q), api.CommandMigrateMemObjects, wait)
	require(len(objects) > 0 && flags&^(api.MigrateMemObjectHost|api.MigrateMemObjectContentUndefined) == 0, clerrors.InvalidValue)
	var contents [][]byte
	for _, h := range objects {
		contents = append(contents, d.use(e, d.mem(h)))
	}
	d.submit(e, false, event, func() {
		for _, b := range when(flags&api.MigrateMemObjectContentUndefined != 0, contents) {
			spoil(b)
		}
	})
	return nil
}
