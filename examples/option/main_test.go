package main

import (
	"math"
	"testing"

	"github.com/opencl/opencl/internal/testcl"
)

func TestPriceIsNearBlackAndScholes(t *testing.T) {
	const spot, strike, rate, volatility, paths = 100, 105, 0.05, 0.2, 10_000
	normal := func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
	d := (math.Log(float64(spot)/strike) + rate + volatility*volatility/2) / volatility
	want := spot*normal(d) - strike*math.Exp(-rate)*normal(d-volatility)

	got, err := price(testcl.Open(t).Queue(), spot, strike, rate, volatility, paths)
	// A payoff's standard deviation is about 13.
	if err != nil || math.Abs(got-want) > 3*13/math.Sqrt(paths) {
		t.Errorf("got %v and %v, and the formula gives %v", got, err, want)
	}
}
