package cltest

import (
	"slices"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

const (
	cglSharegroupApple = 0x10000000 // CL_CONTEXT_PROPERTY_USE_CGL_SHAREGROUP_APPLE
	glTexture2D        = 0x0de1     // GL_TEXTURE_2D
)

// A glName identifies an OpenGL object: buffers and textures are numbered apart.
type glName struct {
	objectType api.GLObjectType
	name       uint32
}

// A glSource is an object on OpenGL's side.
type glSource struct {
	data  []byte
	width int // of a texture
}

// A glObject is a memory object's tie to OpenGL.
type glObject struct {
	glName
	glSource
	acquired bool
}

// GLBuffer declares an OpenGL buffer that contexts with OpenGL sharing can use.
// An acquire reads data when it runs, and a release writes it.
func (d *Driver) GLBuffer(name uint32, data []byte) {
	d.declareGL(glName{api.GLObjectBuffer, name}, glSource{data: data})
}

// GLTexture is like [Driver.GLBuffer] for a GL_TEXTURE_2D with one level of
// 8-bit RGBA pixels, in rows of width.
func (d *Driver) GLTexture(name uint32, width int, pixels []byte) {
	d.declareGL(glName{api.GLObjectTexture2D, name}, glSource{pixels, width})
}

func (d *Driver) declareGL(name glName, source glSource) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.gl[name] = source
}

func (d *Driver) glObject(c *context, flags api.MemFlags, name glName) *glObject {
	require(c.sharesGL, clerrors.InvalidContext)
	require(slices.Contains([]api.MemFlags{api.MemReadWrite, api.MemReadOnly, api.MemWriteOnly}, flags), clerrors.InvalidValue)
	source := d.gl[name]
	require(len(source.data) > 0, clerrors.InvalidGLObject)
	return &glObject{glName: name, glSource: source}
}

// CreateFromGLBuffer implements clCreateFromGLBuffer.
func (d *Driver) CreateFromGLBuffer(h api.Context, flags api.MemFlags, name uint32) (_ api.Mem, err error) {
	defer d.leave(&err)
	d.enter("clCreateFromGLBuffer")
	c := d.context(h)
	gl := d.glObject(c, flags, glName{api.GLObjectBuffer, name})
	m := d.newMem(c, api.MemObjectBuffer, flags, len(gl.data))
	m.gl = gl
	return api.Mem(m.handle), nil
}

// CreateFromGLTexture implements clCreateFromGLTexture.
func (d *Driver) CreateFromGLTexture(h api.Context, flags api.MemFlags, target uint32, level int32, name uint32) (_ api.Mem, err error) {
	defer d.leave(&err)
	d.enter("clCreateFromGLTexture")
	c := d.context(h)
	c.platform.since("1.2")
	return d.fromTexture(c, flags, target, level, name), nil
}

// CreateFromGLTexture2D implements clCreateFromGLTexture2D.
func (d *Driver) CreateFromGLTexture2D(h api.Context, flags api.MemFlags, target uint32, level int32, name uint32) (_ api.Mem, err error) {
	defer d.leave(&err)
	d.enter("clCreateFromGLTexture2D")
	return d.fromTexture(d.context(h), flags, target, level, name), nil
}

func (d *Driver) fromTexture(c *context, flags api.MemFlags, target uint32, level int32, name uint32) api.Mem {
	gl := d.glObject(c, flags, glName{api.GLObjectTexture2D, name})
	require(target == glTexture2D && gl.width > 0, clerrors.InvalidGLObject)
	require(level == 0, clerrors.InvalidMipLevel)
	format := &api.ImageFormat{ImageChannelOrder: api.RGBA, ImageChannelDataType: api.UnormInt8}
	desc := api.ImageDesc{ImageType: api.MemObjectImage2D, ImageWidth: gl.width, ImageHeight: len(gl.data) / 4 / gl.width}
	m := d.newImage(c, flags, format, desc, nil)
	m.gl = gl
	return api.Mem(m.handle)
}

// GetGLObjectInfo implements clGetGLObjectInfo.
func (d *Driver) GetGLObjectInfo(h api.Mem) (_ api.GLObjectType, name uint32, err error) {
	defer d.leave(&err)
	d.enter("clGetGLObjectInfo")
	gl := d.mem(h).gl
	require(gl != nil, clerrors.InvalidGLObject)
	return gl.objectType, gl.name, nil
}

// EnqueueAcquireGLObjects implements clEnqueueAcquireGLObjects.
func (d *Driver) EnqueueAcquireGLObjects(q api.CommandQueue, objects []api.Mem, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueAcquireGLObjects")
	d.handOver(d.command(d.queue(q), api.CommandAcquireGLObjects, wait), objects, event)
	return nil
}

// EnqueueReleaseGLObjects implements clEnqueueReleaseGLObjects.
func (d *Driver) EnqueueReleaseGLObjects(q api.CommandQueue, objects []api.Mem, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueReleaseGLObjects")
	d.handOver(d.command(d.queue(q), api.CommandReleaseGLObjects, wait), objects, event)
	return nil
}

// handOver submits the command that moves objects from OpenGL, or back.
func (d *Driver) handOver(e *event, objects []api.Mem, out *api.Event) {
	require(e.context.sharesGL, clerrors.InvalidContext)
	acquire := e.command == api.CommandAcquireGLObjects
	var mems []*mem
	for _, h := range objects {
		m := d.mem(h)
		require(m.gl != nil, clerrors.InvalidGLObject)
		require(m.context == e.context, clerrors.InvalidContext)
		d.charge(m.storage, e.context, e.queue.device)
		mems = append(mems, m)
	}
	var moves []func()
	for _, m := range mems {
		m.gl.acquired = acquire
		e.uses = append(e.uses, &m.object)
		dst, src := m.gl.data, m.storage.bytes()
		if acquire {
			dst, src = src, dst
		}
		moves = append(moves, func() { copy(dst, src) })
	}
	d.submit(e, false, out, func() {
		for _, move := range moves {
			move()
		}
	})
}
