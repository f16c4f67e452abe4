package cl

// Read is [Buffer.Read] for shared memory.
func (s *SVM[T]) Read(q *Queue, dst []T) error {
	return s.ReadAt(q, dst, 0)
}

// ReadAt is [Buffer.ReadAt] for shared memory.
func (s *SVM[T]) ReadAt(q *Queue, dst []T, offset int) error {
	return noEvent(moveElements(q, plain, toHost, s.self(), dst, offset))
}

// ReadAsync is [Buffer.ReadAsync] for shared memory.
func (s *SVM[T]) ReadAsync(q *Queue, dst []T, after ...*Event) (*Event, error) {
	return s.ReadAtAsync(q, dst, 0, after...)
}

// ReadAtAsync is [Buffer.ReadAtAsync] for shared memory.
func (s *SVM[T]) ReadAtAsync(q *Queue, dst []T, offset int, after ...*Event) (*Event, error) {
	return moveElements(q, async(after), toHost, s.self(), dst, offset)
}

// Write is [Buffer.Write] for shared memory.
func (s *SVM[T]) Write(q *Queue, src []T) error {
	return s.WriteAt(q, src, 0)
}

// WriteAt is [Buffer.WriteAt] for shared memory.
func (s *SVM[T]) WriteAt(q *Queue, src []T, offset int) error {
	return noEvent(moveElements(q, plain, toDevice, s.self(), src, offset))
}

// WriteAsync is [Buffer.WriteAsync] for shared memory.
func (s *SVM[T]) WriteAsync(q *Queue, src []T, after ...*Event) (*Event, error) {
	return s.WriteAtAsync(q, src, 0, after...)
}

// WriteAtAsync is [Buffer.WriteAtAsync] for shared memory.
func (s *SVM[T]) WriteAtAsync(q *Queue, src []T, offset int, after ...*Event) (*Event, error) {
	return moveElements(q, async(after), toDevice, s.self(), src, offset)
}

// Fill is [Buffer.Fill] for shared memory.
func (s *SVM[T]) Fill(q *Queue, value T) error {
	return s.FillAt(q, value, 0, s.Len())
}

// FillAt is [Buffer.FillAt] for shared memory.
func (s *SVM[T]) FillAt(q *Queue, value T, offset, n int) error {
	return noEvent(fillElements(q, plain, s.self(), value, offset, n))
}

// FillAsync is [Buffer.FillAsync] for shared memory.
func (s *SVM[T]) FillAsync(q *Queue, value T, after ...*Event) (*Event, error) {
	return s.FillAtAsync(q, value, 0, s.Len(), after...)
}

// FillAtAsync is [Buffer.FillAtAsync] for shared memory.
func (s *SVM[T]) FillAtAsync(q *Queue, value T, offset, n int, after ...*Event) (*Event, error) {
	return fillElements(q, async(after), s.self(), value, offset, n)
}

// Copy is [Buffer.Copy] for shared memory.
func (s *SVM[T]) Copy(q *Queue, src *SVM[T]) error {
	return s.CopyAt(q, 0, src, 0, src.Len())
}

// CopyAt is [Buffer.CopyAt] for shared memory.
func (s *SVM[T]) CopyAt(q *Queue, offset int, src *SVM[T], srcOffset, n int) error {
	return noEvent(copyElements[T](q, plain, s.self(), offset, src.self(), srcOffset, n))
}

// CopyAsync is [Buffer.CopyAsync] for shared memory.
func (s *SVM[T]) CopyAsync(q *Queue, src *SVM[T], after ...*Event) (*Event, error) {
	return s.CopyAtAsync(q, 0, src, 0, src.Len(), after...)
}

// CopyAtAsync is [Buffer.CopyAtAsync] for shared memory.
func (s *SVM[T]) CopyAtAsync(q *Queue, offset int, src *SVM[T], srcOffset, n int, after ...*Event) (*Event, error) {
	return copyElements[T](q, async(after), s.self(), offset, src.self(), srcOffset, n)
}
