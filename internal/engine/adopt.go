package engine

import (
	"sync"

	"github.com/opencl/opencl/api"
)

// A handle that the user holds can be adopted more than once, and so can one of
// our own. Every Memory for one handle shares a history, so that commands on
// any of them are ordered.

// aliasIndex holds the handles that the user has, for as long as a Memory has them too.
type aliasIndex struct {
	mu       sync.Mutex
	byHandle map[api.Mem]*aliases
}

type aliases struct {
	history  *history
	tenant   uint64
	memories map[*Memory]struct{}
}

// join enters m in the index, and returns the history and the tenant of the first
// Memory for its handle. That may be m itself, with the given tenant.
func (x *aliasIndex) join(m *Memory, tenant uint64) (*history, uint64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.byHandle == nil {
		x.byHandle = map[api.Mem]*aliases{}
	}
	a := x.byHandle[m.Mem]
	if a == nil {
		a = &aliases{m.history, tenant, map[*Memory]struct{}{}}
		x.byHandle[m.Mem] = a
	}
	a.memories[m] = struct{}{}
	return a.history, a.tenant
}

// leave comes before m's handle is released, since the driver may then reuse it.
func (x *aliasIndex) leave(m *Memory) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if a := x.byHandle[m.Mem]; a != nil {
		if delete(a.memories, m); len(a.memories) == 0 {
			delete(x.byHandle, m.Mem)
		}
	}
}
