package cl_test

import (
	"fmt"
	"image"
	"image/color"
	"log"
	"strings"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
)

const scaleSource = `
kernel void scale(global float *x, float by, int n) {
	if (get_global_id(0) < n) x[get_global_id(0)] *= by;
}`

// openExample opens the fake driver, so that the examples run anywhere. A real program calls cl.Open().
func openExample(opts ...cl.Option) *cl.Context {
	fake := cltest.New()
	fake.Kernel("scale", func(l *cltest.Launch) {
		for i := range l.IDs(0) {
			if i < int(cltest.Scalar[int32](l, 2)) {
				cltest.Buffer[float32](l, 0)[i] *= cltest.Scalar[float32](l, 1)
			}
		}
	})
	return orExit(cl.Open(append(opts, cl.WithDriver(fake), cl.Prefer("#0"), cl.PreferPlatform("*"))...))
}

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func orExit[T any](v T, err error) T {
	exitOn(err)
	return v
}

func ExampleNewBuffer() {
	c := openExample()
	defer c.Close()
	q := c.Queue()

	b := orExit(cl.NewBuffer[int32](c, 6)) // zeros, like make
	defer b.Release()
	exitOn(b.WriteAt(q, []int32{1, 2}, 1))
	exitOn(b.FillAt(q, 9, 4, 2))
	got := make([]int32, b.Len())
	exitOn(b.Read(q, got))
	fmt.Println(got)
	// Output: [0 1 2 0 9 9]
}

func ExampleUpload() {
	c := openExample()
	defer c.Close()
	q := c.Queue()

	values := []float32{1, 2, 3}
	b := orExit(cl.Upload(q, values))
	defer b.Release()
	clear(values) // the slice is yours again at once
	exitOn(b.Read(q, values))
	fmt.Println(values)
	// Output: [1 2 3]
}

func ExampleBuffer_Map() {
	c := openExample()
	defer c.Close()
	q := c.Queue()

	b := orExit(cl.Upload(q, []byte("hello")))
	m := orExit(b.Map(q, cl.MapReadWrite))
	copy(m.Data(), strings.ToUpper(string(m.Data())))
	exitOn(m.Unmap()) // m.Data must not be used after this

	got := make([]byte, b.Len())
	exitOn(b.Read(q, got))
	fmt.Println(string(got))
	// Output: HELLO
}

func ExampleView() {
	c := openExample()
	defer c.Close()
	q := c.Queue()

	floats := orExit(cl.Upload(q, []float32{1, -2}))
	bits := make([]uint32, floats.Len())
	exitOn(orExit(cl.View[uint32](floats)).Read(q, bits))
	fmt.Printf("%#x\n", bits)
	// Output: [0x3f800000 0xc0000000]
}

func ExampleUploadImage() {
	c := openExample()
	defer c.Close()
	q := c.Queue()

	picture := image.NewRGBA(image.Rect(0, 0, 4, 3))
	picture.Set(1, 2, color.RGBA{R: 200, A: 255})
	img := orExit(cl.UploadImage(q, picture))
	defer img.Release()

	back := image.NewRGBA(picture.Bounds())
	exitOn(img.Download(q, back))
	fmt.Println(back.Bounds(), back.At(1, 2))
	// Output: (0,0)-(4,3) {200 0 0 255}
}
