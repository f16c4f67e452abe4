package main

import (
	"cmp"

	"github.com/opencl/opencl/cl"
)

// onCL runs the kernel in the file at path, and reads the first counts into result.
func onCL(path string, host hostMemory, result []int32) (err error) {
	c, err := cl.Open() // a GPU if there is one
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, c.Close()) }()

	program, err := c.BuildFile(path)
	if err != nil {
		return err
	}
	kernel, err := program.Kernel(kernelName)
	if err != nil {
		return err
	}
	points, err1 := cl.WrapSlice(c, host.points)
	bounds, err2 := cl.WrapSlice(c, host.bounds)
	counts, err3 := cl.WrapSlice(c, host.counts)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return err
	}
	q := c.Queue()
	if err := q.Launch(kernel, cl.Range(groupSize).Local(groupSize), int32(numPoints), int32(numBins), points, bounds, counts); err != nil {
		return err
	}
	if err := q.Finish(); err != nil {
		return err
	}
	return counts.Read(q, result)
}
