package algo

import (
	"bytes"
	"errors"
	"flag"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/internal/testcl"
)

// Each program takes a good part of a second to build, so only OPENCL_SOAK=full
// runs every type in every form.
var full = os.Getenv("OPENCL_SOAK") == "full"

// TestMain keeps the examples, which cannot skip themselves, off a machine with no
// OpenCL and out of the user's program cache.
func TestMain(m *testing.M) {
	flag.Parse()
	err := os.Setenv("OPENCL_CACHE_DIR", "off")
	if _, missing := cl.Devices(); missing != nil && os.Getenv("CI") == "" {
		err = errors.Join(err, flag.Set("test.skip", "^Example"))
	}
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// A rig is a context, and one form of the kernels in it.
type rig struct {
	*testing.T
	c      *cl.Context
	q      *cl.Queue
	random *rand.Rand
	form   Option
	shape  shape // of the program with the largest tiles so far
	most   int   // elements to test with
	slow   bool  // the device is a simulator
}

// open returns a rig with the device's own form. On Oclgrind, a data race or a
// bad access fails the test.
func open(t *testing.T, opts ...cl.Option) *rig {
	path := filepath.Join(t.TempDir(), "oclgrind.log")
	t.Setenv("OCLGRIND_LOG", path)
	t.Setenv("OCLGRIND_DATA_RACES", "1")
	t.Setenv("OCLGRIND_MAX_ERRORS", "3")
	t.Cleanup(func() {
		if report, _ := os.ReadFile(path); len(report) > 0 {
			t.Errorf("Oclgrind reports:\n%s", report)
		}
	})
	c := testcl.Open(t, opts...)
	r := &rig{T: t, c: c, q: c.Queue(), random: rand.New(rand.NewPCG(1, 2)), most: 1 << 18, slow: c.Device().Platform().Name() == "Oclgrind"}
	if full {
		r.most = 1 << 22
	}
	return r
}

// A form is a way to shape the kernels.
type form struct {
	name     string
	portable bool
	small    bool // tiles and rows are so small that a little data fills many
	hostile  bool // groups run in the worst order, and indices have 64 bits
}

var (
	native        = form{name: "native"}
	small         = form{name: "small", small: true}
	hostile       = form{name: "hostile", small: true, hostile: true}
	portable      = form{name: "portable", portable: true}
	portableSmall = form{name: "portable-small", portable: true, small: true}
	portableWorst = form{name: "portable-hostile", portable: true, small: true, hostile: true}
	portableLarge = form{name: "portable-large-hostile", portable: true, hostile: true}
)

// inForms runs a test in the given forms, or in all if the soak is full.
func inForms(t *testing.T, name string, test func(*rig), forms ...form) {
	if full {
		forms = []form{native, small, hostile, portable, portableSmall, portableWorst, portableLarge}
	}
	for _, f := range forms {
		t.Run(name+"/"+f.name, func(t *testing.T) {
			r := open(t)
			own := *must(deviceOf(r.q, false))(t)
			if full && f.portable && f != portableLarge && !own.cpu && !own.ptx {
				return // it is the device's own form
			}
			d := *must(deviceOf(r.q, f.portable))(t)
			if d.alwaysWide = f.hostile; f.hostile {
				r.most = 1 << 15 // the last tile does the work of all
			}
			d.adjust = func(s *shape) {
				if f.small {
					s.least, s.items = min(s.least, 300), min(s.items, 4-s.items%2)
				}
				if f.small {
					s.group, s.row = min(s.group, 64), min(s.row, 4)
				}
				s.flags += " -Werror" // drivers print a warning, which users could do nothing about
				if s.backwards = f.hostile; f.hostile {
					s.spins = 2
				}
				if r.shape.group == 0 || s.tile() > r.shape.tile() || s.least > r.shape.least {
					r.shape = *s
				}
			}
			r.form = Option{device: &d}
			test(r)
		})
	}
}

// sizes calls test with lengths around each boundary of the kernels that it builds.
func (r *rig) sizes(test func(n int)) {
	r.Helper()
	test(1)
	s, units := r.shape, r.form.device.units
	edges := []int{32, s.least, 3 * s.least, 4 * units * s.least, 5 * units * s.least}
	if s.group > 1 {
		edges = []int{s.items, s.group, s.tile(), 2 * s.tile(), max(s.row, 2) * s.tile(), (3*max(s.row, 2) - 2) * s.tile(), 9 * units * s.tile()}
	}
	most := r.most
	if r.slow {
		most = min(most, 1<<11)
	}
	lengths := []int{0, 2, r.random.IntN(most)}
	for _, edge := range edges {
		if r.slow && !full {
			lengths = append(lengths, edge+1)
		} else {
			lengths = append(lengths, edge-1, edge, edge+1)
		}
	}
	slices.Sort(lengths)
	for _, n := range slices.Compact(lengths) {
		if n >= 0 && (n <= most || full && n <= 2*s.tile()+1) && !r.Failed() {
			test(n)
		}
	}
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatalf("%+v", err)
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatalf("%+v", err)
		}
		return value
	}
}

func upload[T any](r *rig, data []T) *cl.Buffer[T] {
	r.Helper()
	b := must(cl.Upload(r.q, data))(r)
	r.Cleanup(b.Release)
	return b
}

func download[T any](r *rig, b *cl.Buffer[T]) []T {
	r.Helper()
	data := make([]T, b.Len())
	r.check(b.Read(r.q, data))
	return data
}

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(reflect.TypeFor[T]().Size()))
}

// noise returns n elements of random bits.
func noise[T any](r *rig, n int) []T {
	data := make([]T, n)
	_, _ = rand.NewChaCha8([32]byte{byte(r.random.Uint32()), byte(r.random.Uint32())}).Read(bytesOf(data))
	return data
}

func generate[T any](n int, element func(i int) T) []T {
	data := make([]T, n)
	for i := range data {
		data[i] = element(i)
	}
	return data
}

// expect compares a buffer with want, bit for bit.
func expect[T any](r *rig, b *cl.Buffer[T], want []T) {
	r.Helper()
	got := download(r, b)
	if bytes.Equal(bytesOf(got), bytesOf(want)) {
		return
	}
	for i := range min(len(got), len(want)) {
		if !bytes.Equal(bytesOf(got[i:i+1]), bytesOf(want[i:i+1])) {
			r.Fatalf("element %d of %d is %v, and should be %v", i, len(want), got[i], want[i])
		}
	}
	r.Fatalf("got %d elements, and want %d", len(got), len(want))
}

// has reports whether the device can compute with T.
func has[T any](r *rig) bool {
	return must(deviceOf(r.q, false))(r).supports(reflect.TypeFor[T]()) == nil
}

// An affine is the function x -> Scale*x + Shift. Composing them is associative and
// exact, and does not commute.
type affine struct{ Scale, Shift uint32 }

const compose Op = "(T){a.Scale * b.Scale, a.Shift * b.Scale + b.Shift}"

func (a affine) then(b affine) affine { return affine{a.Scale * b.Scale, a.Shift*b.Scale + b.Shift} }

func affines(r *rig, n int) []affine {
	return generate(n, func(int) affine { return affine{r.random.Uint32() | 1, r.random.Uint32()} })
}

// A bulky is too large for a stage in local memory, and an odd number of words.
type bulky struct {
	F    affine
	Rest [73]uint32
}
