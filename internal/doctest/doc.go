// Package doctest keeps README.md and docs/*.md true to the code. It has tests
// only: they compile every block of Go, and follow every relative link.
//
// A block is either a whole file, which starts with its package clause or that
// clause's comment, or the statements of a function that returns an error.
// Statements can use c (*cl.Context), q (*cl.Queue), ctx, err, and the packages
// that the test's prelude imports.
package doctest
