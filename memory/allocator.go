// Package memory is a free-list allocator for device memory, which is slow to
// create and often wanted again in the same sizes.
//
// An [Allocator] hands out reference-counted, tagged blocks. A block whose last
// reference is dropped is cached, and serves a later request that it fits: one
// of at least half its size, preferably with the same tag. The package makes no
// driver calls of its own; a [Backend] does.
package memory

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"math/bits"
	"sync"

	clerrors "github.com/opencl/opencl/errors"
)

const (
	minBlock               = 4 // drivers refuse a buffer of size 0
	defaultMaxCached       = 512 << 20
	defaultMaxCachedBlocks = 1 << 17
)

// A Backend creates and destroys the memory behind handles of type H. Its
// methods are called concurrently, and never with the allocator's lock held.
type Backend[H any] interface {
	Alloc(size int) (H, error)
	// Touch makes a driver that allocates at first use do so, or fail, now.
	Touch(H) error
	Free(H)
}

// Config holds an allocator's settings. The zero value gives the defaults.
type Config struct {
	// MaxCached caps the bytes in cached blocks; the oldest go first.
	// Zero means 512 MiB, and a negative value caches nothing.
	MaxCached int64
	// MaxCachedBlocks caps their number in the same way, since each costs the
	// driver some host memory however small it is. Zero means 131,072.
	MaxCachedBlocks int
	// MaxBlock is the largest request that is passed on. Zero means no limit.
	MaxBlock int
	// Boundary keeps requests of up to this size from getting a larger block.
	Boundary int
	// ExactSizes keeps all requests from getting a larger block.
	ExactSizes bool
	// Logger receives each allocation, unreference and free at debug level.
	Logger *slog.Logger
}

// Stats is a snapshot of an allocator's usage.
type Stats struct {
	Current      int64 // bytes in referenced blocks
	Peak         int64 // the highest that Current has been
	Cached       int64 // bytes in blocks that wait for reuse
	Blocks       int   // referenced blocks
	CachedBlocks int   // blocks that wait for reuse
	Hits         int64 // requests served from the cache
	Misses       int64 // requests that went to the back end
}

// An Allocator pools the memory of one back end. It is safe for concurrent use.
type Allocator[H any] struct {
	backend Backend[H]
	cfg     Config

	mu      sync.Mutex
	cache   cache[H]
	stats   Stats // less the cache's own figures
	closed  bool
	freeing int       // goroutines that are inside Backend.Free
	freed   uint64    // times that one of them has finished
	settled sync.Cond // signalled when freeing falls to 0
}

// New returns an empty allocator over b.
func New[H any](b Backend[H], cfg Config) *Allocator[H] {
	cfg.MaxCached = cmp.Or(cfg.MaxCached, defaultMaxCached)
	cfg.MaxCachedBlocks = cmp.Or(cfg.MaxCachedBlocks, defaultMaxCachedBlocks)
	a := &Allocator[H]{backend: b, cfg: cfg, cache: newCache[H]()}
	a.settled.L = &a.mu
	return a
}

// Bytes returns the size of n elements, or an error that matches
// [clerrors.InvalidBufferSize] if that is negative or overflows an int.
func Bytes(n, elemSize int) (int, error) {
	switch high, size := bits.Mul(uint(n), uint(elemSize)); {
	case n < 0 || elemSize < 0:
		return 0, fmt.Errorf("%d elements of %d bytes: the size is negative: %w", n, elemSize, clerrors.InvalidBufferSize)
	case high != 0 || size > math.MaxInt:
		return 0, fmt.Errorf("%d elements of %d bytes: the size overflows an int: %w", n, elemSize, clerrors.InvalidBufferSize)
	}
	return n * elemSize, nil
}

// Alloc returns a block with one reference. It holds at least size bytes, no
// fewer than 4, and at most twice that many. A reused block keeps its old contents.
func (a *Allocator[H]) Alloc(size int, tag string) (*Block[H], error) {
	switch {
	case size < 0:
		return nil, fmt.Errorf("allocating %d bytes: the size is negative: %w", size, clerrors.InvalidBufferSize)
	case a.cfg.MaxBlock > 0 && size > a.cfg.MaxBlock:
		return nil, fmt.Errorf("allocating %d bytes: the device's largest allocation is %d; split the data: %w",
			size, a.cfg.MaxBlock, clerrors.InvalidBufferSize)
	}
	want := key{tag, max(size, minBlock)}

	slack := want.size
	if a.cfg.ExactSizes {
		slack = 0
	} else if want.size <= a.cfg.Boundary {
		slack = min(slack, a.cfg.Boundary-want.size)
	}

	a.mu.Lock()
	if b := a.cache.take(want, slack); b != nil {
		a.stats.Hits++
		a.handOut(b)
		a.mu.Unlock()
		a.log("reuse", b.key)
		return b, nil
	}
	if a.closed {
		a.mu.Unlock()
		return nil, fmt.Errorf("allocating %d bytes: the allocator is closed: %w", size, clerrors.ErrReleased)
	}
	a.stats.Misses++
	freed := a.freed
	a.mu.Unlock()

	handle, err := a.createOrEvict(want.size, freed)
	if err != nil {
		return nil, fmt.Errorf("allocating %d bytes with %d in use: %w", size, a.Stats().Current, err)
	}
	b := &Block[H]{owner: a, handle: handle, key: want}
	a.mu.Lock()
	a.cache.enrol(b)
	a.handOut(b)
	a.mu.Unlock()
	a.log("allocate", want)
	return b, nil
}

