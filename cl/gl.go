package cl

import (
	"slices"

	"github.com/opencl/opencl/api"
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

// newGLStorage returns storage that stays with OpenGL until it is acquired.
func (c *Context) newGLStorage() (*storage, error) {
	if err := c.require("OpenGL sharing", (*Device).sharesWithGL); err != nil {
		return nil, err
	}
	if !c.sharing {
		return nil, c.locate(invalidf("the context does not share with OpenGL: open it with ShareWGL, ShareGLX, ShareEGL or ShareCGL"))
	}
	s := newStorage()
	s.gl, s.away = true, true
	return s, nil
}

// BufferFromGL returns the OpenGL buffer object of this name as a Buffer, for
// use between [Queue.AcquireGL] and [Queue.ReleaseGL].
func BufferFromGL[T any](c *Context, name uint32) (*Buffer[T], error) {
	if _, err := storageSize[T](c, 0); err != nil {
		return nil, err
	}
	s, err := c.newGLStorage()
	if err != nil {
		return nil, err
	}
	var size int
	r, err := c.createMem(recipe{kind: "buffer", mem: s}, func() (_ api.Mem, err error) {
		if s.handle, err = c.drv.CreateFromGLBuffer(c.handle, api.MemReadWrite, name); err != nil {
			return 0, err
		}
		if size, err = api.Info[int](func(out []byte) (int, error) { return c.drv.GetMemObjectInfo(s.handle, api.MemSize, out) }); err != nil {
			c.releaseMem(s)
		}
		return s.handle, err
	})
	if err != nil {
		return nil, err
	}
	return &Buffer[T]{resource{ref: r}, size / sizeOf[T]()}, nil
}

// ImageFromGL returns one mipmap level of an OpenGL texture as an Image, for use
// between [Queue.AcquireGL] and [Queue.ReleaseGL]. target is OpenGL's constant,
// such as GL_TEXTURE_2D, or GL_RENDERBUFFER for a renderbuffer.
func (c *Context) ImageFromGL(target, name uint32, level int32) (*Image, error) {
	const texture3D, renderbuffer = 0x806F, 0x8D41
	s, err := c.newGLStorage()
	if err != nil {
		return nil, err
	}
	return c.adoptImage(recipe{mem: s}, nil, func() (api.Mem, error) {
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
	_, err := q.handOverGL(mems, true)
	return err
}

// ReleaseGL gives objects back to OpenGL, which may use them once the event has completed.
func (q *Queue) ReleaseGL(mems ...Memory) (*Event, error) { return q.handOverGL(mems, false) }

func (q *Queue) handOverGL(mems []Memory, acquire bool) (*Event, error) {
	uses, handles, err := q.accesses(mems)
	if err != nil {
		return nil, err
	}
	for i := range uses {
		if !uses[i].obj.mem.gl {
			return nil, q.locate(invalidf("the %s is not from OpenGL", uses[i].obj.kind))
		}
		uses[i].fetch = acquire
	}
	return q.async(uses, nil, func(cmd *command) error {
		call, enqueue := "clEnqueueReleaseGLObjects", cmd.q.drv.EnqueueReleaseGLObjects
		if acquire {
			call, enqueue = "clEnqueueAcquireGLObjects", cmd.q.drv.EnqueueAcquireGLObjects
		}
		if acquire && slices.ContainsFunc(uses, func(a access) bool { return !a.obj.mem.away }) {
			return invalidf("an object has been acquired from OpenGL already")
		}
		if len(handles) == 0 {
			return nil
		}
		if err := cmd.step(call, enqueue(cmd.q.handle, handles, cmd.wait, cmd.event())); err != nil {
			return err
		}
		for _, a := range uses {
			a.obj.mem.away = !acquire
		}
		return nil
	})
}
