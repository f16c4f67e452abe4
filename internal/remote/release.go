package remote

import (
	"errors"

	"github.com/opencl/opencl/api"
)

// release gives up an object. After a lost connection the object is left as it
// is, since the driver's threads may still be using it.
func release[H any](s scope, call func(H) error, handle H) error {
	err := s.do(func() error { return call(handle) })
	if errors.As(err, new(lostError)) {
		return nil
	}
	return err
}

func (d *driver) ReleaseContext(c api.Context) error {
	return release(d.inContext(c), d.Driver.ReleaseContext, c)
}

func (d *driver) ReleaseCommandQueue(q api.CommandQueue) error {
	return release(d.ofQueue(q), d.Driver.ReleaseCommandQueue, q)
}

func (d *driver) ReleaseMemObject(m api.Mem) error {
	return release(d.ofMem(m), d.Driver.ReleaseMemObject, m)
}

func (d *driver) ReleaseSampler(s api.Sampler) error {
	d.samplers.remove(s)
	return release(d.inContext(ask[api.Context](d.GetSamplerInfo, s, api.SamplerContext)), d.Driver.ReleaseSampler, s)
}

func (d *driver) ReleaseProgram(p api.Program) error {
	d.programs.remove(p)
	return release(d.ofProgram(p), d.Driver.ReleaseProgram, p)
}

func (d *driver) ReleaseKernel(k api.Kernel) error {
	d.kernels.remove(k)
	return release(d.ofKernel(k), d.Driver.ReleaseKernel, k)
}

// ReleaseEvent may free the event's queue, which needs the server.
func (d *driver) ReleaseEvent(e api.Event) error {
	return release(d.ofEvent(e), d.Driver.ReleaseEvent, e)
}
