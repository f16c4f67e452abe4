package api

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	clerrors "github.com/opencl/opencl/errors"
)

//go:embed zdriver.go
var driverSource string

// goParams gives the names of each method's parameters, in lower case.
var goParams = sync.OnceValue(func() map[string][]string {
	file, err := parser.ParseFile(token.NewFileSet(), "", driverSource, 0)
	if err != nil {
		panic(err)
	}
	names := map[string][]string{}
	ast.Inspect(file, func(n ast.Node) bool {
		method, ok := n.(*ast.Field)
		if ok {
			for _, param := range method.Type.(*ast.FuncType).Params.List {
				for _, name := range param.Names {
					names[method.Names[0].Name] = append(names[method.Names[0].Name], strings.ToLower(name.Name))
				}
			}
		}
		return !ok
	})
	return names
})

// A trial is one call, with a different value for each parameter. It pairs Go's
// parameters with C's by name, and so shares no rule with the generator.
type trial struct {
	entry  entryPoint
	method reflect.Value
	in     []reflect.Value
	goAt   []int // for each C parameter its index in in, or -1
}

// pattern is different for each i, and in each of its bytes.
func pattern(i int) uint64 { return 0x8877665544332211 + 0x0101010101010101*uint64(i) }

func truncate(v, size uint64) uint64 { return v & (1<<(8*size) - 1) }

// trials returns a trial for each entry point that reaches the library.
func trials(d Driver) []*trial {
	var all []*trial
	for e := clGetPlatformIDs + 1; e < numEntryPoints; e++ {
		name := strings.TrimPrefix(entryPoints[e].name, "cl")
		c := &trial{entry: e, method: reflect.ValueOf(d).MethodByName(name)}
		for _, param := range prototypes[e].params {
			goName := strings.NewReplacer("pfn_", "", "args_mem_loc", "memoffsets", "_", "").Replace(strings.ToLower(nameOf(param)))
			c.goAt = append(c.goAt, slices.Index(goParams()[name], goName))
		}
		c.in = make([]reflect.Value, c.method.Type().NumIn())
		length := 8 // room for a memory object in a native kernel's arguments
		for i, at := range c.goAt {
			if at < 0 {
				continue
			}
			// An array with no count of its own shares the last one.
			if c.countedBy(i-1) == i || c.countedBy(i+1) == i {
				length++
			}
			c.in[at] = sample(c.method.Type().In(at), i, length)
		}
		all = append(all, c)
	}
	return all
}

// countedBy returns the C parameter whose length is parameter i, or -1: the
// next that Go has, if that is a slice, or else the one before.
func (c *trial) countedBy(i int) int {
	params := prototypes[c.entry].params
	if i < 0 || i >= len(params) || c.goAt[i] >= 0 || strings.Contains(params[i], "*") {
		return -1
	}
	if i+1 < len(params) && c.goAt[i+1] >= 0 && c.method.Type().In(c.goAt[i+1]).Kind() == reflect.Slice {
		return i + 1
	}
	return i - 1
}

func sample(typ reflect.Type, i, length int) reflect.Value {
	v := reflect.New(typ).Elem()
	switch {
	case typ == reflect.TypeFor[PlatformID]():
		v.SetUint(uint64(thePlatform))
	case v.CanInt():
		v.SetInt(int64(pattern(i)))
	case v.CanUint():
		v.SetUint(pattern(i))
	case typ.Kind() == reflect.Bool:
		v.SetBool(true)
	case typ.Kind() == reflect.String:
		v.SetString(fmt.Sprint("naïve text ", strings.Repeat("x", i)))
	case typ.Kind() == reflect.UnsafePointer:
		v.SetPointer(unsafe.Pointer(new([64]byte)))
	case typ.Kind() == reflect.Pointer:
		v.Set(reflect.New(typ.Elem()))
	case typ.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(typ, length, length))
		for j := range length {
			switch element := v.Index(j); {
			case typ == reflect.TypeFor[[]int](): // offsets, which have to be in range
			case element.Kind() == reflect.String, element.Kind() == reflect.Slice:
				element.Set(sample(typ.Elem(), i+j, 5+j))
			case j < length-1: // a property list ends with 0
				element.Set(sample(typ.Elem(), i+j, 0))
			}
		}
	}
	return v // functions stay nil: callback_test.go has them
}

