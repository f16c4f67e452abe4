package cl

import (
	"cmp"
	"slices"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/internal/engine"
)

// AdoptQueue returns a Context over the context of a queue that somebody else has
// made on a platform. That queue is its [Context.Queue], and its device the only one.
//
// Like every Adopt call, it takes a reference of its own and gives that up in the
// end, here at Close. The caller's reference stays the caller's to release. Of the
// options, those that choose a device or set up queues are not used.
func AdoptQueue(platform api.PlatformID, queue api.CommandQueue, opts ...Option) (*Context, error) {
	cfg := newConfig(opts)
	c, err := cfg.adopt(platform, queue)
	if err != nil && cfg.debug {
		err = atCallSite(err)
	}
	return c, err
}

func (cfg *config) adopt(platform api.PlatformID, queue api.CommandQueue) (*Context, error) {
	if queue == 0 {
		return nil, errNil("queue's handle")
	}
	platforms, err := cfg.platforms()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(platforms, func(p *Platform) bool { return p.handle == platform })
	if i < 0 {
		return nil, invalidf("platform %#x is not one of the OpenCL library's", platform)
	}
	p := platforms[i]
	query := func(name api.CommandQueueInfo) func([]byte) (int, error) {
		return func(out []byte) (int, error) { return p.drv.GetCommandQueueInfo(queue, name, out) }
	}
	handle, err1 := api.Info[api.Context](query(api.QueueContext))
	device, err2 := api.Info[api.DeviceID](query(api.QueueDevice))
	properties, err3 := api.Info[api.CommandQueueProperties](query(api.QueuePropertiesInfo))
	if err := cmp.Or(err1, err2, err3); err != nil {
		return nil, err
	}
	d := newDevice(p, device)
	if owner, err := Query[uintptr](d, api.DevicePlatform); err == nil && api.PlatformID(owner) != platform {
		return nil, invalidf("the queue's device does not belong to platform %s", p.Name())
	}
	c, err := newContext(cfg, []*Device{d}, func() (api.Context, error) { return handle, p.drv.RetainContext(handle) })
	if err == nil {
		err = c.keepQueue(c.addQueue(d, properties, queue))
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// AdoptBuffer returns a Buffer over a driver's buffer that somebody else has made in
// c. It holds as many T as fit. Release gives up only the reference that it takes.
//
// The library orders its own commands on the memory, however often that is adopted.
// It knows of no others: wait for those through [Context.AdoptEvent].
func AdoptBuffer[T any](c *Context, mem api.Mem) (*Buffer[T], error) {
	if err := c.checkForeign(mem, "a buffer", api.MemObjectBuffer); err != nil {
		return nil, err
	}
	parent, _ := api.Info[api.Mem](c.memQuery(mem, api.MemAssociatedMemObject)) // OpenCL 1.0 has no sub-buffers
	if parent == 0 {
		return bufferOver[T](c, engine.MemObject{Foreign: true}, func() (api.Mem, error) { return mem, c.drv.RetainMemObject(mem) })
	}
	return adoptSubBuffer[T](c, mem, parent)
}

// adoptSubBuffer goes through the parent, since drivers cannot divide a sub-buffer again.
func adoptSubBuffer[T any](c *Context, mem, parent api.Mem) (*Buffer[T], error) {
	_, err1 := storageSize[T](c, 0)
	offset, err2 := api.Info[int](c.memQuery(mem, api.MemOffset))
	size, err3 := api.Info[int](c.memQuery(mem, api.MemSize))
	if err := cmp.Or(err1, c.locate(cmp.Or(err2, err3))); err != nil {
		return nil, err
	}
	whole, err := AdoptBuffer[byte](c, parent)
	if err != nil {
		return nil, err
	}
	defer whole.Release()
	part, err := whole.Sub(offset, size-size%sizeOf[T]())
	if err != nil {
		return nil, err
	}
	defer part.Release()
	return View[T](part)
}

// AdoptImage is [AdoptBuffer] for an image.
func (c *Context) AdoptImage(mem api.Mem) (*Image, error) {
	if err := c.checkForeign(mem, "an image", api.MemObjectImage1D, api.MemObjectImage1DArray,
		api.MemObjectImage2D, api.MemObjectImage2DArray, api.MemObjectImage3D); err != nil {
		return nil, err
	}
	return c.newImage(recipe{}, engine.MemObject{Foreign: true}, new(imageLayout), nil, func() (api.Mem, error) {
		return mem, c.drv.RetainMemObject(mem)
	})
}

// checkForeign checks that a memory object is c's, and of one of the given types.
func (c *Context) checkForeign(mem api.Mem, want string, types ...api.MemObjectType) error {
	if err := c.enter(); err != nil {
		return err
	}
	defer c.engine.Leave()
	if mem == 0 {
		return c.locate(errNil("handle"))
	}
	owner, err1 := api.Info[api.Context](c.memQuery(mem, api.MemContext))
	kind, err2 := api.Info[api.MemObjectType](c.memQuery(mem, api.MemType))
	switch err := cmp.Or(err1, err2); {
	case err != nil:
		return c.locate(err)
	case owner != c.handle:
		return c.locate(invalidf("the memory object belongs to another context"))
	case !slices.Contains(types, kind):
		return c.locate(invalidf("the memory object is a %v, and not %s", kind, want))
	}
	return nil
}

func (c *core) memQuery(mem api.Mem, name api.MemInfo) func([]byte) (int, error) {
	return func(out []byte) (int, error) { return c.drv.GetMemObjectInfo(mem, name, out) }
}

// bufferOver makes a Buffer of the reference that get returns.
func bufferOver[T any](c *Context, o engine.MemObject, get func() (api.Mem, error)) (*Buffer[T], error) {
	if _, err := storageSize[T](c, 0); err != nil {
		return nil, err
	}
	o.Create = func() (api.Mem, int, error) {
		mem, err := get()
		if err != nil {
			return 0, 0, err
		}
		size, err := api.Info[int](c.memQuery(mem, api.MemSize))
		if err != nil {
			c.engine.LogFailure(c.drv.ReleaseMemObject(mem))
		}
		return mem, size - size%sizeOf[T](), err
	}
	return newBuffer[T](c.newMemObject(recipe{kind: "buffer"}, o))
}

// AdoptEvent returns an Event that ends with a driver's event that somebody else
// has made, to wait for and to put in wait lists. It takes a reference of its own
// until then. Close waits for the event, unless it is a user event.
func (c *Context) AdoptEvent(event api.Event) (*Event, error) {
	if c == nil || c.core == nil {
		return nil, errNil("context")
	}
	if event == 0 {
		return nil, c.locate(errNil("handle"))
	}
	gate, err := c.engine.AdoptEvent(event)
	if err != nil {
		return nil, c.locate(err)
	}
	return &Event{inner: gate, ctx: c}, nil
}
