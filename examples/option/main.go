// Command option prices a European call option by Monte Carlo, in one pass that
// stores no path.
package main

import (
	"fmt"
	"log"
	"math"

	"github.com/opencl/opencl/algo"
	"github.com/opencl/opencl/cl"
)

// price returns today's value of the right to buy at strike in a year.
func price(q *cl.Queue, spot, strike, rate, volatility float32, paths int) (float64, error) {
	payoffs, err := algo.MapReduce[float32](q, "fmax(spot * exp(rate - vol * vol / 2 + vol * random_normal(r)) - strike, 0.0f)", algo.Add,
		algo.Len(paths), algo.Rand("r", algo.NewRandom(1)),
		algo.Val("spot", spot), algo.Val("strike", strike), algo.Val("rate", rate), algo.Val("vol", volatility))
	return math.Exp(-float64(rate)) * float64(payoffs) / float64(paths), err
}

func main() {
	c, err := cl.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	value, err := price(c.Queue(), 100, 105, 0.05, 0.2, 10_000_000)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("The option is worth %.2f.\n", value)
}