func (a *Allocator[H]) handOut(b *Block[H]) {
	b.live = true
	a.stats.Blocks++
	a.stats.Current += int64(b.size)
	a.stats.Peak = max(a.stats.Peak, a.stats.Current)
}

// createOrEvict gets fresh memory, giving up cached blocks for as long as the
// back end is out of it. freed is the value of a.freed before the first try.
func (a *Allocator[H]) createOrEvict(size int, freed uint64) (H, error) {
	// Once the cache has been seen empty there is one more try: other
	// goroutines could keep refilling it for ever.
	drained := false
	for {
		handle, err := a.create(size)
		if drained || !clerrors.IsOutOfMemory(err) {
			return handle, err
		}
		before := freed
		if drained, freed = a.makeRoom(size); freed == before {
			return handle, err
		}
	}
}

func (a *Allocator[H]) create(size int) (H, error) {
	handle, err := a.backend.Alloc(size)
	if err == nil {
		if err = a.backend.Touch(handle); err != nil {
			a.backend.Free(handle)
		}
	}
	return handle, err
}

// makeRoom frees size bytes of the cache, and waits for what other goroutines
// are freeing. It reports whether that emptied the cache, and a.freed.
func (a *Allocator[H]) makeRoom(size int) (drained bool, freed uint64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	victims := a.cache.evict(a.cache.bytes-int64(size), math.MaxInt)
	drained = a.cache.blocks == 0
	a.free(victims...)
	for a.freeing > 0 {
		a.settled.Wait()
	}
	return drained, a.freed
}

// recycle takes back a block whose last reference has gone.
func (a *Allocator[H]) recycle(b *Block[H]) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !b.live {
		return
	}
	b.live = false
	a.stats.Blocks--
	a.stats.Current -= int64(b.size)
	if a.closed || b.discarded.Load() || int64(b.size) > a.cfg.MaxCached {
		a.cache.forget(b)
		a.free(b)
		return
	}
	a.cache.put(b)
	if a.cache.bytes > a.cfg.MaxCached || a.cache.blocks > a.cfg.MaxCachedBlocks {
		a.free(a.cache.evict(a.cfg.MaxCached, a.cfg.MaxCachedBlocks)...)
	}
}

// free destroys blocks. The caller holds a.mu, which is let go meanwhile.
func (a *Allocator[H]) free(blocks ...*Block[H]) {
	if len(blocks) == 0 {
		return
	}
	a.freeing++
	a.mu.Unlock()
	defer func() {
		a.mu.Lock()
		a.freed++
		if a.freeing--; a.freeing == 0 {
			a.settled.Broadcast()
		}
	}()
	for _, b := range blocks {
		a.backend.Free(b.handle)
		a.log("free", b.key)
	}
}

// Trim frees cached blocks, oldest first, until at most keep bytes are cached.
func (a *Allocator[H]) Trim(keep int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.free(a.cache.evict(keep, math.MaxInt)...)
}

// Close frees the cached blocks. Blocks in use stay valid and are freed with
// their last reference; Alloc fails from now on. Close may be repeated.
func (a *Allocator[H]) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closed = true
	a.free(a.cache.evict(0, 0)...)
}

// Stats returns the current usage figures.
func (a *Allocator[H]) Stats() Stats {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := a.stats
	s.Cached, s.CachedBlocks = a.cache.bytes, a.cache.blocks
	return s
}

// log is small enough to be inlined, so that having no logger costs no call.
func (a *Allocator[H]) log(event string, k key) {
	if a.cfg.Logger != nil {
		logBlock(a.cfg.Logger, event, k)
	}
}

func logBlock(l *slog.Logger, event string, k key) {
	if ctx := context.Background(); l.Enabled(ctx, slog.LevelDebug) {
		l.LogAttrs(ctx, slog.LevelDebug, "memory: "+event, slog.Int("bytes", k.size), slog.String("tag", k.tag))
	}
}
