package main

// #include "plain.h"
import "C"

import (
	"fmt"
	"unsafe"
)

// commandBuffers measures what record and replay could gain, with both sides in C.
func commandBuffers() {
	r := openDevice()
	defer r.close()
	if !r.Device().HasExtension("cl_khr_command_buffer") {
		failf("the device has no cl_khr_command_buffer")
	}
	r.kernel("advance")
	launches := func() (n uint32) {
		checkC(C.plain_move(r.plain, C.uintptr_t(uintptr(unsafe.Pointer(r.plain.small[0]))), 0, unsafe.Pointer(&n), 4, 1))
		return n
	}
	for _, length := range []C.int{10, 100, 1000} {
		checkC(C.plain_record(r.plain, length))
		replay := inC("replay", func(n C.int) C.failure { return C.plain_replay(r.plain, n) })
		before := launches()
		replay.run(2)
		if ran := launches() - before; ran != uint32(2*length) {
			failf("two replays of %d launches ran %d", length, ran)
		}
		contest(fmt.Sprintf("replay a command buffer of %d launches and finish, in C and not through `cl`", length), replay,
			rival{inC("C, plain launches", func(n C.int) C.failure { return C.plain_sequence(r.plain, length, n) }), noTarget})
		C.plain_forget(r.plain)
	}
}
