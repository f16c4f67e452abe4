package cl

import (
	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/internal/engine"
)

// Apple has its own extension, and its own number for the property.
const (
	appleGLSharing                        = "cl_APPLE_gl_sharing"
	appleShareGroup api.ContextProperties = 0x10000000
)

// ShareWGL shares objects with an OpenGL context on Windows, given its HGLRC and
// HDC. With any of the Share options, each matching device is tried until one
// accepts the OpenGL context.
func ShareWGL(context, deviceContext uintptr) Option {
	return shareGL(context, api.WGLHDCKHR, deviceContext)
}

// ShareGLX is [ShareWGL] for a GLXContext and its X11 Display.
func ShareGLX(context, display uintptr) Option { return shareGL(context, api.GLXDisplayKHR, display) }

// ShareEGL is [ShareWGL] for an EGLContext and its EGLDisplay.
func ShareEGL(context, display uintptr) Option { return shareGL(context, api.EGLDisplayKHR, display) }

// ShareCGL is [ShareWGL] for a CGLShareGroupObj on macOS.
func ShareCGL(shareGroup uintptr) Option {
	return func(c *config) {
		c.gl = []api.ContextProperties{api.CGLShareGroupKHR, api.ContextProperties(shareGroup)}
	}
}

func shareGL(context uintptr, system api.ContextProperties, handle uintptr) Option {
	return func(c *config) {
		c.gl = []api.ContextProperties{api.GLContextKHR, api.ContextProperties(context), system, api.ContextProperties(handle)}
	}
}

func (d *Device) sharesWithGL() bool {
	return d.HasExtension("cl_khr_gl_sharing") || d.HasExtension(appleGLSharing)
}

func glProperties(given []api.ContextProperties, d *Device) []api.ContextProperties {
	if len(given) > 0 && given[0] == api.CGLShareGroupKHR && d.HasExtension(appleGLSharing) {
		return []api.ContextProperties{appleShareGroup, given[1]}
	}
	return given
}

func (c *Context) requireGL() error {
	if err := c.require("OpenGL sharing", (*Device).sharesWithGL); err != nil {
		return err
	}
	if !c.sharing {
		return c.locate(invalidf("the context does not share with OpenGL: open it with ShareWGL, ShareGLX, ShareEGL or ShareCGL"))
	}
	return nil
}

// BufferFromGL returns the OpenGL buffer object of this name as a Buffer, for
// use between [Queue.AcquireGL] and [Queue.ReleaseGL].
func BufferFromGL[T any](c *Context, name uint32) (*Buffer[T], error) {
	if err := c.requireGL(); err != nil {
		return nil, err
	}
	return bufferOver[T](c, engine.MemObject{GL: true}, func() (api.Mem, error) {
		return c.drv.CreateFromGLBuffer(c.handle, api.MemReadWrite, name)
	})
}

// ImageFromGL returns one mipmap level of an OpenGL texture as an Image, for use
// between [Queue.AcquireGL] and [Queue.ReleaseGL]. target is OpenGL's constant,
// such as GL_TEXTURE_2D, or GL_RENDERBUFFER for a renderbuffer.
func (c *Context) ImageFromGL(target, name uint32, level int32) (*Image, error) {
	const texture3D, renderbuffer = 0x806F, 0x8D41
	if err := c.requireGL(); err != nil {
		return nil, err
	}
	return c.newImage(recipe{}, engine.MemObject{GL: true}, new(imageLayout), nil, func() (api.Mem, error) {
		switch {
		case target == renderbuffer:
			return c.drv.CreateFromGLRenderbuffer(c.handle, api.MemReadWrite, name)
		case c.version.AtLeast(1, 2):
			return c.drv.CreateFromGLTexture(c.handle, api.MemReadWrite, target, level, name)
		case target == texture3D:
			return c.drv.CreateFromGLTexture3D(c.handle, api.MemReadWrite, target, level, name)
		}
		return c.drv.CreateFromGLTexture2D(c.handle, api.MemReadWrite, target, level, name)
	})
}

// AcquireGL takes objects from OpenGL, which must be done with them: call glFinish first.
func (q *Queue) AcquireGL(mems ...Memory) error {
	return noEvent(q.handOverGL(mems, engine.Returns, "clEnqueueAcquireGLObjects", api.Driver.EnqueueAcquireGLObjects))
}

// ReleaseGL gives objects back to OpenGL, which may use them once the event has completed.
func (q *Queue) ReleaseGL(mems ...Memory) (*Event, error) {
	return q.handOverGL(mems, engine.Leaves, "clEnqueueReleaseGLObjects", api.Driver.EnqueueReleaseGLObjects)
}

type glCall func(api.Driver, api.CommandQueue, []api.Mem, []api.Event, *api.Event) error

func (q *Queue) handOverGL(mems []Memory, way engine.Access, call string, enqueue glCall) (*Event, error) {
	uses, err := q.uses(engine.Alone|way, mems)
	if err != nil {
		return nil, err
	}
	for _, u := range uses {
		if !u.Memory().GL {
			return nil, q.locate(invalidf("the %s is not from OpenGL", u.Kind()))
		}
	}
	// Whatever has failed, the objects must end up on the side that later calls expect.
	c := &engine.Command{Call: call, Op: engine.Nothing, Always: true}
	if handles := memObjects(uses); len(handles) > 0 {
		c.Op = engine.OpFunc(func(s *engine.Step) error { return s.Done(enqueue(s.Driver, s.Queue, handles, s.Wait, s.Event())) })
	}
	return q.submit(async(nil), c, uses...)
}
