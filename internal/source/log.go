package source

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Locate rewrites the log of a compiler that ignores #line and calls the whole
// text name: each "name:N:" becomes the user's file and line.
func Locate(log, text, name string) string {
	if !strings.Contains(log, name+":") {
		return log
	}
	type mark struct {
		from int // the first line of the text that it covers
		cursor
	}
	marks := []mark{{0, cursor{name: name}}}
	for _, d := range scan(text).directives {
		if d.name == "line" {
			c := marks[len(marks)-1].cursor
			c.follow(d)
			marks = append(marks, mark{d.next, c})
		}
	}
	return regexp.MustCompile(regexp.QuoteMeta(name)+`:\d{1,9}:`).ReplaceAllStringFunc(log, func(place string) string {
		line, _ := strconv.Atoi(place[len(name)+1 : len(place)-1])
		after, _ := slices.BinarySearchFunc(marks, line+1, func(m mark, line int) int { return m.from - line })
		m := marks[after-1]
		return m.name + ":" + strconv.Itoa(line+m.shift) + ":"
	})
}
