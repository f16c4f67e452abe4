package engine

import clerrors "github.com/opencl/opencl/errors"

// Access says what a command does with memory.
type Access uint16

// The kinds of access, which may be combined.
const (
	Reads  Access = 1 << iota // it needs the contents, and fails if they are spoiled
	writes                    // it may change them, and spoils them if it fails
	fills                     // it changes every byte, which mends what was spoiled
	Alone                     // no other command may use the memory meanwhile

	// ByHandle says that the command takes the span as an object of the driver's.
	ByHandle
	// Exactly is like ByHandle, where that object may be no longer than the span.
	Exactly
	// Leaves makes the memory unusable until a command Returns it: it is being
	// mapped, or going back to OpenGL.
	Leaves
	Returns

	Writes   = writes | Alone
	Replaces = Writes | fills
)

// A Use is a command's access to some memory.
type Use struct {
	ID
	mem *Memory
	region
	tenancy
	access Access
	Index  uint32 // the caller's, such as the number of a kernel's parameter
}

// SetUse sets u to an access to all of s. The caller keeps s reachable until the
// command is submitted.
func (s *Span) SetUse(u *Use, access Access) {
	if access&ByHandle != 0 && s.Offset != 0 {
		access |= Exactly
	}
	u.ID, u.mem, u.region, u.tenancy, u.access = s.ID, s.Memory, region{s.Offset, s.Size}, s.tenancy, access
}

// UseAt is like SetUse for size bytes from offset.
func (s *Span) UseAt(access Access, offset, size int) (u Use) {
	s.SetUse(&u, access)
	u.region = region{s.Offset + offset, size}
	return u
}

func (u *Use) has(a Access) bool { return u.access&a != 0 }

// Trim says whether a use ByHandle needs an object that is no longer than its span.
func (u *Use) Trim(exactly bool) {
	if u.access &^= Exactly; u.offset != 0 || exactly && u.size > 0 && u.size < u.mem.Size && u.mem.Mem != 0 {
		u.access |= Exactly
	}
}

// Memory returns what is used.
func (u *Use) Memory() *Memory { return u.mem }

// Argument returns the driver's object for a use ByHandle. Only an [Op] may call it.
func (u *Use) Argument() *Argument {
	if u.has(Exactly) {
		return &u.mem.parts[u.region].Argument
	}
	return &u.mem.Argument
}

// bytes returns the region as the memory's history counts it.
func (u *Use) bytes() region { return region{u.mem.base + u.offset, u.size} }

// replacesAll reports whether the earlier contents are of no account.
func (u *Use) replacesAll() bool { return u.has(fills) && u.size == u.extent }

// A UseError says which use kept a command from being accepted.
type UseError struct {
	Err   error
	Index uint32
}

func (e *UseError) Error() string { return e.Err.Error() }
func (e *UseError) Unwrap() error { return e.Err }

// check says why the user may not submit the use. It needs the history's lock.
func (u *Use) check() error {
	var err error
	switch away := u.mem.history.away; {
	case !u.Live():
		err = Released(u.Kind())
	case away == u.has(Returns):
		return nil
	case !away:
		err = clerrors.Invalidf("the %s has been acquired from OpenGL already", u.Kind())
	case u.mem.GL:
		err = clerrors.Invalidf("the %s is with OpenGL or mapped: call AcquireGL or Unmap before the device uses it", u.Kind())
	default:
		err = clerrors.Invalidf("the %s is mapped, or shares its memory with one that is: call Unmap before the device uses it", u.Kind())
	}
	return &UseError{err, u.Index}
}
