package cl

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/internal/compile"
	"github.com/opencl/opencl/internal/engine"
	"github.com/opencl/opencl/internal/quirk"
)

// A Kernel is one kernel function of a built program. It is safe for concurrent
// use, but launches of one Kernel take turns; [Kernel.Clone] avoids that.
type Kernel struct {
	ref
	inner *kernel
}

type kernel struct {
	// mu covers setting the arguments and enqueueing, which OpenCL leaves to the caller.
	mu sync.Mutex

	ctx       *core
	handle    api.Kernel
	program   engine.ID
	source    api.Program
	facts     *compile.Kernel
	signature Signature
	limits    []kernelLimits

	command   engine.Command // of the launch in progress
	work      uint64         // tells this kernel, with these arguments, from others; see Command.Work
	slots     []slot
	uses      []engine.Use // kept from one launch to the next, which most often has the same
	constants bool         // some parameter points to constant memory
	exposed   bool         // the user has the handle, so the slots may be out of date

	batch   *api.Batch // the calls that the driver has yet to get
	batched []uint32   // the parameter of each that sets one

	given    shape // the last range
	plan     plan  // for that, on one device
	oddSizes []int // see cutIntoFixedSizes

	_ [cacheLine]byte
}

// WorkGroupInfo says how a kernel can be launched on one device.
type WorkGroupInfo struct {
	MaxSize           int    // the most work-items in a group; NVIDIA says 256, and may launch more
	PreferredMultiple int    // group sizes that are multiples of this run best
	RequiredSize      [3]int // from reqd_work_group_size, or zeros
	LocalMemory       int64  // bytes a group, before any Local argument
	PrivateMemory     int64  // bytes a work-item
}

type kernelLimits struct {
	WorkGroupInfo
	device *Device
	quirks quirk.Driver
}

