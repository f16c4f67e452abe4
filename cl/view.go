package cl

// View returns b's memory as a buffer of another element type, as a cast of a
// pointer would in C. Its bytes must be a whole number of U. The view shares b's
// place in the order of commands and keeps its memory alive; release both.
func View[U, T any](b *Buffer[T]) (*Buffer[U], error) {
	parent := b.self()
	c := parent.ctx
	if err := parent.hold("buffer"); err != nil {
		return nil, c.locate(err)
	}
	defer parent.drop()
	if err := checkElement[U](); err != nil {
		return nil, c.locate(err)
	}
	size := b.n * sizeOf[T]()
	if size%sizeOf[U]() != 0 {
		return nil, c.locate(invalidf("the buffer's %d bytes are not a whole number of elements of %d", size, sizeOf[U]()))
	}
	if size == 0 {
		return NewBuffer[U](c, 0)
	}
	r, err := c.subBuffer(parent, 0, size)
	if err != nil {
		return nil, c.locate(err)
	}
	return &Buffer[U]{resource{r, parent.blank}, size / sizeOf[U]()}, nil
}

// Overlap reports whether two buffers share any memory, as a buffer does with
// its views and sub-buffers. If so, b starts offset bytes after a.
func Overlap[T, U any](a *Buffer[T], b *Buffer[U]) (offset int, overlap bool) {
	if a.Len() == 0 || b.Len() == 0 || !sameAllocation(&a.resource, &b.resource) {
		return 0, false
	}
	first, second := region{a.obj.mem.offset, a.n * sizeOf[T]()}, region{b.obj.mem.offset, b.n * sizeOf[U]()}
	if !first.overlaps(second) {
		return 0, false
	}
	return second.offset - first.offset, true
}
