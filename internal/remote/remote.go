// Package remote mends PoCL-Remote 6, the driver that reaches devices on other
// machines. [Mend] wraps it, so that the packages above see a driver that gives
// the right result or an error.
//
// The driver's faults are of two kinds, all seen in version 6.0 and its source:
//
//   - Some calls give wrong data or crash. The wrapper makes them in another
//     way, or refuses them with an error that matches [errors.ErrUnsupported].
//   - A call that needs a server never returns if the connection is lost. The
//     wrapper makes each such call on another goroutine, and stops waiting for
//     it once the driver says that the device is no longer available.
//
// Contexts with no remote device are left alone. A race between the driver's
// own threads is mended in package loader.
package remote

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

// pollInterval is how often a call that waits looks for a lost connection.
const pollInterval = 100 * time.Millisecond

type driver struct {
	api.Driver
	names map[api.DeviceID]string // of the remote devices
	*state
}

// A state is what is known of a platform. All of its wrappers share it.
type state struct {
	// loss stays set if the driver reconnects, since calls were abandoned meanwhile.
	loss atomic.Pointer[lostError]

	memory   census[api.Mem]
	programs census[api.Program]
	kernels  census[api.Kernel]
	samplers census[api.Sampler]
}

var states sync.Map // by api.PlatformID

// Mend wraps a platform's driver. names holds the platform's remote devices.
func Mend(drv api.Driver, platform api.PlatformID, names map[api.DeviceID]string) api.Driver {
	shared, _ := states.LoadOrStore(platform, &state{
		memory:   census[api.Mem]{kind: "buffers and images", limit: maxMemory},
		programs: census[api.Program]{kind: "programs", limit: maxOthers},
		kernels:  census[api.Kernel]{kind: "kernels", limit: maxOthers},
		samplers: census[api.Sampler]{kind: "samplers", limit: maxOthers},
	})
	return &driver{drv, names, shared.(*state)}
}

// A scope says whether a call concerns a remote device. The zero scope does not.
type scope struct {
	*driver
	device api.DeviceID // the first remote one of the call's context
}

func (d *driver) scopeOf(devices ...api.DeviceID) scope {
	for _, device := range devices {
		if _, remote := d.names[device]; remote {
			return scope{d, device}
		}
	}
	return scope{}
}

// inContext gives the zero scope for a bad handle, which the call itself then reports.
func (d *driver) inContext(c api.Context) scope {
	handles, _ := api.InfoSlice[api.DeviceID](func(out []byte) (int, error) {
		return d.GetContextInfo(c, api.ContextDevices, out)
	})
	return d.scopeOf(handles...)
}

func ask[T, H, N any](get func(H, N, []byte) (int, error), handle H, name N) T {
	value, _ := api.Info[T](func(out []byte) (int, error) { return get(handle, name, out) })
	return value
}

func (d *driver) ofQueue(q api.CommandQueue) scope {
	return d.inContext(ask[api.Context](d.GetCommandQueueInfo, q, api.QueueContext))
}

func (d *driver) ofMem(m api.Mem) scope {
	return d.inContext(ask[api.Context](d.GetMemObjectInfo, m, api.MemContext))
}

func (d *driver) ofProgram(p api.Program) scope {
	return d.inContext(ask[api.Context](d.Driver.GetProgramInfo, p, api.ProgramContext))
}

func (d *driver) ofKernel(k api.Kernel) scope {
	return d.inContext(ask[api.Context](d.GetKernelInfo, k, api.KernelContext))
}

func (d *driver) ofEvent(e api.Event) scope {
	return d.inContext(ask[api.Context](d.Driver.GetEventInfo, e, api.EventContext))
}

func (s scope) remote() bool { return s.driver != nil }

func (s scope) unsupported(feature string) error {
	return fmt.Errorf("device %q does not support %s through PoCL-Remote: %w", s.names[s.device], feature, errors.ErrUnsupported)
}

// lost returns an error once the connection to any server is lost. The servers
// are connected to each other too, and the rest stop answering when one dies.
func (s scope) lost() error {
	if !s.remote() {
		return nil
	}
	for device, name := range s.names {
		if s.loss.Load() == nil && ask[uint32](s.GetDeviceInfo, device, api.DeviceAvailable) == 0 {
			s.loss.CompareAndSwap(nil, &lostError{name})
		}
	}
	if loss := s.loss.Load(); loss != nil {
		return *loss
	}
	return nil
}

type lostError struct{ device string }

func (e lostError) Error() string {
	return fmt.Sprintf("the connection to the server of device %q was lost", e.device)
}

func (lostError) Unwrap() error { return clerrors.DeviceNotAvailable }

// get returns the result of call, or an error if a connection is lost first. The
// call then stays blocked in the driver, so it must not write to the caller's variables.
func get[T any](s scope, call func() (T, error)) (T, error) {
	if !s.remote() {
		return call()
	}
	type result struct {
		value T
		err   error
	}
	var zero T
	if err := s.lost(); err != nil {
		return zero, err
	}
	done := make(chan result, 1)
	go func() {
		value, err := call()
		done <- result{value, err}
	}()
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for {
		select {
		case r := <-done:
			// The driver may report commands as complete that it has dropped.
			if err := s.lost(); err != nil {
				return zero, err
			}
			return r.value, r.err
		case <-poll.C:
			if err := s.lost(); err != nil {
				return zero, err
			}
		}
	}
}

// do is get for a call with no result.
func (s scope) do(call func() error) error {
	_, err := get(s, func() (struct{}, error) { return struct{}{}, call() })
	return err
}
