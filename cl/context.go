package cl

import (
	"errors"
	"log/slog"
	"runtime"
	"slices"
	"sync"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/internal/compile"
	"github.com/opencl/opencl/internal/engine"
	"github.com/opencl/opencl/internal/staging"
)

// A Context is one or more devices of a platform, and owns everything that is
// made on them. It is safe for concurrent use.
type Context struct {
	*core
	queues []*Queue // one for each device
	shared sync.Map // see Shared
}

// core is a Context less what users hold, so that objects and cleanups can
// refer to it without keeping the Context reachable.
type core struct {
	engine  *engine.Context
	drv     api.Driver
	handle  api.Context
	devices []*Device
	version Version // the oldest of the platform's and the devices'
	largest int     // allocation, in bytes
	logger  *slog.Logger
	debug   bool
	sharing bool // with OpenGL

	programs *compile.Cache
	profiler profiler
	close    func() error
}

// openContext makes a driver's context, with a queue for each device.
func openContext(cfg *config, devices []*Device) (*Context, error) {
	c, err := newContext(cfg, devices, func() (api.Context, error) { return createContext(cfg, devices) })
	if err != nil {
		return nil, err
	}
	for _, d := range devices {
		if err := c.keepQueue(c.NewQueue(append(slices.Clip(cfg.queue), OnDevice(d))...)); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// newContext returns a context with no queue yet. It owns a reference to the handle that get returns.
func newContext(cfg *config, devices []*Device, get func() (api.Context, error)) (_ *Context, err error) {
	platform, pool := devices[0].platform, poolConfig(cfg, devices)
	c := &Context{core: &core{
		drv: platform.drv, devices: devices, version: platform.version, largest: pool.MaxBlock,
		logger: cfg.logger, debug: cfg.debug, sharing: cfg.gl != nil,
	}}
	if c.logger == nil {
		c.logger = slog.New(slog.DiscardHandler)
	}
	if c.profiler, err = newProfiler(cfg, devices); err != nil {
		return nil, err
	}
	if err := holdDevices(devices); err != nil {
		return nil, err
	}
	if c.handle, err = get(); err != nil {
		dropDevices(devices)
		return nil, err
	}
	described := make([]engine.Device, len(devices))
	for i, d := range devices {
		described[i] = engine.Device{Handle: d.handle, Name: d.Name(), Quirks: d.quirks(), CPU: d.Type()&CPU != 0, Discrete: d.discrete() && !d.quirks().Remote()}
		if v := d.info().Version; v.Major > 0 && !v.AtLeast(c.version.Major, c.version.Minor) {
			c.version = v
		}
	}
	c.engine = engine.New(engine.Config{
		Driver: c.drv, Handle: c.handle, Devices: described, Version: 10*c.version.Major + c.version.Minor,
		Logger: c.logger, Pool: pool, Staging: staging.Mode(cfg.staging), Recorder: c.profiler.recorder,
	})
	c.programs = cfg.programCache()
	c.close = sync.OnceValue(c.shutDown)
	runtime.AddCleanup(c, func(c *core) { go c.close() }, c.core) //nolint:errcheck // nobody is left to tell
	return c, nil
}

// keepQueue takes the next device's queue. If there is an error instead, it closes the context.
func (c *Context) keepQueue(q *Queue, err error) error {
	if err != nil {
		return errors.Join(err, c.Close())
	}
	q.id.Unreported()
	c.queues = append(c.queues, q)
	return nil
}

func createContext(cfg *config, devices []*Device) (api.Context, error) {
	for _, d := range devices {
		if cfg.gl != nil && !d.sharesWithGL() {
			return 0, d.unsupported("OpenGL sharing")
		}
	}
	platform := devices[0].platform
	properties := append([]api.ContextProperties{api.ContextPlatform, api.ContextProperties(platform.handle)}, glProperties(cfg.gl, devices[0])...)
	var notify func(string, []byte)
	if logger := cfg.logger; logger != nil {
		// The handler is the user's code, which stays off the driver's thread.
		notify = func(message string, _ []byte) { go logger.Error("the driver reports an error", "message", message) }
	}
	return platform.drv.CreateContext(append(properties, 0), deviceHandles(devices), notify)
}

func deviceHandles(devices []*Device) []api.DeviceID {
	handles := make([]api.DeviceID, len(devices))
	for i, d := range devices {
		handles[i] = d.handle
	}
	return handles
}

// Close fails the user events that were never set, waits for all queued work,
// and releases everything that the context made. It returns the error of a
// failed command that nobody has been told of, and in debug mode [ErrLeaked].
// It may be called more than once, and on nil.
func (c *Context) Close() error {
	if c == nil || c.core == nil {
		return nil
	}
	repeated := c.engine.Closed()
	if err := c.close(); !repeated {
		return err
	}
	return nil
}

func (c *core) shutDown() error {
	leaks, err := c.engine.Close()
	c.programs.Close()
	defer dropDevices(c.devices)
	return errors.Join(err, c.drv.ReleaseContext(c.handle), c.profiler.save(), leakReport(leaks))
}

// enter keeps Close waiting until engine.Leave.
func (c *Context) enter() error {
	if c == nil || c.core == nil {
		return errNil("context")
	}
	return c.locate(c.engine.Enter())
}

// require returns an unsupported error for the first device that lacks a feature.
func (c *Context) require(feature string, has func(*Device) bool) error {
	if c == nil || c.core == nil {
		return errNil("context")
	}
	for _, d := range c.devices {
		if !has(d) {
			return c.locate(d.unsupported(feature))
		}
	}
	return nil
}

// own returns the context's own value for d.
func (c *core) own(d *Device) (*Device, error) {
	if d == nil || d.platform == nil {
		return nil, errNil("device")
	}
	if i := slices.IndexFunc(c.devices, d.same); i >= 0 {
		return c.devices[i], nil
	}
	return nil, invalidf("%s is not one of the context's devices", d.Name())
}

// Device returns the context's first device, which is the only one by default.
func (c *Context) Device() *Device { return c.Queue().Device() }

// Devices returns the context's devices.
func (c *Context) Devices() []*Device {
	var devices []*Device
	for _, q := range c.Queues() {
		devices = append(devices, q.Device())
	}
	return devices
}

// Queue returns the queue of the context's first device.
func (c *Context) Queue() *Queue {
	q, _ := c.QueueAt(0)
	return q
}

// Queues returns the queue of each device, in the order of [Context.Devices].
func (c *Context) Queues() []*Queue {
	if c == nil {
		return nil
	}
	return slices.Clone(c.queues)
}

// QueueAt returns the queue of the i-th device.
func (c *Context) QueueAt(i int) (*Queue, error) {
	if c == nil {
		return nil, errNil("context")
	}
	if i < 0 || i >= len(c.queues) {
		return nil, c.locate(invalidf("device index %d is out of range: the context has %d", i, len(c.queues)))
	}
	return c.queues[i], nil
}

// Driver returns the functions of the context's platform, for calls that this
// package does not wrap.
func (c *Context) Driver() api.Driver { return c.Device().Driver() }

// Handle returns the driver's handle, which is valid until Close, and is 0
// afterwards. From now on the garbage collector does not close the context.
func (c *Context) Handle() api.Context {
	if c == nil || c.core == nil || c.engine.Closed() {
		return 0
	}
	c.engine.Anchor(c)
	return c.handle
}
