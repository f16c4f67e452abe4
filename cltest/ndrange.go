package cltest

import (
	"fmt"
	"slices"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

// EnqueueNDRangeKernel implements clEnqueueNDRangeKernel.
func (d *Driver) EnqueueNDRangeKernel(q api.CommandQueue, kernel api.Kernel, dims uint32, offset, global, local *[3]int, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueNDRangeKernel")
	d.launch(d.command(d.queue(q), api.CommandNDRangeKernel, wait), d.kernel(kernel), dims, offset, global, local, event)
	return nil
}

// EnqueueTask implements clEnqueueTask.
func (d *Driver) EnqueueTask(q api.CommandQueue, kernel api.Kernel, wait []api.Event, event *api.Event) (err error) {
	defer d.leave(&err)
	d.enter("clEnqueueTask")
	d.launch(d.command(d.queue(q), api.CommandTask, wait), d.kernel(kernel), 1, nil, &[3]int{1}, &[3]int{1}, event)
	return nil
}

func (d *Driver) launch(e *event, k *kernel, dims uint32, offset, global, local *[3]int, out *api.Event) {
	dev := e.queue.device
	require(k.program.context == e.context, clerrors.InvalidContext)
	code := k.program.executable(dev)
	require(code != nil, clerrors.InvalidProgramExecutable)
	l := &Launch{signature: k.Kernel, macros: code.Macros, args: make([]launchArg, len(k.args))}
	l.setRange(dev, dims, offset, global, local)
	for i := range k.args {
		l.args[i] = d.bind(e, k, i)
	}
	require(k.localMemory() <= dev.LocalMemory, clerrors.OutOfResources)
	body := d.bodies[k.Name]
	if body == nil {
		d.misuse("kernel %s was launched with no Go function: give it one with Driver.Kernel", k.Name)
		require(false, clerrors.InvalidKernel)
	}
	e.uses = append(e.uses, &k.object)
	d.submit(e, false, out, when(!slices.Contains(l.Global[:], 0), func() {
		if err := protect(func() { body(l) }); err != nil {
			panic(fmt.Errorf("kernel %s: %w", k.Name, err))
		}
	}))
}

func (l *Launch) setRange(dev *device, dims uint32, offset, global, local *[3]int) {
	require(1 <= dims && dims <= 3, clerrors.InvalidWorkDimension)
	require(global != nil, clerrors.InvalidGlobalWorkSize)
	require(offset == nil || dev.platform.has("1.1"), clerrors.InvalidGlobalOffset)
	l.Global, l.Local = [3]int{1, 1, 1}, [3]int{1, 1, 1}
	copy(l.Global[:], global[:dims])
	if offset != nil {
		copy(l.Offset[:], offset[:dims])
	}
	required := l.signature.GroupSize
	if local != nil {
		copy(l.Local[:], local[:dims])
	} else if required != [3]int{} && dev.platform.has("2.0") {
		l.Local = required
	}
	require(required == [3]int{} || l.Local == required, clerrors.InvalidWorkGroupSize)
	for i, limit := range dev.maxItemSizes() {
		require(l.Global[i] > 0 || l.Global[i] == 0 && dev.platform.has("2.1"), clerrors.InvalidGlobalWorkSize)
		require(l.Offset[i] >= 0 && l.Offset[i]+l.Global[i] >= 0, clerrors.InvalidGlobalOffset)
		require(l.Local[i] > 0 && l.Global[i]%l.Local[i] == 0, clerrors.InvalidWorkGroupSize)
		require(l.Local[i] <= limit, clerrors.InvalidWorkItemSize)
	}
	require(l.Local[0]*l.Local[1]*l.Local[2] <= dev.MaxWorkGroupSize, clerrors.InvalidWorkGroupSize)
}

// bind takes an argument as it stands at the launch.
func (d *Driver) bind(e *event, k *kernel, i int) launchArg {
	arg := k.args[i]
	require(arg.set, clerrors.InvalidKernelArgs)
	bound := launchArg{data: arg.value}
	if arg.object == nil {
		if 0 < arg.local && arg.local <= e.queue.device.LocalMemory {
			bound.data = garbage(arg.local)
		}
		return bound
	}
	if arg.object.refs == 0 {
		d.misuse("kernel %s was launched with %v for %s, which was released after it was set", k.Name, arg.object, k.Params[i].Name)
		require(false, clerrors.InvalidKernelArgs)
	}
	var mappings []*mapping
	switch self := arg.object.self.(type) {
	case *mem:
		bound, mappings = launchArg{data: d.use(e, self), image: self.image}, self.mappings
	case *svm:
		mappings = when(!overlap(self.host, self.device), self.mappings)
	}
	if slices.ContainsFunc(mappings, (*mapping).writes) {
		d.misuse("kernel %s was launched with %v for %s, which is mapped for writing", k.Name, arg.object, k.Params[i].Name)
	}
	e.uses = append(e.uses, arg.object)
	return bound
}
