package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/opencl/opencl/algo"
	"github.com/opencl/opencl/cl"
)

// A wholeJob starts from a Go slice and ends in Go, either way. Each returns a word of its result.
type wholeJob struct {
	name, rival string
	onDevice    func(q *cl.Queue, b *cl.Buffer[uint32], data []uint32) uint32
	inGo        func(data []uint32) uint32
}

var wholeJobs = []wholeJob{
	{"sort", "slices.Sort", func(q *cl.Queue, b *cl.Buffer[uint32], data []uint32) uint32 {
		check(algo.Sort(q, b))
		check(b.Read(q, data))
		return data[len(data)/3]
	}, func(data []uint32) uint32 {
		slices.Sort(data)
		return data[len(data)/3]
	}},
	{"filter", "slices.DeleteFunc", func(q *cl.Queue, b *cl.Buffer[uint32], data []uint32) uint32 {
		dst := must(cl.NewBuffer[uint32](q.Context(), len(data), cl.NoZero()))
		defer dst.Release()
		kept := data[:must(algo.Filter(q, dst, b, "x < 0x80000000u"))]
		check(dst.Read(q, kept))
		return kept[len(kept)-1]
	}, func(data []uint32) uint32 {
		kept := slices.DeleteFunc(data, func(x uint32) bool { return x >= 1<<31 })
		return kept[len(kept)-1]
	}},
	{"scan", "a Go loop", func(q *cl.Queue, b *cl.Buffer[uint32], data []uint32) uint32 {
		check(algo.Scan(q, b, b, algo.Add))
		check(b.Read(q, data))
		return data[len(data)-1]
	}, func(data []uint32) (sum uint32) {
		for i, x := range data {
			sum += x
			data[i] = sum
		}
		return sum
	}},
	{"sum", "a Go loop", func(q *cl.Queue, b *cl.Buffer[uint32], _ []uint32) uint32 {
		return must(algo.Sum(q, b))
	}, func(data []uint32) (sum uint32) {
		for _, x := range data {
			sum += x
		}
		return sum
	}},
}

// algoWholeJobs finds the length from which the device beats one goroutine, transfers included.
func algoWholeJobs() {
	r := openDevice()
	defer r.close()
	const most = 1 << 24
	random := rand.New(rand.NewPCG(1, 2))
	input, data := make([]uint32, 2*most), make([]uint32, most)
	for i := range input {
		input[i] = random.Uint32()
	}
	for _, job := range wholeJobs {
		from := 0
		for n := 1 << 8; n <= most; n *= 2 {
			if n > 1<<20 && n < most && from != 0 {
				continue
			}
			// Each run has other data, or the branch predictor would learn a short slice.
			contend := func(name string, do func([]uint32) uint32) *contender {
				return &contender{name: name, run: func(int) time.Duration {
					copy(data[:n], input[random.IntN(most):])
					start := time.Now()
					do(data[:n])
					return time.Since(start)
				}}
			}
			onDevice := func(data []uint32) uint32 {
				b := must(cl.Upload(r.q, data))
				defer b.Release()
				return job.onDevice(r.q, b, data)
			}
			if got, want := onDevice(slices.Clone(input[:n])), job.inGo(slices.Clone(input[:n])); got != want {
				failf("%s of %d elements gives %d, and %s gives %d", job.name, n, got, job.rival, want)
			}
			ours, theirs := contend("algo", onDevice), contend(job.rival, job.inGo)
			raceRounds(min(max(1<<21/n, 3), 101), ours, theirs)
			if a, b := paired(ours, theirs); a >= b {
				from = 0
			} else if from == 0 {
				from = n
			}
			if n == most {
				report(compare(fmt.Sprintf("%s of a Go slice and back, %s uint32", job.name, countName(n)), ours, theirs, noTarget))
			}
		}
		shown := "not up to " + countName(most)
		if from != 0 {
			shown = "from " + countName(from) + " elements"
		}
		report(alone(fmt.Sprintf("%s of a Go slice and back beats %s", job.name, job.rival), shown, 0, noTarget))
	}
}
