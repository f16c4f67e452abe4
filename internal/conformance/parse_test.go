package conformance

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A suite is one file: a program, with its cases in a comment between "/*!" and "!*/".
type suite struct {
	source string
	config section
	cases  []section
}

// A section is the "key: value" lines under [config] or [test]. A test starts
// with the settings of the config.
type section struct {
	settings map[string]string
	in, out  []string
}

var (
	comment      = regexp.MustCompile(`#.*`)
	continuation = regexp.MustCompile(`\\[ \t\r]*\n`)
)

func parseSuite(source string) (*suite, error) {
	_, header, _ := strings.Cut(source, "/*!")
	header, _, ok := strings.Cut(header, "!*/")
	if !ok {
		return nil, errors.New("no /*! ... !*/ comment")
	}
	s := &suite{source: source, config: section{settings: map[string]string{}}}
	current := &s.config
	for line := range strings.Lines(continuation.ReplaceAllString(comment.ReplaceAllString(header, ""), " ")) {
		key, value, isSetting := strings.Cut(line, ":")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch {
		case key == "" || key == "[config]":
		case key == "[test]":
			s.cases = append(s.cases, section{settings: maps.Clone(s.config.settings)})
			current = &s.cases[len(s.cases)-1]
		case !isSetting:
			return nil, fmt.Errorf("cannot read the line %q", line)
		case key == "arg_in":
			current.in = append(current.in, value)
		case key == "arg_out":
			current.out = append(current.out, value)
		default:
			current.settings[key] = value
		}
	}
	return s, nil
}

// sizes returns a setting such as global_size, cut to the case's dimensions.
func (s section) sizes(key string) ([]int, error) {
	var sizes []int
	for word := range strings.FieldsSeq(s.settings[key]) {
		n, err := strconv.Atoi(word)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		sizes = append(sizes, n)
	}
	dimensions, _ := strconv.Atoi(s.settings["dimensions"])
	return sizes[:min(len(sizes), max(dimensions, 1))], nil
}

// An argument is one arg_in or arg_out line.
type argument struct {
	index      int
	kind       string // "buffer", "image", "sampler", or "" for a value
	typ        string // such as "float4"
	length     int    // in elements of typ
	numbers    []string
	properties map[string]string // tolerance, and those of an image or a sampler
}

var (
	argumentLine = regexp.MustCompile(`^(\d+)\s+(?:(sampler)|(?:(buffer|image)\s+)?(\w+)(?:\[(\d+)\])?)\s+(?:repeat\s)?(.*)$`)
	propertyName = regexp.MustCompile(`^(tolerance|\w+_\w+)$`)
)

func parseArgument(line string) (argument, error) {
	m := argumentLine.FindStringSubmatch(line)
	if m == nil {
		return argument{}, fmt.Errorf("cannot read the argument %q", line)
	}
	words := strings.Fields(m[6])
	end := slices.IndexFunc(words, propertyName.MatchString)
	if end < 0 {
		end = len(words)
	}
	a := argument{kind: m[2] + m[3], typ: m[4], length: 1, numbers: words[:end], properties: map[string]string{}}
	for pair := range slices.Chunk(words[end:], 2) {
		if len(pair) < 2 {
			return argument{}, fmt.Errorf("cannot read %q in the argument %q", pair[0], line)
		}
		a.properties[pair[0]] = pair[1]
	}
	a.index, _ = strconv.Atoi(m[1])
	switch a.kind {
	case "buffer":
		a.length, _ = strconv.Atoi(m[5])
	case "image":
		a.length = a.number("image_width") * a.number("image_height")
	}
	return a, nil
}

func (a argument) number(property string) int {
	n, _ := strconv.Atoi(a.properties[property])
	return n
}

func TestParse(t *testing.T) {
	s, err := parseSuite(`/*!
[config]
kernel_name: k # for all
dimensions: 2

[test]
global_size: 4 2 0
arg_out: 1 buffer float2[3] repeat 1 \ # continued
         -inf tolerance 0.5
!*/`)
	if err != nil {
		t.Fatal(err)
	}
	c := s.cases[0]
	if global, err := c.sizes("global_size"); err != nil || !slices.Equal(global, []int{4, 2}) || c.settings["kernel_name"] != "k" {
		t.Errorf("got the range %v, %v and the settings %v", global, err, c.settings)
	}
	got, err := parseArgument(c.out[0])
	want := argument{1, "buffer", "float2", 3, []string{"1", "-inf"}, map[string]string{"tolerance": "0.5"}}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(argument{})); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
