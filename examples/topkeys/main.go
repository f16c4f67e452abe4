// Command topkeys finds the ten customers who have spent the most, in two million
// records. It drops refunds, sorts by customer, sums each one's sales, and sorts the sums.
package main

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/opencl/opencl/algo"
	"github.com/opencl/opencl/cl"
)

type record struct{ Customer, Cents int32 }

// top returns up to ten customers and their totals. Closing c frees its buffers.
func top(c *cl.Context, records []record) ([]int32, []int64) {
	q, sales := c.Queue(), must(cl.NewBuffer[record](c, len(records)))
	n := must(algo.Filter(q, sales, must(cl.Upload(q, records)), "x.Cents > 0"))
	who, cents := must(cl.NewBuffer[int32](c, n)), must(cl.NewBuffer[int64](c, n))
	check(algo.For(q, "who[i] = s[i].Customer; cents[i] = s[i].Cents", algo.Len(n), algo.In("s", sales), algo.Out("who", who), algo.Out("cents", cents)))
	check(algo.SortPairs(q, who, cents))

	customers, totals := must(cl.NewBuffer[int32](c, n)), must(cl.NewBuffer[int64](c, n))
	n = must(algo.ReduceByKey(q, customers, totals, who, cents, algo.Add))
	check(algo.SortPairs(q, must(totals.Sub(0, n)), must(customers.Sub(0, n)), algo.Descending()))

	best, spent := make([]int32, min(n, 10)), make([]int64, min(n, 10))
	check(customers.Read(q, best))
	check(totals.Read(q, spent))
	return best, spent
}

func main() {
	records := make([]record, 2_000_000)
	for i := range records {
		records[i] = record{Customer: rand.Int32N(50_000), Cents: rand.Int32N(10_000) - 1000}
	}
	c := must(cl.Open())
	defer c.Close()
	customers, totals := top(c, records)
	for i, customer := range customers {
		fmt.Printf("customer %5d spent %.2f\n", customer, float64(totals[i])/100)
	}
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
