//go:build arm || (windows && 386)

package api

// tailPadding lengthens the last member of a struct that C pads to a multiple
// of 8 bytes. Here C aligns a 64-bit integer to 8 bytes, and Go only to 4.
const tailPadding = 4
