package cl

import (
	"runtime"
	"slices"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/internal/engine"
)

// A form says whether a call is the plain one or its Async twin.
type form struct {
	async bool
	after []*Event
}

var plain form

func async(after []*Event) form { return form{true, after} }

// appendWaitList appends the engine's events for the user's.
func appendWaitList(list []*engine.Event, after []*Event) ([]*engine.Event, error) {
	for _, e := range after {
		if e == nil || e.inner == nil {
			return list, errNil("event")
		}
		list = append(list, e.inner)
	}
	return list, nil
}

// A use is a command's access to some memory.
type use struct {
	engine.Use
	of *resource // which must not be collected before the command is submitted
}

func (r *resource) use(access engine.Access) use { return r.useAt(access, 0, r.span.Size) }

// useAt is use for size bytes from offset.
func (r *resource) useAt(access engine.Access, offset, size int) use {
	return use{r.span.UseAt(access, offset, size), r}
}

// uses checks mems, and returns one kind of access to each.
func (q *Queue) uses(access engine.Access, mems []Memory) (uses []use, err error) {
	if q.Context() == nil {
		return nil, errNil("queue")
	}
	for _, m := range mems {
		r := resourceOf(m)
		if err := q.usable(r, "memory object"); err != nil {
			return nil, err
		}
		uses = append(uses, r.use(access))
	}
	return uses, nil
}

func engineUses(uses []use) []engine.Use {
	list := make([]engine.Use, len(uses))
	for i := range uses {
		list[i] = uses[i].Use
	}
	return list
}

// memObjects returns the driver's memory objects beneath uses, each once.
func memObjects(uses []use) (handles []api.Mem) {
	for _, u := range uses {
		if h := u.Memory().Mem; h != 0 && !slices.Contains(handles, h) {
			handles = append(handles, h)
		}
	}
	return handles
}

// submit gives the engine a command whose uses have been checked.
func (q *Queue) submit(f form, c *engine.Command, uses ...use) (_ *Event, err error) {
	if c.After, err = appendWaitList(nil, f.after); err != nil {
		return nil, q.locate(err)
	}
	c.Uses, c.Evented = engineUses(uses), f.async
	defer runtime.KeepAlive(uses)
	return q.result(q.inner.Submit(c))
}

// command describes a command that makes one kind of call, to move size bytes.
// With none to move, it only takes its place in the order.
func command(call string, size int, op engine.OpFunc) *engine.Command {
	if size == 0 {
		return &engine.Command{Call: call, Op: engine.Nothing}
	}
	return &engine.Command{Call: call, Bytes: size, Op: op}
}

// result takes what the engine has returned for a command, with an event or without.
func (q *Queue) result(e *engine.Event, err error) (*Event, error) {
	defer runtime.KeepAlive(q)
	if e == nil {
		return nil, q.locate(err)
	}
	event := &Event{inner: e, ctx: q.ctx}
	if q.profiling {
		event.timedOn = q.device
	}
	return event, nil
}

// noEvent takes the result of a plain call.
func noEvent(_ *Event, err error) error { return err }
