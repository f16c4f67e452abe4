package main

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// notFound matches the name of the file that glibc or musl could not find.
// The loader's error has dropped that name if it is the library's own.
var notFound = regexp.MustCompile(`^(?:(.+): )?cannot open shared object file: No such|^Error loading shared library (.+?): No such`)

// diagnose turns the dynamic linker's reason for refusing a library into a
// cause. The fix is empty when it is just to install or replace the library.
func (h host) diagnose(library, reason string) (cause, fix string) {
	match := notFound.FindStringSubmatch(reason)
	if match != nil {
		if missing := match[1] + match[2]; missing != "" && missing != library {
			return "missing dependency: it needs " + missing + ", which is not installed or not on the library path",
				h.remedyDependency(missing)
		}
	}
	// glibc reports a library for another processor as not being there.
	if path, arch := foreignLibrary(library); path != "" {
		return fmt.Sprintf("wrong architecture: %s is built for %s, and this program for %s", path, arch, runtime.GOARCH),
			fmt.Sprintf("install the %s build of this library", runtime.GOARCH)
	}
	switch {
	case match != nil:
		return causeMissing, ""
	case strings.Contains(reason, "Permission denied"):
		return reason, "let this user read the library and enter the folders above it"
	case strings.Contains(reason, "undefined symbol"), strings.Contains(reason, "symbol not found"), strings.Contains(reason, "version `"):
		return "mismatched dependency: " + reason,
			"install the driver's build for this system, and check that LD_LIBRARY_PATH brings in no older libraries"
	}
	return "does not load: " + reason, ""
}

const causeMissing = "missing: there is no such file, or it is not on the library path"

func (h host) isAbsent(library string, p probe) bool {
	cause, _ := h.diagnose(library, p.Error)
	return p.Outcome == probeNotLoaded && cause == causeMissing
}

// foreignLibrary returns the path and architecture of a library that is
// installed, but only for processes unlike this one.
func foreignLibrary(library string) (path, arch string) {
	paths := []string{library}
	if !strings.Contains(library, "/") {
		multiarch, _ := filepath.Glob("/usr/lib/*-linux-*") // the pattern is valid
		folders := append(filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")), "/usr/lib", "/usr/lib32", "/usr/lib64")
		paths = nil
		for _, folder := range append(folders, multiarch...) {
			paths = append(paths, filepath.Join(folder, library))
		}
	}
	own := elfArchitecture(executable())
	for _, candidate := range paths {
		switch found := elfArchitecture(candidate); found {
		case own:
			return "", ""
		case "":
		default:
			path, arch = candidate, found
		}
	}
	return path, arch
}

// elfArchitecture returns text like "AARCH64 (64-bit)", or "" for what is no ELF file.
func elfArchitecture(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "" // opening a pipe would block
	}
	file, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	return fmt.Sprintf("%s (%d-bit)", strings.TrimPrefix(file.Machine.String(), "EM_"), 32*int(file.Class))
}
