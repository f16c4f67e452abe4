package algo_test

import (
	"fmt"
	"log"

	"github.com/opencl/opencl/algo"
	"github.com/opencl/opencl/cl"
)

func Example() {
	c := must(cl.Open())
	defer c.Close()
	q := c.Queue()

	x, dst := must(cl.Upload(q, []int32{7, 1, 4, 10})), must(cl.NewBuffer[int32](c, 4))
	check(algo.Sort(q, x))
	check(algo.Scan(q, dst, x, algo.Add))
	fmt.Println(read(q, x), read(q, dst))
	// Output: [1 4 7 10] [1 5 12 22]
}

func ExampleFor() {
	c := must(cl.Open())
	defer c.Close()
	q := c.Queue()

	x, y := must(cl.Upload(q, []float32{1, 2, 3})), must(cl.Upload(q, []float32{10, 20, 30}))
	for _, a := range []float32{2, 0.5} { // one build serves both
		check(algo.For(q, "y[i] += a * x[i]", algo.Out("y", y), algo.In("x", x), algo.Val("a", a)))
	}
	fmt.Println(read(q, y))
	// Output: [12.5 25 37.5]
}

// An operator over a struct finds the mean and the variance in one pass.
func ExampleMapReduce() {
	c := must(cl.Open())
	defer c.Close()
	q := c.Queue()

	type moments struct{ N, Mean, Squares float32 }
	const merge = `
		float n = a.N + b.N, d = b.Mean - a.Mean;
		return (T){n, a.Mean + d * b.N / n, a.Squares + b.Squares + d * d * a.N * b.N / n};`
	x := must(cl.Upload(q, []float32{2, 4, 4, 4, 5, 5, 7, 9}))
	m := must(algo.MapReduce[moments](q, "(T){1, x[i], 0}", merge, algo.In("x", x)))
	fmt.Printf("mean %.1f, variance %.1f\n", m.Mean, m.Squares/m.N)
	// Output: mean 5.0, variance 4.0
}

func ExampleFilter() {
	c := must(cl.Open())
	defer c.Close()
	q := c.Queue()

	src, dst := must(cl.Upload(q, []int32{7, 2, 4, 9, 10})), must(cl.NewBuffer[int32](c, 5))
	kept := must(algo.Filter(q, dst, src, "x % 3 == 1"))
	fmt.Println(read(q, dst)[:kept])
	// Output: [7 4 10]
}

func ExampleSortBy() {
	c := must(cl.Open())
	defer c.Close()
	q := c.Queue()

	type order struct{ Price, Count int32 }
	orders := must(cl.Upload(q, []order{{5, 1}, {2, 6}, {9, 2}, {3, 4}}))
	check(algo.SortBy[int32](q, orders, "x.Price * x.Count", algo.Descending()))
	fmt.Println(read(q, orders))
	// Output: [{9 2} {2 6} {3 4} {5 1}]
}

// One seed gives the same numbers on every device.
func ExampleHistogram() {
	c := must(cl.Open())
	defer c.Close()
	q := c.Queue()

	x, counts := must(cl.NewBuffer[float32](c, 1000)), must(cl.NewBuffer[int32](c, 6))
	check(algo.Uniform(q, x, algo.NewRandom(1)))
	check(algo.Histogram(q, counts, x, "x * 6"))
	fmt.Println(read(q, counts))
	// Output: [146 180 175 175 166 158]
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func read[T any](q *cl.Queue, b *cl.Buffer[T]) []T {
	data := make([]T, b.Len())
	check(b.Read(q, data))
	return data
}
