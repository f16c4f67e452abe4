package cl

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/opencl/opencl/api"
)

// subDevice is the lifetime of a part of a device, which has no context to own it.
type subDevice struct {
	// holds counts the user until Release, and each context, part and query.
	holds    atomic.Int32
	released atomic.Bool
	destroy  func()
}

// SplitEqually divides the device into as many sub-devices of this many compute
// units as fit. Open them with [WithDevices].
func (d *Device) SplitEqually(units int) ([]*Device, error) {
	return d.partition(api.DevicePartitionEqually, []int{units})
}

// SplitByCounts is like [Device.SplitEqually], with one sub-device for each
// number of compute units.
func (d *Device) SplitByCounts(units ...int) ([]*Device, error) {
	return d.partition(api.DevicePartitionByCounts, units)
}

// SplitByAffinity is like [Device.SplitEqually], with one sub-device for each
// NUMA node or, on a device with only one, for each of its outermost caches.
func (d *Device) SplitByAffinity() ([]*Device, error) {
	return d.partition(api.DevicePartitionByAffinityDomain, nil)
}

func (d *Device) partition(scheme api.DevicePartitionProperty, units []int) ([]*Device, error) {
	if d == nil || d.platform == nil {
		return nil, errNil("device")
	}
	if err := d.hold(); err != nil {
		return nil, err
	}
	defer d.drop()
	properties, err := d.partitionProperties(scheme, units)
	if err != nil {
		return nil, err
	}
	drv := d.Driver()
	create := func() ([]api.DeviceID, error) {
		return api.List(func(out []api.DeviceID) (int, error) { return drv.CreateSubDevices(d.handle, properties, out) })
	}
	forever := d.quirks().UsesReleasedSubDevices()
	var handles []api.DeviceID
	if forever {
		handles, err = keptPartition(partitionKey{drv, d.handle, fmt.Sprint(properties)}, create)
	} else {
		handles, err = create()
	}
	if err != nil {
		return nil, err
	}
	parts := make([]*Device, len(handles))
	for i, handle := range handles {
		parent := d.split
		parent.add(1)
		life := &subDevice{destroy: func() {
			if !forever {
				_ = drv.ReleaseDevice(handle) // there is neither a caller nor a logger to tell
			}
			parent.add(-1)
		}}
		life.holds.Store(1)
		parts[i] = newDevice(d.platform, handle)
		parts[i].split = life
		parts[i].info() // so that its name outlives it
		runtime.AddCleanup(parts[i], (*subDevice).release, life)
	}
	return parts, nil
}

// A partitionKey is one way of splitting one device.
type partitionKey struct {
	drv        api.Driver
	device     api.DeviceID
	properties string
}

// partitions holds the sub-devices of drivers on which it is never safe to
// release one. The same split gets the same handles again, so they do not pile up.
var partitions = struct {
	sync.Mutex
	kept map[partitionKey][]api.DeviceID
}{kept: map[partitionKey][]api.DeviceID{}}

func keptPartition(key partitionKey, create func() ([]api.DeviceID, error)) ([]api.DeviceID, error) {
	if !reflect.ValueOf(key.drv).Comparable() { // a user's wrapper that cannot be a key
		return create()
	}
	partitions.Lock()
	defer partitions.Unlock()
	if partitions.kept[key] == nil {
		handles, err := create()
		if err != nil {
			return nil, err
		}
		partitions.kept[key] = handles
	}
	return partitions.kept[key], nil
}

func (d *Device) partitionProperties(scheme api.DevicePartitionProperty, units []int) ([]api.DevicePartitionProperty, error) {
	schemes, _ := Query[[]int](d, api.DevicePartitionProperties) // a device that will not say has none
	if !slices.Contains(schemes, int(scheme)) {
		return nil, d.unsupported("being split into sub-devices in this way")
	}
	properties := []api.DevicePartitionProperty{scheme}
	if scheme == api.DevicePartitionByAffinityDomain {
		return append(properties, api.DevicePartitionProperty(api.DeviceAffinityDomainNextPartitionable), 0), nil
	}
	left := d.info().ComputeUnits
	for _, n := range units {
		if n < 1 || n > left {
			return nil, invalidf("%s has %d compute units, and cannot be split into %v", d.Name(), d.info().ComputeUnits, units)
		}
		left -= n
		properties = append(properties, api.DevicePartitionProperty(n))
	}
	if len(units) == 0 {
		return nil, invalidf("SplitByCounts needs at least one count")
	}
	return append(properties, 0, 0), nil // ends the counts, and the list
}

// Release gives a sub-device up; contexts on it stay usable. For a whole device
// it does nothing. It may be called more than once, and on nil.
func (d *Device) Release() {
	if d != nil && d.split != nil {
		d.split.release()
	}
}

func (s *subDevice) release() {
	if !s.released.Swap(true) {
		s.add(-1)
	}
}

func (s *subDevice) add(n int32) {
	if s != nil && s.holds.Add(n) == 0 {
		s.destroy()
	}
}

// hold keeps a sub-device until drop.
func (d *Device) hold() error {
	for s := d.split; s != nil; {
		n := s.holds.Load()
		if n == 0 {
			return released("sub-device")
		}
		if s.holds.CompareAndSwap(n, n+1) {
			break
		}
	}
	runtime.KeepAlive(d)
	return nil
}

func (d *Device) drop() { d.split.add(-1) }

func holdDevices(devices []*Device) error {
	for i, d := range devices {
		if err := d.hold(); err != nil {
			dropDevices(devices[:i])
			return err
		}
	}
	return nil
}

func dropDevices(devices []*Device) {
	for _, d := range devices {
		d.drop()
	}
}
