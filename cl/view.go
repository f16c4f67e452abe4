package cl

// Sub returns n elements from offset as a buffer of their own, which shares b's
// memory and keeps it alive. The offset in bytes must be a multiple of the
// devices' [DeviceInfo.BaseAlignment].
//
// NVIDIA's driver cannot have two sub-buffers that partly overlap in kernels at
// once, unless one starts where its parent does. A launch with the second starts
// when those with the first have ended, and one that takes both is an error.
func (b *Buffer[T]) Sub(offset, n int) (sub *Buffer[T], err error) {
	err = b.self().whileRetained("buffer", func() (err error) {
		if err = checkSpan("sub-buffer", offset, n, b.Len()); err == nil {
			sub, err = newSub[T](&b.resource, "sub-buffer", offset*sizeOf[T](), n*sizeOf[T]())
		}
		return err
	})
	return sub, err
}

// View returns b's memory as a buffer of another element type, as a cast of a
// pointer would in C. Its bytes must be a whole number of U. The view shares b's
// place in the order of commands and keeps its memory alive; release both.
func View[U, T any](b *Buffer[T]) (view *Buffer[U], err error) {
	err = b.self().whileRetained("buffer", func() (err error) {
		if err := checkElement[U](); err != nil {
			return err
		}
		size := b.Len() * sizeOf[T]()
		if size%sizeOf[U]() != 0 {
			return invalidf("the buffer's %d bytes are not a whole number of elements of %d", size, sizeOf[U]())
		}
		view, err = newSub[U](&b.resource, "view", 0, size)
		return err
	})
	return view, err
}

// newSub returns size bytes of a retained buffer, from offset.
func newSub[T any](parent *resource, kind string, offset, size int) (*Buffer[T], error) {
	c, start := parent.ctx, parent.span.Offset+offset
	if size == 0 {
		return NewBuffer[T](c, 0)
	}
	for _, d := range c.devices {
		if align := d.info().BaseAlignment; align > 0 && start%align != 0 {
			return nil, invalidf("the sub-buffer starts at byte %d, and %s needs an alignment of %d bytes", start, d.Name(), align)
		}
	}
	return newBuffer[T](c.newResource(parent.span.Sub(c.describe(recipe{kind: kind}), offset, size)))
}

// Overlap reports whether a and b share any memory, as a buffer does with its
// views and sub-buffers. If so, b starts offset bytes after a.
func Overlap(a, b Memory) (offset int, overlap bool) {
	first, second := &resourceOf(a).span, &resourceOf(b).span
	if !first.SameAllocation(second) || max(first.Offset, second.Offset) >= min(first.Offset+first.Size, second.Offset+second.Size) {
		return 0, false
	}
	return second.Offset - first.Offset, true
}
