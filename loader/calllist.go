package loader

// A Step is one call in a list for [CallList], of a C function that returns a
// status: a 32-bit number that is 0 for success.
type Step struct {
	Function uintptr    // must not be 0
	Args     [9]uintptr // integers and pointers; the first Count are the call's
	Count    int
	Status   int32 // set by CallList

	listArgs [2]uintptr // where assembly runs the list, room for its arguments
}

// CallList makes the calls in order until one fails, and returns how many
// succeeded. If that is less than len(steps), the next step has the Status.
//
// Crossing from Go into C costs more than many an OpenCL call. On Linux (amd64
// and arm64) and Windows (amd64), CallList crosses once for the whole list.
// The caller keeps whatever the arguments point to alive and off the stack.
// CallList allocates nothing when steps is already on the heap.
func CallList(steps []Step) int { return callList(steps) }

// callEach is CallList with one crossing for each call.
func callEach(steps []Step) int {
	for i := range steps {
		s := &steps[i]
		if s.Status = int32(Call(s.Function, s.Args[:s.Count]...)); s.Status != 0 {
			return i
		}
	}
	return len(steps)
}
