package cl

import (
	"cmp"
	"errors"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/memory"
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
	drv     api.Driver
	handle  api.Context
	devices []*Device
	version Version // the platform's
	logger  *slog.Logger
	debug   bool
	sharing bool // with OpenGL

	pool     *memory.Allocator[*storage]
	staging  stager
	programs programStore
	pinned   pinnedIndex
	closed   atomic.Bool
	// gates counts the user events that are not set. While there is one, a
	// command may never finish, and nothing may wait for it uninvited.
	gates atomic.Int32
	// setting is held while one is made or set, and comes before all other locks.
	setting sync.Mutex
	unset   map[*completion]bool // the gates, and whether the user may still set each
	// handoff is held by whoever locks more than one queue.
	handoff sync.Mutex

	weight, collectAt, collected atomic.Int64

	// busy counts objects, calls in progress and background work; Close waits
	// for it. Add to it through admit, or while holding an object.
	busy  sync.WaitGroup
	close func() error

	mu           sync.Mutex
	objects      map[*object]struct{}
	running      map[*queue]struct{}
	serviceQueue *queue // made at first need
	leaks        map[string]int
	abandoned    bool
	unheard      error // the first failure on a queue that has no Finish to come
}

func newContext(cfg *config, devices []*Device) (*Context, error) {
	platform := devices[0].platform
	c := &Context{core: &core{
		drv:     platform.drv,
		devices: devices,
		version: platform.version,
		logger:  cfg.logger,
		debug:   cfg.debug,
		sharing: cfg.gl != nil,
		objects: map[*object]struct{}{},
		running: map[*queue]struct{}{},
		unset:   map[*completion]bool{},
		leaks:   map[string]int{},
	}}
	if c.logger == nil {
		c.logger = slog.New(slog.DiscardHandler)
	}
	if err := holdDevices(devices); err != nil {
		return nil, err
	}
	if err := c.createHandle(cfg); err != nil {
		dropDevices(devices)
		return nil, err
	}
	c.pool = newPool(c.core, cfg)
	c.staging.init(c.core, cfg.staging)
	c.programs.init(cfg)
	c.collectAt.Store(minCollectAt)
	c.close = sync.OnceValue(c.shutDown)
	for _, d := range devices {
		q, err := c.NewQueue(append(slices.Clip(cfg.queue), OnDevice(d))...)
		if err != nil {
			return nil, errors.Join(err, c.Close())
		}
		q.unreported()
		c.queues = append(c.queues, q)
	}
	runtime.AddCleanup(c, func(c *core) { go c.close() }, c.core) //nolint:errcheck // nobody is left to tell
	return c, nil
}

func (c *core) createHandle(cfg *config) (err error) {
	for _, d := range c.devices {
		if c.sharing && !d.sharesWithGL() {
			return d.unsupported("OpenGL sharing")
		}
	}
	platform := api.ContextProperties(c.devices[0].platform.handle)
	properties := append([]api.ContextProperties{api.ContextPlatform, platform}, glProperties(cfg.gl, c.devices[0])...)
	var notify func(string, []byte)
	if logger := cfg.logger; logger != nil {
		// The handler is the user's code, which stays off the driver's thread.
		notify = func(message string, _ []byte) { go logger.Error("the driver reports an error", "message", message) }
	}
	c.handle, err = c.drv.CreateContext(append(properties, 0), deviceHandles(c.devices), notify)
	return err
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
	repeated := c.closed.Load()
	if err := c.close(); !repeated {
		return err
	}
	return nil
}

func (c *core) shutDown() error {
	c.setting.Lock()
	c.mu.Lock()
	c.closed.Store(true)
	c.abandoned = len(c.unset) > 0
	c.mu.Unlock()
	c.failAbandoned()
	c.setting.Unlock()
	for _, q := range c.allQueues() {
		c.failLater(q.finish())
	}
	c.programs.flush()
	c.pool.Close()
	for _, o := range c.allObjects() {
		o.revoke(o.state.Load() >> holdBits)
	}
	c.busy.Wait()
	c.staging.close()
	if q := c.serviceQueue; q != nil {
		c.failLater(q.destroy())
	}
	defer dropDevices(c.devices)
	return errors.Join(c.unheard, c.drv.ReleaseContext(c.handle), c.leakReport())
}

// failLater keeps err for Close to return.
func (c *core) failLater(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Commands behind the gates that Close abandons fail by design.
	if !c.abandoned || !errors.Is(err, clerrors.ExecStatusErrorForEventsInWaitList) {
		c.unheard = cmp.Or(c.unheard, err)
	}
}

func (c *core) allQueues() []*queue {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.running))
}

// logFailure logs the error of a clean-up, which has no caller to return it to.
func (c *core) logFailure(err error) {
	if err != nil {
		c.logger.Warn("clean-up failed", "error", err)
	}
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

// Handle lends the driver's handle until Close, and is 0 afterwards.
func (c *Context) Handle() api.Context {
	if c == nil || c.core == nil || c.closed.Load() {
		return 0
	}
	return c.handle
}
