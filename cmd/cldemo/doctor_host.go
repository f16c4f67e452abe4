package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/opencl/opencl/loader"
)

// A host is what the fixes depend on.
type host struct {
	system      string // a GOOS, or a key of distributions
	deviceFiles []string
	// access says whether this user may read and write a file, and which group owns it.
	access func(path string) (group string, err error)
}

// A distribution has the commands that install an ICD loader and a CPU driver,
// and that look for the package with a given library.
type distribution struct{ loader, driver, search string }

var distributions = map[string]distribution{
	"debian":  {"sudo apt install ocl-icd-libopencl1", "sudo apt install pocl-opencl-icd", "apt-file search"},
	"fedora":  {"sudo dnf install ocl-icd", "sudo dnf install pocl", "dnf provides"},
	"arch":    {"sudo pacman -S ocl-icd", "sudo pacman -S pocl", "pacman -F"},
	"suse":    {"sudo zypper install libOpenCL1", "sudo zypper install pocl", "zypper search --provides"},
	"alpine":  {"apk add opencl-icd-loader", "apk add pocl", "apk search"},
	"freebsd": {"pkg install ocl-icd", "pkg install pocl", "pkg provides"},
	"nixos": {"set hardware.graphics.enable = true",
		"add pkgs.pocl to hardware.graphics.extraPackages", "nix-locate"},
}

func thisHost() host {
	release, _ := os.ReadFile("/etc/os-release") // without it the fixes are general
	h := host{system: hostSystem(string(release)), access: deviceAccess}
	for _, pattern := range []string{"dri/renderD*", "kfd", "nvidia[0-9]*", "nvidiactl", "nvidia-uvm", "dxg", "mali[0-9]*"} {
		files, _ := filepath.Glob("/dev/" + pattern) // the patterns are valid
		h.deviceFiles = append(h.deviceFiles, files...)
	}
	return h
}

// hostSystem finds a known distribution, or the parent of one, in os-release.
func hostSystem(release string) string {
	for _, line := range regexp.MustCompile(`(?m)^ID(?:_LIKE)?=(.*)`).FindAllStringSubmatch(release, -1) {
		for _, id := range strings.Fields(strings.Trim(line[1], "\"' \r")) {
			if _, ok := distributions[id]; ok {
				return id
			}
		}
	}
	return runtime.GOOS
}

func (h host) deviceFileFindings() []finding {
	var findings []finding
	for _, path := range h.deviceFiles {
		f := finding{Kind: "device file", Subject: path, Status: findingOK, Detail: "readable and writable"}
		if group, err := h.access(path); errors.Is(err, fs.ErrPermission) {
			f.Status, f.Detail = findingProblem, "no permission: this user cannot use the GPU behind it"
			f.Fix = "sudo chmod a+rw " + shellQuote(path) + " (lasting only with a udev rule; in a container, pass the device in)"
			if group != "" {
				f.Fix = fmt.Sprintf(`sudo usermod -aG %s "$USER", then log in again (in a container: --group-add)`, shellQuote(group))
			}
		} else if err != nil {
			f.Status, f.Detail = findingProblem, err.Error()
		}
		findings = append(findings, f)
	}
	return findings
}

func (h host) remedyNoLoader() string {
	switch d, known := distributions[h.system]; {
	case known:
		return d.loader
	case h.system == "windows":
		return "install the graphics driver from the GPU's maker, which brings OpenCL.dll"
	case h.system == "android":
		return `in an app, list the library in the manifest: <uses-native-library android:name="libOpenCL.so" android:required="false"/>`
	case h.system == "darwin":
		return "update or repair macOS, of which OpenCL is a part"
	}
	return "install this system's OpenCL ICD loader (often called ocl-icd), or set OPENCL_LIBRARY to the vendor's library"
}

func (h host) remedyNoDriver() string {
	switch d, known := distributions[h.system]; {
	case known:
		return "install your GPU's OpenCL driver, or one for the CPU: " + d.driver
	case h.system == "windows":
		return "install the graphics driver from the GPU's maker, or Intel's CPU Runtime for OpenCL"
	case h.system == "darwin":
		return "run on the Mac itself: virtual machines often have no OpenCL device"
	}
	return "install your GPU's OpenCL driver, or PoCL for the CPU"
}

func (h host) remedyDependency(library string) string {
	if d, known := distributions[h.system]; known {
		return fmt.Sprintf("add its folder to LD_LIBRARY_PATH, or install the package that this finds: %s %s", d.search, shellQuote(library))
	}
	return "install " + library + ", or add its folder to LD_LIBRARY_PATH"
}

func (h host) remedyBadDriver(driver loader.Driver) string {
	switch source := driver.Source; {
	case source == "":
		return "reinstall the driver, or set OCL_ICD_VENDORS=/etc/OpenCL/vendors to leave it out"
	case strings.HasPrefix(source, "OCL_ICD_"):
		return "reinstall the driver, or correct or unset " + source
	case errors.Is(driver.Err, fs.ErrPermission):
		return "sudo chmod a+rX " + shellQuote(source)
	case errors.Is(driver.Err, fs.ErrNotExist):
		return "install the driver that provides this file, or stop naming it"
	default:
		return fmt.Sprintf("reinstall the driver, or disable it: sudo mv %s %s", shellQuote(source), shellQuote(source+".off"))
	}
}

// remedyNoDevice advises on a driver that loads but offers nothing, going by
// its library's and platforms' names.
func remedyNoDevice(names string) string {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(strings.ToLower(names), part) })
	}
	switch enabled := os.Getenv("RUSTICL_ENABLE"); {
	case has("rusticl") && enabled == "":
		return "rusticl is not enabled: export RUSTICL_ENABLE=radeonsi (AMD), iris (Intel) or llvmpipe (the CPU)"
	case has("rusticl"):
		return fmt.Sprintf("RUSTICL_ENABLE=%s matches no hardware here: try radeonsi (AMD), iris (Intel) or llvmpipe (the CPU)", enabled)
	case has("nvidia"):
		return "check that nvidia-smi sees the GPU and that CUDA_VISIBLE_DEVICES does not hide it; start a container with --gpus all"
	}
	return ""
}

var plainWord = regexp.MustCompile(`^[\w./+-]+$`)

// shellQuote makes s one word of a command that the user may paste.
func shellQuote(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
