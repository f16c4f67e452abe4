package cl

func (a *access) needsZeros() bool { return a.blank > 0 && a.obj.mem.root.tenant != a.tenancy() }

// moveIn zeroes a new allocation before its first command. Doing it now, on the
// queue that wants it, saves a hand-over, and all of it for an upload.
func (a *access) moveIn(cmd *command) error {
	root := a.obj.mem.root
	if !a.needsZeros() || a.whole {
		return nil
	}
	before := cmd.q.seq
	err := root.zero(cmd, a.blank)
	if cmd.q.seq != before {
		zeroing := *a
		zeroing.write = true
		zeroing.record(cmd.q, err == nil)
	}
	return err
}

// stillBlank is needsZeros for a caller who has no lock.
func (a *access) stillBlank() bool {
	if a.blank == 0 {
		return false
	}
	owner := a.obj.mem.root.lock()
	if owner != nil {
		defer owner.mu.Unlock()
	}
	return owner == nil || a.needsZeros()
}

// zeroEarly zeroes a new allocation on a queue that no user event can fail.
// If it cannot, the command that follows does it, or reports why not.
func (c *core) zeroEarly(a access) {
	if !a.stillBlank() || c.admit() != nil {
		return
	}
	defer c.busy.Done()
	a.whole = false
	if cmd, err := c.beginService(a); err == nil {
		_, _ = cmd.end(nil, nil)
	}
}

func (a *access) movedIn() { a.obj.mem.root.tenant = a.tenancy() }

// zero enqueues what makes a new allocation read as zeros.
func (s *storage) zero(cmd *command, size int) error {
	if s.image != nil {
		return cmd.zeroImage(s)
	}
	var zero [1]byte
	return cmd.fill(s, zero[:], 0, size)
}
