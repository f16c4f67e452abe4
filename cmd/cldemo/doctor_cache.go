package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// PoCL compiles in a cache folder, even with its cache turned off. If it cannot
// make that folder it lists no device. If it cannot write there, every build fails.

const kindCache = "cache folder"

func isCacheFinding(f finding) bool { return f.Kind == kindCache }

// hasPoCL reports whether the probe found PoCL with a device, or without one.
func (p probe) hasPoCL(withDevice bool) bool {
	return slices.ContainsFunc(p.Platforms, func(platform probedPlatform) bool {
		return platform.Name == "Portable Computing Language" && withDevice == (len(platform.Devices) > 0)
	})
}

// cacheFindings names PoCL's cache folder, if PoCL is there and cannot use it.
func cacheFindings(probes []probe) []finding {
	if runtime.GOOS == "windows" || !slices.ContainsFunc(probes, func(p probe) bool { return p.hasPoCL(true) || p.hasPoCL(false) }) {
		return nil
	}
	folder, source := poclCacheFolder()
	err := writable(folder)
	if err == nil {
		return nil
	}
	if path := new(fs.PathError); errors.As(err, &path) {
		err = path.Err
	}
	return []finding{{kindCache, folder, findingProblem,
		fmt.Sprintf("PoCL cannot write to its cache folder, which comes from %s: %v", source, err),
		fmt.Sprintf("make %s writable, or name another folder: export POCL_CACHE_DIR=$(mktemp -d)", shellQuote(folder))}}
}

// poclCacheFolder follows pocl_cache_init_topdir, and says what chose the folder.
func poclCacheFolder() (folder, source string) {
	if folder, ok := os.LookupEnv("POCL_CACHE_DIR"); ok {
		return folder, "POCL_CACHE_DIR"
	}
	name := "pocl/kcache"
	if os.Getenv("POCL_KERNEL_CACHE") == "0" {
		name = "pocl/uncached"
	}
	if cache := os.Getenv("XDG_CACHE_HOME"); cache != "" {
		return filepath.Join(cache, name), "XDG_CACHE_HOME"
	}
	if home, ok := os.LookupEnv("HOME"); ok {
		return filepath.Join(home+"/.cache", name), "HOME"
	}
	return "/tmp/" + name, "its default"
}

// writable tries what PoCL has just tried.
func writable(folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	trial, err := os.MkdirTemp(folder, "doctor")
	if err != nil {
		return err
	}
	return os.Remove(trial)
}
