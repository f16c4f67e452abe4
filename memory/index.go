package memory

import "math/rand/v2"

type key struct {
	tag  string
	size int
}

func (k key) less(other key) bool {
	if k.tag == other.tag {
		return k.size < other.size
	}
	return k.tag < other.tag
}

// A bin stands for the blocks that share a key, and is a node of a treap: a
// search tree that random priorities keep balanced.
type bin[H any] struct {
	key
	cached      list[H]
	members     int // blocks with this key, cached or in use
	inTree      bool
	priority    uint32
	left, right *bin[H]
}

// An index finds the smallest cached block that fits a request: through a map
// if the size is exact, and otherwise through a tree of the distinct keys.
//
// A bin that runs empty stays in the tree until a search meets it, so that
// taking a block and putting it back leaves the tree alone.
type index[H any] struct {
	bins  map[key]*bin[H]
	root  *bin[H]
	spare *bin[H] // unused bins, chained by right: a change of tag allocates nothing
}

func newIndex[H any]() index[H] { return index[H]{bins: map[key]*bin[H]{}} }

func (x *index[H]) join(k key) *bin[H] {
	b := x.bins[k]
	if b == nil {
		if b = x.spare; b != nil {
			x.spare = b.right
		} else {
			b = new(bin[H])
		}
		*b = bin[H]{key: k, priority: rand.Uint32()}
		x.bins[k] = b
	}
	b.members++
	return b
}

func (x *index[H]) leave(b *bin[H]) {
	if b.members--; b.members > 0 {
		return
	}
	if b.inTree {
		x.unlink(b)
	}
	delete(x.bins, b.key)
	*b = bin[H]{right: x.spare}
	x.spare = b
}

// offer makes sure that searches see b.
func (x *index[H]) offer(b *bin[H]) {
	if !b.inTree {
		x.insert(b)
	}
}

func (x *index[H]) find(want key, slack int) *Block[H] {
	if b := x.bins[want]; b != nil && b.cached.newest != nil {
		return b.cached.newest
	}
	for {
		b := x.ceiling(want)
		if b == nil || b.tag != want.tag || b.size-want.size > slack {
			return nil
		}
		if b.cached.newest != nil {
			return b.cached.newest
		}
		x.unlink(b)
	}
}

// ceiling returns the first bin that does not sort before k.
func (x *index[H]) ceiling(k key) *bin[H] {
	var first *bin[H]
	for b := x.root; b != nil; {
		if b.less(k) {
			b = b.right
		} else {
			first, b = b, b.left
		}
	}
	return first
}

// toward returns the child of b under which k belongs.
func (b *bin[H]) toward(k key) **bin[H] {
	if b.less(k) {
		return &b.right
	}
	return &b.left
}

func (x *index[H]) insert(b *bin[H]) {
	at := &x.root
	for *at != nil && (*at).priority > b.priority {
		at = (*at).toward(b.key)
	}
	b.left, b.right = split(*at, b.key)
	*at, b.inTree = b, true
}

func (x *index[H]) unlink(b *bin[H]) {
	at := &x.root
	for *at != b {
		at = (*at).toward(b.key)
	}
	*at = merge(b.left, b.right)
	b.left, b.right, b.inTree = nil, nil, false
}

// split divides a tree into the bins before k and the rest.
func split[H any](t *bin[H], k key) (before, rest *bin[H]) {
	switch {
	case t == nil:
		return nil, nil
	case t.less(k):
		t.right, rest = split(t.right, k)
		return t, rest
	default:
		before, t.left = split(t.left, k)
		return before, t
	}
}

// merge joins two trees, all of whose first sorts before its second.
func merge[H any](a, b *bin[H]) *bin[H] {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	case a.priority > b.priority:
		a.right = merge(a.right, b)
		return a
	default:
		b.left = merge(a, b.left)
		return b
	}
}
