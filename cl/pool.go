package cl

import (
	"math"

	"github.com/opencl/opencl/memory"
)

// The pool keeps a share of the device's memory, and less of the host's.
const (
	poolShare       = 4
	maxPoolDiscrete = 8 << 30
	maxPoolShared   = 1 << 30
)

// WithPoolLimit caps the bytes of released buffers that are kept for reuse.
// The default is a quarter of the device's memory, up to 8 GiB on a discrete
// GPU and 1 GiB elsewhere. A limit of 0 keeps nothing.
func WithPoolLimit(bytes int64) Option {
	if bytes <= 0 {
		bytes = -1
	}
	return func(c *config) { c.poolLimit = bytes }
}

// PoolStats returns the usage figures of the pool that buffers come from.
func (c *Context) PoolStats() memory.Stats {
	if c == nil || c.core == nil {
		return memory.Stats{}
	}
	return c.engine.PoolStats()
}

// TrimPool gives the oldest released buffers back to the driver, until the pool
// keeps no more than keep bytes.
func (c *Context) TrimPool(keep int64) {
	if c != nil && c.core != nil {
		c.engine.TrimPool(keep)
	}
}

func poolConfig(cfg *config, devices []*Device) memory.Config {
	limit, largest := int64(maxPoolDiscrete), int64(math.MaxInt)
	for _, d := range devices {
		info := d.info()
		if !d.discrete() {
			limit = min(limit, maxPoolShared)
		}
		if info.GlobalMemory > 0 {
			limit = min(limit, info.GlobalMemory/poolShare)
		}
		if info.MaxAllocation > 0 {
			largest = min(largest, info.MaxAllocation)
		}
	}
	if cfg.poolLimit != 0 {
		limit = cfg.poolLimit
	}
	return memory.Config{
		MaxCached: limit, MaxBlock: int(largest), Logger: cfg.logger,
		// A kernel is given the whole block, which a constant pointer may not exceed.
		Boundary:   int(min(devices[0].info().ConstantMemory, largest)),
		ExactSizes: devices[0].quirks().ChecksBufferSizes(),
	}
}
