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
