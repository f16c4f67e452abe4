//go:build !(arm || (windows && 386))

package api

// tailPadding is 0 where Go and C align a 64-bit integer alike.
const tailPadding = 0
