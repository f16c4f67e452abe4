package cltest

import (
	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

type sampler struct {
	object
	context    *context
	normalized bool
	addressing api.AddressingMode
	filter     api.FilterMode
}

// CreateSampler implements clCreateSampler.
func (d *Driver) CreateSampler(h api.Context, normalized bool, addressing api.AddressingMode, filter api.FilterMode) (_ api.Sampler, err error) {
	defer d.leave(&err)
	d.enter("clCreateSampler")
	return d.addSampler(&sampler{context: d.context(h), normalized: normalized, addressing: addressing, filter: filter}), nil
}

// CreateSamplerWithProperties implements clCreateSamplerWithProperties.
func (d *Driver) CreateSamplerWithProperties(h api.Context, properties []api.SamplerProperties) (_ api.Sampler, err error) {
	defer d.leave(&err)
	d.enter("clCreateSamplerWithProperties")
	s := &sampler{context: d.context(h), normalized: true, addressing: api.AddressClamp, filter: api.FilterNearest}
	s.context.platform.since("2.0")
	for name, value := range pairs(properties, clerrors.InvalidValue) {
		switch api.SamplerInfo(name) {
		case api.SamplerNormalizedCoords:
			s.normalized = value != 0
		case api.SamplerAddressingMode:
			s.addressing = api.AddressingMode(value)
		case api.SamplerFilterMode:
			s.filter = api.FilterMode(value)
		default:
			require(false, clerrors.InvalidValue)
		}
	}
	return d.addSampler(s), nil
}

func (d *Driver) addSampler(s *sampler) api.Sampler {
	s.context.requireImages()
	require(api.AddressNone <= s.addressing && s.addressing <= api.AddressMirroredRepeat, clerrors.InvalidValue)
	require(s.filter == api.FilterNearest || s.filter == api.FilterLinear, clerrors.InvalidValue)
	return api.Sampler(d.register(samplerKind, s, &s.context.object))
}

// GetSamplerInfo implements clGetSamplerInfo.
func (d *Driver) GetSamplerInfo(h api.Sampler, name api.SamplerInfo, value []byte) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clGetSamplerInfo")
	s := find[*sampler](d, samplerKind, h)
	return answer(value, map[api.SamplerInfo]any{
		api.SamplerReferenceCount:   s.count(),
		api.SamplerContext:          s.context.handle,
		api.SamplerNormalizedCoords: s.normalized,
		api.SamplerAddressingMode:   s.addressing,
		api.SamplerFilterMode:       s.filter,
	}[name])
}
