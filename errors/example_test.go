package errors_test

import (
	"errors"
	"fmt"

	clerrors "github.com/opencl/opencl/errors"
)

func Example() {
	err := fmt.Errorf("making the grid: %w", &clerrors.CallError{Call: "clCreateBuffer", Code: clerrors.InvalidBufferSize})
	fmt.Println(err)
	fmt.Println(errors.Is(err, clerrors.InvalidBufferSize))

	var call *clerrors.CallError
	if errors.As(err, &call) {
		fmt.Println(call.Call, call.Code.String(), int(call.Code))
	}
	// Output:
	// making the grid: clCreateBuffer: CL_INVALID_BUFFER_SIZE (-61): invalid buffer size
	// true
	// clCreateBuffer CL_INVALID_BUFFER_SIZE -61
}

func ExampleBuildError() {
	err := &clerrors.BuildError{
		Device: "cpu",
		Log:    "a.cl:1:9: warning: unused variable 'i'\na.cl:2:5: error: use of undeclared identifier 'y'\n",
	}
	fmt.Printf("%v\n\n%+v\n", err, err)
	// Output:
	// build failed on cpu:
	// 	a.cl:2:5: error: use of undeclared identifier 'y'
	//
	// build failed on cpu
	// a.cl:1:9: warning: unused variable 'i'
	// a.cl:2:5: error: use of undeclared identifier 'y'
}
