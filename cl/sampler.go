package cl

import (
	"reflect"

	"github.com/opencl/opencl/api"
)

// A Sampler tells a kernel how to read an image. It is safe for concurrent use.
type Sampler struct {
	resource
	_ [0]*Sampler // keeps a Go conversion from making it an Image
}

// A SamplerSpec describes a sampler. The zero value takes the nearest pixel, at
// coordinates in pixels that are clamped to the edge.
type SamplerSpec struct {
	Normalized bool // coordinates run from 0 to 1
	Linear     bool // blend the neighbouring pixels
	Edge       Edge
}

// An Edge says what lies outside an image.
type Edge int

// The last two need normalized coordinates.
const (
	EdgeClamp  Edge = iota // the nearest pixel of the image
	EdgeBorder             // zeros
	EdgeRepeat             // the image again
	EdgeMirror             // the image again, flipped each time
)

var addressingModes = [...]api.AddressingMode{api.AddressClampToEdge, api.AddressClamp, api.AddressRepeat, api.AddressMirroredRepeat}

// NewSampler returns a sampler to pass to kernels.
func (c *Context) NewSampler(spec SamplerSpec) (*Sampler, error) {
	if err := c.requireImages(); err != nil {
		return nil, err
	}
	switch {
	case spec.Edge < EdgeClamp || spec.Edge > EdgeMirror:
		return nil, c.locate(invalidf("%d is not an Edge", spec.Edge))
	case spec.Edge >= EdgeRepeat && !spec.Normalized:
		return nil, c.locate(invalidf("a sampler that repeats the image needs normalized coordinates"))
	}
	filter := api.FilterNearest
	if spec.Linear {
		filter = api.FilterLinear
	}
	r, err := c.newResource(c.engine.NewSampler(c.describe(recipe{kind: "sampler"}), func() (api.Sampler, error) {
		// Deprecated in 2.0, but its successor adds nothing that is used here.
		return c.drv.CreateSampler(c.handle, spec.Normalized, addressingModes[spec.Edge], filter)
	}))
	if err != nil {
		return nil, err
	}
	return &Sampler{resource: r}, nil
}

func (s *Sampler) own() *resource {
	if s == nil {
		return &noResource
	}
	return &s.resource
}

func (*Sampler) argument() (ParamKind, reflect.Type) { return ParamSampler, nil }

// Release gives the sampler up without waiting: commands that use it still run.
// It may be called more than once, on nil, and during other calls.
func (s *Sampler) Release() { s.own().span.Release() }

// Driver returns the functions of the sampler's platform.
func (s *Sampler) Driver() api.Driver { return s.own().ctx.Driver() }

// Handle is like [Buffer.Handle].
func (s *Sampler) Handle() api.Sampler { return s.own().expose().Sampler }
