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

// One check covers every reason for which a machine has no usable OpenCL.
func Example_fallback() {
	for _, err := range []error{clerrors.ErrNoLibrary, clerrors.DeviceNotFound, clerrors.InvalidValue} {
		fmt.Println(errors.Is(err, clerrors.ErrUnavailable))
	}
	// Output:
	// true
	// true
	// false
}

// Drivers do not agree on which code means that memory ran out.
func ExampleIsOutOfMemory() {
	for _, code := range []clerrors.Code{clerrors.MemObjectAllocationFailure, clerrors.OutOfResources, clerrors.InvalidBufferSize} {
		fmt.Println(code.String(), clerrors.IsOutOfMemory(&clerrors.CallError{Call: "clCreateBuffer", Code: code}))
	}
	// Output:
	// CL_MEM_OBJECT_ALLOCATION_FAILURE true
	// CL_OUT_OF_RESOURCES true
	// CL_INVALID_BUFFER_SIZE false
}

// A library on top of cl can report its callers' mistakes as cl does.
func ExampleInvalidf() {
	err := clerrors.Invalidf("blur: the radius %d is negative", -2)
	fmt.Println(err)
	fmt.Println(errors.Is(err, clerrors.ErrInvalid))
	// Output:
	// blur: the radius -2 is negative
	// true
}
