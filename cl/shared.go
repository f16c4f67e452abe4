package cl

import "sync"

// Shared returns the value that the context keeps for key, and calls build to
// make it the first time. A library uses it to build its kernels once for each
// context, with a key of its own type. The values go with the context. A
// [Program] or [Kernel] that build returns is not a leak in debug mode.
//
// Callers with the same key wait for one build. If that fails, the next call tries again.
func Shared[K comparable, V any](c *Context, key K, build func() (V, error)) (V, error) {
	if c == nil || c.core == nil {
		var zero V
		return zero, errNil("context")
	}
	entry, ok := c.shared.Load(sharedKey[K, V]{key})
	if !ok {
		entry, _ = c.shared.LoadOrStore(sharedKey[K, V]{key}, sync.OnceValues(func() (V, error) {
			kept := false
			defer func() {
				if !kept {
					c.shared.Delete(sharedKey[K, V]{key})
				}
			}()
			value, err := build()
			if object, ok := any(value).(interface{ self() *ref }); ok && object.self().ctx != nil {
				object.self().id.Unreported()
			}
			kept = err == nil
			return value, err
		}))
	}
	return entry.(func() (V, error))()
}

// A sharedKey keeps apart equal keys whose values differ in type.
type sharedKey[K comparable, V any] struct{ key K }
