package cltest

import (
	"fmt"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cltest/internal/clc"
	clerrors "github.com/opencl/opencl/errors"
)

var (
	addressQualifiers = map[string]api.KernelArgAddressQualifier{
		"global":   api.KernelArgAddressGlobal,
		"local":    api.KernelArgAddressLocal,
		"constant": api.KernelArgAddressConstant,
		"private":  api.KernelArgAddressPrivate,
	}
	accessQualifiers = map[string]api.KernelArgAccessQualifier{
		"read_only":  api.KernelArgAccessReadOnly,
		"write_only": api.KernelArgAccessWriteOnly,
		"read_write": api.KernelArgAccessReadWrite,
		"":           api.KernelArgAccessNone,
	}
)

// GetKernelInfo implements clGetKernelInfo.
func (d *Driver) GetKernelInfo(h api.Kernel, name api.KernelInfo, value []byte) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clGetKernelInfo")
	k := d.kernel(h)
	return answer(value, map[api.KernelInfo]any{
		api.KernelFunctionName:   k.Name,
		api.KernelNumArgs:        uint32(len(k.Params)),
		api.KernelReferenceCount: k.count(),
		api.KernelContext:        k.program.context.handle,
		api.KernelProgram:        k.program.handle,
		api.KernelAttributes:     when[any](k.program.context.platform.has("1.2"), ""),
	}[name])
}

// GetKernelArgInfo implements clGetKernelArgInfo, for programs that were built
// with -cl-kernel-arg-info.
func (d *Driver) GetKernelArgInfo(h api.Kernel, index uint32, name api.KernelArgInfo, value []byte) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clGetKernelArgInfo")
	k := d.kernel(h)
	k.program.context.platform.since("1.2")
	p := k.param(index)
	switch platform := k.program.context.platform; {
	case k.program.fromBinary && platform.OpaqueBinaryArgInfo:
		p = opaque(p, index)
	case !k.program.anyExecutable().ArgInfo:
		require(platform.EmptyArgInfo, clerrors.KernelArgInfoNotAvailable)
		p.Name, p.Type = "", ""
	}
	return answer(value, map[api.KernelArgInfo]any{
		api.KernelArgName:                 p.Name,
		api.KernelArgTypeName:             p.Type,
		api.KernelArgAddressQualifierInfo: addressQualifiers[p.Space],
		api.KernelArgAccessQualifierInfo:  accessQualifiers[p.Access],
		api.KernelArgTypeQualifierInfo: when(p.Const, api.KernelArgTypeConst) | when(p.Restrict, api.KernelArgTypeRestrict) |
			when(p.Volatile, api.KernelArgTypeVolatile) | when(p.Pipe, api.KernelArgTypePipe),
	}[name])
}

// opaque is what can be told of a parameter from machine code alone.
func opaque(p clc.Param, index uint32) clc.Param {
	seen := clc.Param{Name: fmt.Sprint("arg", index), Type: p.Type, Space: p.Space, Access: p.Access}
	switch {
	case p.IsImage() || p.Type == "sampler_t":
	case p.Space != "private":
		seen.Type, seen.Access = "__opaque_ptr;8", "read_write"
		if p.Const {
			seen.Access = "read_only"
		}
	case p.Size != 0:
		seen.Type = fmt.Sprint("__opaque;", p.Size)
	default:
		seen.Type = "__opaque_var;4" // the number is where the last field that the kernel reads ends
	}
	return seen
}

// deviceOf resolves the device of a kernel's query, which may be left out
// where there is only one.
func (d *Driver) deviceOf(k *kernel, h api.DeviceID) *device {
	if h == 0 && len(k.program.devices) == 1 {
		return k.program.devices[0]
	}
	return d.member(k.program.devices, h)
}

func (k *kernel) localMemory() (size int) {
	for _, arg := range k.args {
		size += min(arg.local, 1<<24) // enough to exceed any device's, without overflow
	}
	return size
}

// GetKernelWorkGroupInfo implements clGetKernelWorkGroupInfo.
func (d *Driver) GetKernelWorkGroupInfo(h api.Kernel, device api.DeviceID, name api.KernelWorkGroupInfo, value []byte) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clGetKernelWorkGroupInfo")
	k := d.kernel(h)
	return answer(value, map[api.KernelWorkGroupInfo]any{
		api.KernelWorkGroupSize:                  d.deviceOf(k, device).MaxWorkGroupSize,
		api.KernelCompileWorkGroupSize:           k.GroupSize,
		api.KernelPreferredWorkGroupSizeMultiple: subGroupSize,
		api.KernelLocalMemSize:                   uint64(k.localMemory()),
		api.KernelPrivateMemSize:                 uint64(0),
	}[name])
}

// GetKernelSubGroupInfo implements clGetKernelSubGroupInfo, for sub-groups of 32.
func (d *Driver) GetKernelSubGroupInfo(h api.Kernel, device api.DeviceID, name api.KernelSubGroupInfo, input, value []byte) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clGetKernelSubGroupInfo")
	dev := d.deviceOf(d.kernel(h), device)
	dev.platform.since("2.1")
	items := 1
	for _, n := range unsafe.Slice((*int)(addressOf(input)), len(input)/handleSize) {
		items *= n
	}
	return answer(value, map[api.KernelSubGroupInfo]any{
		api.KernelMaxSubGroupSizeForNDRange: when[any](input != nil, subGroupSize),
		api.KernelSubGroupCountForNDRange:   when[any](input != nil, subGroups(items)),
		api.KernelMaxNumSubGroups:           subGroups(dev.MaxWorkGroupSize),
		api.KernelCompileNumSubGroups:       0,
	}[name])
}
