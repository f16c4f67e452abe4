package cltest

import (
	"slices"

	clerrors "github.com/opencl/opencl/errors"
)

type fault struct {
	call      string
	code      clerrors.Code
	lasting   bool
	countdown int
}

// Fail makes every call of that C name, such as "clCreateBuffer", fail with
// code until stop is called. The empty name stands for all calls.
//
// A call that fails does nothing, except that a clRelease call and clSVMFree
// still let go of their object: their caller can do no more about it.
func (d *Driver) Fail(call string, code clerrors.Code) (stop func()) {
	f := &fault{call: call, code: code, lasting: true}
	d.addFault(f)
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.faults = slices.DeleteFunc(d.faults, func(other *fault) bool { return other == f })
	}
}

// FailNth is like [Driver.Fail] for one call alone: the n-th from now, where 1
// is the next.
func (d *Driver) FailNth(call string, n int, code clerrors.Code) {
	d.addFault(&fault{call: call, code: code, countdown: n})
}

func (d *Driver) addFault(f *fault) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.faults = append(d.faults, f)
}

// injected returns the code that this call must fail with, or 0.
func (d *Driver) injected(call string) (code clerrors.Code) {
	for _, f := range d.faults {
		if f.call != "" && f.call != call {
			continue
		}
		if f.countdown--; f.lasting || f.countdown == 0 {
			code = f.code
		}
	}
	d.faults = slices.DeleteFunc(d.faults, func(f *fault) bool { return !f.lasting && f.countdown <= 0 })
	return code
}

// Notify passes message to the error callback of every context.
func (d *Driver) Notify(message string) {
	d.mu.Lock()
	defer d.unlock()
	for _, o := range d.handles.live {
		if c, ok := o.self.(*context); ok {
			d.notify(c, message)
		}
	}
}
