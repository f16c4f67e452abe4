package memory

import "sync/atomic"

// A Block is one allocation. Whoever holds a reference may call its methods,
// from any goroutine. After the last Unref the same Block is handed to another
// caller, so it must not be used again.
type Block[H any] struct {
	owner  *Allocator[H]
	handle H
	key
	// shared counts the references beyond the first, so that a sole holder
	// needs no atomic write.
	shared    atomic.Int64
	discarded atomic.Bool

	// The rest is guarded by owner.mu.
	live   bool
	tagged *bin[H] // the blocks of this size and tag
	sized  *bin[H] // the blocks of this size
	links  [orders]link[H]
}

// Handle returns the back end's handle.
func (b *Block[H]) Handle() H { return b.handle }

// Size returns the block's size in bytes, which may be more than was asked for.
func (b *Block[H]) Size() int { return b.size }

// Tag returns the tag of the request that the block serves.
func (b *Block[H]) Tag() string { return b.tag }

// Ref adds a reference.
func (b *Block[H]) Ref() { b.shared.Add(1) }

// Unref drops a reference. The last one returns the block to its allocator.
func (b *Block[H]) Unref() {
	b.owner.log("unreference", b.key)
	for {
		n := b.shared.Load()
		if n == 0 {
			b.owner.recycle(b)
			return
		}
		if b.shared.CompareAndSwap(n, n-1) {
			return
		}
	}
}

// Discard is [Block.Unref] for a block that must not be used again: with its last
// reference it is freed, and not cached.
func (b *Block[H]) Discard() {
	b.discarded.Store(true)
	b.Unref()
}
