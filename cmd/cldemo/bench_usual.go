package main

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"math/big"
	"sync"
	"sync/atomic"
	"time"

	"github.com/opencl/opencl/cl"
)

// These figures are of code that nobody has tuned, on a context with default settings.

//go:embed kernels/increment.cl
var incrementSource string

func (m *meter) incrementKernel() (*cl.Kernel, error) {
	return cl.Shared(m.usual, incrementSource, func() (*cl.Kernel, error) { return m.usual.BuildKernel(incrementSource, "increment") })
}

// requestRate has 16 goroutines upload, launch and read on one queue, as a server's would.
func (m *meter) requestRate() (float64, error) {
	k, err := m.incrementKernel()
	if err != nil {
		return 0, err
	}
	errs, payloads := make([]error, 16), make([][]uint32, 16)
	for i := range payloads {
		payloads[i] = make([]uint32, min(4<<20, len(m.host)/64)/4)
	}
	var rate float64
	for range 2 { // the first round warms up
		var group sync.WaitGroup
		var served atomic.Int64
		start := time.Now()
		for i, data := range payloads {
			group.Go(func() {
				for more := errs[i] == nil; more; more = errs[i] == nil && time.Since(start) < m.each {
					errs[i] = request(m.usual.Queue(), k, data)
					served.Add(1)
				}
			})
		}
		group.Wait()
		rate = float64(served.Load()) / max(time.Since(start), 1).Seconds()
	}
	return rate, cmp.Or(errs...)
}

func request(q *cl.Queue, k *cl.Kernel, data []uint32) error {
	want := data[len(data)-1] + 1
	b, err := cl.Upload(q, data)
	if err != nil {
		return err
	}
	defer b.Release()
	if err := errors.Join(q.Launch(k, cl.Range(len(data)), b), b.Read(q, data)); err != nil {
		return err
	}
	return checkIncrement(data[len(data)-1], want)
}

func checkIncrement(got, want uint32) error {
	if got != want {
		return fmt.Errorf("kernel increment gave %d, not %d", got, want)
	}
	return nil
}

// oddLengthRate takes more items until a launch is long or fills the memory. Their number is prime.
func (m *meter) oddLengthRate() (float64, error) {
	k, err := m.incrementKernel()
	if err != nil {
		return 0, err
	}
	for limit, most := 1<<10, m.memory/4; ; limit = min(8*limit, most) {
		n := limit
		for !big.NewInt(int64(n)).ProbablyPrime(0) {
			n--
		}
		took, err := m.timeIncrement(k, n)
		if err != nil || limit == most || took > float64(m.each/32) {
			return 8 * float64(n) / took, err
		}
	}
}

// timeIncrement returns the nanoseconds of a launch, having checked its result.
func (m *meter) timeIncrement(k *cl.Kernel, n int) (float64, error) {
	b, err := cl.NewBuffer[uint32](m.usual, n)
	if err != nil {
		return 0, err
	}
	defer b.Release()
	q, launches, last := m.usual.Queue(), uint32(0), make([]uint32, 1)
	took, err := medianTime(m.each/8, func() error {
		launches++
		return launchAndFinish(q, k, cl.Range(n), b)
	})
	if err := cmp.Or(err, b.ReadAt(q, last, n-1)); err != nil {
		return 0, err
	}
	return took, checkIncrement(last[0], launches)
}
