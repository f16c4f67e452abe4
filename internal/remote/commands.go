package remote

import (
	"slices"
	"unsafe"

	"github.com/opencl/opencl/api"
)

// A send enqueues one command, with this wait list and this place for its event.
type send func(wait []api.Event, event *api.Event) error

// enqueue watches a command's call. Even one that does not block waits for the
// server when it is the first to use a memory object.
func (s scope) enqueue(wait []api.Event, event *api.Event, command send) error {
	wait = slices.Clone(wait)
	made, err := get(s, func() (made api.Event, err error) {
		if event == nil {
			return 0, command(wait, nil)
		}
		err = command(wait, &made)
		return made, err
	})
	if err == nil && event != nil {
		*event = made
	}
	return err
}

func (d *driver) EnqueueNDRangeKernel(q api.CommandQueue, k api.Kernel, dims uint32, offset, global, local *[3]int, wait []api.Event, event *api.Event) error {
	return d.ofQueue(q).enqueue(wait, event, func(wait []api.Event, event *api.Event) error {
		return d.Driver.EnqueueNDRangeKernel(q, k, dims, offset, global, local, wait, event)
	})
}

func (d *driver) EnqueueFillBuffer(q api.CommandQueue, m api.Mem, pattern []byte, offset, size int, wait []api.Event, event *api.Event) error {
	return d.ofQueue(q).enqueue(wait, event, func(wait []api.Event, event *api.Event) error {
		return d.Driver.EnqueueFillBuffer(q, m, pattern, offset, size, wait, event)
	})
}

func (d *driver) EnqueueFillImage(q api.CommandQueue, m api.Mem, color unsafe.Pointer, origin, region *[3]int, wait []api.Event, event *api.Event) error {
	return d.ofQueue(q).enqueue(wait, event, func(wait []api.Event, event *api.Event) error {
		return d.Driver.EnqueueFillImage(q, m, color, origin, region, wait, event)
	})
}

func (d *driver) EnqueueCopyBuffer(q api.CommandQueue, src, dst api.Mem, srcOffset, dstOffset, size int, wait []api.Event, event *api.Event) error {
	return d.ofQueue(q).enqueue(wait, event, func(wait []api.Event, event *api.Event) error {
		return d.Driver.EnqueueCopyBuffer(q, src, dst, srcOffset, dstOffset, size, wait, event)
	})
}

func (d *driver) EnqueueCopyBufferRect(q api.CommandQueue, src, dst api.Mem, from, to, region *[3]int, srcRow, srcSlice, dstRow, dstSlice int, wait []api.Event, event *api.Event) error {
	return d.ofQueue(q).enqueue(wait, event, func(wait []api.Event, event *api.Event) error {
		return d.Driver.EnqueueCopyBufferRect(q, src, dst, from, to, region, srcRow, srcSlice, dstRow, dstSlice, wait, event)
	})
}

func (d *driver) EnqueueCopyImage(q api.CommandQueue, src, dst api.Mem, from, to, region *[3]int, wait []api.Event, event *api.Event) error {
	return d.ofQueue(q).enqueue(wait, event, func(wait []api.Event, event *api.Event) error {
		return d.Driver.EnqueueCopyImage(q, src, dst, from, to, region, wait, event)
	})
}

func (d *driver) EnqueueCopyImageToBuffer(q api.CommandQueue, src, dst api.Mem, from, region *[3]int, offset int, wait []api.Event, event *api.Event) error {
	return d.ofQueue(q).enqueue(wait, event, func(wait []api.Event, event *api.Event) error {
		return d.Driver.EnqueueCopyImageToBuffer(q, src, dst, from, region, offset, wait, event)
	})
}

func (d *driver) EnqueueCopyBufferToImage(q api.CommandQueue, src, dst api.Mem, offset int, to, region *[3]int, wait []api.Event, event *api.Event) error {
	return d.ofQueue(q).enqueue(wait, event, func(wait []api.Event, event *api.Event) error {
		return d.Driver.EnqueueCopyBufferToImage(q, src, dst, offset, to, region, wait, event)
	})
}

func (d *driver) EnqueueMigrateMemObjects(q api.CommandQueue, objects []api.Mem, flags api.MemMigrationFlags, wait []api.Event, event *api.Event) error {
	return d.ofQueue(q).enqueue(wait, event, func(wait []api.Event, event *api.Event) error {
		return d.Driver.EnqueueMigrateMemObjects(q, objects, flags, wait, event)
	})
}

func (d *driver) EnqueueMapBuffer(q api.CommandQueue, m api.Mem, blocking bool, flags api.MapFlags, offset, size int, wait []api.Event, event *api.Event) (unsafe.Pointer, error) {
	var start unsafe.Pointer
	if err := d.ofQueue(q).enqueue(wait, event, func(wait []api.Event, event *api.Event) (err error) {
		start, err = d.Driver.EnqueueMapBuffer(q, m, blocking, flags, offset, size, wait, event)
		return err
	}); err != nil {
		return nil, err
	}
	return start, nil
}

// EnqueueMapImage refuses a region with gaps between its rows. The driver packs
// the rows, and reports the pitches of the whole image.
func (d *driver) EnqueueMapImage(q api.CommandQueue, m api.Mem, blocking bool, flags api.MapFlags, origin, region *[3]int, wait []api.Event, event *api.Event) (unsafe.Pointer, int, int, error) {
	s := d.ofQueue(q)
	if s.remote() && region != nil {
		width, height := ask[int](d.GetImageInfo, m, api.ImageWidth), ask[int](d.GetImageInfo, m, api.ImageHeight)
		if region[1]*region[2] > 1 && region[0] < width || region[2] > 1 && region[1] < height {
			return nil, 0, 0, s.unsupported("mapping a part of an image that has gaps between its rows")
		}
	}
	var start unsafe.Pointer
	var row, slice int
	if err := s.enqueue(wait, event, func(wait []api.Event, event *api.Event) (err error) {
		start, row, slice, err = d.Driver.EnqueueMapImage(q, m, blocking, flags, origin, region, wait, event)
		return err
	}); err != nil {
		return nil, 0, 0, err
	}
	return start, row, slice, nil
}

func (d *driver) EnqueueUnmapMemObject(q api.CommandQueue, m api.Mem, start unsafe.Pointer, wait []api.Event, event *api.Event) error {
	return d.ofQueue(q).enqueue(wait, event, func(wait []api.Event, event *api.Event) error {
		return d.Driver.EnqueueUnmapMemObject(q, m, start, wait, event)
	})
}
