package cltest

import (
	"encoding/json"
	"slices"
	"strings"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cltest/internal/clc"
	clerrors "github.com/opencl/opencl/errors"
)

type program struct {
	object
	context    *context
	devices    []*device
	source     string
	fromSource bool
	fromBinary bool
	builds     map[*device]*build
}

// A build is the state of a program for one device.
type build struct {
	status       api.BuildStatus
	options, log string
	code         *code // nil until there is a binary
}

// A code is what a binary holds, as JSON.
type code struct {
	Target  string
	Type    api.ProgramBinaryType
	ArgInfo bool
	Kernels []clc.Kernel
	Macros  map[string]string
}

// target names what a device's binaries are good for.
func (dev *device) target() string { return "cltest " + dev.Name + " " + dev.DriverVersion }

func (c *code) binary() []byte {
	if c == nil {
		return nil
	}
	b, _ := json.Marshal(c) // strings and numbers always encode
	return b
}

func (d *Driver) program(h api.Program) *program { return find[*program](d, programKind, h) }

func newProgram(c *context, devices []*device) *program {
	p := &program{context: c, devices: devices, builds: map[*device]*build{}}
	for _, dev := range devices {
		p.builds[dev] = &build{status: api.BuildNone}
	}
	return p
}

func (d *Driver) addProgram(p *program) api.Program {
	return api.Program(d.register(programKind, p, &p.context.object))
}

// executable returns the built code for a device, or nil.
func (p *program) executable(dev *device) *code {
	if b := p.builds[dev]; b != nil && b.status == api.BuildSuccess && b.code.Type == api.ProgramBinaryTypeExecutable {
		return b.code
	}
	return nil
}

// anyExecutable returns the built code for some device, or refuses the call.
func (p *program) anyExecutable() *code {
	i := slices.IndexFunc(p.devices, func(dev *device) bool { return p.executable(dev) != nil })
	require(i >= 0, clerrors.InvalidProgramExecutable)
	return p.executable(p.devices[i])
}

// members returns the devices behind handles, or all if there are none.
func (d *Driver) members(all []*device, handles []api.DeviceID) []*device {
	if len(handles) == 0 {
		return all
	}
	devices := make([]*device, len(handles))
	for i, h := range handles {
		devices[i] = d.member(all, h)
	}
	return devices
}

// CreateProgramWithSource implements clCreateProgramWithSource.
func (d *Driver) CreateProgramWithSource(h api.Context, sources []string) (_ api.Program, err error) {
	defer d.leave(&err)
	d.enter("clCreateProgramWithSource")
	c := d.context(h)
	require(len(sources) > 0, clerrors.InvalidValue)
	p := newProgram(c, c.devices)
	p.source, p.fromSource = strings.Join(sources, ""), true
	return d.addProgram(p), nil
}

// CreateProgramWithBinary implements clCreateProgramWithBinary.
func (d *Driver) CreateProgramWithBinary(h api.Context, devices []api.DeviceID, binaries [][]byte, status []int32) (_ api.Program, err error) {
	defer d.leave(&err)
	d.enter("clCreateProgramWithBinary")
	c := d.context(h)
	require(len(devices) > 0 && len(binaries) == len(devices), clerrors.InvalidValue)
	p, valid := newProgram(c, d.members(c.devices, devices)), true
	p.fromBinary = true
	for i, dev := range p.devices {
		require(len(binaries[i]) > 0, clerrors.InvalidValue)
		loaded := new(code)
		ok := json.Unmarshal(binaries[i], loaded) == nil && loaded.Target == dev.target() && !c.platform.RejectsBinaries
		if i < len(status) {
			status[i] = when(!ok, int32(clerrors.InvalidBinary))
		}
		loaded.ArgInfo = loaded.ArgInfo && !c.platform.NoBinaryArgInfo
		p.builds[dev].code, valid = loaded, valid && ok
	}
	require(valid, clerrors.InvalidBinary)
	return d.addProgram(p), nil
}

// GetProgramInfo implements clGetProgramInfo.
func (d *Driver) GetProgramInfo(h api.Program, name api.ProgramInfo, value []byte) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clGetProgramInfo")
	p := d.program(h)
	switch name {
	case api.ProgramBinaries:
		return p.storeBinaries(value), nil
	case api.ProgramBinarySizes:
		var sizes []int
		for _, dev := range p.devices {
			sizes = append(sizes, len(p.builds[dev].code.binary()))
		}
		return answer(value, sizes)
	case api.ProgramNumKernels, api.ProgramKernelNames:
		require(p.context.platform.has("1.2"), clerrors.InvalidValue)
		var names []string
		for _, k := range p.anyExecutable().Kernels {
			names = append(names, k.Name)
		}
		if name == api.ProgramNumKernels {
			return answer(value, len(names))
		}
		return answer(value, strings.Join(names, ";"))
	}
	return answer(value, map[api.ProgramInfo]any{
		api.ProgramReferenceCount: p.count(),
		api.ProgramContext:        p.context.handle,
		api.ProgramNumDevices:     uint32(len(p.devices)),
		api.ProgramDevices:        handlesOf(p.devices),
		api.ProgramSource:         p.source,
	}[name])
}

// storeBinaries answers the one query whose value the caller fills: with a
// pointer to room for each binary.
func (p *program) storeBinaries(value []byte) int {
	size := len(p.devices) * handleSize
	if len(value) == 0 {
		return size
	}
	require(len(value) >= size, clerrors.InvalidValue)
	for i, room := range unsafe.Slice((*unsafe.Pointer)(addressOf(value)), len(p.devices)) {
		if binary := p.builds[p.devices[i]].code.binary(); room != nil {
			copy(bytesAt(room, len(binary)), binary)
		}
	}
	return size
}

// GetProgramBuildInfo implements clGetProgramBuildInfo.
func (d *Driver) GetProgramBuildInfo(h api.Program, device api.DeviceID, name api.ProgramBuildInfo, value []byte) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clGetProgramBuildInfo")
	p := d.program(h)
	b := p.builds[d.member(p.devices, device)]
	binaryType := api.ProgramBinaryTypeNone
	if b.code != nil {
		binaryType = b.code.Type
	}
	return answer(value, map[api.ProgramBuildInfo]any{
		api.ProgramBuildStatus:    b.status,
		api.ProgramBuildOptions:   b.options,
		api.ProgramBuildLog:       b.log,
		api.ProgramBinaryTypeInfo: when[any](p.context.platform.has("1.2"), binaryType),
	}[name])
}
