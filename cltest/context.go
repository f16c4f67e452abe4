package cltest

import (
	"slices"

	"github.com/opencl/opencl/api"
	clerrors "github.com/opencl/opencl/errors"
)

type context struct {
	object
	platform   *platform
	devices    []*device
	properties []api.ContextProperties
	sharesGL   bool
	onError    func(string, []byte)
	svm        []*svm
}

func (d *Driver) context(h api.Context) *context { return find[*context](d, contextKind, h) }

// any reports whether one of the context's devices has a feature.
func (c *context) any(has func(*device) bool) bool { return slices.ContainsFunc(c.devices, has) }

// member returns the device behind h, which must be one of devices.
func (d *Driver) member(devices []*device, h api.DeviceID) *device {
	dev := d.device(h)
	require(slices.Contains(devices, dev), clerrors.InvalidDevice)
	return dev
}

func (d *Driver) notify(c *context, message string) {
	if c.onError != nil {
		d.later(func() { c.onError(message, nil) })
	}
}

// CreateContext implements clCreateContext.
func (d *Driver) CreateContext(properties []api.ContextProperties, devices []api.DeviceID, notify func(string, []byte)) (_ api.Context, err error) {
	defer d.leave(&err)
	d.enter("clCreateContext")
	require(len(devices) > 0, clerrors.InvalidValue)
	var members []*device
	for _, h := range devices {
		if dev := d.device(h); !slices.Contains(members, dev) {
			members = append(members, dev)
		}
	}
	return d.newContext(properties, members, notify), nil
}

// CreateContextFromType implements clCreateContextFromType.
func (d *Driver) CreateContextFromType(properties []api.ContextProperties, t api.DeviceType, notify func(string, []byte)) (_ api.Context, err error) {
	defer d.leave(&err)
	d.enter("clCreateContextFromType")
	p := d.platform(api.PlatformID(pairs(properties, clerrors.InvalidProperty)[api.ContextPlatform]))
	return d.newContext(properties, p.ofType(t), notify), nil
}

func (d *Driver) newContext(properties []api.ContextProperties, devices []*device, notify func(string, []byte)) api.Context {
	c := &context{platform: devices[0].platform, devices: devices, properties: slices.Clone(properties), onError: notify}
	for name, value := range pairs(properties, clerrors.InvalidProperty) {
		switch name {
		case api.ContextPlatform:
			require(d.platform(api.PlatformID(value)) == c.platform, clerrors.InvalidDevice)
		case api.GLContextKHR, api.CGLShareGroupKHR, cglSharegroupApple:
			c.sharesGL = true
			require(!c.any(func(dev *device) bool { return dev.GLContext == 0 }), clerrors.InvalidOperation)
			require(!c.any(func(dev *device) bool { return dev.GLContext != uintptr(value) }), clerrors.InvalidGLShareGroupReferenceKHR)
		case api.ContextInteropUserSync, api.EGLDisplayKHR, api.GLXDisplayKHR, api.WGLHDCKHR:
		default:
			require(false, clerrors.InvalidProperty)
		}
	}
	var parents []*object
	for _, dev := range devices {
		require(dev.platform == c.platform, clerrors.InvalidDevice)
		parents = append(parents, &dev.object)
	}
	return api.Context(d.register(contextKind, c, parents...))
}

// GetContextInfo implements clGetContextInfo.
func (d *Driver) GetContextInfo(h api.Context, name api.ContextInfo, value []byte) (_ int, err error) {
	defer d.leave(&err)
	d.enter("clGetContextInfo")
	c := d.context(h)
	return answer(value, map[api.ContextInfo]any{
		api.ContextReferenceCount: c.count(),
		api.ContextDevices:        handlesOf(c.devices),
		api.ContextNumDevices:     uint32(len(c.devices)),
		api.ContextPropertiesInfo: c.properties,
	}[name])
}

// SetContextDestructorCallback implements clSetContextDestructorCallback.
func (d *Driver) SetContextDestructorCallback(h api.Context, fn func(api.Context)) (err error) {
	defer d.leave(&err)
	d.enter("clSetContextDestructorCallback")
	c := d.context(h)
	c.platform.since("3.0")
	require(fn != nil, clerrors.InvalidValue)
	c.onDestroy = append(c.onDestroy, func() { d.later(func() { fn(h) }) })
	return nil
}
