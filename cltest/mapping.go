package cltest

import (
	"slices"
	"unsafe"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

// A mapping is the host's copy of a region of device memory.
type mapping struct {
	device, host box
	flags        api.MapFlags
}

func (m *mapping) writes() bool { return m.flags != api.MapRead }

// startMapping submits the command that fills the host's copy, and adds the
// mapping to list.
func (d *Driver) startMapping(e *event, list *[]*mapping, m *mapping, blocking bool, out *api.Event) {
	discard := m.flags == api.MapWriteInvalidateRegion && e.context.platform.has("1.2")
	require(discard || m.flags&^(api.MapRead|api.MapWrite) == 0, clerrors.InvalidValue)
	for _, other := range *list {
		require(!m.writes() && !other.writes() || !m.device.overlaps(other.device), clerrors.InvalidOperation)
	}
	d.submit(e, blocking, out, when(!discard, func() { m.host.copyFrom(m.device) }))
	*list = append(*list, m)
}

// endMapping submits the command that writes the host's copy back, and takes
// the mapping off list.
func (d *Driver) endMapping(e *event, list *[]*mapping, ptr unsafe.Pointer, out *api.Event) {
	i := slices.IndexFunc(*list, func(m *mapping) bool { return addressOf(m.host.data) == ptr })
	require(i >= 0, clerrors.InvalidValue)
	m := (*list)[i]
	*list = slices.Delete(*list, i, i+1)
	d.submit(e, false, out, when(m.writes(), func() { m.device.copyFrom(m.host) }))
}

func (d *Driver) mapMem(e *event, m *mem, mp *mapping, blocking bool, out *api.Event) unsafe.Pointer {
	m.allowHost(mp.flags&api.MapRead != 0, mp.writes())
	d.startMapping(e, &m.mappings, mp, blocking, out)
	return addressOf(mp.host.data)
}

// EnqueueMapBuffer implements clEnqueueMapBuffer.
func (d *Driver) EnqueueMapBuffer(q api.CommandQueue, buffer api.Mem, blocking bool, flags api.MapFlags, offset, size int, wait []api.Event, event *api.Event) (_ unsafe.Pointer, err error) {
	defer d.leave(&err)
	d.enter("clEnqueueMapBuffer")
	e, m := d.command(d.queue(q), api.CommandMapBuffer, wait), d.buffer(buffer)
	mp := &mapping{device: line(part(d.use(e, m), offset, size)), flags: flags}
	if m.host != nil {
		mp.host = line(part(m.host, offset, size))
	} else {
		mp.host = line(garbage(size))
	}
	return d.mapMem(e, m, mp, blocking, event), nil
}

// EnqueueMapImage implements clEnqueueMapImage.
func (d *Driver) EnqueueMapImage(q api.CommandQueue, image api.Mem, blocking bool, flags api.MapFlags, origin, region *[3]int, wait []api.Event, event *api.Event) (_ unsafe.Pointer, rowPitch, slicePitch int, err error) {
	defer d.leave(&err)
	d.enter("clEnqueueMapImage")
	e, m := d.command(d.queue(q), api.CommandMapImage, wait), d.image(image)
	mp := &mapping{device: d.pixels(e, m, origin, region), flags: flags}
	if m.host != nil {
		mp.host = m.image.window(m.image.host, origin, region)
	} else {
		// Rows are padded, as they often are, to catch a caller that ignores the pitch.
		mp.host = shape(&mp.device.region, mp.device.region[0]+m.image.pixelSize, 0)
		mp.host.data = garbage(mp.host.span())
	}
	rowPitch, slicePitch = m.image.pitches(mp.host)
	return d.mapMem(e, m, mp, blocking, event), rowPitch, slicePitch, nil
}

// EnqueueUnmapMemObject implements clEnqueueUnmapMemObject.
func (d *Driver) EnqueueUnmapMemObject(q api.CommandQueue, object api.Mem, ptr unsafe.Pointer, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueUnmapMemObject")
	e, m := d.command(d.queue(q), api.CommandUnmapMemObject, wait), d.mem(object)
	d.use(e, m)
	d.endMapping(e, &m.mappings, ptr, event)
	return nil
}
