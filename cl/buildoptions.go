package cl

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencl/opencl/internal/ctype"
	"github.com/opencl/opencl/internal/source"
	"github.com/opencl/opencl/tuning"
)

// A BuildOption changes how a program is built. [Flags], [ForDevices],
// [RequireFP64] and [NoCache] suit every program; the others need source.
type BuildOption func(*buildConfig)

type buildConfig struct {
	flags      []string
	devices    []*Device
	hasDevices bool
	fp64       bool
	noCache    bool

	sourceOnly string // the name of an option that needs source, if one was given
	defines    []source.Define
	folders    []source.Folder
	structs    []ctype.Named
	sizes      *tuning.Config
	dump, load string
}

func newBuildConfig(opts []BuildOption) *buildConfig {
	cfg := new(buildConfig)
	for _, o := range opts {
		if o != nil {
			o(cfg)
		}
	}
	return cfg
}

func sourceOption(name string, apply func(*buildConfig)) BuildOption {
	return func(c *buildConfig) {
		c.sourceOnly = name
		apply(c)
	}
}

// Define sets a macro. The value is taken as it would be after #define, spaces
// and quotes included, and may be empty.
func Define(name, value string) BuildOption {
	return sourceOption("Define", func(c *buildConfig) { c.defines = append(c.defines, source.Define{Name: name, Value: value}) })
}

// Flags passes options to the compiler, as in "-cl-std=CL2.0 -Werror". A -I
// among them works as [IncludeDir] does. Double quotes hold a path or a value
// together and are dropped, as in -DV="1 + 2"; \" is a quote that stays.
func Flags(flags string) BuildOption {
	return func(c *buildConfig) { c.flags = append(c.flags, flags) }
}

// IncludeDir adds folders to search for #include. With [Context.BuildFS], a
// relative one is sought in that file system and then on disk.
func IncludeDir(dirs ...string) BuildOption {
	return sourceOption("IncludeDir", func(c *buildConfig) {
		for _, dir := range dirs {
			c.folders = append(c.folders, source.Folder{Path: dir})
		}
	})
}

// IncludeFS adds the root of a file system, such as an embed.FS, to the folders
// that are searched for #include.
func IncludeFS(fsys fs.FS) BuildOption {
	return sourceOption("IncludeFS", func(c *buildConfig) {
		if fsys != nil {
			c.folders = append(c.folders, source.Folder{FS: fsys})
		}
	})
}

// ForDevices builds for these of the context's devices, and not for all.
func ForDevices(devices ...*Device) BuildOption {
	return func(c *buildConfig) { c.devices, c.hasDevices = slices.Clone(devices), true }
}

// RequireFP64 refuses a device with no double precision, with an error that
// matches [errors.ErrUnsupported]. Source that enables cl_khr_fp64 and uses
// double, both outside any #if, has the same effect.
func RequireFP64() BuildOption { return func(c *buildConfig) { c.fp64 = true } }

// NoCache keeps this build from reading or writing the [Cache], as suits one of
// many candidates that are each built once.
func NoCache() BuildOption { return func(c *buildConfig) { c.noCache = true } }

// Tune defines LOCKSTEP_WIDTH and the macro of each size, with values that suit
// the device; [Program.Sizes] returns them. Several devices get the first one's
// defaults, within the limits of all.
func Tune(sizes *tuning.Config) BuildOption {
	return sourceOption("Tune", func(c *buildConfig) { c.sizes = orZero(sizes) })
}

// DumpSource writes the text that the compiler gets to a file, even if the
// build then fails.
func DumpSource(path string) BuildOption {
	return sourceOption("DumpSource", func(c *buildConfig) { c.dump = path })
}

// LoadSource builds the file at path in place of the given source. With
// [DumpSource] it lets one edit the kernels of a program without compiling the
// program again. An empty path turns either option off.
func LoadSource(path string) BuildOption {
	return sourceOption("LoadSource", func(c *buildConfig) { c.load = path })
}

// sourceOptions returns how to prepare source that lies in home, which is nil
// for the disk.
func (cfg *buildConfig) sourceOptions(home fs.FS, flags []string, prelude string) source.Options {
	places := func(dir string) []source.Folder {
		if home == nil || filepath.IsAbs(dir) {
			return []source.Folder{{Path: dir}}
		}
		return []source.Folder{{FS: home, Path: dir}, {Path: dir}}
	}
	o := source.Options{
		Defines: cfg.defines, Flags: strings.Join(flags, " "), Prelude: prelude,
		Folders: places, Fallback: []source.Folder{{FS: home}},
	}
	for _, f := range cfg.folders {
		if f.FS == nil {
			o.Search = append(o.Search, places(f.Path)...)
		} else {
			o.Search = append(o.Search, f)
		}
	}
	return o
}

// Tuning returns what package tuning needs to know of the device, to resolve
// sizes without a build.
func (d *Device) Tuning() tuning.Device {
	i := d.info()
	return tuning.Device{
		Name: i.Name, Platform: d.Platform().Name(), CPU: i.Type&(GPU|CPU) == CPU,
		ComputeUnits: int64(i.ComputeUnits), MaxGroupSize: int64(i.MaxWorkGroupSize), LocalMemory: i.LocalMemory,
	}
}

// tuningDevice describes devices as one.
func tuningDevice(devices []*Device) tuning.Device {
	t := devices[0].Tuning()
	for _, d := range devices[1:] {
		other := d.Tuning()
		t.MaxGroupSize, t.LocalMemory = min(t.MaxGroupSize, other.MaxGroupSize), min(t.LocalMemory, other.LocalMemory)
	}
	return t
}
