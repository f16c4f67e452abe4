package engine

import "math/rand/v2"

// A spoil is a spoiled region of some memory, and the root of a tree of others that
// lie apart from it. A nil one has none. Any number of commands can fail in any order,
// so the tree is a treap: a parent outranks its children, and random ranks keep it shallow.
type spoil struct {
	region
	cause         error
	rank          uint32
	before, after *spoil
}

func newSpoil(r region, cause error) *spoil {
	return &spoil{region: r, cause: cause, rank: rand.Uint32()}
}

// causeIn returns what has spoiled the first spoiled byte of r, or nil.
func (s *spoil) causeIn(r region) (cause error) {
	for s != nil && r.size > 0 {
		if s.end() <= r.offset {
			s = s.after
			continue
		}
		if s.offset < r.end() {
			cause = s.cause
		}
		s = s.before
	}
	return cause
}

// with makes r spoiled by cause, or sound if that is nil, and returns the new root.
func (s *spoil) with(r region, cause error) *spoil {
	if r.size == 0 {
		return s
	}
	before, rest := s.cut(r.offset)
	_, after := rest.cut(r.end())
	if cause != nil {
		before = before.join(newSpoil(r, cause))
	}
	return before.join(after)
}

// cut divides the tree at an offset, and a region that lies across it too.
func (s *spoil) cut(at int) (before, after *spoil) {
	before, after = s.split(at)
	last := before
	for last != nil && last.after != nil {
		last = last.after
	}
	if last != nil && last.end() > at {
		after = newSpoil(region{at, last.end() - at}, last.cause).join(after)
		last.size = at - last.offset
	}
	return before, after
}

// split divides the tree into the regions that start before an offset, and the rest.
func (s *spoil) split(at int) (before, rest *spoil) {
	switch {
	case s == nil:
		return nil, nil
	case s.offset < at:
		s.after, rest = s.after.split(at)
		return s, rest
	}
	before, s.before = s.before.split(at)
	return before, s
}

// join adds a tree whose regions all come later, and returns the new root.
func (s *spoil) join(later *spoil) *spoil {
	switch {
	case s == nil:
		return later
	case later == nil:
		return s
	case s.rank > later.rank:
		s.after = s.after.join(later)
		return s
	}
	later.before = s.join(later.before)
	return later
}
