package selectdev_test

import (
	"fmt"

	"github.com/opencl/opencl/selectdev"
)

func Example() {
	devices := []selectdev.Device{
		{Name: "Xeon", Type: selectdev.CPU},
		{Name: "GeForce GTX 1080", Type: selectdev.GPU, Discrete: true},
		{Name: "GeForce GTX 1080", Type: selectdev.GPU, Discrete: true},
	}
	for _, text := range []string{"", "#1 gtx"} {
		preference, err := selectdev.Parse(text)
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Println(selectdev.Criteria{Device: preference}.Choose(devices))
	}
	// Output:
	// [1 2 0] <nil>
	// [2] <nil>
}

func ExampleParse() {
	for _, text := range []string{"#1 GTX", "1080"} {
		p, err := selectdev.Parse(text)
		fmt.Printf("%q %v %d %v\n", p.Text, p.Indexed, p.Index, err)
	}
	// Output:
	// "GTX" true 1 <nil>
	// "1080" false 0 <nil>
}

// When no device will do, the error says what is wrong with each.
func ExampleCriteria_Choose() {
	platform := selectdev.Platform{Name: "Intel(R) OpenCL"}
	devices := []selectdev.Device{
		{Name: "Xeon", Platform: platform, Type: selectdev.CPU, FP64: true},
		{Name: "Iris", Platform: platform, Type: selectdev.GPU},
	}
	fmt.Println(selectdev.Criteria{FP64: true}.Choose(devices))
	_, err := selectdev.Criteria{FP64: true, Type: selectdev.GPU}.Choose(devices)
	fmt.Println(err)
	// Output:
	// [0] <nil>
	// no OpenCL device; these were passed over:
	// 	Xeon (CPU, Intel(R) OpenCL): its type is not GPU
	// 	Iris (GPU, Intel(R) OpenCL): it lacks fp64
}
