package cl

import "unsafe"

// Pinned is host memory that a discrete GPU copies from and to at full speed,
// with no work for the CPU. Pass its Data, or any part of that, to a transfer.
// It is slow to allocate, so keep and reuse it.
//
// The garbage collector cannot tell whether Data is still in use, so only
// Release and the context's Close free it.
type Pinned[T any] struct {
	own  ref
	data []T
}

// NewPinned returns n zeros in pinned host memory.
func NewPinned[T any](c *Context, n int, opts ...MemoryOption) (*Pinned[T], error) {
	size, err := storageSize[T](c, n)
	if err != nil {
		return nil, err
	}
	o := mergeOptions(opts)
	id, start, err := c.engine.NewPinned(c.describe(recipe{kind: "pinned slice", tag: o.tag, size: size, sliced: true}), !o.noZero)
	if err != nil {
		return nil, c.locate(err)
	}
	return &Pinned[T]{ref{id, c}, unsafe.Slice((*T)(start), n)}, nil
}

// Data returns the memory, or nil once it is released. The slice must not be
// used after Release or Close.
func (p *Pinned[T]) Data() []T {
	if p == nil || !p.own.live() {
		return nil
	}
	return p.data
}

// Release frees the memory once the transfers and the wrapped slices that use it
// are done with it. It may be called more than once, and on nil.
func (p *Pinned[T]) Release() {
	if p != nil {
		p.own.release()
	}
}
