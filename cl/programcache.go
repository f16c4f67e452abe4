package cl

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/opencl/opencl/internal/compile"
	"github.com/opencl/opencl/internal/progcache"
)

// A Cache is a folder that keeps built programs for later runs. Any number of
// goroutines and processes may share one. Trouble with it never fails a build:
// it goes to the logger, and the program is built from source.
//
// A build writes its own entry, so the next one finds it. Where that would cost
// more than the build, as on PoCL, only the third build of a program writes it.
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

// programCache returns the cache that a context is to use, or nil.
func (cfg *config) programCache() *compile.Cache {
	var folder progcache.Cache
	switch {
	case cfg.cache != nil:
		folder = cfg.cache.folder()
	case cfg.driver == nil: // a fake's programs do not belong among the user's
		folder = DefaultCache().folder()
	}
	if folder.Dir == "" {
		return nil
	}
	if dir, err := filepath.Abs(folder.Dir); err == nil {
		folder.Dir = dir // the program may change its working directory
	}
	return &compile.Cache{Folder: folder}
}
