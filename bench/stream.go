package main

// #include "plain.h"
import "C"

import (
	"slices"

	"github.com/opencl/opencl/cl"
)

// stream is a whole job, written on both sides as a simple loop over chunks. It
// goes over the same slices several times, which are far larger than any cache.
func stream() {
	const (
		total  = 4 * gib
		length = 512 * mib / 4
		chunk  = 64 * mib / 4
		passes = total / (4 * length)
	)
	r := openDevice()
	defer r.close()
	advance := r.kernel("advance")
	in := make([]uint32, length)
	for i := range in {
		in[i] = uint32(i)
	}
	out := slices.Clone(in)
	verify := func() {
		for i, v := range out {
			if v != in[i]+1 {
				failf("element %d came back as %d", i, v)
			}
		}
		clear(out)
	}

	ours := repeated("cl", func() {
		for range passes {
			for at := 0; at < length; at += chunk {
				b := must(cl.Upload(r.q, in[at:at+chunk]))
				check(r.q.Launch(advance, cl.Range(chunk), b))
				check(b.Read(r.q, out[at:at+chunk]))
				b.Release()
			}
		}
	}).then(verify)
	plain := repeated("C", func() {
		checkC(C.plain_stream(r.plain, (*C.cl_uint)(&in[0]), (*C.cl_uint)(&out[0]), length, chunk, passes))
	}).then(verify)
	raceRounds(3, ours, plain)
	report(compareMoving(total, "stream 4 GiB of Go slices through a kernel and back, 64 MiB at a time", ours, plain, r.onGPU(timesAsFast(2.5))))
}
