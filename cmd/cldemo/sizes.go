package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/tuning"
)

// sizeFlags turn -size and -tuning into a configuration. No Go program has
// declared the sizes, so their names have to: each name that is set is declared,
// with the class that it suggests.
type sizeFlags struct {
	files, assignments []string
	standard           bool     // declare all of standardSizes
	launchWords        []string // the names that a launch's flags and arguments mention
	searched           []string // the sizes for which tune tries several values

	settings []tuning.Setting
	declared []tuning.Size
}

var standardSizes = []tuning.Size{
	{Name: "group_size", Macro: "GROUP_SIZE", Class: tuning.GroupSize},
	{Name: "num_groups", Macro: "NUM_GROUPS", Class: tuning.NumGroups},
	{Name: "tile_size", Macro: "TILE_SIZE", Class: tuning.TileSize},
	{Name: "reg_tile_size", Macro: "REG_TILE_SIZE", Class: tuning.RegTileSize},
	{Name: "threshold", Macro: "THRESHOLD", Class: tuning.Threshold},
}

// classWords are the parts of a name that give its class, in Futhark's usage too.
// The first that matches counts.
var classWords = []struct {
	word  string
	class tuning.Class
}{
	{"reg_tile", tuning.RegTileSize}, {"tile_size", tuning.TileSize},
	{"group_size", tuning.GroupSize}, {"tblock_size", tuning.GroupSize}, {"thread_block_size", tuning.GroupSize},
	{"num_groups", tuning.NumGroups}, {"num_tblocks", tuning.NumGroups}, {"grid_size", tuning.NumGroups},
	{"threshold", tuning.Threshold}, {"suff_", tuning.Threshold},
}

func classOf(name string) tuning.Class {
	for _, w := range classWords {
		if strings.Contains(strings.ToLower(name), w.word) {
			return w.class
		}
	}
	return tuning.Bespoke
}

func (s *sizeFlags) declare(flags *flag.FlagSet) {
	flags.Func("size", "set a size, as `name=value`, over any tuning file; may be repeated", collect(&s.assignments))
	flags.Func("tuning", "read sizes from a tuning `file`; may be repeated", collect(&s.files))
}

// collect returns the function of a flag that may be repeated.
func collect(values *[]string) func(string) error {
	return func(s string) error {
		*values = append(*values, s)
		return nil
	}
}

func (s *sizeFlags) read() error {
	for _, path := range s.files {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		settings, err := tuning.Parse(f, path)
		if err = cmp.Or(err, f.Close()); err != nil {
			return err
		}
		s.settings = append(s.settings, settings...)
	}
	// Errors call the second -size "-size:2".
	settings, err := tuning.Parse(strings.NewReader(strings.Join(s.assignments, "\n")), "-size")
	if err == nil && len(settings) != len(s.assignments) {
		err = fmt.Errorf("each -size takes one name=value, but got %q", s.assignments)
	}
	s.settings = append(s.settings, settings...)
	return err
}

func (s *sizeFlags) config() (*tuning.Config, error) {
	if err := s.read(); err != nil {
		return nil, usageError{err}
	}
	var sizes []tuning.Size
	if s.standard {
		sizes = slices.Clone(standardSizes)
	}
	seen := map[string]bool{}
	for i := range s.settings {
		name := &s.settings[i].Name
		size := tuning.Size{Name: *name, Class: classOf(*name)}
		// A class's default is of use only through that class's standard size.
		isDefault := strings.HasPrefix(*name, "default_")
		at := slices.IndexFunc(standardSizes, func(std tuning.Size) bool {
			return std.Name == *name || std.Macro == *name || isDefault && std.Class == size.Class
		})
		if at >= 0 {
			if size = standardSizes[at]; !isDefault {
				*name = size.Name
			}
		}
		if declared := seen[size.Name] || at >= 0 && s.standard; !declared && (at >= 0 || !isDefault) {
			sizes, seen[size.Name] = append(sizes, size), true
		}
	}
	config, err := tuning.New(sizes...)
	if err == nil {
		s.declared, err = config.Sizes(), config.Apply(s.settings...)
	}
	if err != nil {
		return nil, usageError{err}
	}
	return config, nil
}

var identifier = regexp.MustCompile(`\w+`)

// checkUse refuses a name that means nothing by itself and that the source
// never mentions, which is a slip of the pen. A name with a dot is Futhark's.
func (s *sizeFlags) checkUse(a *app, source string) error {
	if len(s.declared) == 0 {
		return nil
	}
	mentioned := map[string]bool{}
	for _, word := range identifier.FindAllString(source, -1) {
		mentioned[word] = true
	}
	var unused []string
	for _, size := range s.declared {
		if mentioned[size.Macro] || slices.Contains(s.launchWords, size.Name) || slices.Contains(s.launchWords, size.Macro) {
			continue
		}
		if size.Class == tuning.Bespoke && !strings.Contains(size.Name, ".") {
			at := s.settings[slices.IndexFunc(s.settings, func(s tuning.Setting) bool { return s.Name == size.Name })]
			return usagef("%s:%d: unknown size %q: it is not a standard size, and no source FILE uses the macro %s", at.File, at.Line, size.Name, size.Macro)
		}
		if slices.Contains(s.searched, size.Name) {
			return usagef("-size %s: neither the source nor the launch uses %s, so its values would all be the same; to search the work-group size, add -local %[2]s", size.Name, size.Macro)
		}
		unused = append(unused, size.Macro)
	}
	if len(unused) > 0 && source != "" && !s.standard {
		a.notef("the source does not use %s", strings.Join(unused, ", "))
	}
	return nil
}

func sizesCommand(flags *flag.FlagSet) action {
	b := newBuildFlags(flags)
	b.sizes.standard = true
	return func(a *app, operands []string) error {
		switch len(operands) {
		case 0:
			return a.sizesWithoutSource(&b.sizes)
		case 1:
			return b.withProgram(a, operands[0], func(_ *cl.Context, p *cl.Program) error { return a.printSizes(p.Sizes()) })
		}
		return usagef("sizes takes at most one FILE after its flags, but got %q", operands)
	}
}

func (a *app) sizesWithoutSource(s *sizeFlags) error {
	config, err := s.config()
	if err != nil {
		return err
	}
	if err := s.checkUse(a, ""); err != nil {
		return err
	}
	c, err := cl.Open(a.options()...)
	if err != nil {
		return err
	}
	resolved, err := config.Resolve(c.Device().Tuning(), a.logger())
	if err = cmp.Or(err, c.Close()); err != nil {
		return err
	}
	return a.printSizes(resolved)
}

func (a *app) printSizes(r tuning.Resolved) error {
	if a.json {
		return a.printJSON(r)
	}
	d := r.Device
	fmt.Fprintf(a.stdout, "%s: %d compute units, work-groups up to %d, tiles up to %d, %s of local memory\n\n",
		d.Name, d.ComputeUnits, d.MaxGroupSize, d.MaxTileSize(), byteSize(d.LocalMemory))
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "name\tclass\tmacro\tvalue")
	for _, s := range r.Sizes {
		fmt.Fprintf(table, "%s\t%v\t%s\t%d\n", s.Name, s.Class, s.Macro, s.Value)
	}
	fmt.Fprintf(table, "lockstep width\t\tLOCKSTEP_WIDTH\t%d\n", r.Defaults.LockstepWidth)
	return table.Flush()
}
