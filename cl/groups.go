package cl

import (
	"fmt"
	"math/bits"
	"slices"
)

// A plan is what the driver is given for a range: nothing if it is empty, and
// otherwise one launch or two.
//
// A driver has to pick a work-group size that divides the range, which for a prime
// is 1. So if the kernel cannot tell, the range is cut into two that have good ones.
type plan struct {
	on     *kernelLimits
	items  int
	work   uint64 // its part of Command.Work
	count  int
	pieces [2]shape
}

const (
	goodGroup = 256 // work-items; it fills the warps or vectors of any device
	poorGroup = 16  // below this, debug mode says so
	// Up to this many work-items a compute unit, a GPU runs all at once even in groups of 1.
	oneWave = 32
	minCut  = 4096 // work-items; fewer take less time than a second launch
	// Where each size of group is compiled, a kernel may leave this many small ranges to
	// the driver. A loop over one of them then pays for one launch a time, and not two.
	maxOddSizes = 4
)

// makePlan sets the kernel's plan. poor is as for prepare.
func (k *kernel) makePlan(d *Device, s *shape) (poor int, err error) {
	on, err := k.limitsOn(d)
	if err != nil {
		return 0, err
	}
	whole, err := s.resolve(on)
	if err != nil {
		return 0, invalidf("kernel %s: %w", k.signature.Name, err)
	}
	p := plan{on: on, items: whole.items(), pieces: [2]shape{whole}}
	p.count, p.work = min(p.items, 1), uint64(bits.Len(uint(p.items)))
	if whole.localDims == 0 && p.items > 1 {
		switch {
		case !k.facts.IgnoresGroups || !k.ctx.version.AtLeast(1, 1): // which brought offsets
			if k.ctx.debug && !p.isSmall() {
				best := p.largestGroup()
				poor = best[0] * best[1] * best[2]
			}
		case on.quirks.BodySeesRange():
		case on.quirks.CompilesEachGroupSize():
			p.cutIntoFixedSizes(&k.oddSizes)
		default:
			p.cutOffRest()
		}
	}
	if err := p.checkGroupCount(); err != nil {
		return 0, invalidf("kernel %s: %w", k.signature.Name, err)
	}
	k.given, k.plan = *s, p
	if poor >= min(poorGroup, on.MaxSize) {
		poor = 0
	}
	return poor, nil
}

// isSmall reports whether the range gains nothing from larger groups.
func (p *plan) isSmall() bool { return p.items <= max(oneWave*p.on.device.info().ComputeUnits, minCut) }

// limit returns the most work-items that a group may have in one dimension.
func (l *kernelLimits) limit(dim int) int {
	if perDim := l.device.info().MaxWorkItemSizes; dim < len(perDim) {
		return min(l.MaxSize, perDim[dim])
	}
	return l.MaxSize
}

// cut gives the first bulk work-items of a dimension groups of one size, and the rest
// of another. Earlier dimensions are whole in each group, and later ones 1.
func (p *plan) cut(dim, bulk, bulkGroup, restGroup int) {
	first := &p.pieces[0]
	first.local, first.localDims = [3]int{1, 1, 1}, first.dims
	copy(first.local[:dim], first.global[:dim])
	first.local[dim] = bulkGroup
	rest := *first
	rest.offsetDims = rest.dims
	rest.offset[dim], rest.global[dim], rest.local[dim] = rest.offset[dim]+bulk, rest.global[dim]-bulk, restGroup
	switch first.global[dim] = bulk; {
	case bulk == 0:
		*first = rest
	case rest.global[dim] > 0:
		p.pieces[1], p.count = rest, 2
	}
}

// cutOffRest runs as much as it can in good groups, and the rest as one more along that dimension.
func (p *plan) cutOffRest() {
	s, room := &p.pieces[0], 1<<bits.Len(uint(min(goodGroup, p.on.MaxSize)))>>1
	if p.isSmall() || s.global[0]%16 == 0 && s.global[1]%16 == 0 {
		return
	}
	dim := 0
	for ; dim+1 < int(s.dims) && s.global[dim] <= min(room/4, p.on.limit(dim)); dim++ {
		room /= s.global[dim]
	}
	if n, group := s.global[dim], min(room, p.on.limit(dim)); group > 1 && n%group != 0 {
		p.cut(dim, n-n%group, group, n%group)
	}
}

// cutIntoFixedSizes uses groups of some size and of one less, which between them make
// up any range that is long enough. So a few compilations serve all lengths.
// oddSizes are the ranges that the kernel has left to the driver.
func (p *plan) cutIntoFixedSizes(oddSizes *[]int) {
	s := &p.pieces[0]
	n := s.global[0]
	if n&(n-1) == 0 || n%p.on.MaxSize == 0 || s.dims > 1 && n <= p.on.MaxSize || slices.Contains(*oddSizes, n) {
		return
	}
	if p.items < goodGroup*goodGroup && len(*oddSizes) < maxOddSizes && p.largestGroup()[0] >= poorGroup {
		*oddSizes = append(*oddSizes, n)
		return
	}
	for group := goodGroup; group >= 4; group /= 4 {
		enough := group == 4 || p.items/group >= 4*p.on.device.info().ComputeUnits // to keep every core busy
		if group <= p.on.limit(0) && n >= group*(group-1) && enough {
			smaller := (group - n%group) % group
			p.cut(0, n-smaller*(group-1), group, group-1)
			return
		}
	}
}

// largestGroup returns about the best that a driver could choose for the whole range.
func (p *plan) largestGroup() (local [3]int) {
	room := max(p.on.MaxSize, 1)
	for dim, n := range p.pieces[0].global {
		for local[dim] = max(min(n, room, p.on.limit(dim)), 1); n%local[dim] != 0; {
			local[dim]--
		}
		room /= local[dim]
	}
	return local
}

// checkGroupCount refuses more work-groups than the driver can count.
func (p *plan) checkGroupCount() error {
	const most = 1<<32 - 1
	if uint64(p.items) <= most || !p.on.quirks.CountsGroupsIn32Bits() {
		return nil
	}
	s := &p.pieces[0] // a second piece is far smaller
	if s.localDims == 0 {
		s.local, s.localDims = p.largestGroup(), s.dims
	}
	if groups := p.items / (s.local[0] * s.local[1] * s.local[2]); uint64(groups) > most {
		return fmt.Errorf("the range has %d work-groups, and %s runs at most %d in one launch", groups, p.on.device.Name(), uint64(most))
	}
	return nil
}
