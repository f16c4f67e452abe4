package engine

import (
	"slices"
	"sync"

	"github.com/opencl/opencl/api"
)

// A janitor frees memory on a goroutine of its own, for drivers that would make
// the caller wait for every running kernel.
type janitor struct {
	mu     sync.Mutex
	chores []func() error
	idle   sync.Cond // signalled when chores becomes empty
}

// free runs a call that frees the driver's memory, now or in the background.
func (c *Context) free(call func() error) {
	if !c.quirks.FreeWaitsForKernels() || !slices.ContainsFunc(c.userQueues(), (*Queue).mayRunKernel) {
		c.LogFailure(call())
		return
	}
	j := &c.janitor
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.chores = append(j.chores, call); len(j.chores) == 1 {
		go j.work(c)
	}
}

func (c *Context) releaseMem(mem api.Mem) {
	c.free(func() error { return c.Driver.ReleaseMemObject(mem) })
}

func (j *janitor) work(c *Context) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for len(j.chores) > 0 {
		call := j.chores[0]
		j.mu.Unlock()
		c.LogFailure(call())
		j.mu.Lock()
		j.chores[0], j.chores = nil, j.chores[1:]
	}
	j.idle.Broadcast()
}

func (j *janitor) wait() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for len(j.chores) > 0 {
		j.idle.Wait()
	}
}
