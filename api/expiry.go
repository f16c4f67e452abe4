package api

import "sync"

// Most callbacks are forgotten as they fire. This file forgets the two kinds
// that may never fire: a context's error callback, and the function of a
// command that fails before it runs.

// A contextWatch counts the caller's references to a context that has an error
// callback. Before OpenCL 3.0 nothing tells when a context is destroyed.
type contextWatch struct {
	key  uintptr
	refs int
}

var watched = struct {
	sync.Mutex
	contexts map[Context]contextWatch
}{contexts: map[Context]contextWatch{}}

func (f *frame) keepForContext(c Context) {
	if f.key == 0 || c == 0 {
		return
	}
	watched.Lock()
	defer watched.Unlock()
	watched.contexts[c] = contextWatch{f.key, 1}
}

// countReference returns the key of c's error callback once no reference is left, or else 0.
func countReference(c Context, change int) uintptr {
	watched.Lock()
	defer watched.Unlock()
	w, ok := watched.contexts[c]
	if !ok {
		return 0
	}
	if w.refs += change; w.refs > 0 {
		watched.contexts[c] = w
		return 0
	}
	delete(watched.contexts, c)
	return w.key
}

func (n *native) RetainContext(context Context) error {
	err := n.retainContext(context)
	if err == nil {
		countReference(context, 1)
	}
	return err
}

func (n *native) ReleaseContext(context Context) error {
	if err := n.function(clReleaseContext).err; err != nil {
		return err
	}
	// Count first: once released, the handle may be given to another context.
	if key := countReference(context, -1); key != 0 {
		// Queues and buffers may keep the context alive. Where the driver cannot
		// say when it goes, the messages after this release are lost.
		if n.SetContextDestructorCallback(context, func(Context) { forget(key) }) != nil {
			defer forget(key)
		}
	}
	return n.releaseContext(context)
}

// completion passes the event of a command that has a callback. Such a command
// gets an event even if the caller wants none.
func (f *frame) completion(event *Event) uintptr {
	if event == nil && f.key != 0 {
		event = &f.event
	}
	return ref(f, event)
}

func (n *native) forgetOnCompletion(f *frame, status int32, event *Event) {
	key := f.key
	if key == 0 || status != 0 || f.err != nil {
		return
	}
	if event == nil {
		event = &f.event
		defer func() { _ = n.ReleaseEvent(f.event) }()
	}
	// Without event callbacks the function is still forgotten when it runs.
	_ = n.SetEventCallback(*event, Complete, func(Event, int32) { forget(key) })
}
