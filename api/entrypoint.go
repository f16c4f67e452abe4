package api

// An entryPoint is a function of the API, as an index into entryPoints.
type entryPoint int

type entryPointInfo struct {
	name      string
	slot      int     // in the ICD dispatch table, or -1
	extension string  // empty for the core API
	since     release // of OpenCL or the extension: the first with this signature
}

// A release is a major, minor and patch number.
type release [3]int

func (r release) version() Version { return MakeVersion(r[0], r[1], r[2]) }