// inspect compares what C got with what Go passed, and fills the out-values. It
// returns those that Go should give as results.
func (c *trial) inspect(t *testing.T, args []argument, code clerrors.Code) (outs []uint64) {
	for i, arg := range args {
		param := prototypes[c.entry].params[i]
		expect := func(got, want any) {
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s: %s is %#v, want %#v", entryPoints[c.entry].name, param, got, want)
			}
		}
		switch name := nameOf(param); {
		case c.entry == clEnqueueNativeKernel && strings.Contains(name, "args"):
			// These describe a copy: see TestNativeKernel.
		case c.goAt[i] >= 0:
			inspectValue(c.in[c.goAt[i]], arg, expect)
		case name == "errcode_ret":
			arg.store(uint64(code))
		case name == "user_data":
			expect(arg.value, uint64(0))
		case name == "lengths":
			list := c.in[c.goAt[slices.IndexFunc(prototypes[c.entry].params, func(p string) bool { return strings.Contains(p, "char**") })]]
			for j, length := range unsafe.Slice((*int)(arg.pointer()), list.Len()) {
				expect(length, list.Index(j).Len())
			}
		case arg.pointee == 0:
			expect(arg.value, uint64(c.in[c.goAt[c.countedBy(i)]].Len()))
		default:
			out := truncate(pattern(i)>>1, arg.pointee) >> 1
			arg.store(out)
			outs = append(outs, out)
		}
	}
	return outs
}

func inspectValue(v reflect.Value, arg argument, expect func(got, want any)) {
	switch x := v.Interface().(type) {
	case bool:
		expect(arg.value, uint64(1))
	case string:
		expect(goString(arg.pointer()), x)
	case []string:
		for j, p := range unsafe.Slice((*unsafe.Pointer)(arg.pointer()), len(x)) {
			expect(goString(p), x[j])
		}
	case [][]byte:
		for j, p := range unsafe.Slice((**byte)(arg.pointer()), len(x)) {
			expect(bytes.Clone(unsafe.Slice(p, len(x[j]))), x[j])
		}
	default:
		expect(arg.value, bitsOf(v))
		switch typ := v.Type(); {
		case v.CanInt() || v.CanUint():
			expect(arg.size, uint64(typ.Size()))
		case typ == reflect.TypeFor[*[3]int]():
			expect(arg.pointee, uint64(wordSize))
		case arg.pointee > 1:
			expect(arg.pointee, uint64(typ.Elem().Size()))
		}
	}
}

func bitsOf(v reflect.Value) uint64 {
	switch {
	case v.CanInt():
		return truncate(uint64(v.Int()), uint64(v.Type().Size()))
	case v.CanUint():
		return v.Uint()
	}
	return uint64(v.Pointer())
}

// returned stands for the memory or object that a call makes.
var returned [8]byte

// run makes the call, which the library ends with code, and checks all that
// goes in and comes out. during runs while the library has the arguments.
func (c *trial) run(t *testing.T, r *recorder, code clerrors.Code, during func()) {
	name, p := entryPoints[c.entry].name, prototypes[c.entry]
	var want []uint64
	calls := 0
	r.handle = func(e entryPoint, args []argument) uintptr {
		if calls++; e != c.entry {
			t.Errorf("%s called %s", name, entryPoints[e].name)
			return 0
		}
		during()
		want = c.inspect(t, args, code)
		if p.result == "cl_int" || p.result == "void" {
			return status(code)
		}
		var result uintptr
		if code == 0 {
			result = addressOf(&returned)
		}
		want = slices.Insert(want, 0, uint64(result))
		return result
	}
	results := c.method.Call(c.in)
	var got []uint64
	for _, v := range results[:len(results)-1] {
		got = append(got, bitsOf(v))
	}
	if calls != 1 || !slices.Equal(got, want) {
		t.Errorf("%s: %d calls gave the results %#x, want 1 and %#x", name, calls, got, want)
	}

	var wantErr error
	switch hasCode := p.result == "cl_int" || slices.Contains(p.params, "cl_int* errcode_ret"); {
	case code != 0 && hasCode:
		wantErr = &clerrors.CallError{Call: name, Code: code}
	case code != 0 && strings.HasPrefix(name, "clSVMAlloc"):
		wantErr = &clerrors.CallError{Call: name, Code: clerrors.MemObjectAllocationFailure}
	}
	if err := results[len(results)-1].Interface(); !reflect.DeepEqual(err, any(wantErr)) {
		t.Errorf("%s: the error is %v, want %v", name, err, wantErr)
	}
}

