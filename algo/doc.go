// Package algo has data-parallel algorithms that run on the device, with no
// kernel to write: element-wise loops, reductions, scans, filters, sorts,
// histograms and random numbers.
//
// Each call takes a queue first, and a destination before a source. One that
// returns no value does not wait, and is ordered by the buffers that it uses, as
// a launch is. Calls are safe from many goroutines. A call that is refused has
// written nothing.
//
// # Expressions
//
// An expression is OpenCL C, such as "x % 3 == 1". Text that has the word return
// is the body of a function instead. In it, i is the index, x is the element of
// the source if the call has one, and a struct has the members that
// [cl.DeclareStruct] gives it. [In], [Out], [Table], [Val] and [Rand] add names.
//
// Each new text is compiled once for a context. Pass a number that changes with
// [Val], which needs no new build.
package algo
