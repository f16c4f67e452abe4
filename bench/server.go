package main

// #include "plain.h"
import "C"

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/opencl/opencl/cl"
)

const serverThreads = C.SERVER_THREADS

// server times requests that each upload a slice, run a kernel and read the result.
func server() {
	r := openDevice()
	defer r.close()
	advance := r.kernel("advance")
	checkC(C.plain_prepare_server(r.plain))
	defer C.plain_close_server(r.plain)
	for _, c := range []struct {
		size          int
		inC, byItself target
	}{
		{4 * mib, r.onGPU(timesAsFast(4)), noTarget},
		{2805 * kib, noTarget, noTarget},
		{mib, r.onGPU(timesAsFast(2)), noTarget},
		{256 * kib, r.onGPU(timesAsFast(1.5)), noTarget},
		{16 * kib, noTarget, timesAsFast(0.9)},
	} {
		work := fmt.Sprintf("a server: 16 goroutines each upload %s, launch and read, on one queue", sizeName(c.size))
		attempt(work, func() {
			length := c.size / 4
			in, out := make([]uint32, serverThreads*length), make([]uint32, serverThreads*length)
			for i := range in {
				in[i], out[i] = uint32(i), 1
			}
			request := func(worker int) error {
				in, out := in[worker*length:][:length], out[worker*length:][:length]
				out[length-1] = 0
				b, err := cl.Upload(r.q, in)
				if err != nil {
					return err
				}
				defer b.Release()
				if err = errors.Join(r.q.Launch(advance, cl.Range(length), b), b.Read(r.q, out)); err == nil && out[length-1] != in[length-1]+1 {
					err = errors.New("a request came back wrong")
				}
				return err
			}
			threads := func(name string, ownQueues bool) *contender {
				return inC(name, func(n C.int) C.failure {
					return C.plain_server(r.plain, cBool(ownQueues), (*C.cl_uint)(&in[0]), (*C.cl_uint)(&out[0]), C.size_t(length), n)
				})
			}
			ours := timed("cl", serve(serverThreads, request))
			if c.size == 4*mib {
				ours.charted("serve 4 MiB requests, 16 at a time")
			}
			// Enough requests that starting the threads does not show.
			ours.batch = serverThreads * min(max(16*mib/c.size, 4), 32)
			ours.run(ours.batch)
			contest(work, ours,
				rival{threads("C", false), c.inC},
				rival{threads("C, a queue for each thread", true), noTarget},
				rival{timed("1 goroutine", serve(1, request)), c.byItself})
		})
	}
}

// serve returns a function that shares n requests among some goroutines.
func serve(goroutines int, request func(worker int) error) func(n int) {
	return func(n int) {
		var all sync.WaitGroup
		var taken atomic.Int64
		errs := make([]error, goroutines)
		for worker := range goroutines {
			all.Go(func() {
				for errs[worker] == nil && taken.Add(1) <= int64(n) {
					errs[worker] = request(worker)
				}
			})
		}
		all.Wait()
		check(errors.Join(errs...))
	}
}
