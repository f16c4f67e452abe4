package remote

import (
	"fmt"
	"sync"

	clerrors "github.com/opencl/opencl/errors"
)

// The driver lists each kind of object in an array that it fails to grow beyond
// 2048, and then corrupts its heap. Memory objects are counted until the driver
// destroys them. The others may outlive their release, under commands, and so
// have more room to spare.
const (
	maxMemory = 2000
	maxOthers = 1000
)

// A census counts the live objects of one kind, over all servers.
type census[H comparable] struct {
	kind  string
	limit int

	mu      sync.Mutex
	live    map[H]struct{}
	pending int // calls that are creating one
}

// create makes an object if there is room for it. If not, the error counts as a
// lack of memory, so that the library frees what it can and tries again.
func (c *census[H]) create(s scope, call func() (H, error)) (handle H, err error) {
	if !s.remote() {
		return call()
	}
	c.mu.Lock()
	if len(c.live)+c.pending >= c.limit {
		c.mu.Unlock()
		return handle, fmt.Errorf("PoCL-Remote can have no more than %d %s: %w", c.limit, c.kind, clerrors.OutOfResources)
	}
	c.pending++
	c.mu.Unlock()

	handle, err = get(s, call)

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending--; err == nil {
		if c.live == nil {
			c.live = map[H]struct{}{}
		}
		c.live[handle] = struct{}{}
	}
	return handle, err
}

func (c *census[H]) remove(handle H) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.live, handle)
}
