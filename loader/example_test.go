package loader_test

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"unsafe"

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

// Call takes words, so what a pointer points to must be pinned meanwhile.
func ExampleCall() {
	system, err := loader.Open("")
	if err != nil {
		fmt.Println(err)
		return
	}
	platforms, _ := system.Platforms()
	for _, p := range platforms {
		const slot, platformName = 1, 0x0902 // in cl_icd.h and cl.h
		var pin runtime.Pinner
		name := new([256]byte)
		pin.Pin(name)
		loader.Call(p.Symbol("clGetPlatformInfo", slot), p.ID, platformName, uintptr(len(name)), uintptr(unsafe.Pointer(name)), 0)
		pin.Unpin()
		fmt.Printf("%s\n", bytes.TrimRight(name[:], "\x00"))
	}
}

func ExampleDrivers() {
	for _, driver := range loader.Drivers() {
		fmt.Println(driver.Source, driver.Library, driver.Err)
	}
}
