package compile

import (
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/internal/progcache"
)

// A Cache is one context's use of a folder of programs. Trouble with it never
// fails a build: it goes to the logger.
type Cache struct{ Folder progcache.Cache }

const (
	// keyVersion changes when older entries must not be used.
	keyVersion = "2"
	// Where a whole entry costs more than the build, a program's entry only counts
	// its builds until there have been this many. Source that is being edited
	// never gets that far.
	buildsBeforeBinary = 3
)

// An entry is one program's place in a cache.
type entry struct {
	cache  *Cache
	key    progcache.Key
	builds int // from source, before this one
}

// entryOf makes a key of all that the program's binaries depend on.
func (c *Cache) entryOf(p *Program) *entry {
	parts := []string{keyVersion, runtime.GOARCH, p.flags, Environment(), p.units[0].Assumptions, p.Text}
	for _, d := range p.target.Devices {
		parts = append(parts, d.Identity...)
	}
	return &entry{cache: c, key: progcache.NewKey(parts...)}
}

func (e *entry) read() (*saved, error) {
	payload, err := e.cache.Folder.Get(e.key)
	if err != nil {
		return nil, err
	}
	s := new(saved)
	return s, progcache.Decode(payload, s.visit)
}

func (e *entry) write(p *Program, produce func() (*saved, error)) {
	err := e.cache.Folder.Put(e.key, func() ([]byte, error) {
		s, err := produce()
		if err != nil {
			return nil, err
		}
		return progcache.Encode(s.visit), nil
	})
	if err != nil && !errors.Is(err, errors.ErrUnsupported) { // as from a driver that has no binaries
		p.target.Logger.Warn("the program could not be cached", "error", err)
	}
}

// load makes the program from its entry, and reports whether it could.
func (e *entry) load(p *Program) bool {
	s, err := e.read()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false
	case err == nil && len(s.binaries) == 0:
		if e.builds = s.builds; s.probed {
			p.restore(s)
		}
		return false
	case err == nil && len(s.binaries) != len(p.target.Devices):
		err = progcache.ErrDamaged
	case err == nil:
		err = p.fromBinaries(s.binaries)
	}
	if err != nil {
		p.target.Logger.Warn("the cached program is unusable; building from source", "error", err)
		e.builds = buildsBeforeBinary
		return false
	}
	p.restore(s)
	p.Log, p.Cached = s.log, true
	return true
}

// store writes the entry of a program that has just been built. No kernel of it
// runs yet, and nothing is left for the end of the process to wait for.
func (e *entry) store(p *Program) {
	builds := e.builds + 1
	due := builds >= buildsBeforeBinary || !p.costlyToSave()
	if p.BinaryUpsetsKernels() {
		inUse.Lock()
		defer inUse.Unlock()
		due = due && !slices.ContainsFunc(inUse.entries, func(other entry) bool { return other.key == e.key })
		if self := (entry{cache: e.cache, key: e.key}); !slices.Contains(inUse.entries, self) {
			inUse.entries = append(inUse.entries, self)
		}
	}
	if due {
		e.write(p, p.save)
	} else {
		e.write(p, func() (*saved, error) { return &saved{builds: builds, kernels: p.kernels, probed: p.probed}, nil })
	}
}

// costlyToSave reports whether a whole entry would cost much beside the build.
func (p *Program) costlyToSave() bool {
	const fewKernels = 8
	if !p.target.quirks().CompilesAtCreateKernel() {
		return p.target.quirks().CompilesForBinary()
	}
	kernels, _ := api.Info[int](p.info(api.ProgramNumKernels)) // each is created, for its signature
	return kernels > fewKernels
}

// addTypes puts the probe's answers into the entry. The caller holds p.mu.
func (e *entry) addTypes(p *Program) {
	if s, err := e.read(); err == nil {
		s.kernels, s.probed = p.kernels, true
		e.write(p, func() (*saved, error) { return s, nil })
	}
}

// inUse lists the programs that open contexts have built, of those whose binary
// could upset a running kernel. The driver shares code between equal programs, so
// it is not safe to ask a second one either.
var inUse struct {
	sync.Mutex
	entries []entry
}

// Close says that none of the context's kernels runs any more. The Cache may be nil.
func (c *Cache) Close() {
	inUse.Lock()
	defer inUse.Unlock()
	inUse.entries = slices.DeleteFunc(inUse.entries, func(e entry) bool { return e.cache == c })
}

// BinaryUpsetsKernels reports whether the program's kernels must have finished
// before it is asked for a binary.
func (p *Program) BinaryUpsetsKernels() bool {
	p.binaryMu.Lock()
	defer p.binaryMu.Unlock()
	if p.hasBinary || p.Cached || !p.target.quirks().BinaryUpsetsKernels() {
		return false
	}
	return p.Text == "" || !p.units[0].Complete || strings.Contains(p.Text+p.flags+Environment(), "reqd_work_group_size")
}
