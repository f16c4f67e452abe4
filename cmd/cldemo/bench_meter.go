package main

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/opencl/opencl/cl"
)

// A meter measures one device. Staging is a setting of a context, so it has three.
type meter struct {
	plain, staged *cl.Context
	usual         *cl.Context   // with default settings
	each          time.Duration // to spend on a figure
	host          []byte        // what a transfer moves
	memory        int           // the largest buffer for a kernel, in bytes
	programs      map[vectorType]*cl.Program
}

func newMeter(opts []cl.Option, each time.Duration, transfer int64) (*meter, error) {
	plain, err := cl.Open(append(opts, cl.WithStaging(cl.StagingOff))...)
	if err != nil {
		return nil, err
	}
	staged, err := cl.Open(append(opts, cl.WithStaging(cl.StagingAlways), cl.WithDevices(plain.Device()))...)
	if err != nil {
		return nil, errors.Join(err, plain.Close())
	}
	usual, err := cl.Open(append(opts, cl.WithDevices(plain.Device()))...)
	if err != nil {
		return nil, errors.Join(err, staged.Close(), plain.Close())
	}
	info := plain.Device().Info()
	room := min(info.MaxAllocation/2, info.GlobalMemory/8, math.MaxInt/8)
	memory := 8 * transfer
	if info.UnifiedMemory {
		memory = 2 * transfer // it is the host's, and its caches are smaller than that
	}
	return &meter{
		plain: plain, staged: staged, usual: usual, each: each,
		host: bytes.Repeat([]byte{1}, int(min(transfer, room))), memory: int(min(memory, room)),
		programs: map[vectorType]*cl.Program{},
	}, nil
}

func (m *meter) close() error { return errors.Join(m.usual.Close(), m.staged.Close(), m.plain.Close()) }

// medianTime repeats work for a while, and returns the nanoseconds that it takes.
// Runs that are too short for the clock are timed several at once.
func medianTime(limit time.Duration, work func() error) (float64, error) {
	var times []float64
	for begin := time.Now(); len(times) < 3 || time.Since(begin) < limit; {
		start, runs := time.Now(), 0
		for ; runs == 0 || time.Since(start) < time.Millisecond; runs++ {
			if err := work(); err != nil {
				return 0, err
			}
		}
		times = append(times, float64(time.Since(start))/float64(runs))
	}
	return median(times), nil
}

func median[T float64 | time.Duration](values []T) T {
	slices.Sort(values)
	return values[len(values)/2]
}

type sliceKind int

const (
	plainSlice sliceKind = iota
	stagedSlice
	defaultSlice
	pinnedSlice
)

func transferRate(kind sliceKind, move func(*cl.Buffer[byte], *cl.Queue, []byte) error) func(*meter) (float64, error) {
	return func(m *meter) (float64, error) {
		c, host := m.plain, m.host
		switch kind {
		case stagedSlice:
			c = m.staged
		case defaultSlice:
			c = m.usual
		case pinnedSlice:
			pinned, err := cl.NewPinned[byte](c, len(host))
			if err != nil {
				return 0, err
			}
			defer pinned.Release()
			host = pinned.Data()
		}
		b, err := cl.Upload(c.Queue(), host)
		if err != nil {
			return 0, err
		}
		defer b.Release()
		// By default a context pins its staging memory bit by bit, as transfers pay for it.
		for i := 0; kind == defaultSlice && i < min(64, 1<<30/len(host)); i++ {
			if err := move(b, c.Queue(), host); err != nil {
				return 0, err
			}
		}
		took, err := medianTime(m.each, func() error { return move(b, c.Queue(), host) })
		return float64(len(host)) / took, err
	}
}

// withIdleKernel gives a measurement a launch's kernel and argument.
func (m *meter) withIdleKernel(measure func(*cl.Kernel, *cl.Buffer[float32]) (float64, error)) (float64, error) {
	k, err := m.kernel(vectorType{"float", 1}, "idle")
	if err != nil {
		return 0, err
	}
	out, err := cl.NewBuffer[float32](m.plain, 1)
	if err != nil {
		return 0, err
	}
	defer out.Release()
	// Some drivers compile at the first launch.
	if err := launchAndFinish(m.plain.Queue(), k, cl.Range(1), out); err != nil {
		return 0, err
	}
	return measure(k, out)
}

func launchAndFinish(q *cl.Queue, k *cl.Kernel, r cl.NDRange, args ...any) error {
	if err := q.Launch(k, r, args...); err != nil {
		return err
	}
	return q.Finish()
}

func (m *meter) roundTrip() (float64, error) {
	return m.withIdleKernel(func(k *cl.Kernel, out *cl.Buffer[float32]) (float64, error) {
		took, err := medianTime(m.each, func() error { return launchAndFinish(m.plain.Queue(), k, cl.Range(1), out) })
		return took / 1000, err
	})
}

// launchLatency is the median time from queueing a kernel to its start, by the device's clock.
func (m *meter) launchLatency() (float64, error) {
	q, err := m.plain.NewQueue(cl.Profiling())
	if err != nil {
		return 0, err
	}
	defer q.Release()
	return m.withIdleKernel(func(k *cl.Kernel, out *cl.Buffer[float32]) (float64, error) {
		var waits []time.Duration
		for start := time.Now(); len(waits) == 0 || time.Since(start) < m.each; {
			e, err := q.LaunchAsync(k, cl.Range(1), out)
			if err != nil {
				return 0, err
			}
			p, err := e.Profile()
			if err != nil {
				return 0, err
			}
			waits = append(waits, p.Started-p.Queued)
		}
		wait := median(waits)
		if wait < 10*time.Nanosecond { // rusticl gives times that are a few nanoseconds apart
			return 0, skipped("the driver does not time its commands")
		}
		return float64(wait) / 1000, nil
	})
}
