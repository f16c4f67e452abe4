package main

import (
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/opencl/opencl/algo"
	"github.com/opencl/opencl/cl"
)

// sortRate takes more keys until a sort is long or they fill a transfer.
func (m *meter) sortRate() (float64, error) {
	most := len(m.host) / 4
	for n := min(256, most); ; n = min(8*n, most) {
		took, err := m.timeSort(n)
		if err != nil || n == most || took > m.each/16 {
			return float64(n) / took.Seconds() / 1e6, err
		}
	}
}

// timeSort returns the time of a sort of n random keys, having checked its result.
func (m *meter) timeSort(n int) (time.Duration, error) {
	q, host := m.plain.Queue(), make([]uint32, n)
	for i := range host {
		host[i] = rand.Uint32()
	}
	input, err := cl.Upload(q, host)
	if err != nil {
		return 0, err
	}
	defer input.Release()
	keys, err := cl.NewBuffer[uint32](m.plain, n, cl.NoZero())
	if err != nil {
		return 0, err
	}
	defer keys.Release()

	times := make([]time.Duration, 3) // the median leaves out the first, which may build
	for i := range times {
		if err := errors.Join(keys.Copy(q, input), q.Finish()); err != nil {
			return 0, err
		}
		start := time.Now()
		if err := errors.Join(algo.Sort(q, keys), q.Finish()); err != nil {
			return 0, skipUnsupported(err)
		}
		times[i] = max(time.Since(start), 1)
	}
	if err := keys.Read(q, host); err != nil {
		return 0, err
	}
	if !slices.IsSorted(host) {
		return 0, errors.New("the keys are not in order")
	}
	return median(times), nil
}
