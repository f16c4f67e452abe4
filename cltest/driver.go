package cltest

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

// A Driver is a fake OpenCL implementation. Its methods that are named after
// OpenCL calls implement [api.Driver]; the calls that it lacks give an error
// that matches [errors.ErrUnsupported]. It is safe for concurrent use, and has
// goroutines only while commands run.
type Driver struct {
	api.Unsupported

	platforms []*platform
	born      time.Time

	mu        sync.Mutex
	call      string   // the entry point that holds mu
	callbacks []func() // to run once mu is released
	bodies    map[string]func(*Launch)
	gl        map[glName]glSource
	handles   handles
	history   history
	faults    []*fault
	misuses   []error
}

var _ api.Driver = (*Driver)(nil)

// New returns a driver with the given platforms, or with [Default] if there
// are none.
func New(platforms ...Platform) *Driver {
	if len(platforms) == 0 {
		platforms = []Platform{Default()}
	}
	d := &Driver{born: time.Now(), bodies: map[string]func(*Launch){}, gl: map[glName]glSource{}}
	for _, p := range platforms {
		d.addPlatform(p)
	}
	return d
}

// ForPlatform returns d, which serves all of its platforms.
func (d *Driver) ForPlatform(api.PlatformID) (api.Driver, error) { return d, nil }

// Every entry point begins
//
//	defer d.leave(&err)
//	d.enter("clName")
//
// and then states the specification's conditions with require. The first one
// that fails unwinds to leave, which makes it the call's error.
type (
	refusal clerrors.Code
	tooNew  struct{ needs, has string }
)

func (d *Driver) enter(call string) {
	code := d.begin(call)
	require(code == 0, code)
}

// begin records a call and returns the failure that the test has set for it.
func (d *Driver) begin(call string) clerrors.Code {
	d.mu.Lock()
	d.call = call
	d.history.add(call)
	return d.injected(call)
}

func (d *Driver) leave(err *error) {
	defer d.unlock()
	switch r := recover().(type) {
	case nil:
	case refusal:
		*err = &clerrors.CallError{Call: d.call, Code: clerrors.Code(r)}
	case tooNew:
		*err = fmt.Errorf("%s needs OpenCL %s and the platform has %s: %w", d.call, r.needs, r.has, errors.ErrUnsupported)
	default:
		panic(r)
	}
}

func require(ok bool, code clerrors.Code) {
	if !ok {
		panic(refusal(code))
	}
}

// unlock releases mu and then runs the callbacks that have fallen due, which
// may call the driver again.
func (d *Driver) unlock() {
	due := d.callbacks
	d.callbacks = nil
	d.mu.Unlock()
	for _, fn := range due {
		fn()
	}
}

func (d *Driver) later(fn func()) { d.callbacks = append(d.callbacks, fn) }

// unlocked runs fn with mu released.
func (d *Driver) unlocked(fn func()) {
	call := d.call
	d.unlock()
	fn()
	d.mu.Lock()
	d.call = call
}
