package memory

// A cached block is on three lists at once, each through a link of its own.
const (
	byAge = iota
	byTag
	bySize
	orders
)

type link[H any] struct{ newer, older *Block[H] }

type list[H any] struct{ newest, oldest *Block[H] }

func (l *list[H]) push(b *Block[H], order int) {
	b.links[order].older = l.newest
	if l.newest != nil {
		l.newest.links[order].newer = b
	} else {
		l.oldest = b
	}
	l.newest = b
}

func (l *list[H]) remove(b *Block[H], order int) {
	at := b.links[order]
	if at.newer != nil {
		at.newer.links[order].older = at.older
	} else {
		l.newest = at.older
	}
	if at.older != nil {
		at.older.links[order].newer = at.newer
	} else {
		l.oldest = at.newer
	}
	b.links[order] = link[H]{}
}

// A cache holds the unreferenced blocks. The allocator's lock guards it.
type cache[H any] struct {
	age    list[H]
	tagged index[H]
	sized  index[H] // every block again, under the empty tag
	bytes  int64
	blocks int
}

func newCache[H any]() cache[H] {
	return cache[H]{tagged: newIndex[H](), sized: newIndex[H]()}
}

// enrol gives a fresh block its bins, which it keeps while it is in use, so
// that put needs no lookup.
func (c *cache[H]) enrol(b *Block[H]) {
	b.tagged = c.tagged.join(b.key)
	b.sized = c.sized.join(key{size: b.size})
}

// forget undoes enrol for a block that is about to be destroyed.
func (c *cache[H]) forget(b *Block[H]) {
	c.tagged.leave(b.tagged)
	c.sized.leave(b.sized)
}

func (c *cache[H]) put(b *Block[H]) {
	c.age.push(b, byAge)
	b.tagged.cached.push(b, byTag)
	b.sized.cached.push(b, bySize)
	c.tagged.offer(b.tagged)
	c.sized.offer(b.sized)
	c.bytes += int64(b.size)
	c.blocks++
}

func (c *cache[H]) remove(b *Block[H]) {
	c.age.remove(b, byAge)
	b.tagged.cached.remove(b, byTag)
	b.sized.cached.remove(b, bySize)
	c.bytes -= int64(b.size)
	c.blocks--
}

// take removes the smallest block that fits want and has its tag, or else the
// smallest that fits, which it tags anew. To fit, a block has at most slack bytes
// to spare. It returns nil if none does.
func (c *cache[H]) take(want key, slack int) *Block[H] {
	b := c.age.newest // a loop most often asks for what it has just released
	if b == nil {
		return nil
	}
	if b.key != want {
		b = c.tagged.find(want, slack)
	}
	if b != nil {
		c.remove(b)
		return b
	}
	if b = c.sized.find(key{size: want.size}, slack); b != nil {
		c.remove(b)
		c.tagged.leave(b.tagged)
		b.tag = want.tag
		b.tagged = c.tagged.join(b.key)
	}
	return b
}

// evict removes the oldest blocks until the cache is within both limits.
func (c *cache[H]) evict(bytes int64, blocks int) []*Block[H] {
	var victims []*Block[H]
	for c.blocks > 0 && (c.bytes > bytes || c.blocks > blocks) {
		b := c.age.oldest
		c.remove(b)
		c.forget(b)
		victims = append(victims, b)
	}
	return victims
}
