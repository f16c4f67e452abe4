package engine

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/profile"
	"github.com/opencl/opencl/internal/quirk"
	"github.com/opencl/opencl/internal/staging"
	"github.com/opencl/opencl/memory"
)

// A Device is what the engine needs to know of one.
type Device struct {
	Handle   api.DeviceID
	Name     string
	Quirks   quirk.Driver
	CPU      bool
	Discrete bool // a GPU with memory of its own
}

// Config describes a driver's context.
type Config struct {
	Driver   api.Driver
	Handle   api.Context
	Devices  []Device
	Version  int // the platform's, as 12 for OpenCL 1.2
	Logger   *slog.Logger
	Pool     memory.Config
	Staging  staging.Mode
	Recorder *profile.Recorder // or nil; see trace.go
}

// A Context owns the queues, the memory and the other objects of a driver's context.
type Context struct {
	Config
	quirks quirk.Driver // of the first device

	pool    *memory.Allocator[*Memory]
	stager  *staging.Stager
	host    hostIndex
	janitor janitor
	foreign foreignEvents
	aliases aliasIndex

	closed   atomic.Bool
	faulty   atomic.Bool  // a command has failed on the device
	standIns atomic.Int32 // the driver's user events that are not set; see Event.Retain

	weight, collectAt, collected atomic.Int64

	// busy counts objects, calls in progress and background work. Close waits for
	// it. Add to it through Enter, or while an object is retained.
	busy sync.WaitGroup

	order    sync.Mutex
	gates    map[*Event]struct{} // those that are not set
	ready    []*held             // nothing is ahead of them
	moving   int                 // held commands that are ready, or in a turn that will end by itself
	progress sync.Cond           // signalled when moving falls

	touching sync.Mutex // keeps the blocking calls on the service queue to one thread

	mu      sync.Mutex
	objects map[*Object]struct{}
	queues  map[*Queue]struct{} // the users'
	private map[privateKey]*Queue
	leaks   map[string]int
	anchor  any
	unheard error // the first failure on a queue that has no Finish to come
}

// New returns the engine for a driver's context, which stays the caller's to release.
func New(cfg Config) *Context {
	c := &Context{
		Config: cfg, quirks: cfg.Devices[0].Quirks,
		gates: map[*Event]struct{}{}, objects: map[*Object]struct{}{}, queues: map[*Queue]struct{}{},
		private: map[privateKey]*Queue{}, leaks: map[string]int{},
	}
	c.progress.L = &c.order
	c.janitor.idle.L = &c.janitor.mu
	c.collectAt.Store(minCollectAt)
	c.pool = memory.New(poolBackend{c}, cfg.Pool)
	c.stager = staging.New(cfg.Staging, c.pinForStaging)
	return c
}

// Released returns the error for the use of a released object of some kind.
func Released(kind string) error { return fmt.Errorf("%s: %w", kind, clerrors.ErrReleased) }

// Enter keeps Close waiting until Leave. It fails if the context is closed.
func (c *Context) Enter() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed.Load() {
		return Released("context")
	}
	c.busy.Add(1)
	return nil
}

// Leave undoes Enter.
func (c *Context) Leave() { c.busy.Done() }

// Anchor keeps the garbage collector from closing the user's context; see [Recipe.Anchor].
func (c *Context) Anchor(context any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.anchor = context
}

// Closed reports whether Close has been called.
func (c *Context) Closed() bool { return c.closed.Load() }

// Close fails the user events that were never set, waits for the commands, and
// destroys every object. It returns the first failure that nobody has been told of,
// and the origins of the objects that the user did not release, each with its count.
func (c *Context) Close() (leaks map[string]int, err error) {
	c.mu.Lock()
	c.closed.Store(true)
	c.anchor = nil
	c.mu.Unlock()
	c.order.Lock()
	gates := slices.Collect(maps.Keys(c.gates))
	c.order.Unlock()
	for _, gate := range gates {
		gate.Set(errNeverSet)
	}
	for _, q := range c.userQueues() {
		done := q.traceWait("Close")
		q.drain()
		done()
	}
	c.pool.Close()
	for _, o := range c.allObjects() {
		o.revoke(o.generation())
	}
	c.busy.Wait()
	c.stager.Close()
	c.janitor.wait()
	for _, q := range c.private {
		c.failLater(q.destroy())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.leaks, c.unheard
}

// AwaitDevices waits for all commands but those that wait for the user.
func (c *Context) AwaitDevices() {
	for _, q := range c.userQueues() {
		if c.standIns.Load() == 0 { // or a raw command might be such a one
			q.awaitHeld()
			q.drainSent()
		}
	}
}

// failLater keeps err for Close to return.
func (c *Context) failLater(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unheard = cmp.Or(c.unheard, err)
}

// LogFailure logs the error of a clean-up, which has no caller to return it to.
func (c *Context) LogFailure(err error) {
	if err != nil {
		c.Logger.Warn("clean-up failed", "error", err)
	}
}

func (c *Context) userQueues() []*Queue {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.queues))
}

// A job is what a private queue is for.
type job uint8

const (
	service job = iota // touching, pinning and zeroing new memory
	uploads
	downloads
)

type privateKey struct {
	device *Device
	job    job
}

// privateQueue returns a queue of the engine's own. It is given only commands
// that can start at once, so none of them waits for a user's kernel.
func (c *Context) privateQueue(d *Device, j job) (*Queue, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := privateKey{d, j}
	if c.private[key] == nil {
		handle, err := c.createQueue(d, 0)
		if err != nil {
			return nil, err
		}
		c.private[key] = c.newQueue(d, handle, 0)
	}
	return c.private[key], nil
}

func (c *Context) serviceQueue() (*Queue, error) { return c.privateQueue(&c.Devices[0], service) }

func (c *Context) createQueue(d *Device, properties api.CommandQueueProperties) (api.CommandQueue, error) {
	if d.Quirks.OutOfOrderWaitsDeadlock() { // held commands can still be passed, since that happens in Go
		properties &^= api.QueueOutOfOrderExecModeEnable
	}
	if c.Version >= 20 {
		list := []api.QueueProperties{api.QueueProperties(api.QueuePropertiesInfo), api.QueueProperties(properties), 0}
		// The OpenCL library may be older than the platform, as Wine's is.
		if handle, err := c.Driver.CreateCommandQueueWithProperties(c.Handle, d.Handle, list); !errors.Is(err, errors.ErrUnsupported) {
			return handle, err
		}
	}
	return c.Driver.CreateCommandQueue(c.Handle, d.Handle, properties)
}