// newKernel makes a kernel of a program, which the caller has retained and which was
// built for the given devices.
func (c *Context) newKernel(program engine.ID, source api.Program, devices []*Device, facts *compile.Kernel, signature Signature) (*Kernel, error) {
	k := &kernel{ctx: c.core, program: program, source: source, facts: facts, signature: signature}
	return c.adoptKernel(k, facts.Name, func() (err error) {
		k.limits = make([]kernelLimits, len(devices))
		for i, d := range devices {
			if k.limits[i], err = k.readLimits(d); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *Context) adoptKernel(k *kernel, name string, describe func() error) (*Kernel, error) {
	r, err := c.create(recipe{kind: "kernel", tag: name, build: func() (_ func(), err error) {
		if k.handle, err = c.drv.CreateKernel(k.source, name); err != nil {
			return nil, err
		}
		k.program.RetainAgain()
		if err := describe(); err != nil {
			k.destroy()
			return nil, err
		}
		k.work = uint64(k.handle)
		n := len(k.signature.Params)
		k.slots, k.uses, k.batched = padded[slot](n)[:n], padded[engine.Use](n)[:n], padded[uint32](n)
		for i, p := range k.signature.Params {
			k.slots[i].index = uint32(i)
			k.constants = k.constants || p.Constant
		}
		k.batch = api.NewBatch(c.drv)
		k.command = engine.Command{Call: "clEnqueueNDRangeKernel", Name: name, Op: k, Guard: &k.mu}
		return k.destroy, nil
	}})
	if err != nil {
		return nil, err
	}
	k.command.Needs = r.id.ID
	return &Kernel{r, k}, nil
}

// What a launch writes is kept a cache line away from its neighbour on the heap,
// which is often the same thing of another goroutine's.
const cacheLine = engine.CacheLine

func padded[T any](n int) []T { return make([]T, 0, n+cacheLine/sizeOf[T]()+1) }

func (k *kernel) destroy() {
	k.mu.Lock()
	k.ctx.engine.LogFailure(k.ctx.drv.ReleaseKernel(k.handle))
	k.mu.Unlock()
	k.program.Drop()
}

// readLimits must come before any argument is set, which would count as local memory.
func (k *kernel) readLimits(d *Device) (kernelLimits, error) {
	query := func(name api.KernelWorkGroupInfo) func([]byte) (int, error) {
		return func(out []byte) (int, error) { return k.ctx.drv.GetKernelWorkGroupInfo(k.handle, d.handle, name, out) }
	}
	l := kernelLimits{device: d, quirks: d.quirks()}
	var err1, err2, err3 error
	l.MaxSize, err1 = api.Info[int](query(api.KernelWorkGroupSize))
	l.RequiredSize, err2 = api.Info[[3]int](query(api.KernelCompileWorkGroupSize))
	l.LocalMemory, err3 = api.Info[int64](query(api.KernelLocalMemSize))
	// These two are advice only, and new in 1.1.
	l.PreferredMultiple, _ = api.Info[int](query(api.KernelPreferredWorkGroupSizeMultiple))
	l.PrivateMemory, _ = api.Info[int64](query(api.KernelPrivateMemSize))
	return l, cmp.Or(err1, err2, err3)
}

func (k *kernel) limitsOn(d *Device) (*kernelLimits, error) {
	d, err := k.ctx.own(d)
	if err != nil {
		return nil, err
	}
	for i := range k.limits {
		if k.limits[i].device == d {
			return &k.limits[i], nil
		}
	}
	return nil, invalidf("kernel %s was not built for %s", k.signature.Name, d.Name())
}

func (k *Kernel) self() *ref {
	if k == nil {
		return &noRef
	}
	return &k.ref
}

// Clone returns another Kernel for the same function, so that two goroutines
// can launch it at the same time. Nothing is compiled.
func (k *Kernel) Clone() (*Kernel, error) {
	if err := k.self().retain("kernel"); err != nil {
		return nil, k.self().ctx.locate(err)
	}
	defer k.drop()
	// Each launch passes all arguments, so there is nothing for clCloneKernel to carry over.
	from := k.inner
	clone := &kernel{ctx: from.ctx, program: from.program, source: from.source, facts: from.facts, signature: from.signature, limits: from.limits}
	return k.ctx.adoptKernel(clone, k.Name(), func() error { return nil })
}

// Name returns the name of the kernel function.
func (k *Kernel) Name() string { return k.Signature().Name }

// Signature returns the kernel's name and parameters.
func (k *Kernel) Signature() Signature {
	if k.self().ctx == nil {
		return Signature{}
	}
	return Signature{k.inner.signature.Name, slices.Clone(k.inner.signature.Params)}
}

// WorkGroup returns the kernel's limits on one of the context's devices.
func (k *Kernel) WorkGroup(d *Device) (WorkGroupInfo, error) {
	if k.self().ctx == nil {
		return WorkGroupInfo{}, errNil("kernel")
	}
	l, err := k.inner.limitsOn(d)
	if err != nil {
		return WorkGroupInfo{}, k.ctx.locate(err)
	}
	return l.WorkGroupInfo, nil
}

// SubGroups returns the size of the largest sub-group, and their number, in a
// work-group of the given size on one of the context's devices.
func (k *Kernel) SubGroups(d *Device, local ...int) (size, count int, err error) {
	if err := k.self().retain("kernel"); err != nil {
		return 0, 0, k.self().ctx.locate(err)
	}
	defer k.drop()
	size, count, err = k.inner.subGroups(d, local)
	return size, count, k.ctx.locate(err)
}

func (k *kernel) subGroups(d *Device, local []int) (size, count int, err error) {
	l, err := k.limitsOn(d)
	if err != nil {
		return 0, 0, err
	}
	group, err := Range(local...).Local(local...).resolve(l)
	if err != nil {
		return 0, 0, invalidf("kernel %s: %w", k.signature.Name, err)
	}
	ask := k.ctx.drv.GetKernelSubGroupInfo
	switch most, _ := Query[uint32](d, api.DeviceMaxNumSubGroups); {
	case most > 0:
	case d.HasExtension("cl_khr_subgroups") || d.HasExtension("cl_intel_subgroups"):
		ask = k.ctx.drv.GetKernelSubGroupInfoKHR
	default:
		return 0, 0, d.unsupported("sub-groups")
	}
	input := bytesOf(&group.local)[:len(local)*sizeOf[int]()]
	query := func(name api.KernelSubGroupInfo) (int, error) {
		return api.Info[int](func(out []byte) (int, error) { return ask(k.handle, d.handle, name, input, out) })
	}
	if size, err = query(api.KernelMaxSubGroupSizeForNDRange); err == nil {
		count, err = query(api.KernelSubGroupCountForNDRange)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		err = d.unsupported("sub-groups")
	}
	return size, count, err
}

// Release gives the kernel up without waiting: its launches still run. It may be
// called more than once, on nil, and during other calls.
func (k *Kernel) Release() { k.self().release() }

// Driver returns the functions of the kernel's platform.
func (k *Kernel) Driver() api.Driver { return k.self().ctx.Driver() }

// Handle returns the driver's handle, which is valid until Release, and is 0
// afterwards. From now on the garbage collector leaves the kernel alone, and each
// launch sets all of its arguments, since they can be set through the handle.
func (k *Kernel) Handle() api.Kernel {
	if !k.self().expose() {
		return 0
	}
	k.inner.mu.Lock()
	defer k.inner.mu.Unlock()
	k.inner.exposed = true
	return k.inner.handle
}
