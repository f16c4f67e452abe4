package algo

import (
	"fmt"
	"math"
	"reflect"

	"github.com/opencl/opencl/cl"
	clerrors "github.com/opencl/opencl/errors"
)

// A call is one use of an algorithm. After its first error, its methods do
// nothing, so that an algorithm reads as a list of steps.
type call struct {
	name    string
	q       *cl.Queue
	device  *device
	options []Option
	given   optionKind
	values  []any // of the options that are kernel arguments
	temps   []cl.Memory
	err     error
}

// begin starts a call that takes the given kinds of option.
func begin(name string, q *cl.Queue, takes optionKind, options []Option) *call {
	c := &call{name: name, q: q, options: options, values: make([]any, 0, len(options))}
	if q.Context() == nil {
		c.refuse("the queue is nil")
		return c
	}
	for _, o := range options {
		c.given |= o.kind
		switch {
		case o.kind&^(takes|optPortable) != 0:
			c.refuse("it does not take the option %s", optionNames[o.kind])
		case o.device != nil:
			c.device = o.device
		case o.isNil:
			c.need(o.operand)
		case o.kind == optRand:
			c.values = append(c.values, o.value.(*Random).Stream())
		case o.kind&optArguments != 0:
			c.values = append(c.values, o.value)
		}
	}
	if c.err == nil && c.device == nil {
		c.device, c.err = deviceOf(q, c.given&optPortable != 0)
	}
	return c
}

// end releases the temporary buffers, which commands may still be using.
func (c *call) end() error {
	for _, t := range c.temps {
		t.Release()
	}
	if c.err != nil {
		return fmt.Errorf("algo.%s: %w", c.name, c.err)
	}
	return nil
}

func (c *call) refuse(format string, args ...any) {
	if c.err == nil {
		c.err = clerrors.Invalidf(format, args...)
	}
}

func (c *call) need(operands ...operand) {
	for _, o := range operands {
		if o.isNil {
			c.refuse("%s is nil", o.name)
		}
	}
}

func (c *call) sameLength(a, b operand) {
	if a.n != b.n {
		c.refuse("the lengths disagree: %s has %d elements, and %s has %d", a.name, a.n, b.name, b.n)
	}
}

func (c *call) roomFor(n int, dst operand) {
	if dst.n < n {
		c.refuse("%s is too short: its length is %d, and it needs %d elements", dst.name, dst.n, n)
	}
}

// reads checks a source, and that each In is as long.
func (c *call) reads(src operand) {
	c.need(src)
	for _, o := range c.options {
		if o.kind == optIn {
			c.sameLength(src, o.operand)
		}
	}
}

// writes checks that dst is apart from the others and from the named buffers.
func (c *call) writes(dst operand, others ...operand) {
	c.need(dst)
	for _, other := range others {
		c.apart(dst, other, false)
	}
	for _, o := range c.options {
		if o.kind&optBuffers != 0 {
			c.apart(dst, o.operand, false)
		}
	}
}

// apart checks that two buffers share no memory or, if orSame is set, that each
// element is in the same place in both. It reports the latter.
func (c *call) apart(a, b operand, orSame bool) (same bool) {
	if c.err != nil {
		return false
	}
	offset, overlap := cl.Overlap(a.value.(cl.Memory), b.value.(cl.Memory))
	switch {
	case overlap && !orSame:
		c.refuse("%s overlaps %s", a.name, b.name)
	case overlap && (offset != 0 || a.typ.Size() != b.typ.Size()):
		c.refuse("%s partly overlaps %s; they must be apart, or the same elements", a.name, b.name)
	}
	return overlap
}

// length returns the number of indices of a call that has no source.
func (c *call) length() int {
	var count *Option
	for i, o := range c.options {
		if o.kind == optLen || count == nil && o.kind&(optIn|optOut) != 0 {
			count = &c.options[i]
		}
	}
	switch {
	case count == nil:
		c.refuse("nothing gives the number of indices: name a buffer with In or Out, or add Len")
		return 0
	case count.n < 0:
		c.refuse("the length %d is negative", count.n)
	}
	for _, o := range c.options {
		switch {
		case o.kind&(optIn|optOut) == 0:
		case count.kind == optLen:
			c.roomFor(count.n, o.operand)
		default:
			c.sameLength(count.operand, o.operand)
		}
	}
	return count.n
}

// temp returns a buffer from the pool that lasts until the end of the call.
func temp[T any](c *call, n int, opts ...cl.MemoryOption) (b *cl.Buffer[T]) {
	if c.err != nil {
		return nil
	}
	if b, c.err = cl.NewBuffer[T](c.q.Context(), n, opts...); c.err != nil {
		c.err = fmt.Errorf("temporary memory: %w", c.err)
		return nil
	}
	c.temps = append(c.temps, b)
	return b
}

// scratch returns temporary memory for n elements of type t, with any contents.
func (c *call) scratch(n int, t reflect.Type) *cl.Buffer[byte] {
	if n > math.MaxInt/int(t.Size()) {
		c.refuse("%d elements need more temporary memory than an int can count", n)
	}
	return temp[byte](c, n*int(t.Size()), cl.NoZero())
}

// launch runs one of a program's kernels. Its arguments are the fields, then the
// user's if the program has them, and then n. An int is a ulong there. With no
// groups it only checks them.
func (c *call) launch(p *program, kernel, groups, n int, fields ...any) {
	if c.err != nil {
		return
	}
	args := append(make([]any, 0, 16), fields...)
	if p.takesValues {
		args = append(args, c.values...)
	}
	args = append(args, n)
	for i, arg := range args {
		if n, ok := arg.(int); ok { // a driver that reports no signatures needs sized types
			args[i] = uint64(n)
		}
	}
	c.err = c.q.Launch(p.kernels[kernel], cl.Range(groups*p.group), args...)
}

// fetch waits for one element of a buffer.
func fetch[T any](c *call, b *cl.Buffer[T], index int) T {
	var value [1]T
	if c.err == nil {
		c.err = b.ReadAt(c.q, value[:], index)
	}
	return value[0]
}

// ceilDiv divides and rounds up.
func ceilDiv(a, b int) int { return a/b + min(a%b, 1) }
