package cl

import (
	"fmt"
	"math"
	"slices"
)

// An NDRange is the work-items of a launch. [Range] makes one, and its methods
// return changed copies.
type NDRange struct {
	shape
	after []*Event
}

type shape struct {
	global, local, offset       [3]int
	dims, localDims, offsetDims uint8 // as given, up to 4 for "too many"
	roundUp                     bool
}

// Range returns a range of one to three dimensions. If any size is 0, launching
// it does nothing.
func Range(sizes ...int) (r NDRange) {
	r.dims = setDims(&r.global, sizes)
	return r
}

func setDims(dst *[3]int, sizes []int) uint8 {
	for i, n := range sizes {
		if i == len(dst) {
			return 4
		}
		dst[i] = n
	}
	return uint8(len(sizes))
}

// Local sets the size of a work-group, which must divide the range in each
// dimension. Without it the size is the one that the kernel requires, if any, or
// else is chosen for you. A kernel that never asks about its work-group, nor for
// the range's size, then runs at full speed over a range of any length.
func (r NDRange) Local(sizes ...int) NDRange {
	r.localDims = setDims(&r.local, sizes)
	return r
}

// RoundUp extends the range to whole work-groups. The kernel has to skip the
// extra items itself: if (get_global_id(0) >= n) return;
func (r NDRange) RoundUp() NDRange {
	r.roundUp = true
	return r
}

// Offset sets the first work-item's global ID.
func (r NDRange) Offset(first ...int) NDRange {
	r.offsetDims = setDims(&r.offset, first)
	return r
}

// After makes the launch wait for the given events.
func (r NDRange) After(events ...*Event) NDRange {
	r.after = append(slices.Clip(r.after), events...)
	return r
}

// resolve returns the shape to give the driver, or says why it would be refused.
func (s shape) resolve(k *kernelLimits) (shape, error) {
	if s.dims < 1 || s.dims > 3 {
		return s, fmt.Errorf("a range has 1 to 3 dimensions")
	}
	if s.localDims != 0 && s.localDims != s.dims || s.offsetDims != 0 && s.offsetDims != s.dims {
		return s, fmt.Errorf("the work-group size and the offset need %d dimensions, like the range", s.dims)
	}
	for i := s.dims; i < 3; i++ {
		s.global[i], s.local[i] = 1, 1
	}
	if required := k.RequiredSize; required != [3]int{} {
		if s.localDims == 0 {
			s.localDims = uint8(copy(s.local[:s.dims], required[:]))
		}
		if s.local != required {
			return s, fmt.Errorf("the work-group size is %v, and the kernel requires %v", s.local, required)
		}
	}
	if min(s.global[0], s.global[1], s.global[2], s.offset[0], s.offset[1], s.offset[2]) < 0 {
		return s, fmt.Errorf("the range %v or its offset %v is negative", s.global, s.offset)
	}
	if s.localDims != 0 {
		if err := s.fitGroups(k); err != nil {
			return s, err
		}
	}
	limit := math.MaxInt
	if k.device.info().AddressBits == 32 {
		limit = min(math.MaxInt, math.MaxUint32)
	}
	for i, n := range s.global {
		if n >= limit-s.offset[i] || s.items() == math.MaxInt {
			return s, fmt.Errorf("the range %v at offset %v is more than %s can count", s.global, s.offset, k.device.Name())
		}
	}
	return s, nil
}

func (s *shape) items() int { return mulAdd(mulAdd(s.global[0], s.global[1], 0), s.global[2], 0) }

func (s *shape) fitGroups(k *kernelLimits) error {
	items, perDim := 1, k.device.info().MaxWorkItemSizes
	for _, n := range s.local {
		if n < 1 {
			return fmt.Errorf("the work-group size %v is not positive", sizes(s.local, s.dims))
		}
		items = mulAdd(items, n, 0)
	}
	// Where the kernel's limit is understated, the driver refuses what it cannot run.
	understated := k.quirks.UnderstatesGroupSize() || s.local == k.RequiredSize
	if items > k.MaxSize && (!understated || items > k.device.info().MaxWorkGroupSize) {
		return s.errGroupSize(k)
	}
	for i, n := range s.local {
		if i < len(perDim) && n > perDim[i] {
			return fmt.Errorf("the work-group size %d exceeds the limit of %d in dimension %d on %s", n, perDim[i], i, k.device.Name())
		}
		switch extra := s.global[i] % n; {
		case extra != 0 && s.roundUp:
			s.global[i] = mulAdd(1, n-extra, s.global[i])
		case extra != 0:
			return fmt.Errorf("the work-group size %d does not divide the range %d in dimension %d; RoundUp extends a range", n, s.global[i], i)
		}
	}
	return nil
}

func (s *shape) errGroupSize(k *kernelLimits) error {
	return fmt.Errorf("the work-group size %v exceeds the kernel's limit of %d work-items on %s", sizes(s.local, s.dims), k.MaxSize, k.device.Name())
}

func sizes(all [3]int, dims uint8) []int { return all[:dims] }
