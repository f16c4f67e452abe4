package api

import (
	"bytes"
	"sync"
	"unsafe"

	"github.com/opencl/opencl/loader"
)

// A process has few native callbacks and can never free one. So each C
// signature has one trampoline, which finds the Go function by the key in user_data.

// A registration is a Go function that the driver may yet call.
type registration struct {
	fn     any
	serial *serializer
}

var registry = struct {
	sync.Mutex
	last  uintptr
	byKey map[uintptr]registration
}{byKey: map[uintptr]registration{}}

// register sets the frame's callback and key.
func (f *frame) register(trampoline func() uintptr, fn any) {
	if f.err != nil {
		return
	}
	f.callback = trampoline()
	registry.Lock()
	defer registry.Unlock()
	// On a 32-bit machine the keys can wrap around.
	for f.key == 0 || registry.byKey[f.key].fn != nil {
		registry.last++
		f.key = registry.last
	}
	registry.byKey[f.key] = registration{fn, f.driver.serial}
}

// forget removes a registration and returns it. An unknown key gives the zero value.
func forget(key uintptr) registration {
	registry.Lock()
	defer registry.Unlock()
	r := registry.byKey[key]
	delete(registry.byKey, key)
	return r
}

// trampoline makes fn callable from C at first need. Windows requires fn to
// return a word, which the driver ignores.
func trampoline(fn any) func() uintptr {
	return sync.OnceValue(func() uintptr { return loader.NewCallback(fn) })
}

var (
	contextErrorTrampoline = trampoline(onContextError)
	contextTrampoline      = trampoline(onObject[Context])
	memTrampoline          = trampoline(onObject[Mem])
	programTrampoline      = trampoline(onObject[Program])
	eventTrampoline        = trampoline(onEvent)
	svmFreeTrampoline      = trampoline(onSVMFree)
	nativeKernelTrampoline = trampoline(onNativeKernel)
)

func onObject[H ~uintptr](handle H, key uintptr) uintptr {
	r := forget(key)
	if fn, ok := r.fn.(func(H)); ok {
		r.serial.run(func() { fn(handle) })
	}
	return 0
}

func onEvent(event Event, status, key uintptr) uintptr {
	r := forget(key)
	if fn, ok := r.fn.(func(Event, int32)); ok {
		r.serial.run(func() { fn(event, int32(status)) })
	}
	return 0
}

// onContextError is the one callback that may fire many times.
func onContextError(text unsafe.Pointer, private, size, key uintptr) uintptr {
	if key == 0 && size == 0 {
		private, key = 0, private // Oclgrind passes user_data in the place of private_info
	}
	registry.Lock()
	r := registry.byKey[key]
	registry.Unlock()
	if fn, ok := r.fn.(func(string, []byte)); ok {
		message, data := goString(text), bytes.Clone(cSlice[byte](foreign(private), size))
		r.serial.run(func() { fn(message, data) })
	}
	return 0
}

func onSVMFree(queue CommandQueue, count uintptr, pointers unsafe.Pointer, key uintptr) uintptr {
	if fn, ok := forget(key).fn.(func(CommandQueue, []unsafe.Pointer)); ok {
		fn(queue, cSlice[unsafe.Pointer](pointers, uintptr(uint32(count))))
	}
	return 0
}

// blockHeader leads the arguments of a native kernel, which gets no user_data.
// Its 16 bytes keep the alignment that the driver gives its copy of the block.
type blockHeader struct{ key, size uint64 }

const blockHeaderSize = int(unsafe.Sizeof(blockHeader{}))

// nativeKernelBlock returns args behind a header, and the addresses in it of
// the memory objects.
func (f *frame) nativeKernelBlock(args []byte, memOffsets []int) (block []byte, places []uintptr) {
	header := []blockHeader{{uint64(f.key), uint64(len(args))}}
	f.text = append(append(f.text, bytesOf(header)...), args...)
	for _, offset := range memOffsets {
		if offset < 0 || offset > len(args)-int(wordSize) {
			f.refuse("a memory object at offset %d is outside the %d bytes of args", offset, len(args))
			return nil, nil
		}
		f.words = append(f.words, addressOf(&f.text[blockHeaderSize+offset]))
	}
	return f.text, f.words
}

func onNativeKernel(block unsafe.Pointer) uintptr {
	header := *(*blockHeader)(block)
	if fn, ok := forget(uintptr(header.key)).fn.(func([]byte)); ok {
		fn(unsafe.Slice((*byte)(block), blockHeaderSize+int(header.size))[blockHeaderSize:])
	}
	return 0
}

func cSlice[T any](p unsafe.Pointer, n uintptr) []T {
	if p == nil {
		return nil
	}
	return unsafe.Slice((*T)(p), n)
}

func goString(p unsafe.Pointer) string {
	var n uintptr
	for p != nil && *(*byte)(unsafe.Add(p, n)) != 0 {
		n++
	}
	return string(cSlice[byte](p, n))
}
