package quirk

// OptionVariables lists the environment variables through which drivers add
// options to every build.
var OptionVariables = []string{
	"POCL_EXTRA_BUILD_FLAGS", "OCLGRIND_BUILD_OPTIONS", "CLOVER_EXTRA_BUILD_OPTIONS", "CLOVER_EXTRA_COMPILE_OPTIONS",
	"AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND",
}

// SourceNames lists what a build log may call the source if it ignores #line,
// as NVIDIA's, Apple's and Oclgrind's do.
func (d Driver) SourceNames() []string {
	if d.family == oclgrind {
		return []string{"input.cl"}
	}
	return []string{"<kernel>", "<program source>"}
}

// CompilesForBinary reports that a binary costs far more than the build. PoCL
// makes machine code at a kernel's first launch, and for every kernel when it is
// asked for a binary: 6.7 s after a build of 1 s, for darktable's basic.cl.
func (d Driver) CompilesForBinary() bool { return d.family == pocl }

// CompilesAtCreateKernel reports that most of a build's work is left to
// clCreateKernel. On rusticl 22.3, 100 small kernels build in 80 ms, and creating
// them takes 390 ms more.
func (d Driver) CompilesAtCreateKernel() bool { return d.family == rusticl }

// BinaryUpsetsKernels reports that the first request for a binary aborts the
// process if one of its kernels is running and has a required work-group size.
// PoCL 3.1 confuses the code that it makes then with the running code.
func (d Driver) BinaryUpsetsKernels() bool { return d.family == pocl && d.major < 7 }

// MisreadsOpaqueTypedefs reports that the driver knows a sampler or an image only
// by the name of its type. Through a typedef, PoCL 3.1 and 7.1 take one for a
// buffer: a sampler crashes or hangs them, and an image reads as zeros.
func (d Driver) MisreadsOpaqueTypedefs() bool { return d.family == pocl }

// RefusesImageTypedefs reports that a kernel fails to build if it writes to an
// image that is declared through a typedef. NVIDIA's 580 says "Invalid image type".
func (d Driver) RefusesImageTypedefs() bool { return d.family == nvidia }

// RefusesSpacesInFolders reports that -I fails with a space in its path, quoted or
// not. So it is on PoCL 3.1.
func (d Driver) RefusesSpacesInFolders() bool { return d.family == pocl }

// PassesOptionsUnchecked reports that a word which Clang takes for an input file
// crashes the driver. So it is on rusticl 22.3 and Oclgrind 21.10, and rusticl also
// aborts on any word of one letter.
func (d Driver) PassesOptionsUnchecked() bool { return d.family == rusticl || d.family == oclgrind }

// LinksLate reports that a call of an undefined function builds, and fails in
// clCreateKernel. Seen on Oclgrind 21.10.
func (d Driver) LinksLate() bool { return d.family == oclgrind }

// ArgInfoRefusal is in the log of a build that has failed only for being asked to
// keep its parameters' names and types. NVIDIA's 580 writes those into its assembly,
// whose assembler takes nothing but ASCII.
const ArgInfoRefusal = "Unexpected non-ASCII character"

// GarblesOddStructs reports that a kernel which computes with a struct whose size is over 2
// and no multiple of 4 bytes gets wrong values. Seen on rusticl 22.3, in plain copies too.
func (d Driver) GarblesOddStructs() bool { return d.family == rusticl }
