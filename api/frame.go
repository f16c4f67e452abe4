package api

import (
	"fmt"
	"math/bits"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/loader"
)

// A frame is the memory of one call that needs more than its arguments: places
// for out-values, C strings, a callback. It lives on the heap, where addresses
// hold still, and is reused.
//
// The first error, such as an unsupported entry point, stops the call from
// being made and is what check returns.
type frame struct {
	frameState
	kept  []unsafe.Pointer // alive until the call ends
	text  []byte           // C strings
	words []uintptr        // C arrays of pointers and sizes

	guarded struct {
		call   func()
		args   [maxWords]uintptr
		count  int
		result uintptr
	}
}

// frameState is the part of a frame that each call starts with zeroed.
type frameState struct {
	outs    [2]uint64
	driver  *native
	entry   entryPoint
	address uintptr
	err     error
	code    int32 // errcode_ret
	event   Event

	wides uint32           // a bit for each 64-bit argument, on a 32-bit machine
	highs [maxWides]uint32 // their high halves

	callback, key uintptr
}

const (
	maxWides = 2
	maxWords = 16 // in a call that has 64-bit arguments, once they are split

	wordSize = unsafe.Sizeof(uintptr(0))
)

var frames = sync.Pool{New: func() any {
	f := new(frame)
	g := &f.guarded
	g.call = func() { g.result = f.call(g.args[:g.count]...) }
	return f
}}

func (n *native) begin(e entryPoint) *frame {
	fn := n.function(e)
	f := frames.Get().(*frame)
	f.driver, f.entry, f.address, f.err = n, e, fn.address, fn.err
	return f
}

// beginOn begins a call that names a platform, which need not be n's.
func (n *native) beginOn(platform PlatformID, e entryPoint) *frame {
	if n.platform != nil && (platform == 0 || platform == n.id()) {
		return n.begin(e)
	}
	other, err := n.find(platform)
	if err == nil {
		return other.begin(e)
	}
	f := n.begin(e)
	f.err = e.failure(int32(clerrors.InvalidPlatform))
	return f
}

func (f *frame) end() {
	clear(f.kept)
	f.frameState, f.kept, f.text, f.words = frameState{}, f.kept[:0], f.text[:0], f.words[:0]
	frames.Put(f)
}

func (f *frame) call(args ...uintptr) uintptr {
	if f.err != nil {
		return 0
	}
	if wordSize == 4 && f.wides != 0 {
		args = f.splitWides(make([]uintptr, 0, maxWords), args)
	}
	return f.driver.call(f.entry, f.address, args)
}

// callGuarded makes a call in which the driver may replace Go's signal handlers.
// Guard may run it on another goroutine, so the call is kept in the frame.
func (f *frame) callGuarded(args ...uintptr) uintptr {
	g := &f.guarded
	g.count = copy(g.args[:], args)
	loader.Guard(g.call)
	return g.result
}

// check returns the call's error. A callback whose call failed will not fire.
func (f *frame) check(status int32) error {
	if f.err == nil && status != 0 {
		f.err = f.entry.failure(status)
	}
	if f.err != nil && f.key != 0 {
		forget(f.key)
	}
	return f.err
}

// refuse stops a call whose arguments would make the driver read past their end, or misread them.
func (f *frame) refuse(format string, args ...any) {
	if f.err == nil {
		f.err = fmt.Errorf("%w: %s", f.entry.failure(int32(clerrors.InvalidValue)), fmt.Sprintf(format, args...))
	}
}

// sameLength checks an array that shares its count with another.
func (f *frame) sameLength(name string, length, count int, optional bool) {
	if length != count && (length != 0 || !optional) {
		f.refuse("%s has %d elements and needs %d", name, length, count)
	}
}

// wide passes argument i, which has 64 bits. It returns as much as fits a word.
func (f *frame) wide(i int, v uint64) uintptr {
	if wordSize == 4 {
		f.highs[bits.OnesCount32(f.wides)] = uint32(v >> 32)
		f.wides |= 1 << i
	}
	return uintptr(v)
}

// splitWides appends args to words, each 64-bit one as its low and high word.
func (f *frame) splitWides(words, args []uintptr) []uintptr {
	highs := f.highs[:]
	for i, arg := range args {
		if f.wides&(1<<i) == 0 {
			words = append(words, arg)
			continue
		}
		if runtime.GOARCH == "arm" && len(words)%2 == 1 {
			words = append(words, 0) // the pair starts at an even register or stack word
		}
		words, highs = append(words, arg, uintptr(highs[0])), highs[1:]
	}
	return words
}

func (f *frame) codeAddress() uintptr { return addressOf(&f.code) }
func (f *frame) out(i int) uintptr    { return addressOf(&f.outs[i]) }

func result[T any](f *frame, i int) T { return *(*T)(unsafe.Pointer(&f.outs[i])) }

func (f *frame) pointer(p unsafe.Pointer) uintptr {
	f.kept = append(f.kept, p)
	return uintptr(p)
}

func ref[T any](f *frame, p *T) uintptr    { return f.pointer(unsafe.Pointer(p)) }
func array[T any](f *frame, s []T) uintptr { return ref(f, dataOf(s)) }

func propertyList[T ~int | ~uint64](f *frame, list []T) uintptr {
	if len(list) > 0 && list[len(list)-1] != 0 {
		f.refuse("the list of properties must end with 0")
	}
	return array(f, list)
}

func (f *frame) string(s string) uintptr {
	if i := strings.IndexByte(s, 0); i >= 0 {
		f.refuse("a string has a NUL at byte %d, where C would cut it short", i)
	}
	start := len(f.text)
	f.text = append(append(f.text, s...), 0)
	return array(f, f.text[start:])
}

func (f *frame) strings(list []string) uintptr { return wordArray(f, list, f.string) }

func (f *frame) binaries(list [][]byte) uintptr {
	return wordArray(f, list, func(b []byte) uintptr { return array(f, b) })
}

func lengths[T string | []byte](f *frame, list []T) uintptr {
	return wordArray(f, list, func(v T) uintptr { return uintptr(len(v)) })
}

// wordArray passes a C array that has one word for each element of list.
func wordArray[T any](f *frame, list []T, word func(T) uintptr) uintptr {
	start := len(f.words)
	for _, v := range list {
		f.words = append(f.words, word(v))
	}
	return array(f, f.words[start:])
}
