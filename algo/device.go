package algo

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/internal/quirk"
)

// A device is what decides the form and the shape of the kernels.
type device struct {
	*cl.Device
	cpu         bool // it gets the CPU form
	ptx         bool // the GPU form may use NVIDIA's warp instructions
	wholeWords  bool // it can compute only with structs of whole 32-bit words
	units       int
	maxGroup    int
	localMemory int // bytes, up to what any GPU gives a group
	localWords  int // 32-bit words in all of it

	// Tests set these, to reach with little data what takes a lot.
	adjust     func(*shape)
	alwaysWide bool
}

// A shape is how a program divides its work. The kernels get most fields as macros.
type shape struct {
	group  int  // work-items in a group; 1 is the CPU form
	items  int  // elements of a tile for each work-item; in the CPU sort, keys in a batch
	staged bool // a tile goes through local memory

	crowd int // groups that keep a compute unit of a GPU busy; 0 means 8
	least int // the CPU form gives a core no fewer elements than this

	// See chain.h.
	row, spins int
	backwards  bool // groups take the last tile first, so that all must fall back

	flags string // for the compiler
}

func (s *shape) tile() int { return s.group * s.items }

const (
	teamSize   = 32  // as in group.h
	usualGroup = 256 // the most that AMD's GPUs take, and a good size on others
)

type deviceKey struct {
	device   *cl.Device
	portable bool
}

func deviceOf(q *cl.Queue, portable bool) (*device, error) {
	d := q.Device()
	return cl.Shared(q.Context(), deviceKey{d, portable}, func() (*device, error) {
		info := d.Info()
		if !info.CVersion.AtLeast(1, 2) {
			return nil, fmt.Errorf("device %q does not support OpenCL C 1.2: %w", d.Name(), errors.ErrUnsupported)
		}
		// A CPU driver with no vectors to offer, such as llvmpipe, runs work-items in
		// the lanes of its own. It is a GPU in all but name, and cuts long loops short.
		width, _ := cl.Query[uint32](d, api.DeviceNativeVectorWidthFloat)
		return &device{
			Device:      d,
			cpu:         !portable && info.Type&(cl.CPU|cl.GPU) == cl.CPU && width != 1,
			ptx:         !portable && info.NVIDIA != nil && info.NVIDIA.ComputeCapability.AtLeast(7, 0) && info.NVIDIA.WarpSize == teamSize,
			wholeWords:  quirk.Of(quirk.Identity{Platform: d.Platform().Name()}).GarblesOddStructs(),
			units:       max(info.ComputeUnits, 1),
			maxGroup:    info.MaxWorkGroupSize,
			localMemory: int(min(info.LocalMemory, 48<<10)),
			localWords:  int(min(info.LocalMemory, 4<<20)-256) / 4,
		}, nil
	})
}

// groupFor returns the size of a group that can scan totals of the given size in
// half of the local memory. It is 1, the CPU form, if no group can.
func (d *device) groupFor(totalSize int) int {
	group := usualGroup
	for group > 1 && (group > d.maxGroup || d.scanMemory(group, totalSize) > d.localMemory/2) {
		group /= 2
	}
	if d.cpu || d.ptx && group < teamSize {
		return 1
	}
	return group
}

// scanMemory returns the bytes of local memory that group_scan and a chain need.
func (d *device) scanMemory(group, totalSize int) int {
	totals := 2 * group
	if d.ptx {
		totals = group / teamSize
	}
	return (totals+2)*ceilDiv(totalSize, 4)*4 + 64
}

// chunks divides n elements among groups, in whole tiles. There are enough groups
// to fill the device, and in the GPU form each has at most mostTiles.
func (p *program) chunks(n, mostTiles int) (groups, chunk int) {
	if p.group == 1 {
		// Several chunks a core make up for one that is slow. Counts within a chunk are 32 bits.
		chunk = min(max(ceilDiv(n, 4*p.units), p.least), 1<<30)
	} else {
		chunk = max(min(ceilDiv(ceilDiv(n, p.tile()), cmp.Or(p.crowd, 8)*p.units), mostTiles), 1) * p.tile()
	}
	return ceilDiv(n, chunk), chunk
}
