package loader_test

import (
	"errors"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/internal/testenv"
	"github.com/opencl/opencl/loader"
)

const listLibrary = plainLibrary + `
// Writes its arguments as the digits of a number, or fails if the stack is not aligned.
int EXPORT clEnqueueNDRangeKernel(intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f, intptr_t g,
		intptr_t h, intptr_t *out) {
	_Alignas(16) char aligned[16];
	volatile uintptr_t address = (uintptr_t)aligned;
	*out = ((((((a*10 + b)*10 + c)*10 + d)*10 + e)*10 + f)*10 + g)*10 + h;
	return sizeof address == 8 && address % 16 ? -1 : 0;
}
`

var listResults [3]uintptr

func TestCallList(t *testing.T) {
	system, err := loader.Open(testenv.SharedLibrary(t, "list", listLibrary))
	if errors.Is(err, clerrors.ErrUnavailable) && !errors.Is(err, clerrors.ErrNoLibrary) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	platforms, err := system.Platforms()
	if err != nil {
		t.Fatal(err)
	}
	p := platforms[0]
	digits := func(first uintptr, out *uintptr) loader.Step {
		args := [9]uintptr{first, 2, 3, 4, 5, 6, 7, 8, uintptr(unsafe.Pointer(out))}
		return loader.Step{Function: p.Symbol("clEnqueueNDRangeKernel", 59), Args: args, Count: 9}
	}
	subtract := func(a, b uintptr) loader.Step {
		return loader.Step{Function: p.Symbol("clFlush", 46), Args: [9]uintptr{a, b}, Count: 2}
	}
	// A collection walks and may move the goroutine's stack while the list is under way.
	collect := loader.NewCallback(func(uintptr) uintptr { runtime.GC(); return ^uintptr(0) })
	callBack := loader.Step{Function: p.Symbol("clFinish", 47), Args: [9]uintptr{collect}, Count: 1}

	listResults = [3]uintptr{}
	steps := []loader.Step{
		digits(1, &listResults[0]), subtract(5, 5), callBack, digits(9, &listResults[1]), subtract(3, 33), digits(1, &listResults[2]),
	}
	if done := loader.CallList(steps); done != 4 || steps[4].Status != -30 {
		t.Errorf("%d calls succeeded and the fifth gave %d, want 4 and -30", done, steps[4].Status)
	}
	if want := []uintptr{12345678, 92345678, 0}; !slices.Equal(listResults[:], want) {
		t.Errorf("the calls wrote %v, want %v", listResults, want)
	}
	for n := range 4 {
		if done := loader.CallList(steps[:n]); done != n {
			t.Errorf("%d of %d calls succeeded", done, n)
		}
	}
	if n := testing.AllocsPerRun(100, func() { loader.CallList(steps[:2]) }); n != 0 {
		t.Errorf("CallList allocates %v times", n)
	}
}
