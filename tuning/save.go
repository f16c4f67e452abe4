package tuning

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/opencl/opencl/internal/atomicfile"
)

// String returns the setting as a line of a tuning file has it: "name=value".
func (s Setting) String() string { return fmt.Sprintf("%s=%d", s.Name, s.Value) }

// Clone returns a copy of c, which can be changed without changing c.
func (c *Config) Clone() *Config {
	clone := *c // nothing changes sizes or index after New
	clone.chosen, clone.defaults = maps.Clone(c.chosen), maps.Clone(c.defaults)
	return &clone
}

// Settings lists what has been set or loaded: the defaults of classes, and then
// the sizes in the order of their declaration.
func (c *Config) Settings() []Setting {
	var settings []Setting
	for _, class := range slices.Sorted(maps.Keys(c.defaults)) {
		settings = append(settings, Setting{Name: "default_" + class.String(), Value: c.defaults[class]})
	}
	for _, s := range c.sizes {
		if v, ok := c.chosen[s.Name]; ok {
			settings = append(settings, Setting{Name: s.Name, Value: v})
		}
	}
	return settings
}

// Save writes the [Config.Settings] to a tuning file that [Config.Load] reads.
// Any comments come first, each of their lines after "--". The file is written
// under another name and then renamed, so a failure leaves the old one whole.
func (c *Config) Save(path string, comments ...string) error {
	if c == nil { // as the best of a search is, if nothing passed
		return fmt.Errorf("save tuning file %s: there are no sizes to save: the Config is nil", path)
	}
	var text strings.Builder
	for _, comment := range comments {
		for line := range strings.FieldsFuncSeq(comment, func(r rune) bool { return r == '\n' || r == '\r' || r == 0 }) {
			fmt.Fprintln(&text, "--", strings.ToValidUTF8(line, "?"))
		}
	}
	settings := c.Settings()
	for _, s := range settings {
		fmt.Fprintln(&text, s)
	}
	// A name may be one that no file can hold, such as one that starts with a no-break space.
	read, err := Parse(strings.NewReader(text.String()), path)
	if err == nil && !slices.EqualFunc(read, settings, func(a, b Setting) bool { return a.Name == b.Name }) {
		err = fmt.Errorf("the names in %q would not be read back as they are", settings)
	}
	if err == nil {
		err = atomicfile.Write(path, func(w io.Writer) error {
			_, err := io.WriteString(w, text.String())
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("save tuning file: %w", err)
	}
	return nil
}
