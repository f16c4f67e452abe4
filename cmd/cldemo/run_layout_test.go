package main

import (
	"testing"

	"github.com/opencl/opencl/internal/testcl"
)

func TestRunReadsArraysAsTheirNumbers(t *testing.T) {
	testcl.Open(t)
	source := fileWith(t, "k.cl", `typedef int3 pair[2];
		kernel void k(global float (*rows)[2], global pair *p) { rows[get_global_id(0)][1] += (*p)[1].z; }`)
	cldemo(t, nil, "run", "-global", "2", source, "k", "1,2,3,4.5", "1,2,3,4,5,60").expect(t, exitPass, "rows: 1 62 3 64.5", "p: 1 2 3 4 5 60")
	cldemo(t, nil, "run", source, "k", "1,2,3", "zeros:1").expect(t, exitUsage, "global float (*rows)[2]", "takes 2 numbers")
}
