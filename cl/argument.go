package cl

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"unsafe"
)

// Local is the argument for a pointer to local memory: the number of elements
// that each work-group gets, as in cl.Local[float32](256).
type Local[T any] int

func (Local[T]) argument() (ParamKind, reflect.Type) { return ParamLocal, reflect.TypeFor[T]() }

// Null is the argument for a pointer that the kernel expects to be null at
// times. A nil *Buffer is taken for a mistake.
type Null struct{}

// A slot is one parameter of a kernel, and what the driver holds for it.
type slot struct {
	// The Go type of the last argument, which has been checked, and how to pass it.
	typ uintptr
	passing

	index uint32
	set   bool     // the driver has word or bytes
	word  uint64   // the argument's bits, before any conversion
	mem   *storage // or the driver has this; handles are recycled, so they will not do
	bytes []byte
	out   uint64 // what the driver is pointed to
}

func (s *slot) forget() { s.set, s.mem = false, nil }

// weigh gives a number's part in the identity of a launch's work. One of another
// magnitude may be a count of iterations, and make a quick kernel slow.
func (s *slot) weigh(word uint64) uint64 { return uint64(bits.Len64(word)) << (8 + s.index%8*7) }

// eface is how Go lays out an any. Going through reflect for each argument
// would cost more than the driver's call, and move them all to the heap.
type eface struct{ typ, data unsafe.Pointer }

// setArguments passes the arguments that have changed since the last launch.
func (k *kernel) setArguments(args []any) error {
	k.uses, k.memory = k.uses[:0], k.memory[:0]
	var local int64
	for i := range args {
		arg, s := (*eface)(unsafe.Pointer(&args[i])), &k.slots[i]
		if s.typ != uintptr(arg.typ) || s.typ == 0 {
			if err := k.bind(s, reflect.TypeOf(args[i])); err != nil {
				return k.errArgument(s, err)
			}
			s.typ = uintptr(arg.typ)
		}
		var word uint64
		switch s.how {
		case passMemory:
			r := (*resource)(arg.data)
			if r == nil || r.obj == nil || r.obj.ctx != k.ctx {
				return k.errArgument(s, k.errResource(s, r))
			}
			write := s.writes || k.on.nvidia && r.obj.mem.offset != 0 // see clearWayFor
			k.uses = append(k.uses, access{obj: r.obj, gen: r.gen, blank: r.blank, write: write})
			k.memory = append(k.memory, s)
			continue
		case pass32:
			word = uint64(*(*uint32)(arg.data))
		case pass64, passFloat64:
			word = *(*uint64)(arg.data)
		case passInt:
			word = uint64(*(*int)(arg.data))
		case passUint:
			word = uint64(*(*uint)(arg.data))
		case passNumber:
			word = s.from.Load(arg.data)
		case passLocal:
			n := *(*int)(arg.data)
			word, local = uint64(n), local+int64(min(max(n, 0), math.MaxInt32))*int64(s.size)
		case passBytes:
			if value := unsafe.Slice((*byte)(arg.data), s.size); !bytes.Equal(value, s.bytes) {
				copy(s.bytes, value)
				s.set = false
			}
		case passNull:
		}
		if !s.set || s.word != word {
			if err := k.setValue(s, word); err != nil {
				return k.errArgument(s, err)
			}
		}
	}
	if local+k.on.LocalMemory > 0 {
		return k.checkLocalMemory(local + k.on.LocalMemory)
	}
	return nil
}

// checkLocalMemory refuses what would abort PoCL.
func (k *kernel) checkLocalMemory(need int64) error {
	if d := k.on.device; need > d.info().LocalMemory && d.info().LocalMemory > 0 {
		return invalidf("kernel %s needs %d bytes of local memory, and %s has %d", k.signature.Name, need, d.Name(), d.info().LocalMemory)
	}
	return nil
}

func (k *kernel) errResource(s *slot, r *resource) error {
	if r == nil {
		return errNil(s.kind.String())
	}
	own := ref{obj: r.obj}
	return own.belongsTo(k.ctx, s.kind.String())
}

func (k *kernel) errArgument(s *slot, err error) error {
	name := fmt.Sprintf("argument %d", s.index)
	if p := k.signature.Params[s.index]; p.Kind != ParamUnknown {
		name += fmt.Sprintf(" (%v)", p)
	}
	return fmt.Errorf("kernel %s, %s: %w", k.signature.Name, name, err)
}

func (k *kernel) setArg(s *slot, size int, value unsafe.Pointer) error {
	return k.ctx.drv.SetKernelArg(k.handle, s.index, size, value)
}

func (k *kernel) setValue(s *slot, word uint64) (err error) {
	s.forget()
	size, value := s.size, unsafe.Pointer(&s.out)
	switch s.how {
	case pass32:
		*(*uint32)(value) = uint32(word)
	case pass64:
		s.out = word
	case passBytes:
		value = startOf(s.bytes)
	case passNull:
		value = nil
	case passLocal:
		n := int(word)
		if n < 0 {
			return invalidf("the length of local memory is negative: %d", n)
		}
		size, value = mulAdd(max(n, 1), s.size, 0), nil // drivers refuse 0
		if err := k.checkLocalMemory(int64(size)); err != nil {
			return err
		}
	default:
		if !s.to.Store(value, s.from, word) {
			return invalidf("%v does not fit in %s", s.from.Value(word), s.to)
		}
	}
	if err := k.setArg(s, size, value); err != nil {
		return err
	}
	k.work += s.weigh(word) - s.weigh(s.word)
	s.set, s.word = true, word
	return nil
}

func (k *kernel) setMemory(s *slot, mem *storage) (err error) {
	s.forget()
	if mem.image != nil || mem.address != 0 {
		if err := checkStorage(&k.signature.Params[s.index], mem); err != nil {
			return err
		}
	}
	if mem.svm != nil {
		err = k.ctx.drv.SetKernelArgSVMPointer(k.handle, s.index, mem.svm)
	} else {
		*(*uintptr)(unsafe.Pointer(&s.out)) = uintptr(mem.handle) | uintptr(mem.sampler) // it has one of them
		err = k.setArg(s, s.size, unsafe.Pointer(&s.out))
	}
	if err == nil {
		s.mem = mem
	}
	return err
}
