package api

import "fmt"

// MakeVersion is CL_MAKE_VERSION. Versions compare as numbers.
func MakeVersion(major, minor, patch int) Version {
	return Version(major&VersionMajorMask)<<(VersionMinorBits+VersionPatchBits) |
		Version(minor&VersionMinorMask)<<VersionPatchBits |
		Version(patch&VersionPatchMask)
}

// Major is CL_VERSION_MAJOR.
func (v Version) Major() int { return int(v >> (VersionMinorBits + VersionPatchBits)) }

// Minor is CL_VERSION_MINOR.
func (v Version) Minor() int { return int(v >> VersionPatchBits & VersionMinorMask) }

// Patch is CL_VERSION_PATCH.
func (v Version) Patch() int { return int(v & VersionPatchMask) }

// String returns the version as major.minor.patch.
func (v Version) String() string {
	return fmt.Sprintf("%d.%d.%d", v.Major(), v.Minor(), v.Patch())
}