func TestEntryPointsAreAllThere(t *testing.T) {
	core := 0
	for _, info := range entryPoints {
		if info.extension == "" {
			core++
		}
	}
	if extensions := len(entryPoints) - core; core != 115 || extensions != 137 {
		t.Errorf("%d core and %d extension entry points, want 115 and 137", core, extensions)
	}
	if n := reflect.TypeFor[Driver]().NumMethod(); n != len(entryPoints)+1 {
		t.Errorf("Driver has %d methods, want one for each entry point and ForPlatform", n)
	}
}

func TestArgumentsAndResults(t *testing.T) {
	r := newRecorder(t, everything())
	for _, c := range trials(r.Driver) {
		// Go's parameters stand in C's order.
		if order := slices.DeleteFunc(slices.Clone(c.goAt), func(at int) bool { return at < 0 }); !slices.IsSorted(order) || len(order) != len(c.in) {
			t.Fatalf("%s: Go's parameters are C's %v", entryPoints[c.entry].name, c.goAt)
		}
		c.run(t, r, clerrors.Success, func() {})
		c.run(t, r, clerrors.InvalidOperation, func() {})
	}
}

// OpenCL refuses an array that is not NULL when its count is 0.
func TestEmptyIsNull(t *testing.T) {
	r := newRecorder(t, everything())
	for _, c := range trials(r.Driver) {
		for i, v := range c.in {
			if v.Kind() == reflect.Slice {
				c.in[i] = v.Slice(0, 0)
			} else if v.Kind() != reflect.Uintptr {
				c.in[i] = reflect.Zero(v.Type())
			}
		}
		r.handle = func(_ entryPoint, args []argument) uintptr {
			for i, at := range c.goAt {
				if at < 0 || c.entry == clEnqueueNativeKernel {
					continue
				}
				if kind := c.in[at].Kind(); kind != reflect.Uintptr && kind != reflect.String && args[i].value != 0 {
					t.Errorf("%s: %s is %#x", entryPoints[c.entry].name, prototypes[c.entry].params[i], args[i].value)
				}
			}
			return status(clerrors.InvalidOperation)
		}
		results := c.method.Call(c.in)
		if err, _ := results[len(results)-1].Interface().(error); errors.Is(err, clerrors.InvalidValue) {
			t.Errorf("refused: %v", err)
		}
	}
}

func TestArgumentsThatCWouldMisreadAreRefused(t *testing.T) {
	r := newRecorder(t, everything())
	r.handle = func(e entryPoint, _ []argument) uintptr {
		t.Errorf("%s was called", entryPoints[e].name)
		return 0
	}
	second := func(_ any, err error) error { return err }
	kernel := func([]byte) {}
	for text, err := range map[string]error{
		"NUL at byte 2":                     r.BuildProgram(1, nil, "-w\x00 -Werror", func(Program) {}),
		"NUL at byte 1":                     second(r.CreateProgramWithSource(1, []string{"a", "b\x00c"})),
		"must end with 0":                   second(r.CreateContext([]ContextProperties{ContextPlatform, 1}, nil, nil)),
		"binaries has 1 elements":           second(r.CreateProgramWithBinary(1, []DeviceID{1, 2}, [][]byte{{1}}, nil)),
		"binaryStatus has 1 elements":       second(r.CreateProgramWithBinary(1, []DeviceID{1, 2}, [][]byte{{1}, {2}}, []int32{0})),
		"headerIncludeNames has 0 elements": r.CompileProgram(1, nil, "", []Program{1}, nil, nil),
		"memOffsets has 0 elements":         r.EnqueueNativeKernel(1, kernel, make([]byte, 8), []Mem{1}, nil, nil, nil),
		"offset 6 is outside":               r.EnqueueNativeKernel(1, kernel, make([]byte, 8), []Mem{1}, []int{6}, nil, nil),
	} {
		wantError(t, err, clerrors.InvalidValue, text)
	}
	wantNoRegistrations(t)
}
