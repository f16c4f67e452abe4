package engine

import (
	"bytes"
	"math/bits"
	"unsafe"
)

const (
	maxPattern = 128      // the longest that drivers fill with
	fillSeed   = 64 << 10 // what is written from the host when they cannot
	maxFill    = 1 << 30  // for one call: NVIDIA's driver has hung at 2 GiB (inducer/pyopencl#395)
)

// Fill repeats pattern over size bytes of m from offset, both multiples of its length.
func (s *Step) Fill(m *Memory, pattern []byte, offset, size int) error {
	q := s.q
	if size == 0 {
		return nil
	}
	if len(pattern) > maxPattern || bits.OnesCount(uint(len(pattern))) != 1 || q.ctx.Version < 12 {
		return s.fillByCopying(m, pattern, offset, size)
	}
	// CPU drivers store one pattern at a time, and gain from a long one. NVIDIA's
	// is five times as slow with that as with a word.
	n, best := copy(s.Pattern[:], pattern), 4
	if q.device.CPU {
		best = maxPattern
	}
	for ; n < best && (offset|size)%(2*n) == 0; n *= 2 {
		copy(s.Pattern[n:], s.Pattern[:n])
	}
	s.evented = s.evented || q.device.Quirks.FillNeedsEvent()
	var err error
	for ; size > 0 && err == nil; offset, size = offset+min(size, maxFill), size-min(size, maxFill) {
		if m.SVM != nil {
			err = s.Done(s.Driver.EnqueueSVMMemFill(s.Queue, unsafe.Add(m.SVM, offset), s.Pattern[:n], min(size, maxFill), s.Wait, s.Event()))
		} else {
			err = s.Done(s.Driver.EnqueueFillBuffer(s.Queue, m.Mem, s.Pattern[:n], offset, min(size, maxFill), s.Wait, s.Event()))
		}
	}
	return err
}

// fillByCopying writes the start of the range, and doubles that on the device.
func (s *Step) fillByCopying(m *Memory, pattern []byte, offset, size int) error {
	seed := bytes.Repeat(bytes.Clone(pattern), max(1, min(size, fillSeed)/len(pattern)))
	s.Lend(unsafe.Pointer(&seed[0]))
	s.q.load += int64(len(seed))
	err := s.Move(m, offset, len(seed), unsafe.Pointer(&seed[0]), true)
	for done := len(seed); err == nil && done < size; {
		n := min(done, size-done)
		err = s.Copy(m, offset+done, m, offset, n)
		done += n
	}
	return err
}

// Copy copies bytes between two buffers, or two SVM allocations.
func (s *Step) Copy(dst *Memory, dstOffset int, src *Memory, srcOffset, size int) error {
	switch {
	case size == 0:
		return nil
	case dst.SVM != nil:
		return s.Done(s.Driver.EnqueueSVMMemcpy(s.Queue, false, unsafe.Add(dst.SVM, dstOffset), unsafe.Add(src.SVM, srcOffset), size, s.Wait, s.Event()))
	}
	return s.Done(s.Driver.EnqueueCopyBuffer(s.Queue, src.Mem, dst.Mem, srcOffset, dstOffset, size, s.Wait, s.Event()))
}

// Move copies bytes between the host and a buffer or an SVM allocation.
func (s *Step) Move(m *Memory, offset, size int, host unsafe.Pointer, toDevice bool) error {
	switch {
	case m.SVM != nil && toDevice:
		return s.Done(s.Driver.EnqueueSVMMemcpy(s.Queue, s.Blocking, unsafe.Add(m.SVM, offset), host, size, s.Wait, s.Event()))
	case m.SVM != nil:
		return s.Done(s.Driver.EnqueueSVMMemcpy(s.Queue, s.Blocking, host, unsafe.Add(m.SVM, offset), size, s.Wait, s.Event()))
	case toDevice:
		return s.Done(s.Driver.EnqueueWriteBuffer(s.Queue, m.Mem, s.Blocking, offset, size, host, s.Wait, s.Event()))
	}
	return s.Done(s.Driver.EnqueueReadBuffer(s.Queue, m.Mem, s.Blocking, offset, size, host, s.Wait, s.Event()))
}
