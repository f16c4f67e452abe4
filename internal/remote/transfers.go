package remote

import (
	"cmp"
	"runtime"
	"unsafe"

	"github.com/opencl/opencl/api"
)

// transfer enqueues a command that reads or writes Go's memory at host. After a
// loss the caller takes the command for failed and lets the memory go, but the
// driver would still run it if it reconnected. So a callback keeps the memory alive.
func (d *driver) transfer(s scope, host unsafe.Pointer, wait []api.Event, event *api.Event, command send) error {
	if !s.remote() {
		return command(wait, event)
	}
	return s.enqueue(wait, event, func(wait []api.Event, event *api.Event) error {
		var made api.Event
		if err := command(wait, &made); err != nil {
			return err
		}
		err := d.SetEventCallback(made, api.Complete, func(api.Event, int32) { runtime.KeepAlive(host) })
		if err != nil || event == nil {
			return cmp.Or(err, d.Driver.ReleaseEvent(made))
		}
		*event = made
		return nil
	})
}

func (d *driver) EnqueueReadBuffer(q api.CommandQueue, m api.Mem, blocking bool, offset, size int, host unsafe.Pointer, wait []api.Event, event *api.Event) error {
	return d.transfer(d.ofQueue(q), host, wait, event, func(wait []api.Event, event *api.Event) error {
		return d.Driver.EnqueueReadBuffer(q, m, blocking, offset, size, host, wait, event)
	})
}

func (d *driver) EnqueueWriteBuffer(q api.CommandQueue, m api.Mem, blocking bool, offset, size int, host unsafe.Pointer, wait []api.Event, event *api.Event) error {
	return d.transfer(d.ofQueue(q), host, wait, event, func(wait []api.Event, event *api.Event) error {
		return d.Driver.EnqueueWriteBuffer(q, m, blocking, offset, size, host, wait, event)
	})
}

// A box is the host's side of a transfer of a rectangle or an image.
type box struct {
	start      unsafe.Pointer
	region     [3]int // the width is in bytes for a buffer, and in pixels for an image
	row, slice int    // the pitches, in bytes
	packed     bool   // no gap lies between rows
}

func newBox(start unsafe.Pointer, region [3]int, unit, row, slice int) box {
	width := region[0] * unit
	b := box{start: start, region: region, row: cmp.Or(row, width)}
	b.slice = cmp.Or(slice, b.row*region[1])
	b.packed = (region[1] == 1 || b.row == width) && (region[2] == 1 || b.slice == width*region[1])
	return b
}

// A part enqueues the transfer of a packed part of a box.
type part func(blocking bool, origin, region *[3]int, host unsafe.Pointer, wait []api.Event, event *api.Event) error

// transferBox moves a box that has gaps one row at a time. The driver does not
// tell the server the host's pitches, so the server takes every box for packed.
// Remote queues are all in order, so the last row's event stands for the whole.
func (d *driver) transferBox(s scope, b box, origin [3]int, blocking bool, wait []api.Event, event *api.Event, move part) error {
	if b.packed {
		return d.transfer(s, b.start, wait, event, func(wait []api.Event, event *api.Event) error {
			return move(blocking, &origin, &b.region, b.start, wait, event)
		})
	}
	rows := b.region[1] * b.region[2]
	for i := range rows {
		y, z, last := i%b.region[1], i/b.region[1], i == rows-1
		row := newBox(unsafe.Add(b.start, y*b.row+z*b.slice), [3]int{b.region[0], 1, 1}, 1, 0, 0)
		var rowEvent *api.Event
		if last {
			rowEvent = event
		}
		if err := d.transferBox(s, row, [3]int{origin[0], origin[1] + y, origin[2] + z}, blocking && last, wait, rowEvent, move); err != nil {
			return err
		}
		wait = nil
	}
	return nil
}

// A rectCall is clEnqueueReadBufferRect or clEnqueueWriteBufferRect.
type rectCall func(q api.CommandQueue, m api.Mem, blocking bool, origin, hostOrigin, region *[3]int, row, slice, hostRow, hostSlice int, host unsafe.Pointer, wait []api.Event, event *api.Event) error

