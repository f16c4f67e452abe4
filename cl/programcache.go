package cl

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/internal/progcache"
)

// A Cache is a folder that keeps built programs for later runs. Any number of
// goroutines and processes may share one. Trouble with it never fails a build:
// it goes to the logger, and the program is built from source.
//
// An entry is written shortly after its build, and at the latest by
// [Context.Close].
type Cache struct {
	// Dir is the folder. If it is empty, nothing is cached.
	Dir string
	// MaxSize caps the entries' bytes, at 256 MiB if it is 0. The least recently
	// used entries go first.
	MaxSize int64
}

const defaultCacheSize = 256 << 20

// DefaultCache returns the cache that [Open] uses: the folder that
// OPENCL_CACHE_DIR names, or else one under [os.UserCacheDir]. Its Dir is empty
// if that variable is "off", or if the user has no such folder.
func DefaultCache() Cache {
	dir := os.Getenv("OPENCL_CACHE_DIR")
	if strings.EqualFold(dir, "off") {
		dir = ""
	} else if base, err := os.UserCacheDir(); dir == "" && err == nil {
		dir = filepath.Join(base, "opencl-go")
	}
	return Cache{dir, defaultCacheSize}
}

// WithCache replaces the [DefaultCache]; the zero Cache turns caching off. A
// driver given by [WithDriver] has a cache only through this option.
func WithCache(cache Cache) Option { return func(c *config) { c.cache = &cache } }

func (c Cache) folder() progcache.Cache {
	return progcache.Cache{Dir: c.Dir, MaxSize: cmp.Or(c.MaxSize, defaultCacheSize)}
}

// Usage returns the number of entries and their bytes.
func (c Cache) Usage() (entries int, size int64, err error) { return c.folder().Usage() }

// Clear removes every entry, and no other file.
func (c Cache) Clear() error { return c.folder().Trim(0) }

// A programStore writes a context's programs to its cache, in the background:
// asked for a binary, PoCL compiles again. It waits for a pause in the building,
// since that second compile would hold up the next build and the first kernel.
type programStore struct {
	folder progcache.Cache

	mu       sync.Mutex
	pending  []*program // each is held
	building int
	timer    *time.Timer
}

const (
	storePause = 50 * time.Millisecond
	maxPending = 64 // with more, the store waits no longer
)

func (s *programStore) init(cfg *config) {
	switch {
	case cfg.cache != nil:
		s.folder = cfg.cache.folder()
	case cfg.driver == nil: // a fake's programs do not belong among the user's
		s.folder = DefaultCache().folder()
	}
	if dir, err := filepath.Abs(s.folder.Dir); s.folder.Dir != "" && err == nil {
		s.folder.Dir = dir // the program may change its working directory
	}
}

// compilerVariables add options to a build behind its back.
var compilerVariables = [...]string{
	"POCL_EXTRA_BUILD_FLAGS", "OCLGRIND_BUILD_OPTIONS", "CLOVER_EXTRA_BUILD_OPTIONS", "CLOVER_EXTRA_COMPILE_OPTIONS",
	"AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND",
}

// cacheKey covers all that the binaries depend on.
func (p *program) cacheKey() progcache.Key {
	platform := &p.devices[0].platform.details
	parts := []string{platform.Name, platform.Vendor, platform.VersionText, p.source.Flags, p.source.Text}
	for _, d := range p.devices {
		i := d.info()
		parts = append(parts, i.Name, i.Vendor, i.VersionText, i.DriverVersion, strconv.Itoa(handleSize), strings.Join(i.Extensions, " "))
	}
	for _, name := range compilerVariables {
		parts = append(parts, os.Getenv(name))
	}
	return progcache.NewKey(parts...)
}

// buildCached builds a prepared program from its cache entry, or else from source.
func (c *Context) buildCached(p *program) (*Program, error) {
	s := &c.programs
	if s.folder.Dir == "" || !p.source.Complete {
		return c.adoptProgram(p, p.fromSource)
	}
	key := p.cacheKey()
	p.key = &key
	built, err := c.adoptProgram(p, func() (api.Program, error) {
		s.write(func(waiting *program) bool { return *waiting.key == key })
		err := p.fromCache()
		if err == nil {
			return p.handle, nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			c.logger.Warn("the cached program is unusable; building from source", "error", err)
		}
		p.destroy()
		defer s.holdOff()()
		return p.fromSource()
	})
	if err == nil && !p.cached && built.hold("program") == nil {
		s.add(p)
		built.drop()
	}
	return built, err
}

func (p *program) fromCache() error {
	p.handle = 0
	payload, err := p.ctx.programs.folder.Get(*p.key)
	if err != nil {
		return err
	}
	var s savedProgram
	if err := progcache.Decode(payload, s.visit); err != nil || len(s.binaries) != len(p.devices) {
		return progcache.ErrDamaged
	}
	if _, err := p.fromBinaries(s.binaries); err != nil {
		return err
	}
	p.restore(&s)
	p.cached = true
	return nil
}

// holdOff keeps the store from starting until resume is called.
func (s *programStore) holdOff() (resume func()) {
	count := func(n int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.building += n
		s.schedule()
	}
	count(1)
	return func() { count(-1) }
}

// add has a program, which the caller holds, written soon if it can be cached.
func (s *programStore) add(p *program) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.key != nil && !p.ctx.closed.Load() && !slices.Contains(s.pending, p) {
		p.obj.holdAgain()
		s.pending = append(s.pending, p)
		s.schedule()
	}
}

// schedule starts the pause afresh. The caller holds mu.
func (s *programStore) schedule() {
	if s.timer != nil {
		s.timer.Stop()
	}
	switch {
	case len(s.pending) > maxPending:
		go s.flush()
	case len(s.pending) > 0 && s.building == 0:
		s.timer = time.AfterFunc(storePause, s.flush)
	}
}

func (s *programStore) flush() { s.write(func(*program) bool { return true }) }

// write writes the pending programs that match, now.
func (s *programStore) write(match func(*program) bool) {
	for p := s.take(match); p != nil; p = s.take(match) {
		if err := s.folder.Put(*p.key, p.save); err != nil {
			p.ctx.logger.Warn("the program could not be cached", "error", err)
		}
		p.obj.drop()
	}
}

func (s *programStore) take(match func(*program) bool) *program {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.pending, match)
	if i < 0 {
		return nil
	}
	p := s.pending[i]
	s.pending = slices.Delete(s.pending, i, i+1)
	return p
}
