package loader_test

import (
	"errors"
	"fmt"

	clerrors "github.com/opencl/opencl/errors"
	"github.com/opencl/opencl/loader"
)

func Example() {
	system, err := loader.Open("")
	if err != nil {
		fmt.Println(err)
		return
	}
	platforms, err := system.Platforms()
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, p := range platforms {
		const slot = 93 // in cl_icd.h
		fmt.Println("can split devices:", p.Symbol("clCreateSubDevices", slot) != 0)
	}
}

func ExampleOpen() {
	_, err := loader.Open("/no/such/libOpenCL.so")
	fmt.Println(errors.Is(err, clerrors.ErrUnavailable))
	// Output: true
}
