package cl

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/opencl/opencl/internal/engine"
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

	index     uint32
	set       bool             // the driver has word or bytes, or will with the batch
	word      uint64           // the argument's bits, before any conversion
	memory    *engine.Argument // or it has this
	bytes     []byte
	out       uint64 // what the driver is pointed to
	givenSize int    // and the size that it is told
}

func (s *slot) forget() { s.set, s.memory = false, nil }

// forgetArguments makes the next launch set all of them.
func (k *kernel) forgetArguments() {
	k.batch.Reset()
	k.batched = k.batched[:0]
	for i := range k.slots {
		k.slots[i].forget()
	}
}

// weigh gives a number's part in the identity of a launch's work. One of another
// magnitude may be a count of iterations, and make a quick kernel slow.
func (s *slot) weigh(word uint64) uint64 { return uint64(bits.Len64(word)) << (8 + s.index%8*7) }

// eface is how Go lays out an any. Going through reflect for each argument
// would cost more than the driver's call, and move them all to the heap.
type eface struct{ typ, data unsafe.Pointer }

// setArguments passes the arguments that have changed since the last launch.
func (k *kernel) setArguments(args []any) error {
	var local int64
	used := 0
	slots := k.slots[:len(args)]
	for i := range args {
		arg, s := (*eface)(unsafe.Pointer(&args[i])), &slots[i]
		if s.typ != uintptr(arg.typ) || s.typ == 0 {
			if err := k.bind(s, reflect.TypeOf(args[i])); err != nil {
				return k.errArgument(s.index, err)
			}
			s.typ = uintptr(arg.typ)
		}
		var word uint64
		switch s.how {
		case passMemory:
			r, u := (*resource)(arg.data), &k.uses[used]
			if r == nil || r.ctx == nil || u.ID != r.span.ID || u.Index != s.index {
				if err := k.useResource(s, r, u); err != nil {
					return k.errArgument(s.index, err)
				}
			}
			used++
			continue
		case pass32: // the most common, and so done here
			if value := *(*uint32)(arg.data); !s.set || s.word != uint64(value) {
				*(*uint32)(unsafe.Pointer(&s.out)) = value
				k.addValue(s, uint64(value), 4, unsafe.Pointer(&s.out))
			}
			continue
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
				return k.errArgument(s.index, err)
			}
		}
	}
	if k.command.Uses = k.uses[:used]; k.constants {
		k.fitConstants()
	}
	if local+k.plan.on.LocalMemory > 0 {
		return k.checkLocalMemory(local + k.plan.on.LocalMemory)
	}
	return nil
}

// checkLocalMemory refuses what would abort PoCL.
func (k *kernel) checkLocalMemory(need int64) error {
	if d := k.plan.on.device; need > d.info().LocalMemory && d.info().LocalMemory > 0 {
		return invalidf("kernel %s needs %d bytes of local memory, and %s has %d", k.signature.Name, need, d.Name(), d.info().LocalMemory)
	}
	return nil
}

// useResource checks a memory object or a sampler, and sets u to its use.
func (k *kernel) useResource(s *slot, r *resource, u *engine.Use) error {
	if r == nil {
		r = &noResource
	}
	if r.ctx == nil || r.ctx.core != k.ctx {
		return checkOwner(r.ctx, k.ctx, s.kind.String())
	}
	if r.image != nil || r.span.Memory.Address != 0 {
		if err := checkStorage(&k.signature.Params[s.index], r); err != nil {
			return err
		}
	}
	access := engine.Reads | engine.ByHandle // there is no telling that a kernel overwrites everything
	if s.writes {
		access |= engine.Writes
	}
	r.span.SetUse(u, access)
	u.Index = s.index
	return nil
}

// fitConstants keeps the spare bytes of recycled blocks, and of the parents of
// prefixes, from counting against the device's constant memory.
func (k *kernel) fitConstants() {
	uses, on := k.command.Uses, k.plan.on
	var total int64
	for i := range uses {
		if k.signature.Params[uses[i].Index].Constant {
			total += int64(uses[i].Memory().Size)
		}
	}
	tight := total > on.device.info().ConstantMemory && !on.quirks.OverlappingSubBuffersCrash()
	for i := range uses {
		uses[i].Trim(tight && k.signature.Params[uses[i].Index].Constant)
	}
}

func (k *kernel) errArgument(index uint32, err error) error {
	name := fmt.Sprintf("argument %d", index)
	if p := k.signature.Params[index]; p.Kind != ParamUnknown {
		name += fmt.Sprintf(" (%v)", p)
	}
	return fmt.Errorf("kernel %s, %s: %w", k.signature.Name, name, err)
}

// addArgument has the driver take an argument with the next batch. What value
// points to must stay as it is until then.
func (k *kernel) addArgument(index uint32, size int, value unsafe.Pointer) {
	k.batch.SetKernelArg(k.handle, index, size, value)
	k.batched = append(k.batched, index)
}

func (k *kernel) setValue(s *slot, word uint64) error {
	s.set = false
	size, value := s.size, unsafe.Pointer(&s.out)
	switch s.how {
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
	k.addValue(s, word, size, value)
	return nil
}

func (k *kernel) addValue(s *slot, word uint64, size int, value unsafe.Pointer) {
	k.addArgument(s.index, size, value)
	if word^s.word > min(word, s.word) { // they differ in magnitude
		k.work += s.weigh(word) - s.weigh(s.word)
	}
	s.set, s.word, s.givenSize = true, word, size
}

func (k *kernel) setMemory(s *slot, arg *engine.Argument) {
	if s.memory = arg; arg.SVM != nil {
		k.batch.SetKernelArgSVMPointer(k.handle, s.index, arg.SVM)
		k.batched = append(k.batched, s.index)
		return
	}
	*(*uintptr)(unsafe.Pointer(&s.out)) = uintptr(arg.Mem) | uintptr(arg.Sampler) // it has one of them
	k.addArgument(s.index, handleSize, unsafe.Pointer(&s.out))
}
