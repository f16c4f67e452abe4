package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/opencl/opencl/cl"
)

// randomArgument returns a buffer of count elements for "random:count". Integers are from
// 0 to 99, and floats from 0 up to 1. A seed always gives the same numbers.
func randomArgument(p cl.Param, count string, limit int64, seed uint64) (*argument, error) {
	arg, err := parseArgument(p, "zeros:"+count, min(limit, maxFileArgument))
	if err != nil {
		return nil, err
	}
	if arg.number == nil {
		return nil, fmt.Errorf("random:N is for numbers and vectors; give the bytes of a %s as @file", p.Type)
	}
	// Each number that can be drawn is converted once.
	scalar := layoutOf(cl.Param{Builtin: arg.name, Size: int(arg.number.Size())})
	choices := make([][]byte, 100)
	if scalar.isFloat() {
		choices = make([][]byte, 1000)
	}
	for i := range choices {
		text := fmt.Sprint(i)
		if scalar.isFloat() {
			text += "e-3"
		}
		if choices[i], err = scalar.parse(text); err != nil {
			return nil, err
		}
	}
	random, padding := rand.New(rand.NewPCG(seed, 1)), make([]byte, arg.size-arg.width*scalar.size)
	arg.data = make([]byte, 0, arg.length*arg.size)
	for range arg.length {
		for range arg.width {
			arg.data = append(arg.data, choices[random.IntN(len(choices))]...)
		}
		arg.data = append(arg.data, padding...)
	}
	return arg, nil
}

func (l layout) isFloat() bool { return l.number != nil && defaultTolerance[l.name] > 0 }
