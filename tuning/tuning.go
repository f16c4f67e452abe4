// Package tuning gives names to the sizes that a kernel is compiled with, so
// that they follow the device and can be changed without editing code.
//
// A program declares its sizes with [New]. Users override them one at a time
// with [Config.Set], or from a tuning file in Futhark's format with
// [Config.Load]. [Config.Resolve] fills in the rest for one device and yields
// the compiler's -D options. Package cl does that last step for a build that
// is given the option cl.Tune. [Config.Save] writes a tuning file, and package
// tuner finds the values to put in it. This package calls no driver.
package tuning

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A Class says what a size is for, which decides its default and its limit.
type Class int

// The classes of size.
const (
	Bespoke     Class = iota // the program's own: no default and no limit
	GroupSize                // work-items in a work-group
	NumGroups                // work-groups in a launch
	TileSize                 // the side of a square tile in local memory
	RegTileSize              // the side of a square tile in registers
	Threshold                // the amount of work at which the program changes strategy
)

var classNames = [...]string{"bespoke", "group_size", "num_groups", "tile_size", "reg_tile_size", "threshold"}

// String returns the class's name as tuning files spell it, such as "tile_size".
func (c Class) String() string {
	if !c.valid() {
		return fmt.Sprintf("Class(%d)", int(c))
	}
	return classNames[c]
}

// MarshalText returns the same name as String.
func (c Class) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

func (c Class) valid() bool { return c >= 0 && int(c) < len(classNames) }

// defaultNames are the names that set a whole class.
var defaultNames = map[string]Class{
	"default_group_size":        GroupSize,
	"default_thread_block_size": GroupSize,
	"default_num_groups":        NumGroups,
	"default_grid_size":         NumGroups,
	"default_tile_size":         TileSize,
	"default_reg_tile_size":     RegTileSize,
	"default_threshold":         Threshold,
}

// A Size is one tunable value. It is plain data.
type Size struct {
	// Name is what users and tuning files call the size.
	Name string `json:"name"`
	// Macro is what the kernel calls it. If empty, it is Name with an
	// underscore for each character that a macro's name cannot hold.
	Macro string `json:"macro"`
	Class Class  `json:"class"`
	// Value is the size's own value. Zero leaves it to the class's default.
	Value int64 `json:"value"`
}

// A Config holds a program's sizes and the user's choices for them. The zero
// Config has no sizes. Any number of goroutines may resolve and list a Config
// while none changes it.
type Config struct {
	// Adjust, if not nil, is called once the device is known. It gets the
	// defaults that would apply, the user's included, and may change them.
	Adjust func(Device, *Defaults)

	sizes    []Size
	index    map[string]int   // of sizes, by name
	chosen   map[string]int64 // by Set; unlike Size.Value it can hold a real 0
	defaults map[Class]int64  // by Set
}

const lockstepMacro = "LOCKSTEP_WIDTH"

var (
	validName  = regexp.MustCompile(`^[^\s=]+$`)
	validMacro = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	notInMacro = regexp.MustCompile(`\W`)
)

// New declares a program's sizes. Names and macros must be distinct.
func New(sizes ...Size) (*Config, error) {
	c := &Config{index: make(map[string]int, len(sizes))}
	macros := map[string]bool{lockstepMacro: true}
	for i, s := range sizes {
		if s.Macro == "" {
			s.Macro = notInMacro.ReplaceAllString(s.Name, "_")
		}
		_, taken := c.index[s.Name]
		_, reserved := defaultNames[s.Name]
		var problem string
		switch {
		case !validName.MatchString(s.Name) || strings.HasPrefix(s.Name, "--"):
			problem = `a name must not be empty, start with "--", or hold a space or "="`
		case taken:
			problem = "it is declared twice"
		case reserved:
			problem = "that name sets a class's default; choose another"
		case !validMacro.MatchString(s.Macro):
			problem = fmt.Sprintf("its macro %q is not a C identifier", s.Macro)
		case macros[s.Macro]:
			problem = fmt.Sprintf("its macro %s is already in use", s.Macro)
		case !s.Class.valid():
			problem = fmt.Sprintf("%v is not a class", s.Class)
		case s.Value < 0:
			problem = fmt.Sprintf("its value %d is negative", s.Value)
		}
		if problem != "" {
			return nil, fmt.Errorf("declare size %q: %s", s.Name, problem)
		}
		c.sizes = append(c.sizes, s)
		c.index[s.Name], macros[s.Macro] = i, true
	}
	return c, nil
}

// Sizes lists the sizes in the order of their declaration, with the values
// given so far.
func (c *Config) Sizes() []Size {
	sizes := slices.Clone(c.sizes)
	for name, v := range c.chosen {
		sizes[c.index[name]].Value = v
	}
	return sizes
}

// Set applies one "name=value", such as a command line gives; it fits
// flag.Func. The name is a declared size's, or one that sets a class's default:
// default_group_size (or default_thread_block_size), default_num_groups (or
// default_grid_size), default_tile_size, default_reg_tile_size or
// default_threshold.
//
// Zero is a value like any other for a threshold or a bespoke size. For the
// other classes it asks for the default.
func (c *Config) Set(assignment string) error {
	s, err := parseSetting(assignment)
	if err != nil {
		return err
	}
	return c.Apply(s)
}

// Apply applies settings in order, under the rules of [Config.Set]. If one is
// wrong it applies none.
func (c *Config) Apply(settings ...Setting) error {
	for _, s := range settings {
		_, declared := c.index[s.Name]
		if _, ok := defaultNames[s.Name]; !ok && !declared {
			return s.locate(fmt.Errorf("unknown size %.80q; the names are %s", s.Name, c.names()))
		}
		if s.Value < 0 {
			return s.locate(fmt.Errorf("size %s: %d is negative; give 0 or more", s.Name, s.Value))
		}
	}
	if c.chosen == nil {
		c.chosen, c.defaults = map[string]int64{}, map[Class]int64{}
	}
	for _, s := range settings {
		if class, ok := defaultNames[s.Name]; ok {
			c.defaults[class] = s.Value
		} else {
			c.chosen[s.Name] = s.Value
		}
	}
	return nil
}

// names lists what Set accepts, for an error.
func (c *Config) names() string {
	const most = 20
	var names []string
	for _, s := range c.sizes[:min(len(c.sizes), most)] {
		names = append(names, s.Name)
	}
	if more := len(c.sizes) - most; more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	return strings.Join(append(names, slices.Sorted(maps.Keys(defaultNames))...), ", ")
}
