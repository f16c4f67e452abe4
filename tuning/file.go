package tuning

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/opencl/opencl/internal/textfile"
)

// MaxFileSize is the size in bytes of the largest tuning file that is read.
const MaxFileSize = 1 << 20

// A Setting is one line of a tuning file. It is plain data.
type Setting struct {
	Name  string
	Value int64
	// File and Line say where the setting was read, for errors. Line is 0 if
	// it came from no file.
	File string
	Line int
}

func (s Setting) locate(err error) error {
	if s.Line == 0 {
		return err
	}
	return fmt.Errorf("%s:%d: %w", s.File, s.Line, err)
}

// Load applies the tuning file at path. If a line is wrong it applies none.
func (c *Config) Load(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("load tuning file: %w", err)
	}
	defer f.Close() //nolint:errcheck // Only read.
	settings, err := Parse(f, path)
	if err != nil {
		return err
	}
	return c.Apply(settings...)
}

// Parse reads a tuning file, which errors call name, for [Config.Apply]. Each
// line is "name=value" or blank, and "--" starts a comment.
func Parse(r io.Reader, name string) ([]Setting, error) {
	text, err := textfile.Read(r, MaxFileSize)
	if err != nil {
		return nil, fmt.Errorf("read tuning file %s: %w", name, err)
	}
	var settings []Setting
	number := 0
	for line := range strings.Lines(text) {
		number++
		line = withoutComment(line)
		if line == "" {
			continue
		}
		s, err := parseSetting(line)
		s.File, s.Line = name, number
		if err != nil {
			return nil, s.locate(err)
		}
		settings = append(settings, s)
	}
	return settings, nil
}

// withoutComment cuts at a "--" that starts the line or follows the "=": a
// name may have one inside it.
func withoutComment(line string) string {
	line = strings.TrimSpace(line)
	if strings.HasPrefix(line, "--") {
		return ""
	}
	value := strings.IndexByte(line, '=') + 1
	if i := strings.Index(line[value:], "--"); i >= 0 {
		return line[:value+i]
	}
	return line
}

func parseSetting(text string) (Setting, error) {
	name, value, ok := strings.Cut(text, "=")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	if !ok || name == "" {
		return Setting{}, fmt.Errorf("%.80q is not of the form name=value", text)
	}
	v, err := strconv.ParseInt(value, 10, 64)
	switch {
	case value == "":
		err = errors.New(`no value follows the "="`)
	case v < 0:
		err = fmt.Errorf("%.80s is negative; give 0 or more", value)
	case errors.Is(err, strconv.ErrRange):
		err = fmt.Errorf("%.80s does not fit in 64 bits", value)
	case err != nil:
		err = fmt.Errorf("%.80q is not a whole number", value)
	default:
		return Setting{Name: name, Value: v}, nil
	}
	return Setting{}, fmt.Errorf("size %.80s: %w", name, err)
}
