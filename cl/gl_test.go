package cl_test

import (
	"errors"
	"image"
	"testing"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
)

const (
	glContext, glDisplay = 0x1234, 0x5678
	glTexture2D          = 0x0DE1
)

// These run on the fake alone: a real driver needs a window system.
func TestGLContextIsTriedOnEachDevice(t *testing.T) {
	for name, share := range map[string]cl.Option{
		"WGL": cl.ShareWGL(glContext, glDisplay), "GLX": cl.ShareGLX(glContext, glDisplay),
		"EGL": cl.ShareEGL(glContext, glDisplay), "CGL": cl.ShareCGL(glContext),
	} {
		t.Run(name, func(t *testing.T) {
			p := cltest.TwinNVIDIA()
			if name == "CGL" {
				p = cltest.Apple()
			}
			p.Devices[0].GLContext, p.Devices[1].GLContext = glContext+1, glContext
			fake := newFake(t, p)
			want := must(must(cl.Platforms(cl.WithDriver(fake)))(t)[0].Devices())(t)[1]
			if c := open(t, cl.WithDriver(fake), share); c.Device().Handle() != want.Handle() {
				t.Error("the context is on the device that OpenGL does not use")
			}
		})
	}
	_, err := cl.Open(cl.WithDriver(newFake(t, cltest.OpenCL11())), cl.ShareGLX(glContext, glDisplay))
	wantError(t, err, errors.ErrUnsupported, "OpenGL")
}

func TestGLObjects(t *testing.T) {
	p := cltest.Default()
	p.Devices[0].GLContext = glContext
	fake := newFake(t, p)
	vertices, texels := []byte{1, 2, 3, 4}, ramp[byte](0, 16)
	fake.GLBuffer(7, vertices)
	fake.GLTexture(8, 2, texels)
	wantError(t, errOf(cl.BufferFromGL[byte](open(t, cl.WithDriver(fake)), 7)), cl.ErrInvalid, "ShareGLX")

	c := open(t, cl.WithDriver(fake), cl.ShareEGL(glContext, glDisplay))
	q, b, img := c.Queue(), must(cl.BufferFromGL[byte](c, 7))(t), must(c.ImageFromGL(glTexture2D, 8, 0))(t)
	wantError(t, b.Fill(q, 0), cl.ErrInvalid, "AcquireGL")
	check(t, q.AcquireGL(b, img))
	wantError(t, q.AcquireGL(b), cl.ErrInvalid, "already")
	wantError(t, q.AcquireGL(must(cl.NewBuffer[byte](c, 1))(t)), cl.ErrInvalid, "not from OpenGL")

	got := image.NewRGBA(image.Rect(0, 0, 2, 2))
	check(t, img.Download(q, got))
	wantSlice(t, got.Pix, texels)
	check(t, b.FillAt(q, 9, 1, 2))
	check(t, must(q.ReleaseGL(b, img))(t).Wait(t.Context()))
	wantSlice(t, vertices, []byte{1, 9, 9, 4})
	wantError(t, errOf(q.ReleaseGL(b)), cl.ErrInvalid, "AcquireGL")
}
