package cl_test

import (
	"fmt"
	"log"

	"github.com/opencl/opencl/cl"
	"github.com/opencl/opencl/cltest"
)

func Example() {
	// The fake lets this example run anywhere. A real program calls cl.Open().
	fake := cltest.New()
	fake.Kernel("scale", func(l *cltest.Launch) {
		for i := range l.IDs(0) {
			cltest.Buffer[float32](l, 0)[i] *= cltest.Scalar[float32](l, 1)
		}
	})
	exitOn := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}

	c, err := cl.Open(cl.WithDriver(fake))
	exitOn(err)
	defer c.Close()
	q := c.Queue()

	prog, err := c.Build(`kernel void scale(global float *v, float by) { v[get_global_id(0)] *= by; }`)
	exitOn(err)
	scale, err := prog.Kernel("scale")
	exitOn(err)

	values := []float32{1, 2, 3}
	v, err := cl.Upload(q, values)
	exitOn(err)
	exitOn(q.Launch(scale, cl.Range(v.Len()), v, 2.5))
	exitOn(v.Read(q, values))
	fmt.Println(values)
	fmt.Println(q.Launch(scale, cl.Range(v.Len()), v, "2.5"))
	// Output:
	// [2.5 5 7.5]
	// kernel scale, argument 1 (float by): wants float32, and got string
}

func ExampleNewHalf() {
	fmt.Println(cl.NewHalf(0.1), cl.NewHalf(1e5))
	// Output: 0.099975586 +Inf
}
