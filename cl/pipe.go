package cl

import (
	"math"
	"reflect"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/internal/engine"
)

// A Pipe is a first-in, first-out store of T that one kernel writes and another
// reads. The host cannot reach its contents. It is safe for concurrent use.
type Pipe[T any] struct {
	resource
	_ [0]*Pipe[T] // keeps a Go conversion from changing T
}

// NewPipe returns an empty pipe with room for n packets.
func NewPipe[T any](c *Context, n int, opts ...MemoryOption) (*Pipe[T], error) {
	size, err := storageSize[T](c, n)
	if err != nil {
		return nil, err
	}
	if err := c.require("pipes", func(d *Device) bool { return d.info().Pipes }); err != nil {
		return nil, err
	}
	if n == 0 || n > math.MaxInt32 {
		return nil, c.locate(invalidf("a pipe holds 1 to %d packets, not %d", math.MaxInt32, n))
	}
	r, err := c.newMemObject(recipe{kind: "pipe", tag: mergeOptions(opts).tag, size: size}, engine.MemObject{Opaque: true, Create: func() (api.Mem, int, error) {
		mem, err := c.drv.CreatePipe(c.handle, 0, uint32(sizeOf[T]()), uint32(n), nil)
		return mem, 0, err
	}})
	if err != nil {
		return nil, err
	}
	return &Pipe[T]{resource: r}, nil
}

func (p *Pipe[T]) self() *resource {
	if p == nil {
		return &noResource
	}
	return &p.resource
}

func (*Pipe[T]) argument() (ParamKind, reflect.Type) { return ParamPipe, reflect.TypeFor[T]() }

// Release gives the pipe up without waiting: commands that use it still run. It
// may be called more than once, on nil, and during other calls.
func (p *Pipe[T]) Release() { p.self().span.Release() }

// Driver returns the functions of the pipe's platform.
func (p *Pipe[T]) Driver() api.Driver { return p.self().ctx.Driver() }

// Handle is like [Buffer.Handle].
func (p *Pipe[T]) Handle() api.Mem { return p.self().expose().Mem }
