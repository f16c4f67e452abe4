package cl

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/opencl/opencl/api"
)

// An Option changes how [Open] chooses devices and sets up a context.
type Option func(*config)

type config struct {
	selection
	chosen     []*Device
	hasChosen  bool
	allDevices bool
	queue      []QueueOption
	gl         []api.ContextProperties
	logger     *slog.Logger
	debug      bool
	poolLimit  int64
	staging    Staging
	cache      *Cache
	profiling  bool
	tracePath  string
}

func newConfig(opts []Option) *config {
	cfg := new(config)
	for _, o := range opts {
		if o != nil {
			o(cfg)
		}
	}
	return cfg
}

// WithDevices opens exactly these devices, which must share a platform. They
// come from [Devices], [Platforms] or a device's Split methods, and bring their
// driver with them; the options that choose a driver or a device are not used.
func WithDevices(devices ...*Device) Option {
	return func(c *config) { c.chosen, c.hasChosen = slices.Clone(devices), true }
}

// AllDevices opens every matching device of the best match's platform.
func AllDevices() Option { return func(c *config) { c.allDevices = true } }

// WithQueues sets the properties of the queue that a context has for each device.
func WithQueues(opts ...QueueOption) Option {
	return func(c *config) { c.queue = append(c.queue, opts...) }
}

// WithLogger sends the driver's error messages and the library's notes to l.
// At debug level it also gets each allocation and release of the pool.
func WithLogger(l *slog.Logger) Option { return func(c *config) { c.logger = l } }

// Debug makes errors carry the file and line of the call that failed, and makes
// [Context.Close] report the objects that were never released.
func Debug() Option { return func(c *config) { c.debug = true } }

// Open returns a context on the best device, or on those that the options ask
// for. If a device refuses a context the next best is tried, unless the device
// was named. When OpenCL cannot be used the error matches [ErrUnavailable].
func Open(opts ...Option) (*Context, error) {
	cfg := newConfig(opts)
	c, err := cfg.open()
	if err != nil && cfg.debug {
		err = atCallSite(err)
	}
	return c, err
}

func (cfg *config) open() (*Context, error) {
	attempts, err := cfg.attempts()
	if err != nil {
		return nil, err
	}
	var failures []error
	for _, devices := range attempts {
		c, err := openContext(cfg, devices)
		if err == nil {
			return c, nil
		}
		if errors.Is(err, ErrInvalid) || errors.Is(err, ErrReleased) {
			return nil, err
		}
		if cfg.logger != nil {
			cfg.logger.Warn("no context on this device", "device", devices[0].Name(), "error", err)
		}
		failures = append(failures, fmt.Errorf("%s: %w", devices[0].Name(), err))
	}
	return nil, fmt.Errorf("%w: no device gave a context: %w", ErrUnavailable, errors.Join(failures...))
}

// attempts returns the sets of devices to try a context on, best first.
func (cfg *config) attempts() ([][]*Device, error) {
	if cfg.hasChosen {
		return [][]*Device{cfg.chosen}, checkChosen(cfg.chosen)
	}
	candidates, named, err := cfg.candidates()
	if err != nil {
		return nil, err
	}
	var attempts [][]*Device
	for _, d := range candidates {
		i := slices.IndexFunc(attempts, func(set []*Device) bool { return set[0].samePlatform(d) })
		if cfg.allDevices && i >= 0 {
			attempts[i] = append(attempts[i], d)
		} else {
			attempts = append(attempts, []*Device{d})
		}
	}
	if named && cfg.gl == nil {
		attempts = attempts[:1]
	}
	return attempts, nil
}

func checkChosen(devices []*Device) error {
	if len(devices) == 0 {
		return invalidf("WithDevices needs at least one device")
	}
	for i, d := range devices {
		switch {
		case d == nil || d.platform == nil:
			return errNil("device")
		case !d.samePlatform(devices[0]):
			return invalidf("%s and %s are on different platforms, and cannot share a context", devices[0].Name(), d.Name())
		case slices.ContainsFunc(devices[:i], d.same):
			return invalidf("%s is listed twice", d.Name())
		}
	}
	return nil
}
