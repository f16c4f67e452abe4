package api

import (
	"fmt"
	"strings"
	"sync"

	"github.com/opencl/opencl/loader"
)

// A function is an entry point on one platform, resolved at its first call.
type function struct {
	once    sync.Once
	address uintptr
	err     error // why there is no address
}

// support is what a platform says that it offers.
type support struct {
	name    string
	version Version

	// extensions is read at the first call of one, since that asks every device.
	extensions func() map[string]Version
}

func newNative(d *drivers, platform *loader.Platform) *native {
	n := &native{drivers: d, platform: platform}
	n.name = n.platformText(PlatformName)
	// A platform whose version cannot be read gets the calls of 1.0.
	major, minor := 1, 0
	_, _ = fmt.Sscanf(n.platformText(PlatformVersion), "OpenCL %d.%d", &major, &minor)
	n.version = MakeVersion(major, minor, 0)
	n.extensions = sync.OnceValue(n.readExtensions)
	if n.name == "Oclgrind" {
		n.serial = &oclgrind
	}
	return n
}

func (n *native) id() PlatformID { return PlatformID(n.platform.ID) }

func (n *native) function(e entryPoint) *function {
	fn := &n.functions[e]
	fn.once.Do(func() { fn.address, fn.err = n.resolve(e) })
	return fn
}

func (n *native) resolve(e entryPoint) (uintptr, error) {
	if n.platform == nil {
		return 0, e.unsupported("this Driver only lists platforms; call ForPlatform for one that does the rest")
	}
	info := entryPoints[e]
	since := info.since.version()
	var address uintptr
	if info.extension == "" {
		if since > max(n.version, MakeVersion(1, 0, 0)) {
			return 0, e.unsupported(fmt.Sprintf("it needs OpenCL %d.%d, and the platform %q has %d.%d",
				since.Major(), since.Minor(), n.name, n.version.Major(), n.version.Minor()))
		}
		address = n.platform.Symbol(info.name, info.slot)
	} else {
		version, ok := n.extensions()[info.extension]
		if !ok {
			return 0, e.unsupported(fmt.Sprintf("the platform %q lacks the extension %s", n.name, info.extension))
		}
		if version < since {
			return 0, e.unsupported(fmt.Sprintf("the platform %q has %s %v, and the call has other parameters before %v",
				n.name, info.extension, version, since))
		}
		address = n.extensionAddress(info)
	}
	if address == 0 {
		return 0, e.unsupported(fmt.Sprintf("the platform %q does not implement it", n.name))
	}
	return address, nil
}

func (n *native) extensionAddress(info entryPointInfo) uintptr {
	if address := n.platform.Symbol(info.name, info.slot); address != 0 {
		return address
	}
	address, err := n.GetExtensionFunctionAddressForPlatform(n.id(), info.name)
	if err != nil || address == 0 && info.extension == "cl_loader_info" {
		address, _ = n.GetExtensionFunctionAddress(info.name)
	}
	// An ICD loader answers with its own export, which would jump to the empty slot.
	if address == n.platform.Symbol(info.name, -1) {
		return 0
	}
	return address
}

// impliedExtensions gives the registry's names for what drivers list under another.
var impliedExtensions = map[string][]string{
	"cl_APPLE_gl_sharing": {"cl_khr_gl_sharing"},
	"cl_intel_subgroups":  {"cl_khr_subgroups"},
	"cl_intel_sharing_format_query": {
		"cl_intel_sharing_format_query_gl", "cl_intel_sharing_format_query_dx9", "cl_intel_sharing_format_query_d3d10",
		"cl_intel_sharing_format_query_d3d11", "cl_intel_sharing_format_query_va_api",
	},
}

// readExtensions returns the extensions of the platform and of any of its
// devices, each with the oldest version among them, or 0 if none gives one.
// A query that fails adds nothing.
func (n *native) readExtensions() map[string]Version {
	names := n.platformText(PlatformExtensions) + " cl_loader_info" // the loader's own, which no platform lists
	versions := map[string]Version{}
	devices, _ := List(func(ids []DeviceID) (int, error) { return n.GetDeviceIDs(n.id(), DeviceTypeAll, ids) })
	for _, d := range devices {
		text, _ := InfoString(func(b []byte) (int, error) { return n.GetDeviceInfo(d, DeviceExtensions, b) })
		names += " " + text
		listed, _ := InfoSlice[NameVersion](func(b []byte) (int, error) { return n.GetDeviceInfo(d, DeviceExtensionsWithVersion, b) })
		for _, e := range listed {
			name := untilNUL(e.Name[:])
			if other, ok := versions[name]; !ok || e.Version < other {
				versions[name] = e.Version
			}
		}
	}
	extensions := map[string]Version{}
	for name := range strings.FieldsSeq(names) {
		extensions[name] = versions[name]
		for _, implied := range impliedExtensions[name] {
			extensions[implied] = 0
		}
	}
	return extensions
}

func (n *native) platformText(query PlatformInfo) string {
	text, _ := InfoString(func(b []byte) (int, error) { return n.GetPlatformInfo(n.id(), query, b) })
	return text
}
