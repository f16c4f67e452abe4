package algo

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/internal/ctype"
)

// A template is a file in kernels/, and how to use it.
type template struct {
	file        string
	kernels     []string // what follows the recipe's name in that of each
	cpuKernels  []string // the same for the CPU form, if it has others
	result      string   // the C type of the user's expression, if there is one
	alsoAsFloat bool     // the template gets user_expression_as_float too
	shape       func(*device, *recipe) shape
}

// A recipe is all that makes one program differ from another.
type recipe struct {
	*template
	name        string
	item, value reflect.Type // item_t, of the source, and value_t; either may be nil
	variant     variant
	infinity    uint64 // if item_t has the bits of a float, those of +Inf

	expression string
	op         Op

	// Set by call.program.
	device  *device
	options string
}

// A variant is a set of macros that are 1. The others are 0.
type variant uint16

const (
	wide      variant = 1 << iota // an index needs 64 bits
	distinct                      // no buffer that is written has a second name
	commutes                      // the operator does
	adds                          // the operator is Add, of plain numbers
	combines                      // there is an operator
	exclusive                     // of a scan
	pairs                         // a sort has values
	normal                        // of random numbers
)

var variantNames = []string{"WIDE", "DISTINCT", "COMMUTES", "ADDS", "COMBINES", "EXCLUSIVE", "PAIRS", "NORMAL"}

func (v variant) when(condition bool) variant {
	if condition {
		return v
	}
	return 0
}

// narrowLimit is the most elements that have 32-bit indices. It leaves room for
// the padding of a last tile.
const narrowLimit = math.MaxUint32 - 1<<20

// indexFor returns the variant that can count n elements.
func (c *call) indexFor(n int) variant {
	return wide.when(int64(n) > narrowLimit || c.err == nil && c.device.alwaysWide)
}

// index returns index_t.
func (v variant) index() reflect.Type {
	if v&wide != 0 {
		return reflect.TypeFor[uint64]()
	}
	return reflect.TypeFor[uint32]()
}

// hasUserCode reports whether the call's options are part of the program.
func (r *recipe) hasUserCode() bool { return r.result != "" || r.variant&combines != 0 }

// A program is a recipe, built.
type program struct {
	shape
	*device
	kernels     []*cl.Kernel
	takesValues bool
}

// noProgram lets the steps after an error do their arithmetic.
var noProgram = &program{shape: shape{group: 1, items: 1, least: 1, row: 2}, device: &device{units: 1}}

// program returns the context's program for r, and builds it the first time.
func (c *call) program(r recipe) *program {
	if c.err != nil {
		return noProgram
	}
	r.device = c.device
	if r.hasUserCode() {
		r.options = describe(c.options)
	}
	p, err := cl.Shared(c.q.Context(), r, func() (*program, error) { return c.build(r) })
	if c.err = err; err != nil {
		return noProgram
	}
	return p
}

// describe returns all that the source depends on in a list of options.
func describe(options []Option) string {
	text := make([]byte, 0, 128)
	for _, o := range options {
		if o.kind&(optArguments|optSource|optStruct) != 0 {
			for _, n := range []int64{int64(o.kind), typeNumber(o.typ), int64(len(o.name))} {
				text = append(strconv.AppendInt(text, n, 36), ' ')
			}
			text = append(text, o.name...)
		}
	}
	return string(text)
}

var (
	typeNumbers sync.Map // of reflect.Type to int64
	typesSeen   atomic.Int64
)

// typeNumber tells types apart, which their names do not.
func typeNumber(t reflect.Type) int64 {
	n, ok := typeNumbers.Load(t)
	if !ok {
		n, _ = typeNumbers.LoadOrStore(t, typesSeen.Add(1))
	}
	return n.(int64)
}

func (c *call) build(r recipe) (*program, error) {
	if err := r.checkStructs(); err != nil {
		return nil, err
	}
	var options []Option
	if r.hasUserCode() {
		options = c.options
	}
	user, err := writeUserCode(&r, options)
	if err != nil {
		return nil, err
	}
	p := &program{shape: r.shape(r.device, &r), device: r.device, takesValues: r.hasUserCode()}
	if p.adjust != nil {
		p.adjust(&p.shape)
	}
	context := c.q.Context()
	built, err := cl.Shared(context, buildKey{r, ""}, func() (*cl.Program, error) {
		return user.build(context, p.Device, p.macros(&r)+`#include "kernels/`+r.file+`"`, p.flags)
	})
	if err != nil {
		return nil, user.explain(context, p.Device, err)
	}
	suffixes := r.kernels
	if p.group == 1 && r.cpuKernels != nil {
		suffixes = r.cpuKernels
	}
	for _, suffix := range suffixes {
		k, err := cl.Shared(context, buildKey{r, suffix}, func() (*cl.Kernel, error) { return built.Kernel(r.name + suffix) })
		if err != nil {
			return nil, err
		}
		if smaller := p.shrunkFor(k); smaller != nil {
			r.device = smaller
			return c.build(r)
		}
		p.kernels = append(p.kernels, k)
	}
	return p, nil
}

// checkStructs refuses the types for which the device would give wrong results.
func (r *recipe) checkStructs() error {
	for _, t := range []reflect.Type{r.item, r.value} {
		composite := t != nil && (t.Kind() == reflect.Struct || t.Kind() == reflect.Array)
		if r.device.wholeWords && r.hasUserCode() && composite && isOddSize(int(t.Size())) {
			return fmt.Errorf("device %q does not support expressions over %v, whose %d bytes are no multiple of 4; add padding: %w",
				r.device.Name(), t, t.Size(), errors.ErrUnsupported)
		}
	}
	return nil
}

// shrunkFor returns a smaller device to build for, if the driver cannot run k after
// all. Its registers may limit its group, and rusticl counts local memory twice.
func (p *program) shrunkFor(k *cl.Kernel) *device {
	limits, _ := k.WorkGroup(p.Device) // zeros if it fails, which the launch will report
	smaller := *p.device
	switch {
	case p.group == 1:
		return nil
	case limits.MaxSize > 0 && limits.MaxSize < p.group && !p.ptx: // NVIDIA's driver says 256 for all
		smaller.maxGroup = limits.MaxSize
	case limits.LocalMemory > p.Info().LocalMemory:
		smaller.localMemory /= 2
	default:
		return nil
	}
	return &smaller
}

// A buildKey hands a program or a kernel to the context, which then does not
// report it as a leak.
type buildKey struct {
	recipe
	kernel string
}

// macros returns the definitions that job.h asks for.
func (p *program) macros(r *recipe) string {
	var text strings.Builder
	define := func(name, value string) { text.WriteString("#define " + name + " " + value + "\n") }
	number := func(name string, n int) { define(name, strconv.Itoa(n)) }
	flag := func(name string, on bool) { define(name, map[bool]string{false: "0", true: "1"}[on]) }

	define("NAME", r.name)
	number("GROUP", p.group)
	number("ITEMS", p.items)
	number("ROW", p.row)
	number("SPINS", p.spins)
	flag("STAGED", p.staged)
	flag("BACKWARDS", p.backwards)
	flag("PTX", p.ptx && p.group > 1)
	for bit, name := range variantNames {
		flag(name, r.variant>>bit&1 != 0)
	}
	if r.item != nil {
		number("ITEM_SIZE", int(r.item.Size()))
		define("ITEM_SCALAR", ctype.ScalarOf(r.item).String())
	}
	flag("ROUNDS_OFF", r.value != nil && hasFloats(r.value))
	define("INFINITY_BITS", "0x"+strconv.FormatUint(r.infinity, 16))
	return text.String()
}
