package remote

import (
	"regexp"
	"strconv"
	"strings"
	"unsafe"

	"github.com/opencl/opencl/api"
)

func (d *driver) CreateProgramWithSource(c api.Context, sources []string) (api.Program, error) {
	return d.programs.create(d.inContext(c), func() (api.Program, error) { return d.Driver.CreateProgramWithSource(c, sources) })
}

// The driver often crashes on a program that was made from a binary, so it gets
// none and gives none. Each server's own driver still has its cache.
const binaries = "program binaries"

func (d *driver) CreateProgramWithBinary(c api.Context, devices []api.DeviceID, data [][]byte, status []int32) (api.Program, error) {
	if s := d.scopeOf(devices...); s.remote() {
		return 0, s.unsupported(binaries)
	}
	return d.Driver.CreateProgramWithBinary(c, devices, data, status)
}

func (d *driver) GetProgramInfo(p api.Program, name api.ProgramInfo, value []byte) (int, error) {
	if name == api.ProgramBinarySizes || name == api.ProgramBinaries {
		if s := d.ofProgram(p); s.remote() {
			return 0, s.unsupported(binaries)
		}
	}
	return d.Driver.GetProgramInfo(p, name, value)
}

func (d *driver) BuildProgram(p api.Program, devices []api.DeviceID, options string, notify func(api.Program)) error {
	return d.ofProgram(p).do(func() error { return d.Driver.BuildProgram(p, devices, options, notify) })
}

func (d *driver) CompileProgram(p api.Program, devices []api.DeviceID, options string, headers []api.Program, names []string, notify func(api.Program)) error {
	return d.ofProgram(p).do(func() error { return d.Driver.CompileProgram(p, devices, options, headers, names, notify) })
}

// LinkProgram asks for argument information. The server needs it to tell buffers
// from numbers, and asks for it itself in every kind of build but this.
func (d *driver) LinkProgram(c api.Context, devices []api.DeviceID, options string, inputs []api.Program, notify func(api.Program)) (api.Program, error) {
	s := d.inContext(c)
	if s.remote() {
		options = strings.TrimSpace(options + " -cl-kernel-arg-info")
	}
	return d.programs.create(s, func() (api.Program, error) { return d.Driver.LinkProgram(c, devices, options, inputs, notify) })
}

func (d *driver) CreateKernel(p api.Program, name string) (api.Kernel, error) {
	return d.kernels.create(d.ofProgram(p), func() (api.Kernel, error) { return d.Driver.CreateKernel(p, name) })
}

func (d *driver) CreateKernelsInProgram(p api.Program, kernels []api.Kernel) (int, error) {
	return get(d.ofProgram(p), func() (int, error) { return d.Driver.CreateKernelsInProgram(p, kernels) })
}

var requiredSize = regexp.MustCompile(`reqd_work_group_size\( *(\d+) *, *(\d+) *, *(\d+) *\)`)

// GetKernelWorkGroupInfo mends two answers that the driver leaves at zero.
func (d *driver) GetKernelWorkGroupInfo(k api.Kernel, device api.DeviceID, name api.KernelWorkGroupInfo, value []byte) (int, error) {
	n, err := d.Driver.GetKernelWorkGroupInfo(k, device, name, value)
	if err != nil || len(value) == 0 || !d.ofKernel(k).remote() {
		return n, err
	}
	sizes := unsafe.Slice((*int)(unsafe.Pointer(&value[0])), n/int(unsafe.Sizeof(0)))
	switch name {
	case api.KernelPreferredWorkGroupSizeMultiple:
		sizes[0] = max(sizes[0], 1)
	case api.KernelCompileWorkGroupSize:
		// With zeros, a launch that names no size would get the wrong one. The
		// server would refuse it, and the driver would report it as complete.
		var attributes string
		attributes, err = api.InfoString(func(out []byte) (int, error) { return d.GetKernelInfo(k, api.KernelAttributes, out) })
		if match := requiredSize.FindStringSubmatch(attributes); match != nil {
			for i, size := range match[1:] {
				sizes[i], _ = strconv.Atoi(size)
			}
		}
	}
	return n, err
}

// GetKernelSubGroupInfoKHR is refused: a device lists its server's extensions,
// but the driver does not pass this query on.
func (d *driver) GetKernelSubGroupInfoKHR(k api.Kernel, device api.DeviceID, name api.KernelSubGroupInfo, input, value []byte) (int, error) {
	if s := d.ofKernel(k); s.remote() {
		return 0, s.unsupported("queries about sub-groups")
	}
	return d.Driver.GetKernelSubGroupInfoKHR(k, device, name, input, value)
}
