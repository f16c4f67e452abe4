package api

import (
	"sync"

	"github.com/opencl/opencl/loader"
)

// oclgrind serializes the calls of Oclgrind, which crashes when two threads are inside it.
var oclgrind serializer

// A serializer lets one call at a time into a driver that has no threads of its
// own. Such a driver fires callbacks in the middle of a call; they are held back
// until that returns, so that they may call OpenCL themselves.
type serializer struct {
	inside sync.Mutex

	mu       sync.Mutex
	heldBack []func()
}

func (s *serializer) call(e entryPoint, address uintptr, args []uintptr) uintptr {
	defer s.runHeldBack()
	// The call that is inside may be waiting for this very event.
	if e != clSetUserEventStatus {
		s.inside.Lock()
		defer s.inside.Unlock()
	}
	return loader.Call(address, args...)
}

func (s *serializer) callList(steps []loader.Step) int {
	defer s.runHeldBack()
	s.inside.Lock()
	defer s.inside.Unlock()
	return loader.CallList(steps)
}

// run runs a callback: now if s is nil, or else when the current call returns.
func (s *serializer) run(callback func()) {
	if s == nil {
		callback()
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heldBack = append(s.heldBack, callback)
}

func (s *serializer) runHeldBack() {
	s.mu.Lock()
	callbacks := s.heldBack
	s.heldBack = nil
	s.mu.Unlock()
	for _, callback := range callbacks {
		callback()
	}
}
