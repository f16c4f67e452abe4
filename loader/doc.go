// Package loader finds the machine's OpenCL libraries and calls into them
// without cgo. Most programs use it through package cl.
//
// [Open] loads the system's OpenCL library and adds the installed drivers that
// this library misses, unless another library is preloaded. Each [Platform] then
// gives the addresses of its entry points, for [Call]. A call that may start a
// driver's compiler belongs inside [Guard], which keeps Go's signal handlers in place.
//
// Nothing is loaded at import, nothing is ever unloaded, and the environment is
// only read. With the build tag noopencl, and on targets that cannot load
// native code, Open fails with an error that matches ErrUnavailable.
package loader

// Guard runs f, a call that may start a driver or its compiler, and keeps the
// driver from taking over Go's signal handlers and the thread's signal stack.
// Without it, a recovered nil dereference can kill the process and
// signal.Notify goes deaf. Guards may nest and run concurrently, and they leave
// the program's own use of os/signal in force.
//
// Where threads have too little stack for a compiler, as on musl, f runs on
// another thread, which has enough.
//
// Guard acts on Linux and macOS. Elsewhere it only calls f.
func Guard(f func()) { withLargeStack(guard, f) }
