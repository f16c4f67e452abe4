package selectdev

import (
	"fmt"
	"strconv"
	"strings"
)

// A Preference names a device. The zero value accepts any.
type Preference struct {
	Text    string // a substring of the device's name, in either case
	Indexed bool   // whether Index applies
	Index   int    // which match to take, from 0, in the drivers' order
}

// Parse reads a preference of the form "[#k] [text]", such as "#1 GTX". A
// number without the "#" is text.
func Parse(s string) (Preference, error) {
	rest, indexed := strings.CutPrefix(tidy(s), "#")
	if !indexed {
		return Preference{Text: rest}, nil
	}
	text := strings.TrimLeft(rest, "0123456789")
	digits := rest[:len(rest)-len(text)]
	if digits == "" {
		return Preference{}, fmt.Errorf(`device preference %q: "#" must be followed by a number from 0, as in "#1 NVIDIA"`, s)
	}
	index, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return Preference{}, fmt.Errorf("device preference %q: the index is too large; devices count from #0", s)
	}
	return Preference{Text: tidy(text), Indexed: true, Index: int(index)}, nil
}

// String returns the form that Parse reads.
func (p Preference) String() string {
	if !p.Indexed {
		return p.Text
	}
	return tidy(fmt.Sprintf("#%d %s", p.Index, p.Text))
}

// matches reports whether pattern fits one of names: as a substring, or, if it
// has a "*", as a wildcard for the whole name.
func matches(pattern string, names ...string) bool {
	parts := strings.Split(fold(pattern), "*")
	if len(parts) == 1 {
		parts = []string{"", parts[0], ""}
	}
	for _, name := range names {
		if wildcard(parts, fold(name)) {
			return true
		}
	}
	return false
}

// wildcard reports whether name is made of parts, with anything between them.
func wildcard(parts []string, name string) bool {
	last := len(parts) - 1
	rest, ok := strings.CutPrefix(name, parts[0])
	for i := 1; ok && i < last; i++ {
		_, rest, ok = strings.Cut(rest, parts[i])
	}
	return ok && strings.HasSuffix(rest, parts[last])
}