func (d *driver) mendRect(call rectCall) rectCall {
	return func(q api.CommandQueue, m api.Mem, blocking bool, origin, hostOrigin, region *[3]int, row, slice, hostRow, hostSlice int, host unsafe.Pointer, wait []api.Event, event *api.Event) error {
		s := d.ofQueue(q)
		if !s.remote() || !valid(host, origin, region) || hostOrigin == nil {
			return call(q, m, blocking, origin, hostOrigin, region, row, slice, hostRow, hostSlice, host, wait, event)
		}
		b, device := newBox(host, *region, 1, hostRow, hostSlice), newBox(nil, *region, 1, row, slice)
		b.start = unsafe.Add(host, hostOrigin[0]+hostOrigin[1]*b.row+hostOrigin[2]*b.slice)
		return d.transferBox(s, b, *origin, blocking, wait, event, func(blocking bool, origin, region *[3]int, host unsafe.Pointer, wait []api.Event, event *api.Event) error {
			return call(q, m, blocking, origin, new([3]int), region, device.row, device.slice, 0, 0, host, wait, event)
		})
	}
}

// An imageCall is clEnqueueReadImage or clEnqueueWriteImage.
type imageCall func(q api.CommandQueue, m api.Mem, blocking bool, origin, region *[3]int, row, slice int, host unsafe.Pointer, wait []api.Event, event *api.Event) error

func (d *driver) mendImage(call imageCall) imageCall {
	return func(q api.CommandQueue, m api.Mem, blocking bool, origin, region *[3]int, row, slice int, host unsafe.Pointer, wait []api.Event, event *api.Event) error {
		s := d.ofQueue(q)
		if !s.remote() || !valid(host, origin, region) {
			return call(q, m, blocking, origin, region, row, slice, host, wait, event)
		}
		if ask[api.MemObjectType](d.GetMemObjectInfo, m, api.MemType) == api.MemObjectImage1DArray {
			row = cmp.Or(slice, row) // its layers are the region's rows
		}
		b := newBox(host, *region, ask[int](d.GetImageInfo, m, api.ImageElementSize), row, slice)
		return d.transferBox(s, b, *origin, blocking, wait, event, func(blocking bool, origin, region *[3]int, host unsafe.Pointer, wait []api.Event, event *api.Event) error {
			return call(q, m, blocking, origin, region, 0, 0, host, wait, event)
		})
	}
}

// valid reports whether a box can be cut into rows. If not, the driver gives the error.
func valid(host unsafe.Pointer, origin, region *[3]int) bool {
	return host != nil && origin != nil && region != nil && min(region[0], region[1], region[2]) > 0
}

func (d *driver) EnqueueReadBufferRect(q api.CommandQueue, m api.Mem, blocking bool, origin, hostOrigin, region *[3]int, row, slice, hostRow, hostSlice int, host unsafe.Pointer, wait []api.Event, event *api.Event) error {
	return d.mendRect(d.Driver.EnqueueReadBufferRect)(q, m, blocking, origin, hostOrigin, region, row, slice, hostRow, hostSlice, host, wait, event)
}

func (d *driver) EnqueueWriteBufferRect(q api.CommandQueue, m api.Mem, blocking bool, origin, hostOrigin, region *[3]int, row, slice, hostRow, hostSlice int, host unsafe.Pointer, wait []api.Event, event *api.Event) error {
	return d.mendRect(d.Driver.EnqueueWriteBufferRect)(q, m, blocking, origin, hostOrigin, region, row, slice, hostRow, hostSlice, host, wait, event)
}

func (d *driver) EnqueueReadImage(q api.CommandQueue, m api.Mem, blocking bool, origin, region *[3]int, row, slice int, host unsafe.Pointer, wait []api.Event, event *api.Event) error {
	return d.mendImage(d.Driver.EnqueueReadImage)(q, m, blocking, origin, region, row, slice, host, wait, event)
}

func (d *driver) EnqueueWriteImage(q api.CommandQueue, m api.Mem, blocking bool, origin, region *[3]int, row, slice int, host unsafe.Pointer, wait []api.Event, event *api.Event) error {
	return d.mendImage(d.Driver.EnqueueWriteImage)(q, m, blocking, origin, region, row, slice, host, wait, event)
}
