// Package compile takes prepared source or a binary to a driver's program, and
// says what its kernels are.
package compile

// A Kernel is what is known of one kernel function. It does not change.
type Kernel struct {
	Name string
	// IgnoresGroups says that the kernel cannot tell how its range is split into
	// work-groups, or into several launches with offsets. In doubt it is false.
	IgnoresGroups bool
}
