package cl

import (
	"runtime"
	"slices"
	"unsafe"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/internal/engine"
)

// Uses lists the memory that the function of a [Queue.Native] works on.
type Uses struct {
	Reads  []Memory // it only reads these
	Writes []Memory // it may read and write these
}

// Native holds the driver's handles for the function of a [Queue.Native]. They
// may be used until that returns.
type Native struct {
	queue     api.CommandQueue
	uses      []engine.Use
	arguments []*engine.Argument
}

// Queue returns the queue on which to enqueue.
func (n *Native) Queue() api.CommandQueue { return n.queue }

// Mem returns the handle of a buffer, an image or a pipe that was listed in
// [Uses], or else 0. The driver's buffer may be longer than m.
func (n *Native) Mem(m Memory) api.Mem { return n.find(m).Mem }

// SVM returns the address of shared memory that was listed in [Uses], or else nil.
func (n *Native) SVM(m Memory) unsafe.Pointer { return n.find(m).SVM }

func (n *Native) find(m Memory) engine.Argument {
	if i := slices.IndexFunc(n.uses, func(u engine.Use) bool { return u.ID == resourceOf(m).span.ID }); i >= 0 {
		return *n.arguments[i]
	}
	return engine.Argument{}
}

// Native makes one command of whatever fn enqueues, such as a call of a C library.
// It runs after the given events, is ordered against the other commands on its
// memory, and keeps that alive. Its event completes when all that fn enqueued has.
//
// fn is called before Native returns, unless the command has to wait in Go, as it
// does for a user event. Then fn is called later, on another goroutine, and its
// error goes to the event. Either way, fn must not give this package a command
// for the same queue or memory. If it fails, the memory in uses.Writes counts as
// written by a failed command.
func (q *Queue) Native(uses Uses, fn func(*Native) error, after ...*Event) (*Event, error) {
	reads, err := q.uses(engine.Reads|engine.ByHandle, uses.Reads)
	if err != nil {
		return nil, err
	}
	writes, err := q.uses(engine.Reads|engine.Writes|engine.ByHandle, uses.Writes)
	if err != nil {
		return nil, err
	}
	list, err := appendWaitList(nil, after)
	if err == nil && fn == nil {
		err = errNil("function")
	}
	if err != nil {
		return nil, q.locate(err)
	}
	all := engineUses(slices.Concat(reads, writes))
	defer runtime.KeepAlive(uses)
	return q.result(q.inner.Native(all, list, func(queue api.CommandQueue, arguments []*engine.Argument) error {
		return fn(&Native{queue, all, arguments})
	}))
}
