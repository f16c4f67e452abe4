package cltest

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cltest/internal/clc"
	clerrors "github.com/opencl/opencl/errors"
)

const handleSize = int(unsafe.Sizeof(uintptr(0)))

type kernel struct {
	object
	clc.Kernel
	program *program
	args    []argument
}

// An argument refers to its object without keeping it alive.
type argument struct {
	set    bool
	value  []byte  // of a scalar, or the device's side of an SVM pointer
	local  int     // the size of local memory
	object *object // a memory object, an SVM allocation or a sampler
}

func (d *Driver) kernel(h api.Kernel) *kernel { return find[*kernel](d, kernelKind, h) }

func (d *Driver) newKernel(p *program, signature clc.Kernel) *kernel {
	k := &kernel{Kernel: signature, program: p, args: make([]argument, len(signature.Params))}
	d.register(kernelKind, k, &p.object)
	return k
}

// requireUsable refuses the call if one of the kernels is among the platform's BrokenKernels.
func (p *program) requireUsable(kernels ...clc.Kernel) {
	for _, k := range kernels {
		require(!slices.Contains(p.context.platform.BrokenKernels, k.Name), clerrors.InvalidKernel)
	}
}

// CreateKernel implements clCreateKernel.
func (d *Driver) CreateKernel(h api.Program, name string) (_ api.Kernel, err error) {
	defer d.leave(&err)
	d.enter("clCreateKernel")
	p := d.program(h)
	signature := p.anyExecutable().kernel(name)
	require(signature != nil, clerrors.InvalidKernelName)
	p.requireUsable(*signature)
	return api.Kernel(d.newKernel(p, *signature).handle), nil
}

// CreateKernelsInProgram implements clCreateKernelsInProgram.
func (d *Driver) CreateKernelsInProgram(h api.Program, kernels []api.Kernel) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clCreateKernelsInProgram")
	p := d.program(h)
	signatures := p.anyExecutable().Kernels
	if len(kernels) > 0 {
		require(len(kernels) >= len(signatures), clerrors.InvalidValue)
		p.requireUsable(signatures...)
		for i, signature := range signatures {
			kernels[i] = api.Kernel(d.newKernel(p, signature).handle)
		}
	}
	return len(signatures), nil
}

// CloneKernel implements clCloneKernel.
func (d *Driver) CloneKernel(h api.Kernel) (_ api.Kernel, err error) {
	defer d.leave(&err)
	d.enter("clCloneKernel")
	k := d.kernel(h)
	k.program.context.platform.since("2.1")
	clone := d.newKernel(k.program, k.Kernel)
	copy(clone.args, k.args)
	return api.Kernel(clone.handle), nil
}

func (k *kernel) param(index uint32) clc.Param {
	require(uint64(index) < uint64(len(k.Params)), clerrors.InvalidArgIndex)
	return k.Params[index]
}

// SetKernelArg implements clSetKernelArg.
func (d *Driver) SetKernelArg(h api.Kernel, index uint32, size int, value unsafe.Pointer) (err error) {
	defer d.leave(&err)
	d.enter("clSetKernelArg")
	k := d.kernel(h)
	p, arg := k.param(index), argument{set: true}
	switch {
	case p.Space == "local":
		require(value == nil, clerrors.InvalidArgValue)
		require(size > 0, clerrors.InvalidArgSize)
		arg.local = size
	case p.Type == "sampler_t":
		require(value != nil, clerrors.InvalidArgValue)
		arg.object = &find[*sampler](d, samplerKind, handleAt(value, size)).object
	case p.Space == "private":
		require(value != nil, clerrors.InvalidArgValue)
		require(size > 0 && (p.Size == 0 || size == p.Size), clerrors.InvalidArgSize)
		arg.value = bytes.Clone(bytesAt(value, size))
	default:
		// A pointer may be null.
		if handle := handleAt(value, size); handle != 0 || p.IsImage() || p.Pipe {
			m := d.mem(api.Mem(handle))
			k.checkMem(p, m)
			arg.object = &m.object
		}
	}
	k.args[index] = arg
	return nil
}

func handleAt(value unsafe.Pointer, size int) uintptr {
	require(size == handleSize, clerrors.InvalidArgSize)
	var handle uintptr
	if value != nil {
		copy(bytesAt(unsafe.Pointer(&handle), size), bytesAt(value, size)) // value need not be aligned
	}
	return handle
}

var imageTypes = map[string]api.MemObjectType{
	"image1d_t":        api.MemObjectImage1D,
	"image1d_buffer_t": api.MemObjectImage1DBuffer,
	"image1d_array_t":  api.MemObjectImage1DArray,
	"image2d_t":        api.MemObjectImage2D,
	"image2d_array_t":  api.MemObjectImage2DArray,
	"image3d_t":        api.MemObjectImage3D,
}

func (k *kernel) checkMem(p clc.Param, m *mem) {
	want := api.MemObjectBuffer
	switch {
	case p.Pipe:
		want = api.MemObjectPipe
	case p.IsImage():
		want = imageTypes[p.Type]
		barred := when(p.Access != "read_only", api.MemReadOnly) | when(p.Access != "write_only", api.MemWriteOnly)
		require(m.flags&barred == 0, clerrors.InvalidArgValue)
	}
	require(m.memType == want && m.context == k.program.context, clerrors.InvalidMemObject)
}

// SetKernelArgSVMPointer implements clSetKernelArgSVMPointer.
func (d *Driver) SetKernelArgSVMPointer(h api.Kernel, index uint32, ptr unsafe.Pointer) (err error) {
	defer d.leave(&err)
	d.enter("clSetKernelArgSVMPointer")
	k := d.kernel(h)
	c := k.program.context
	c.platform.since("2.0")
	require(c.any(func(dev *device) bool { return dev.SVM != 0 }), clerrors.InvalidOperation)
	p, arg := k.param(index), argument{set: true}
	require(slices.Contains([]string{"global", "constant"}, p.Space) && p.Access == "", clerrors.InvalidArgValue)
	if ptr != nil {
		s, offset := d.requireSVM(c, ptr, clerrors.InvalidArgValue)
		arg.object, arg.value = &s.object, s.device[offset:]
	}
	k.args[index] = arg
	return nil
}
