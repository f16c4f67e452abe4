package loader

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	clerrors "github.com/opencl/opencl/errors"
)

// A System is what [Open] found: an OpenCL library, the drivers that were
// loaded beside it, or both. It is safe for concurrent use.
type System struct {
	path      string // the one library to try, or ""
	platforms []*Platform
	failures  []error // each starts with the name of what was tried
}

// opened holds the Systems by path. Its lock also covers discovery, which
// drivers do not expect from two threads at once.
var opened struct {
	sync.Mutex
	systems map[string]*System
}

// Open loads the OpenCL library, or the single driver, at path. An empty path
// stands for the variable OPENCL_LIBRARY. If that is empty too, Open takes the
// first of [Libraries] that loads, and adds those of [Drivers] that it misses.
//
// With no path, an OpenCL library that is preloaded or linked into the process
// comes first, as it does for a C program. That is how "oclgrind ./program"
// works. If it has clGetPlatformIDs, its platforms are the only ones.
//
// The error matches ErrUnavailable, and lists each name tried with the reason
// that it failed. A success is remembered for the life of the process.
func Open(path string) (*System, error) {
	if err := unavailable(); err != nil {
		return nil, err
	}
	path = cmp.Or(path, os.Getenv("OPENCL_LIBRARY"))
	opened.Lock()
	defer opened.Unlock()
	if s := opened.systems[path]; s != nil {
		return s, nil
	}
	s := &System{path: path}
	var err error
	Guard(func() { err = s.discover() })
	if err != nil {
		return nil, err
	}
	if opened.systems == nil {
		opened.systems = make(map[string]*System)
	}
	opened.systems[path] = s
	return s, nil
}

// Platforms returns the library's platforms, then those of the added drivers,
// each once. With none, the error matches ErrNoDriver.
func (s *System) Platforms() ([]*Platform, error) {
	if len(s.platforms) == 0 {
		return nil, s.failure(clerrors.ErrNoDriver)
	}
	return slices.Clone(s.platforms), nil
}

func (s *System) discover() error {
	f := &front{named: s.path != ""}
	names := Libraries()
	if f.named {
		names = []string{s.path}
	}
	var name string
	for _, name = range names {
		var err error
		// A preloaded tracer looks for the real functions among those of the process.
		if f.library, err = load(name, !f.named); err == nil {
			break
		}
		s.failures = append(s.failures, err)
	}
	preloaded := f.interposed("clGetPlatformIDs")
	switch {
	case preloaded != 0:
		s.add(fileOf(preloaded)+" (preloaded or linked into the program)", f.platforms)
	case f.library != 0 && f.library.isDriver():
		s.add(name, func() ([]*Platform, error) { return driverPlatforms(f.library) })
	case f.library != 0:
		s.add(name, f.platforms)
	}
	if hasVendorFolders && !f.named && preloaded == 0 {
		s.addDrivers(Drivers())
	}
	if f.library == 0 && preloaded == 0 && len(s.platforms) == 0 {
		return s.failure(clerrors.ErrNoLibrary)
	}
	for _, p := range s.platforms {
		Guard(p.start)
	}
	return nil
}

// add keeps the platforms that list gives, or else its error.
func (s *System) add(name string, list func() ([]*Platform, error)) {
	var platforms []*Platform
	var err error
	Guard(func() { platforms, err = list() })
	if err != nil {
		s.failures = append(s.failures, fmt.Errorf("%s: %w", name, err))
	}
	for _, p := range platforms {
		if !slices.ContainsFunc(s.platforms, p.sameID) {
			s.platforms = append(s.platforms, p)
		}
	}
}

// addDrivers adds the platforms that the system's library left out.
func (s *System) addDrivers(drivers []Driver) {
	// The Khronos loader loads OCL_ICD_FILENAMES whatever OCL_ICD_VENDORS says.
	vendors := os.Getenv(vendorsVariable)
	trim := vendors != "" && os.Getenv(filenamesVariable) != ""
	// A library that works has its own vendors folder, perhaps with drivers
	// that cannot share a process with those in ours.
	readFolders := len(s.platforms) == 0 || trim
	var named []*Platform
	for _, driver := range drivers {
		switch driver.Source {
		case filenamesVariable:
		case "":
			if slices.ContainsFunc(s.platforms, (*Platform).isNVIDIA) {
				continue
			}
		default:
			if !readFolders {
				continue
			}
		}
		platforms, err := driver.platforms()
		if err != nil && driver.Source != "" {
			s.failures = append(s.failures, fmt.Errorf("%s: %w", driver.Source, err))
		}
		named = append(named, platforms...)
		s.platforms = append(s.platforms, slices.DeleteFunc(platforms, func(p *Platform) bool {
			return slices.ContainsFunc(s.platforms, p.sameDriver)
		})...)
	}
	if trim {
		s.platforms = slices.DeleteFunc(s.platforms, func(p *Platform) bool {
			return !slices.ContainsFunc(named, p.sameDriver)
		})
	}
	if vendors != "" {
		s.failures = append(s.failures, fmt.Errorf("no other driver, because %s is set to %s", vendorsVariable, vendors))
	}
}

func (d Driver) platforms() (platforms []*Platform, err error) {
	if d.Err != nil {
		return nil, d.Err
	}
	lib, err := load(d.Library, false)
	if err != nil {
		return nil, err
	}
	Guard(func() { platforms, err = driverPlatforms(lib) })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.Library, err)
	}
	return platforms, nil
}

func (p *Platform) sameID(other *Platform) bool { return p.ID == other.ID }

// sameDriver also recognises a second copy of a driver's file.
func (p *Platform) sameDriver(other *Platform) bool {
	return p.sameID(other) || p.name == other.name && p.version == other.version
}

func (p *Platform) isNVIDIA() bool { return strings.HasPrefix(p.name, "NVIDIA") }

// failure lists what was tried under one of the sentinels.
func (s *System) failure(sentinel error) error {
	return fmt.Errorf("%w (%s); tried:\n%w", sentinel, s.adviceOn(runtime.GOOS), errors.Join(s.failures...))
}

func (s *System) adviceOn(goos string) string {
	switch {
	case s.path != "":
		return "correct or unset OPENCL_LIBRARY, or the option that names the library"
	case goos == "android":
		return `from Android 12 on, an app sees only the libraries that its manifest lists: add ` +
			`<uses-native-library android:name="libOpenCL.so" android:required="false"/>`
	}
	return "install the GPU's OpenCL driver, or PoCL for the CPU"
}
