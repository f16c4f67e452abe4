package api

import (
	"fmt"
	"strings"
)

type integer interface {
	~int32 | ~uint32 | ~uint64
}

// named is a constant with its C name.
type named[T integer] struct {
	value T
	name  string
}

func valueName[T integer](v T, names []named[T]) string {
	for _, n := range names {
		if n.value == v {
			return n.name
		}
	}
	return fmt.Sprintf("%#x", int64(v))
}

func bitNames[T ~uint64](v T, names []named[T]) string {
	var parts []string
	rest := v
	for _, n := range names {
		if n.value == v {
			return n.name
		}
		if oneBit := n.value&(n.value-1) == 0; oneBit && rest&n.value != 0 {
			parts = append(parts, n.name)
			rest &^= n.value
		}
	}
	if rest != 0 || v == 0 {
		parts = append(parts, fmt.Sprintf("%#x", uint64(rest)))
	}
	return strings.Join(parts, "|")
}
