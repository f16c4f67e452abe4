package tuning

import (
	"fmt"
	"log/slog"
	"math"
	"math/big"
	"strings"
)

// A Device holds the facts that defaults and limits depend on. It is plain data.
type Device struct {
	Name         string `json:"name"`
	Platform     string `json:"platform"` // the platform's name
	CPU          bool   `json:"cpu"`      // any other device gets a GPU's defaults
	ComputeUnits int64  `json:"compute_units"`
	MaxGroupSize int64  `json:"max_group_size"` // work-items in the largest work-group; 0 sets no limit
	LocalMemory  int64  `json:"local_memory"`   // bytes a work-group
}

// MaxTileSize returns the side of the largest square that fits in a
// work-group, or 0 if there is no limit.
func (d Device) MaxTileSize() int64 {
	n := big.NewInt(max(d.MaxGroupSize, 0))
	return n.Sqrt(n).Int64()
}

// limit returns the largest value of a class.
func (d Device) limit(c Class) int64 {
	switch {
	case d.MaxGroupSize <= 0:
	case c == GroupSize || c == NumGroups:
		return d.MaxGroupSize
	case c == TileSize:
		return d.MaxTileSize()
	}
	return math.MaxInt64
}

// Defaults are the values of the sizes that have none of their own, by class,
// and the lockstep width. It is plain data.
type Defaults struct {
	GroupSize   int64 `json:"group_size"`
	NumGroups   int64 `json:"num_groups"`
	TileSize    int64 `json:"tile_size"`
	RegTileSize int64 `json:"reg_tile_size"`
	Threshold   int64 `json:"threshold"`
	// LockstepWidth is the number of work-items taken to run in step.
	LockstepWidth int64 `json:"lockstep_width"`
}

// of returns the default of a class other than Bespoke.
func (d *Defaults) of(c Class) *int64 {
	return [...]*int64{
		GroupSize: &d.GroupSize, NumGroups: &d.NumGroups, TileSize: &d.TileSize,
		RegTileSize: &d.RegTileSize, Threshold: &d.Threshold,
	}[c]
}

func (d Device) defaults() Defaults {
	units := max(d.ComputeUnits, 1)
	if d.CPU {
		return Defaults{GroupSize: 32, NumGroups: units, TileSize: 4, RegTileSize: 1, Threshold: units, LockstepWidth: 1}
	}
	gpu := Defaults{GroupSize: 256, NumGroups: 4 * units, TileSize: 32, RegTileSize: 2, Threshold: 32768, LockstepWidth: 1}
	for _, name := range [...]string{"NVIDIA CUDA", "AMD Accelerated Parallel Processing", "rusticl"} {
		if strings.Contains(d.Platform, name) {
			gpu.LockstepWidth = 32
		}
	}
	return gpu
}

// least returns the smallest value that makes sense for a class.
func (c Class) least() int64 {
	if c == Threshold || c == Bespoke {
		return 0
	}
	return 1
}

// Resolved holds the final sizes for one device. It is plain data.
type Resolved struct {
	Device   Device   `json:"device"`
	Defaults Defaults `json:"defaults"` // within the device's limits
	Sizes    []Size   `json:"sizes"`    // in the order of their declaration
}

// Resolve gives every size its value on d: its own, or else its class's
// default. A group size or a number of groups above the device's largest
// work-group becomes that limit, and a tile size its square root. Each size so
// clamped is reported to log, which may be nil.
//
// It fails only if Adjust leaves a default that no kernel can use.
func (c *Config) Resolve(d Device, log *slog.Logger) (Resolved, error) {
	r := Resolved{Device: d, Defaults: d.defaults(), Sizes: c.Sizes()}
	for class, v := range c.defaults {
		if v >= class.least() {
			*r.Defaults.of(class) = v
		}
	}
	if c.Adjust != nil {
		c.Adjust(d, &r.Defaults)
	}
	if w := r.Defaults.LockstepWidth; w < 1 {
		return Resolved{}, fmt.Errorf("resolve sizes for %s: Adjust set the lockstep width to %d; it must be 1 or more", d.Name, w)
	}
	wanted := r.Defaults
	for class := GroupSize; class <= Threshold; class++ {
		v := r.Defaults.of(class)
		if *v < class.least() {
			return Resolved{}, fmt.Errorf("resolve sizes for %s: Adjust set the default %v to %d; it must be %d or more", d.Name, class, *v, class.least())
		}
		*v = min(*v, d.limit(class))
	}
	for i := range r.Sizes {
		s := &r.Sizes[i]
		_, chosen := c.chosen[s.Name]
		if s.Value == 0 && s.Class != Bespoke && (!chosen || s.Class.least() > 0) {
			s.Value = *wanted.of(s.Class)
		}
		if limit := d.limit(s.Class); s.Value > limit {
			if log != nil {
				log.Warn("size clamped to the device's limit", "size", s.Name, "from", s.Value, "to", limit, "device", d.Name)
			}
			s.Value = limit
		}
	}
	return r, nil
}

// Value returns the value of the size called name, and whether there is one.
func (r Resolved) Value(name string) (int64, bool) {
	for _, s := range r.Sizes {
		if s.Name == name {
			return s.Value, true
		}
	}
	return 0, false
}

// Options returns the compiler's options: -DLOCKSTEP_WIDTH=, then one -D for
// each size.
func (r Resolved) Options() []string {
	options := []string{fmt.Sprintf("-D%s=%d", lockstepMacro, r.Defaults.LockstepWidth)}
	for _, s := range r.Sizes {
		options = append(options, fmt.Sprintf("-D%s=%d", s.Macro, s.Value))
	}
	return options
}
